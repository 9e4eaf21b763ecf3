// A backup is a folder on the backup volume. A name that starts with a dot is one being written or deleted.
export const [ARCHIVE, MANIFEST] = ["data.tar.gz", "manifest.json"];
/** Beside the backups in a bucket. */
export const OWNER_FILE = "owner.json";
export const BACKUP_FORMAT = 1;

/** Why a safety copy was taken. Its name ends in that. */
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
  /** Only in a bucket: the id of the ensemble that put it there. */
  readonly owner?: string;
  /** `backups import` brought it, so its time says nothing about this ensemble's data. */
  readonly imported?: boolean;
}

/** A backup that a pending order relies on. Nothing deletes it while the record lists it. */
export interface Pin {
  /** The order's key. */
  readonly order: string;
  /** A name, or `latest`. */
  readonly backup: string;
  /** The record's clock when a steward first saw the order. It keeps `latest` the same backup in every try. */
  readonly at: number;
}
/** The steward gives its own pods the pins as JSON, since their mounted copy of the record may be a minute old. */
export const PINS_VARIABLE = "BACKUP_PINS";
/** The container that runs the catalog. */
export const CATALOG_CONTAINER = "catalog";

/** `backup.remote`. The catalog's container has it as JSON, in REMOTE_VARIABLE. */
export interface Remote {
  readonly url: string;
  readonly endpoint?: string;
  readonly region?: string;
  readonly secretName?: string;
  readonly keep?: number;
  readonly takeOver?: string;
}
export const REMOTE_VARIABLE = "BACKUP_REMOTE";
/** In that Secret: a CA to trust for the store. It reaches the catalog as a variable, like the other keys. */
export const CA_KEY = "ca.crt";

/** A backup whose manifest cannot be read has only a name, and `unreadable` if the store would not hand it out. */
export type Listed = Partial<Manifest> & { readonly name: string; readonly unreadable?: string };

/** The termination message of a backup pod that ends well. */
export interface Taken {
  readonly name: string;
  /** Why a safety copy has not reached the bucket. */
  readonly warning?: string;
}

/** The termination message of a check of the bucket that ends well. */
export interface Checked {
  /** Why the ensemble may only read there. */
  readonly warning?: string;
}

function listed(name: string, text: string): Listed[] {
  try {
    const manifest = JSON.parse(text) as Partial<Manifest>;
    // A claim of the user's may hold other things.
    return manifest.zookeeperVersion ? [{ ...manifest, name }] : [];
  } catch {
    return [{ name }];
  }
}

/** Without a manifest, the name tells the time. */
export function timeOf({ time, name }: Listed): string {
  const [, year, month, day, hour, minute, second] = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z/.exec(name) ?? [];
  return time ?? (year ? `${year}-${month}-${day}T${hour}:${minute}:${second}Z` : "");
}

const key = (backup: Listed): string => `${timeOf(backup)} ${backup.name}`;
const byAge = (a: Listed, b: Listed): number => (key(a) < key(b) ? -1 : 1);

/** Oldest first, with each name once. A manifest that can be read counts before one that cannot. */
export function inBothPlaces(local: readonly Listed[], stored: readonly Listed[]): Listed[] {
  const all = [...local, ...stored];
  const byName = new Map([...all, ...all.filter(({ time }) => time)].map((backup) => [backup.name, backup]));
  return [...byName.values()].sort(byAge);
}

/** Oldest first, from each folder's name and the text of its manifest. */
export function listBackups(folders: readonly (readonly [name: string, manifest: string])[]): Listed[] {
  return folders.flatMap(([name, text]) => (name.startsWith(".") ? [] : listed(name, text))).sort(byAge);
}
