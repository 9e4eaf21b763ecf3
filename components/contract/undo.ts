// The order that makes one subtree as it was.

export interface UndoOrder {
  readonly key: string;
  readonly path: string;
  /** A time in UTC as `toISOString` spells it, a zxid in hex, or else a backup's name. */
  readonly to: string;
}

/** A time in milliseconds, or a zxid. Absent for a backup. */
export function momentOf(to: string): number | bigint | undefined {
  if (/^0x[\da-f]+$/.test(to)) return BigInt(to);
  return /^\d{4}-.*:.*Z$/.test(to) ? Date.parse(to) : undefined;
}

/** The termination message of an undo that ends well. */
export interface Undone {
  readonly made: number;
  readonly changed: number;
  readonly deleted: number;
  /** Ephemeral znodes. */
  readonly spared: number;
  /** The zxid before its first write. */
  readonly before: string;
}
