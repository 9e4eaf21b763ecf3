// What the steward, the undo pod and the command agree on for `recovery.undo`.
import type { TenantGoal } from "./goal";
import { progressKey } from "./orders";

export interface UndoOrder {
  readonly key: string;
  readonly path: string;
  /** A time in UTC as `toISOString` spells it, a zxid in hex, or else a backup's name. See also `lacksZone`. */
  readonly to: string;
  /** How the tenant that holds the path logs in, if a tenant does. The steward passes it to the pod as an argument. */
  readonly auth?: TenantGoal["auth"];
}

/**
 * How the tenant that holds this path logs in. It is absent for a tenant that is open only by default: such a tenant
 * keeps its own ACLs, so an undo restores them unchanged.
 */
export function authOfUndo(tenants: readonly TenantGoal[], path: string): UndoOrder["auth"] {
  const { auth, mayOpen } = tenants.find(({ name }) => name === path.split("/")[1]) ?? {};
  return auth === "open" && !mayOpen ? undefined : auth;
}

/** The undo pod's argument in place of `auth`, if the path belongs to no tenant. */
export const NO_TENANT = "none";

/**
 * An undo that has begun to write. Its pod notes this before the first write, and the next successful update removes
 * the note.
 */
export interface BegunUndo {
  readonly key: string;
  readonly path: string;
  /** The record's epoch when the last try began. */
  readonly epoch: number;
  /** The zxid at which each try began, oldest first. */
  readonly tries: readonly string[];
  readonly hasEnded?: boolean;
}

/** The keys that the undo pod writes in the record's ConfigMap: the begun undos as JSON, and its progress in words. */
export const UNDO_KEYS = { begun: "undos", progress: progressKey("undo") };

export const begunUndosIn = (data: Readonly<Record<string, string>> = {}): BegunUndo[] =>
  JSON.parse(data[UNDO_KEYS.begun] ?? "[]") as BegunUndo[];

/**
 * Whether the time was typed without quotes, so that its zone is unknown. YAML reads a time with no zone as UTC, and
 * Pulumi passes it on just like one that ends in Z.
 */
export const lacksZone = (to: string): boolean => /^\d{4}-\d\d-\d\dT[\d:.]{12}$/.test(to);

/**
 * Reads a time with no zone as UTC. A new order may not have such a time, but one that has already run was carried out
 * in UTC.
 */
export const inUtc = (to: string): string => (lacksZone(to) ? `${to}Z` : to);

/** Parses `to` into a time in milliseconds, or a zxid. Absent if `to` is a backup's name. */
export function momentOf(to: string): number | bigint | undefined {
  if (/^0x[\da-f]+$/.test(to)) return BigInt(to);
  return /^\d{4}-.*:.*Z$/.test(inUtc(to)) ? Date.parse(inUtc(to)) : undefined;
}

export const isBackupName = (to: string): boolean => momentOf(to) === undefined;

/** The termination message of an undo pod that has succeeded. */
export interface Undone {
  readonly made: number;
  readonly changed: number;
  readonly deleted: number;
  /** How many ephemeral znodes the undo left alone. */
  readonly spared: number;
  /** How many znodes the undo left alone because a client wrote them while it ran. */
  readonly skipped?: number;
  /** The zxid before this try's first write. */
  readonly before: string;
}
