// The order that makes one subtree as it was.
import type { TenantGoal } from "./goal";

export interface UndoOrder {
  readonly key: string;
  readonly path: string;
  /** A time in UTC as `toISOString` spells it, a zxid in hex, or else a backup's name. */
  readonly to: string;
  /** How the tenant that holds the path logs in, if a tenant does. The steward adds it when it starts the pod. */
  readonly auth?: TenantGoal["auth"];
}

/** The undo pod's environment variable that holds its order, as JSON. */
export const ORDER_VARIABLE = "UNDO_ORDER";

/** An undo that has begun to write and has not ended. Its pod notes it in the record before the first write. */
export interface UnfinishedUndo {
  readonly key: string;
  readonly path: string;
  /** The zxid at which each try began, oldest first. */
  readonly tries: readonly string[];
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
