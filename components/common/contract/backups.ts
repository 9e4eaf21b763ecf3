// A backup is a folder on the backup volume with these two files. A folder whose name starts with a dot is being
// written or deleted.
export const [ARCHIVE, MANIFEST] = ["data.tar.gz", "manifest.json"];
/** The file in a bucket's prefix that says which ensemble may write there. */
export const OWNER_FILE = "owner.json";
export const BACKUP_FORMAT = 1;

/** Why an update took a backup of its own, which is called a safety copy. The backup's name ends in the reason. */
export const SAFETY_REASONS = ["before-update", "before-restore"] as const;
export type SafetyReason = (typeof SAFETY_REASONS)[number];

/** What backup.sh writes beside each archive. */
export interface Manifest {
  readonly format: number;
  readonly name: string;
  readonly time: string;
  readonly zxid: string;
  readonly znodes: number;
  readonly zookeeperVersion: string;
  readonly bytes: number;
  readonly sha256: string;
  /** The id of the ensemble that uploaded the backup. Only a manifest in a bucket has it. */
  readonly owner?: string;
  /** Set by `backups import`. The time of such a backup says nothing about this ensemble's data. */
  readonly imported?: boolean;
}

/** A backup that a pending order relies on. Nothing deletes it while the record lists it. */
export interface Pin {
  /** The order's key. */
  readonly order: string;
  /** The backup's name, or `latest`. */
  readonly backup: string;
  /** When a steward first saw the order, by `clockAt`. With this, `latest` means the same backup in every try. */
  readonly at: number;
}
/** The steward gives its own pods the pins as JSON, since their mounted copy of the record may be a minute old. */
export const PINS_VARIABLE = "BACKUP_PINS";
/** The name of the container that runs in-cluster/backup-catalog. */
export const CATALOG_CONTAINER = "catalog";

/** `backup.remote`. The catalog's container gets it as JSON, in REMOTE_VARIABLE. */
export interface Remote {
  readonly url: string;
  readonly endpoint?: string;
  readonly region?: string;
  readonly secretName?: string;
  readonly keep?: number;
  readonly takeOver?: string;
}
export const REMOTE_VARIABLE = "BACKUP_REMOTE";
/**
 * The key of the bucket's Secret that holds a CA to trust. Like the other keys, it reaches the catalog as an
 * environment variable.
 */
export const CA_KEY = "ca.crt";

/**
 * A backup in a listing. If its manifest cannot be read, it has only a name. If the store refused to return the
 * manifest, `unreadable` says why.
 */
export type Listed = Partial<Manifest> & { readonly name: string; readonly unreadable?: string };

/** The termination message of a backup pod that has succeeded. */
export interface Taken {
  readonly name: string;
  /** Why a safety copy has not reached the bucket. */
  readonly warning?: string;
}

/** The termination message of a check of the bucket that has succeeded. */
export interface Checked {
  /** Why the ensemble may only read the bucket's prefix, and not write there. */
  readonly warning?: string;
}

function listed(name: string, text: string): Listed[] {
  try {
    const manifest = JSON.parse(text) as Partial<Manifest>;
    // A claim that the user provides may hold folders that are not backups.
    return manifest.zookeeperVersion ? [{ ...manifest, name }] : [];
  } catch {
    return [{ name }];
  }
}

/** When the backup was taken. Without a manifest, the time is read from the backup's name. */
export function timeOf({ time, name }: Listed): string {
  const [, year, month, day, hour, minute, second] = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z/.exec(name) ?? [];
  return time ?? (year ? `${year}-${month}-${day}T${hour}:${minute}:${second}Z` : "");
}

const key = (backup: Listed): string => `${timeOf(backup)} ${backup.name}`;
const byAge = (a: Listed, b: Listed): number => (key(a) < key(b) ? -1 : 1);

/**
 * Merges the volume's list and the bucket's, oldest first. If both have a backup, a readable manifest wins over an
 * unreadable one.
 */
export function inBothPlaces(local: readonly Listed[], stored: readonly Listed[]): Listed[] {
  const all = [...local, ...stored];
  const byName = new Map([...all, ...all.filter(({ time }) => time)].map((backup) => [backup.name, backup]));
  return [...byName.values()].sort(byAge);
}

/** Parses each folder's name and the text of its manifest into a list of backups, oldest first. */
export function listBackups(folders: readonly (readonly [name: string, manifest: string])[]): Listed[] {
  return folders.flatMap(([name, text]) => (name.startsWith(".") ? [] : listed(name, text))).sort(byAge);
}
