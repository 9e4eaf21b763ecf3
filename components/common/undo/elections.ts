// Decides whether a log is complete across an election. Zxids count from 1 again after each election, so they cannot
// show that an epoch's last transactions are missing. Equal digests prove that none is missing, and so does a majority
// of logs that agree.
import { majority } from "../contract/quorum";

/** Where one member's log passes from one epoch to a later one. */
export interface Election {
  /** The zxids before and after the election. */
  readonly last: bigint;
  readonly next: bigint;
  /** Whether the leaders' digests show the same tree at both zxids. If so, no write lies between them. */
  readonly hasSameDigest: boolean;
}

export const countInEpoch = (zxid: bigint): bigint => BigInt.asUintN(32, zxid);

/** `logs` has the elections in each member's logs, including the member that is being judged. */
export function missesNoWrite(election: Election, logs: readonly (readonly Election[])[], voters: number): boolean {
  const { last, next, hasSameDigest } = election;
  const isBetween = (zxid: bigint): boolean => last < zxid && zxid < next && countInEpoch(zxid) > 0n;
  const isContradicted = logs.flat().some((other) => isBetween(other.last) || isBetween(other.next));
  const agreeing = logs.filter((log) => log.some((other) => other.last === last && other.next === next));
  return hasSameDigest || (!isContradicted && agreeing.length >= majority(voters));
}
