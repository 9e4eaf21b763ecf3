export const MOST_MEMBERS = 9;

export const ordinals = (count: number): number[] => Array.from({ length: count }, (_, ordinal) => ordinal);
export const majority = (voters: number): number => Math.floor(voters / 2) + 1;

/** The zone whose loss would leave these members without a majority, if there is one. */
export function criticalZone(zoneOfEach: readonly string[]): string | undefined {
  return zoneOfEach.find((lost) => zoneOfEach.filter((zone) => zone !== lost).length < majority(zoneOfEach.length));
}

/** A server records the digest of its tree at each zxid that is a multiple of this. */
export const DIGEST_INTERVAL = 128n;
