export const MOST_MEMBERS = 9;

export const ordinals = (count: number): number[] => Array.from({ length: count }, (_, ordinal) => ordinal);
export const majority = (voters: number): number => Math.floor(voters / 2) + 1;

/** The zone whose loss would leave these members without a majority, if there is one. */
export function criticalZone(zoneOfEach: readonly string[]): string | undefined {
  return zoneOfEach.find((lost) => zoneOfEach.filter((zone) => zone !== lost).length < majority(zoneOfEach.length));
}

/**
 * The members whose data differs from that of most voters, given whether each holds the same as the leader.
 * In a tie nobody can be trusted.
 */
export function dissenters(likeLeader: ReadonlyMap<number, boolean>, voters: readonly number[]): number[] {
  const count = (side: boolean): number => voters.filter((voter) => likeLeader.get(voter) === side).length;
  return [...likeLeader].filter(([, side]) => count(side) <= count(!side)).map(([ordinal]) => ordinal);
}
