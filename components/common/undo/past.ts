// Rebuilds a subtree as it was at a moment, from a snapshot and the logs after it.
import type { Change } from "../zookeeper/files/log";
import { readSnapshot, type StoredZnode } from "../zookeeper/files/snapshot";
import { DamagedFile } from "../zookeeper/files/stream";
import type { Acl } from "../zookeeper/session";
import { countInEpoch, type Election } from "./elections";
import type { DataFile, Folder } from "./folders";
import { earliestTime, type Moment, provenStarts, survey, type Timeline, transactionsAfter } from "./timeline";

export interface Past {
  readonly znodes: Map<string, StoredZnode>;
  /** The highest sequence counter that each path has had, including after the moment. */
  readonly counters: Map<string, number>;
  /** The paths under which a sequential name was seen. */
  readonly numbered: Set<string>;
  /** The ACLs that the top znode has had from the moment on. They name the subtree's owners. */
  readonly topAcls: (readonly Acl[])[];
  /**
   * Set if `topAcls` come from a backup alone, because the members' logs have none. A later owner may then be missing.
   */
  readonly mayLackOwners?: boolean;
}

export const isWithin = (path: string, top: string): boolean => `${path}/`.startsWith(top === "/" ? top : `${top}/`);
export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";
export const topOf = (path: string): string => path.split("/", 2).join("/");

const NEVER = 2n ** 63n;

/** Copies the data, because a slice would keep its whole chunk of the file in memory. */
const kept = (data: Buffer | null): Buffer | null => data && Buffer.from(data);

function replay({ znodes }: Past, change: Change, zxid: bigint): void {
  const { op, path } = change;
  const old = znodes.get(path);
  if (op === "create") {
    const { acl, mode } = change;
    znodes.set(path, { data: kept(change.data), acl, mode, aclVersion: 0, born: zxid, written: zxid });
  } else if (op === "set" && old) znodes.set(path, { ...old, data: kept(change.data), written: zxid });
  else if (op === "setAcl" && old) znodes.set(path, { ...old, acl: change.acl, aclVersion: change.version });
  else znodes.delete(path);
}

/**
 * Whether the snapshot does not yet include this later change. A snapshot may include changes that were made while it
 * was being written.
 */
function isYetToHappen({ znodes }: Past, change: Change): boolean {
  const old = znodes.get(change.path);
  return change.op === "expire" || (old !== undefined && (change.op !== "setAcl" || old.aclVersion < change.version));
}

/** Resolves to nothing unless the result is exact. That needs the logs to be just as the survey found them. */
async function fromSnapshot(
  folder: Folder,
  snapshot: DataFile,
  top: string,
  cut: bigint,
  { last, elections }: Timeline,
): Promise<Past | undefined> {
  const past: Past = { znodes: new Map(), counters: new Map(), numbered: new Set(), topAcls: [] };
  const isRead = (path: string): boolean => isWithin(path, top) || path === topOf(top);
  const count = (path: string, counter: number): unknown =>
    counter > (past.counters.get(path) ?? 0) && past.counters.set(path, counter);
  const note = (path: string): unknown => /\d{10}$/.test(path) && past.numbered.add(parentOf(path));
  await readSnapshot(snapshot.open(), (path, znode, counter) => {
    if (!isRead(path)) return;
    past.znodes.set(path, { ...znode, data: kept(znode.data) });
    count(path, counter);
    note(path);
  });
  const aclOfTop = (): (readonly Acl[])[] => [past.znodes.get(topOf(top))?.acl].filter((acl) => acl !== undefined);
  // If there is no moment, all owners that the logs show are collected.
  const ownersAfter = cut === NEVER ? snapshot.zxid : cut;
  const inSnapshot = aclOfTop();
  const younger = new Set<string>();
  let reached = snapshot.zxid;
  for await (const { zxid, changes } of transactionsAfter(folder, snapshot.zxid)) {
    if (reached >= last) break;
    if (zxid !== reached + 1n && !elections.some((one) => one.last === reached && one.next === zxid)) return undefined;
    reached = zxid;
    for (const change of changes.filter(({ path }) => isRead(path))) {
      if (zxid > ownersAfter && change.path === topOf(top) && "acl" in change) past.topAcls.push(change.acl);
      if (change.op === "create") {
        count(parentOf(change.path), change.counter);
        note(change.path);
      }
      if (zxid <= cut) replay(past, change, zxid);
      else if (change.op === "create") younger.add(change.path);
      else if (!younger.has(change.path) && !isYetToHappen(past, change)) return undefined;
    }
  }
  for (const [path, { mode, acl, born, written }] of past.znodes) {
    if (mode === "ephemeral") past.znodes.delete(path);
    else if (!acl || born > cut || written > cut) return undefined;
  }
  past.topAcls.unshift(...(cut === NEVER ? inSnapshot : aclOfTop()));
  if (top !== topOf(top)) past.znodes.delete(topOf(top));
  return reached >= last ? past : undefined;
}

export function unlessDamaged(error: NodeJS.ErrnoException): undefined {
  if (!(error instanceof DamagedFile || error.code?.startsWith("Z_"))) throw error;
}

/** All that the folder shows of sequence counters and owners. Absent if the folder has no snapshot that can be read. */
export async function countersIn(folder: Folder, top: string): Promise<Omit<Past, "znodes"> | undefined> {
  const timeline = await survey(folder);
  for (const snapshot of timeline.starts) {
    const past = await fromSnapshot(folder, snapshot, top, NEVER, timeline).catch(unlessDamaged);
    if (past) return past;
  }
  return undefined;
}

/**
 * Resolves to the subtree at the moment, or else to the earliest time that the folder can show. `present` is the zxid
 * of a write that the folder's server has just made: logs that end before it are damaged. A saved folder has no
 * `present`, and shows nothing after its last transaction.
 */
export async function subtreeAt(
  folder: Folder,
  top: string,
  moment: Moment,
  present?: bigint,
  isComplete = ({ hasSameDigest }: Election): Promise<boolean> => Promise.resolve(hasSameDigest),
): Promise<{ past?: Past; earliest?: number; doubt?: string }> {
  const timeline = await survey(folder, moment);
  const { last, isAmbiguous } = timeline;
  if (present && last < present) return {};
  if (isAmbiguous) return { doubt: "A leader's clock went back, so they pass that time more than once." };
  const cut = timeline.cut ?? ((typeof moment === "bigint" ? moment === last : present !== undefined) ? last : -1n);
  // A zxid that no transaction has is a typing error, or a session's id. The start of an epoch counts as a moment.
  const isKnown = typeof moment === "number" || moment === cut || countInEpoch(moment) === 0n;
  const held = timeline.starts.filter(
    ({ zxid, time }) => zxid <= cut && (typeof moment === "bigint" || time <= moment),
  );
  for (const snapshot of isKnown ? held.reverse() : []) {
    if ((await provenStarts({ ...timeline, starts: [snapshot] }, isComplete)).length === 0) break;
    // The newest snapshot may still be being written, so a damaged one is skipped.
    const past = await fromSnapshot(folder, snapshot, top, cut, timeline).catch(unlessDamaged);
    if (past) return { past };
  }
  return { earliest: earliestTime(await provenStarts(timeline, isComplete)) };
}
