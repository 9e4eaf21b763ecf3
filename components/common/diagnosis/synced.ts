// Which members hold the same data. The steward and `status` share this verdict.
//
// A follower counts the transactions whose digest differs from its own, which compares it with the leader. Two followers
// that both differ from the leader may also differ from each other, so they are compared by their own digests.
import { majority } from "../contract/quorum";

/** A server notes the digest of its tree at each zxid that is a multiple of this. */
export const DIGEST_INTERVAL = 128n;

/** What a serving member has shown of its data. */
export interface DataSample {
  readonly ordinal: number;
  readonly likeLeader: boolean;
  /** By zxid, oldest first. Only needed of a member that differs from the leader. */
  readonly digests?: ReadonlyMap<bigint, string>;
}

/** From a server's answer to the four-letter word `hash`. */
export const digestsIn = (answer: string): Map<bigint, string> =>
  new Map(
    [...answer.matchAll(/^([\da-f]+): (-?\d+)$/gm)].map(([, zxid, digest = ""]) => [BigInt(`0x${zxid}`), digest]),
  );

export const newestZxid = ({ digests }: Pick<DataSample, "digests">): bigint =>
  [...(digests?.keys() ?? [])].at(-1) ?? 0n;

function areEqual(a: DataSample, b: DataSample): boolean {
  if (a === b || a.likeLeader || b.likeLeader) return a.likeLeader === b.likeLeader;
  const zxid = newestZxid(a) < newestZxid(b) ? newestZxid(a) : newestZxid(b);
  const digest = a.digests?.get(zxid);
  return digest !== undefined && digest === b.digests?.get(zxid);
}

/**
 * The members whose data is not to be trusted. If a majority of the voters is shown equal to each other, these are the
 * members that differ from it. If members differ and there is no such majority, none of them is trusted.
 */
export function dissenters(samples: readonly DataSample[], voters: readonly number[]): number[] {
  if (samples.every(({ likeLeader }) => likeLeader)) return [];
  const groups = samples.map((sample) => samples.filter((other) => areEqual(sample, other)));
  const trusted = groups.find(
    (group) => group.filter(({ ordinal }) => voters.includes(ordinal)).length >= majority(voters.length),
  );
  return samples.filter((sample) => !trusted?.includes(sample)).map(({ ordinal }) => ordinal);
}
