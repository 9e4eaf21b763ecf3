// How far back a folder's logs reach with nothing missing, and where in them a moment lies.
import { type Transaction, transactionsIn } from "../steward/wire/files/log";
import type { DataFile, Folder } from "./folders";

/** A zxid, or a time in milliseconds. */
export type Moment = bigint | number;

export interface Timeline {
  /** The snapshots from which the logs run on unbroken, oldest first, each with a time at which it held. */
  readonly starts: readonly (DataFile & { readonly time: number })[];
  /** The last transaction up to the moment. Absent if the logs have none after it. */
  readonly cut?: bigint;
  readonly last: bigint;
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

/** Each epoch counts from 1. */
const follows = (last: bigint, next: bigint): boolean => next === last + 1n || BigInt.asUintN(32, next) === 1n;

/** `visit` gets each transaction with the zxid before it. */
export async function survey(
  folder: Folder,
  moment: Moment = Infinity,
  visit?: (transaction: Transaction, before: bigint) => void,
): Promise<Timeline> {
  const snapshots = [...folder.snapshots];
  let starts: Timeline["starts"] = [];
  let [cut, last] = [undefined as bigint | undefined, -1n];
  // A snapshot whose zxid is not in the logs came from the leader, in place of transactions that they lack.
  const takeSentSnapshots = (zxid: bigint | number, time: number): void => {
    for (let sent; (sent = snapshots[0]) && sent.zxid < zxid; snapshots.shift()) {
      starts = [{ ...sent, time: Math.min(sent.modified, time) }];
      last = sent.zxid;
    }
  };
  for await (const transaction of transactionsAfter(folder, -1n)) {
    const { zxid, time } = transaction;
    takeSentSnapshots(zxid, time);
    if (!follows(last, zxid)) starts = [];
    if ((typeof moment === "bigint" ? zxid : time) > moment) cut ??= last;
    if (snapshots[0]?.zxid === zxid) starts = [...starts, ...snapshots.splice(0, 1).map((one) => ({ ...one, time }))];
    visit?.(transaction, last);
    last = zxid;
  }
  takeSentSnapshots(Infinity, Infinity);
  return { starts, cut, last };
}

/** Nothing later can be in a snapshot than the time at which its file was closed. */
export const earliestTime = ({ starts: [first] }: Timeline): number | undefined =>
  first && Math.ceil(Math.max(first.time, first.modified) / 1000) * 1000;
