// A subtree as it was, from a snapshot and the logs after it.
import type { Change } from "../steward/wire/files/log";
import { readSnapshot, type StoredZnode } from "../steward/wire/files/snapshot";
import { DamagedFile } from "../steward/wire/files/stream";
import type { Acl } from "../steward/wire/session";
import type { DataFile, Folder } from "./folders";
import { earliestTime, type Moment, survey, transactionsAfter } from "./timeline";

export interface Past {
  readonly znodes: Map<string, StoredZnode>;
  /** The most children that each path has ever had, also after the moment. */
  readonly counters: Map<string, number>;
  /** The paths under which a sequential name was seen. */
  readonly numbered: Set<string>;
  /** The ACLs of the znode just below the root that holds the subtree, from the moment on. They name its owners. */
  readonly topAcls: (readonly Acl[])[];
}

export const isWithin = (path: string, top: string): boolean => `${path}/`.startsWith(top === "/" ? top : `${top}/`);
export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/")) || "/";
export const topOf = (path: string): string => path.split("/", 2).join("/");

const NEVER = 2n ** 63n;

/** A copy, since a slice would keep all of its chunk in memory. */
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

/** A later change to a znode of that moment shows whether the snapshot had taken it in already. */
function isYetToHappen({ znodes }: Past, change: Change): boolean {
  const old = znodes.get(change.path);
  return change.op === "expire" || (old !== undefined && (change.op !== "setAcl" || old.aclVersion < change.version));
}

/** Absent unless the result is exact, which needs the logs up to `last`. */
async function fromSnapshot(
  folder: Folder,
  snapshot: DataFile,
  top: string,
  cut: bigint,
  last: bigint,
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
  const younger = new Set<string>();
  let reached = snapshot.zxid;
  for await (const { zxid, changes } of transactionsAfter(folder, snapshot.zxid)) {
    reached = zxid;
    for (const change of changes.filter(({ path }) => isRead(path))) {
      if (zxid > cut && change.path === topOf(top) && "acl" in change) past.topAcls.push(change.acl);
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
  const { acl } = past.znodes.get(topOf(top)) ?? {};
  if (acl) past.topAcls.unshift(acl);
  if (top !== topOf(top)) past.znodes.delete(topOf(top));
  return reached >= last ? past : undefined;
}

export async function countersIn(folder: Folder, top: string): Promise<Omit<Past, "znodes">> {
  const { starts } = await survey(folder);
  const past = starts[0] && (await fromSnapshot(folder, starts[0], top, NEVER, 0n));
  return past ?? { counters: new Map(), numbered: new Set(), topAcls: [] };
}

/**
 * The subtree, or else the earliest time that the folder can show. `present` is the zxid of the server that uses the
 * folder. Logs that end before it are damaged, and a folder with none says nothing of the time after its end.
 */
export async function subtreeAt(
  folder: Folder,
  top: string,
  moment: Moment,
  present?: bigint,
): Promise<{ past?: Past; earliest?: number }> {
  const timeline = await survey(folder, moment);
  const { starts, last } = timeline;
  // Until its first write, a leader's zxid is no transaction's.
  if (present && last < present && BigInt.asUintN(32, present) > 0n) return {};
  const cut = timeline.cut ?? ((typeof moment === "bigint" ? moment === last : present !== undefined) ? last : -1n);
  const candidates = starts.filter(({ zxid, time }) => zxid <= cut && (typeof moment === "bigint" || time <= moment));
  for (const snapshot of candidates.reverse()) {
    // The newest may still be being written.
    const past = await fromSnapshot(folder, snapshot, top, cut, last).catch((error: NodeJS.ErrnoException) => {
      if (!(error instanceof DamagedFile || error.code?.startsWith("Z_"))) throw error;
    });
    if (past) return { past };
  }
  return { earliest: earliestTime(timeline) };
}
