// The order that makes one subtree as it was.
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

/** A tenant that is open only by default keeps its own ACLs, so an undo writes those as they were. */
export function authOfUndo(tenants: readonly TenantGoal[], path: string): UndoOrder["auth"] {
  const { auth, mayOpen } = tenants.find(({ name }) => name === path.split("/")[1]) ?? {};
  return auth === "open" && !mayOpen ? undefined : auth;
}

/** The undo pod's argument in place of `auth`, if the path belongs to no tenant. */
export const NO_TENANT = "none";

/** An undo that has begun to write. Its pod notes it before the first write, and the next green update forgets it. */
export interface BegunUndo {
  readonly key: string;
  readonly path: string;
  /** The record's, when it last began. */
  readonly epoch: number;
  /** The zxid at which each try began, oldest first. */
  readonly tries: readonly string[];
  readonly hasEnded?: boolean;
}

/** The keys that the undo pod writes in the record's ConfigMap: the begun undos as JSON, and its progress in words. */
export const UNDO_KEYS = { begun: "undos", progress: progressKey("undo") };

export const begunUndosIn = (data: Readonly<Record<string, string>> = {}): BegunUndo[] =>
  JSON.parse(data[UNDO_KEYS.begun] ?? "[]") as BegunUndo[];

/** YAML reads an unquoted time with no zone as UTC, and Pulumi passes it on just like one that ends in Z. */
export const lacksZone = (to: string): boolean => /^\d{4}-\d\d-\d\dT[\d:.]{12}$/.test(to);

/** Such a time is refused in a new order. An order that has run with one was carried out in UTC. */
export const inUtc = (to: string): string => (lacksZone(to) ? `${to}Z` : to);

/** A time in milliseconds, or a zxid. Absent for a backup. */
export function momentOf(to: string): number | bigint | undefined {
  if (/^0x[\da-f]+$/.test(to)) return BigInt(to);
  return /^\d{4}-.*:.*Z$/.test(inUtc(to)) ? Date.parse(inUtc(to)) : undefined;
}

export const isBackupName = (to: string): boolean => momentOf(to) === undefined;

/** The termination message of an undo that ends well. */
export interface Undone {
  readonly made: number;
  readonly changed: number;
  readonly deleted: number;
  /** Ephemeral znodes. */
  readonly spared: number;
  /** Znodes that it left alone because a client wrote them while it ran. */
  readonly skipped?: number;
  /** The zxid before this try's first write. */
  readonly before: string;
}
