// The record is the steward's only memory: a ConfigMap, which members also read when they start.
import type { Pin } from "./backups";
import type { Goal, TenantGoal } from "./goal";
import type { Amounts } from "./heap";
import { type Identity, serverId, serverLine } from "./names";
import type { Order, OrderSummaries } from "./orders";
import type { Repair } from "./repair";

const CLOCK_START = Date.UTC(2025, 0);

/**
 * The steward's clock, in seconds since 2025. It also serves as a ZooKeeper epoch: it is higher than any count of
 * elections, and fits 31 bits until 2093.
 */
export const clockAt = (milliseconds: number): number => Math.floor((milliseconds - CLOCK_START) / 1000);

/**
 * The stages of TLS between members, and of their login to each other. A member can talk to members in the same or a
 * neighbouring stage.
 */
export const STAGES = ["off", "accept", "prefer", "require"] as const;
export type Stage = (typeof STAGES)[number];

/** A tenant that the config has, or has had. */
export interface KnownTenant {
  readonly auth: TenantGoal["auth"];
  /** The epoch in which the tenant's access was ended. A restore starts a new epoch, and may bring the access back. */
  readonly closedIn?: number;
}

/** The part of the record that is copied onto every claim, so that it lasts as long as the data does. */
export interface RecordCopy {
  /** Identifies one founding of the ensemble: one start from a single member's data. It is 0 before the first. */
  readonly epoch: number;
  readonly voters: readonly number[];
  /** The keys of the orders that have run. */
  readonly done: readonly string[];
  /** What those orders asked for. */
  readonly orders: OrderSummaries;
  /** The stage of TLS between members, and of their login to each other. */
  readonly tls: Stage;
  readonly peerLogin: Stage;
  /**
   * The founding that is under way. If this were lost, a founder with the new data and members with the old would form
   * two ensembles.
   */
  readonly founding?: Founding;
}

export interface Founding {
  readonly founder: number;
  /** Whether the members may read who the founder is. That is so only once every older pod has stopped. */
  readonly announced: boolean;
  /** The order that caused the founding. Absent for a new, empty ensemble. */
  readonly order?: Order;
  /** The servers that the founder copies its data from, by id. */
  readonly source?: Readonly<Record<string, string>>;
  /**
   * What to go back to if the order is removed in time. If this is absent, there is no way back and the order is
   * finished.
   */
  readonly previous?: Pick<RecordCopy, "epoch" | "voters">;
  /** Set once the order has left the config. The founder then reports whether it still has its old data. */
  readonly withdrawn?: boolean;
}

export interface EnsembleRecord extends RecordCopy {
  /** The uids of the pods that started under an older epoch or stage. It is "all" until they have been listed. */
  readonly podsToRestart: readonly string[] | "all";
  /** What the user is told as each of those pods restarts. */
  readonly restartReason?: string;
  /** A `replaceDisk` order that has begun, and the uids of the claims that existed then. */
  readonly replacing?: { readonly key: string; readonly claims: readonly string[] };
  /** The uids of claims that are to be replaced, although their order already counts as run. */
  readonly claimsToReplace: readonly string[];
  /** While an adoption is under way: the uid of the StatefulSet that has passed its checks. */
  readonly adopting?: string;
  /** The `storage.size` of the last successful update. */
  readonly size?: string;
  /** The last pod template revision that every member ran. */
  readonly currentRevision?: string;
  /** The update that has taken its backup, or has gone on without one. */
  readonly backedUp?: string;
  /**
   * The backups that pending orders rely on. Scheduled backups read this too, whichever update created their CronJob.
   */
  readonly pins?: readonly Pin[];
  /** The `backup.remote` that has been checked, and the backup claim that it was checked with. */
  readonly bucket?: string;
  /**
   * Set while a restored ensemble may only read its bucket's prefix. It has the reason, and the last update that warned
   * of it.
   */
  readonly awaitsTakeOver?: { readonly url: string; readonly why: string; readonly toldIn?: string };
  /**
   * The steward that may act. Any other steward stops. A repair leaves `since` and `finished` as the last update set
   * them.
   */
  readonly holder?: { readonly job: string; readonly since: string; readonly finished: boolean };
  /** For each tenant, the last sweep that removed an old password from its ACLs. */
  readonly sweeps?: Readonly<Record<string, string>>;
  readonly tenants?: Readonly<Record<string, KnownTenant>>;
  /** The limits that the steward has set, by tenant, so that `status` can tell which were set by hand. */
  readonly quotas?: Readonly<Record<string, Amounts>>;
  /** The id of the last update, if that update succeeded. */
  readonly green?: string;
  /** The latest repairs, oldest first. */
  readonly repairs?: readonly Repair[];
  /**
   * The member that must set its data aside when it next starts. It does so once for each `at`, and needs `bytes` of
   * free space to sync.
   */
  readonly setAside?: Pick<Repair, "member" | "at"> & { readonly bytes?: number };
  /**
   * The `repair` section of the last update that began. The CronJob has the section of the last update that succeeded.
   */
  readonly repair?: Goal["repair"];
  /** When each claim's volume was first seen to be lost, by the claim's uid. */
  readonly lostSince?: Readonly<Record<string, number>>;
}

/**
 * What an update changes in the record as it begins. It withdraws a repair's request to set data aside, and makes a new
 * one if that is still needed.
 */
export function updateBegins({ repair }: Pick<Goal, "repair">): Partial<EnsembleRecord> {
  return { green: undefined, setAside: undefined, repair };
}

export const EMPTY_COPY: RecordCopy = { epoch: 0, voters: [], done: [], tls: "off", peerLogin: "off", orders: {} };
export const EMPTY_RECORD: EnsembleRecord = { ...EMPTY_COPY, podsToRestart: [], claimsToReplace: [] };

export function copyOf({ epoch, voters, done, tls, peerLogin, orders, founding }: RecordCopy): RecordCopy {
  return { epoch, voters, done, tls, peerLogin, orders, ...(founding && { founding }) };
}

/** The record as start.sh reads it: one `key=value` on each line. */
export function bootFile(id: Identity & Pick<Goal, "repair">, record: EnsembleRecord): string {
  const { epoch, voters, tls, peerLogin, founding, green, setAside, adopting } = record;
  if (epoch === 0) return "";
  const lines = [`epoch=${epoch}`, `tls=${tls}`, ...voters.map((voter) => serverLine(id, voter))];
  if (peerLogin !== "off") lines.push(`peerLogin=${peerLogin}`);
  if (adopting) lines.push("adopting=true");
  if (setAside) lines.push(`setAside.${serverId(setAside.member)}=${setAside.at}`);
  if (setAside?.bytes) lines.push(`bytesToSync=${setAside.bytes}`);
  if (green && id.repair?.clearSetAside) lines.push("clearSetAside=true");
  if (setAside && id.repair?.clearSetAside) lines.push(`makeRoom.${serverId(setAside.member)}=true`);
  if (founding?.announced) {
    lines.push(
      `founder=${serverId(founding.founder)}`,
      `founderLine=${serverLine(id, founding.founder)}`,
      `blank=${!founding.order}`,
      ...(founding.withdrawn ? [`withdrawnTo=${founding.previous?.epoch}`] : []),
      ...Object.entries(founding.source ?? {}).map(([server, address]) => `source.${server}=${address}`),
    );
  }
  return `${lines.join("\n")}\n`;
}
