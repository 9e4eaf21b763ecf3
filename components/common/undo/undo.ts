// One try of an undo:
// 1. Read the subtree's past, and give its ACLs to the tenant's current owner.
// 2. List the writes that this takes, and refuse if the members would refuse one of them.
// 3. Save the current state on the members' disks. Note in the record that the undo has begun, and at which zxid.
// 4. Make the writes, and note that the undo has ended.
import { createHash, randomUUID } from "node:crypto";
import { type BegunUndo, momentOf, type Undone, type UndoOrder } from "../contract/undo";
import { plural } from "../values/problems";
import { MiB } from "../values/quantity";
import { OPEN } from "../zookeeper/acl";
import { CODES, type Session, unless, ZooKeeperError } from "../zookeeper/session";
import { type Differences, differences } from "./differences";
import { savePresent } from "./folders";
import { missingPath, refusedWrite, THEN_AGAIN } from "./obstacles";
import { handOverFor } from "./owners";
import { isWithin, type Past, topOf } from "./past";
import { Rewind } from "./rewind";
import { fromBackup, fromLogs, type Members, type Source } from "./sources";

/** All that an undo needs from outside. */
export interface Ensemble extends Members {
  /** The record's epoch. */
  readonly epoch: number;
  readonly begun: readonly BegunUndo[];
  readonly note: (begun: readonly BegunUndo[]) => Promise<void>;
  /** It may run `work` again on a new session, if the connection is lost. */
  readonly asAdmin: <Result>(work: (session: Session) => Promise<Result>) => Promise<Result>;
  readonly unpack: (backup: string) => Promise<Source>;
  /** It is called often. The words change whenever the undo has advanced. */
  readonly onProgress: (words: string) => void;
}

/** What is needed to list an undo's writes. `history --undo-to` does that too. */
export type Reader = Omit<Ensemble, "epoch" | "begun" | "note">;
type Wish = Omit<UndoOrder, "key">;

/** Makes a write of its own and resolves to its zxid, which every synced member's log must reach. */
function presentZxid({ asAdmin }: Reader): Promise<bigint> {
  return asAdmin(async (session) => {
    const path = `/zookeeper/undo-${randomUUID()}`;
    await session.create(path, null, OPEN, "ephemeral");
    return (await session.stat(path)).born;
  });
}

async function readPast(ensemble: Reader, { path, to }: Wish): Promise<Past> {
  let bytes = 0;
  const counted = (source: Source): Source => ({
    ...source,
    async *shell(...command) {
      for await (const chunk of source.shell(...command)) {
        ensemble.onProgress(`has read ${((bytes += chunk.length) / MiB).toFixed(1)} MiB of snapshots and logs`);
        yield chunk;
      }
    },
  });
  const [moment, members] = [momentOf(to), { ...ensemble, sources: ensemble.sources.map(counted) }];
  if (moment === undefined) return fromBackup(members, path, counted(await ensemble.unpack(to)));
  if (typeof moment === "number" && moment > Date.now()) throw new Error(`${to} is in the future. Check its zone.`);
  return fromLogs(members, path, moment, await presentZxid(ensemble));
}

/** The past with the ACLs of the tenant's current owner. Absent if that owner is unknown. */
async function handedToOwner(session: Session, past: Past, { path, auth }: Wish): Promise<Past | undefined> {
  const top = topOf(path);
  const present = await session.acl(top).catch(unless(CODES.NoNode));
  if (auth && !present && past.mayLackOwners) return undefined;
  const acls = [...past.topAcls, ...(present ? [present.acl] : [])];
  const aclFor = handOverFor({ name: top.slice(1), auth, acls });
  if (!aclFor) return undefined;
  const znodes = new Map(past.znodes);
  for (const [one, znode] of znodes) znodes.set(one, { ...znode, acl: znode.acl && aclFor(one, znode.acl) });
  return { ...past, znodes };
}

export async function checkedDifferences(ensemble: Reader, order: Wish): Promise<Differences> {
  const asItWas = await readPast(ensemble, order);
  const onProgress = (znodes: number): void => ensemble.onProgress(`has compared ${plural(znodes, "znode")}`);
  const found = await ensemble.asAdmin(async (session): Promise<Differences | string> => {
    const missing = await missingPath(session, asItWas, order.path);
    if (missing) return missing;
    const past = await handedToOwner(session, asItWas, order);
    if (!past)
      return `The ACL of ${topOf(order.path)} is not the one that its tenant's config gives. Let the steward set it ${THEN_AGAIN}`;
    const all = await differences(session, past, order.path, onProgress);
    return (await refusedWrite(session, all.writes)) ?? all;
  });
  if (typeof found === "string") throw new Error(found);
  return found;
}

/**
 * Each try saves the current state again, since it also takes back what clients have written since the previous try.
 */
async function begin(ensemble: Ensemble, order: UndoOrder): Promise<{ before: string; begun: BegunUndo }> {
  const { key, path } = order;
  const zxid = await presentZxid(ensemble);
  const tag = createHash("sha256").update(key).digest("hex").slice(0, 8);
  await Promise.all(ensemble.sources.map(({ shell, root }) => savePresent(shell, root, tag, zxid)));
  const before = `0x${zxid.toString(16)}`;
  const earlier = ensemble.begun.find((one) => one.key === key && one.path === path);
  const begun = { key, path, epoch: ensemble.epoch, tries: [...(earlier?.tries ?? []), before] };
  await ensemble.note([...ensemble.begun.filter((one) => one !== earlier), begun]);
  return { before, begun };
}

function nothingHasChanged({ message }: Error): never {
  throw new Error(`${message.replace(/\.?$/, ".")} Nothing has changed.`);
}

function stoppedHalfWay(error: Error): never {
  const isFull = error instanceof ZooKeeperError && error.code === CODES.QuotaExceeded;
  const cure = isFull ? `To finish, raise the quota ${THEN_AGAIN}` : "Run pulumi up again to finish.";
  throw new Error(`It stopped half way: ${error.message}. ${cure}`);
}

export async function undo(ensemble: Ensemble, order: UndoOrder): Promise<Undone> {
  const { writes, spared } = await checkedDifferences(ensemble, order).catch(nothingHasChanged);
  const { before, begun } = await begin(ensemble, order).catch(nothingHasChanged);
  const rewind = new Rewind(writes, (done, total) =>
    ensemble.onProgress(`has made ${done} of ${plural(total, "write")}`),
  );
  await ensemble.asAdmin((session) => rewind.run(session)).catch(stoppedHalfWay);
  // The whole subtree is now as of one moment, so an earlier undo inside it is no longer half done.
  const elsewhere = ensemble.begun.filter(({ path }) => !isWithin(path, order.path));
  await ensemble.note([...elsewhere, { ...begun, hasEnded: true }]);
  return { ...rewind.tally, spared, before };
}
