// Reads ZooKeeper's snapshots. A snapshot is named after the zxid at which it began, and may include any of the writes
// that were made until it ended.
import type { Acl, Mode } from "../session";
import { CheckedStream, DamagedFile } from "./stream";

export interface StoredZnode {
  readonly data: Buffer | null;
  /** Absent if this ACL was first used after the snapshot began. */
  readonly acl?: readonly Acl[];
  readonly aclVersion: number;
  readonly mode: Mode;
  /** The zxids that created the znode, and that last set its data. */
  readonly born: bigint;
  readonly written: bigint;
}

const OPEN_ACL = [-1n, [{ perms: 31, scheme: "world", id: "anyone" }]] as const;
const CONTAINER_OWNER = -(2n ** 63n);

function modeOf(owner: bigint): Mode {
  if (owner === 0n) return "persistent";
  if (owner === CONTAINER_OWNER) return "container";
  return owner >> 56n === -1n ? { ttl: BigInt.asUintN(40, owner) } : "ephemeral";
}

async function aclsIn(stream: CheckedStream): Promise<Map<bigint, readonly Acl[]>> {
  const acls = new Map<bigint, readonly Acl[]>([OPEN_ACL]);
  for (let lists = await stream.int(); lists > 0; lists--) {
    const [id, acl] = [(await stream.fields(8)).long(), [] as Acl[]];
    for (let entries = await stream.int(); entries > 0; entries--)
      acl.push({ perms: await stream.int(), scheme: await stream.string(), id: await stream.string() });
    acls.set(id, acl);
  }
  return acls;
}

/** `counter` is how many children the znode has ever had, which numbers the next sequential one. */
export async function readSnapshot(
  source: AsyncIterable<Buffer>,
  visit: (path: string, znode: StoredZnode, counter: number) => void,
): Promise<void> {
  const stream = new CheckedStream(source);
  try {
    await stream.take(16);
    await stream.take(12 * Math.max(0, await stream.int()));
    const acls = await aclsIn(stream);
    for (let path; (path = await stream.string()) !== "/";) {
      const [data, stat] = [await stream.buffer(), await stream.fields(68)];
      const [acl, born, written] = [acls.get(stat.long()), stat.long(), stat.long()];
      stat.take(20);
      const [counter, aclVersion, mode] = [stat.int(), stat.int(), modeOf(stat.long())];
      visit(path, { data, acl, aclVersion, mode, born, written }, counter);
    }
    if (BigInt(stream.checksum) !== (await stream.fields(8)).long()) throw new DamagedFile("its checksum is wrong");
  } finally {
    await stream.close();
  }
}
