// Which members are synced. The steward and `status` gather the samples in their own ways, and both ask here.
//
// 1. The leader is the member that says so and has the highest zxid.
// 2. A follower counts the transactions whose digest differs from its own. If that count stays, it is like the leader.
// 3. If all members are like the leader, all are synced.
// 4. Otherwise, the members that differ from the leader are compared with each other by their own digests. If a
//    majority of the voters is equal, that group is synced. If there is no such majority, no member is.
import { majority } from "../contract/quorum";

/** What a serving member has shown of its data. */
export interface DataSample {
  readonly ordinal: number;
  /** Absent if the member could not be compared, as an adopted ensemble's old member cannot. */
  readonly likeLeader?: boolean;
  /** The member's digests by zxid, oldest first. They are needed only if the member differs from the leader. */
  readonly digests?: ReadonlyMap<bigint, string>;
}

/** Parses a server's answer to the four-letter word `hash`. */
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
export function membersThatDiffer(samples: readonly DataSample[], voters: readonly number[]): number[] {
  if (samples.every(({ likeLeader }) => likeLeader)) return [];
  const groups = samples.map((sample) => samples.filter((other) => areEqual(sample, other)));
  const trusted = groups.find(
    (group) => group.filter(({ ordinal }) => voters.includes(ordinal)).length >= majority(voters.length),
  );
  return samples.filter((sample) => !trusted?.includes(sample)).map(({ ordinal }) => ordinal);
}

/** A leader that has been cut off still calls itself the leader for a few seconds. */
export function leaderAmong<Answer extends { readonly role: string; readonly zxid: bigint }>(
  answers: readonly Answer[],
): Answer | undefined {
  return answers.filter(({ role }) => role === "leader").sort((a, b) => Number(b.zxid - a.zxid))[0];
}

export interface SyncVerdict {
  readonly synced: readonly number[];
  readonly differing: readonly number[];
  /** True if the members differ, and nothing shows which of them is right. */
  readonly isDisputed: boolean;
}

/**
 * `samples` are those of the members that serve. One that could not be compared proves nothing, and is not suspected.
 */
export function whoIsSynced(samples: readonly DataSample[], voters: readonly number[]): SyncVerdict {
  const compared = samples.filter(({ likeLeader }) => likeLeader !== undefined);
  const differing = membersThatDiffer(compared, voters);
  const synced = samples.map(({ ordinal }) => ordinal).filter((ordinal) => !differing.includes(ordinal));
  return { synced, differing, isDisputed: differing.length > 0 && differing.length === compared.length };
}
