// Zxids count from 1 again after each election, so they cannot show that an epoch's last transactions are missing
// from a log. Something else must prove that none is. Pure.
import { majority } from "../contract/quorum";

/** Where one member's log passes from one epoch to a later one. */
export interface Election {
  /** The zxids on either side. */
  readonly last: bigint;
  readonly next: bigint;
  /** The leaders' digests show that the tree was the same at both, so no write lies between them. */
  readonly hasSameDigest: boolean;
}

export const countInEpoch = (zxid: bigint): bigint => BigInt.asUintN(32, zxid);

/** `logs` has the elections in each member's logs, also in those of the member that is being judged. */
export function missesNoWrite(election: Election, logs: readonly (readonly Election[])[], voters: number): boolean {
  const { last, next, hasSameDigest } = election;
  const isBetween = (zxid: bigint): boolean => last < zxid && zxid < next && countInEpoch(zxid) > 0n;
  const isContradicted = logs.flat().some((other) => isBetween(other.last) || isBetween(other.next));
  const agreeing = logs.filter((log) => log.some((other) => other.last === last && other.next === next));
  return hasSameDigest || (!isContradicted && agreeing.length >= majority(voters));
}
