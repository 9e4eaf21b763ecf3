// Works out how far back a folder's logs reach with nothing missing, and where in them a moment lies.
import { type Transaction, transactionsIn } from "../zookeeper/files/log";
import { countInEpoch, type Election } from "./elections";
import type { DataFile, Folder } from "./folders";

/** Just after the transaction with this zxid, or just before this time in milliseconds. */
export type Moment = bigint | number;

export interface Timeline {
  /**
   * The snapshots after which the logs have no gap in their zxids, oldest first. Each has a time at which it was the
   * tree's state.
   */
  readonly starts: readonly (DataFile & { readonly time: number })[];
  /** The last transaction up to the moment. Absent if the logs have none after it. */
  readonly cut?: bigint;
  /**
   * Set if the logs pass the moment more than once, because a leader's clock was behind an earlier transaction's time.
   */
  readonly isAmbiguous: boolean;
  readonly last: bigint;
  /** Writes may be missing at each of these elections, although the zxids show no gap. */
  readonly elections: readonly Election[];
}

export async function* transactionsAfter({ logs }: Folder, zxid: bigint): AsyncGenerator<Transaction> {
  const first = logs.findLastIndex((log) => log.zxid <= zxid + 1n);
  for (const log of logs.slice(Math.max(0, first))) {
    for await (const transaction of transactionsIn(log.open())) {
      if (transaction.zxid <= zxid) continue;
      zxid = transaction.zxid;
      yield transaction;
    }
  }
}

/** Reads all logs once. `visit` gets each transaction, with the zxid before it. */
export async function survey(
  folder: Folder,
  moment: Moment = Infinity,
  visit?: (transaction: Transaction, before: bigint) => void,
): Promise<Timeline> {
  const snapshots = [...folder.snapshots];
  let starts: Timeline["starts"] = [];
  let [cut, last] = [undefined as bigint | undefined, -1n];
  let [isAmbiguous, digest] = [false, undefined as Buffer | undefined];
  const elections: Election[] = [];
  // A snapshot whose zxid is not in the logs was sent by the leader, in place of transactions that the logs lack.
  const takeSentSnapshots = (zxid: bigint | number, time: number): void => {
    for (let sent; (sent = snapshots[0]) && sent.zxid < zxid; snapshots.shift()) {
      starts = [{ ...sent, time: Math.min(sent.modified, time) }];
      [last, digest] = [sent.zxid, undefined];
    }
  };
  for await (const transaction of transactionsAfter(folder, -1n)) {
    const { zxid, time, tail, keepsDigest } = transaction;
    takeSentSnapshots(zxid, time);
    if (zxid !== last + 1n) {
      const hasSameDigest = keepsDigest && Boolean(digest?.equals(tail));
      if (countInEpoch(zxid) === 1n) elections.push({ last, next: zxid, hasSameDigest });
      else starts = [];
    }
    if (typeof moment === "bigint" ? zxid > moment : time >= moment) cut ??= last;
    else if (cut !== undefined) isAmbiguous = true;
    if (snapshots[0]?.zxid === zxid) starts = [...starts, ...snapshots.splice(0, 1).map((one) => ({ ...one, time }))];
    visit?.(transaction, last);
    [last, digest] = [zxid, tail];
  }
  takeSentSnapshots(Infinity, Infinity);
  return { starts, cut, isAmbiguous, last, elections };
}

/**
 * The snapshots after which nothing is missing. Those before an election that `isComplete` cannot vouch for are left
 * out.
 */
export async function provenStarts(
  { starts, elections }: Timeline,
  isComplete: (election: Election) => boolean | Promise<boolean>,
): Promise<Timeline["starts"]> {
  for (const election of elections.toReversed()) {
    if (!starts[0] || starts[0].zxid >= election.next) break;
    if (!(await isComplete(election))) return starts.filter(({ zxid }) => zxid >= election.next);
  }
  return starts;
}

/**
 * The earliest time that an undo can reach. A snapshot holds nothing later than the time at which its file was closed.
 */
export const earliestTime = ([first]: Timeline["starts"]): number | undefined =>
  first && Math.ceil(Math.max(first.time + 1, first.modified) / 1000) * 1000;
