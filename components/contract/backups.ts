// A backup is a folder on the backup volume. A name that starts with a dot is one being written or deleted.
export const [ARCHIVE, MANIFEST] = ["data.tar.gz", "manifest.json"];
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
}

/** A backup whose manifest cannot be read has only a name. */
export type Listed = Partial<Manifest> & { readonly name: string };

/** The termination message of a backup pod that ends well. */
export interface Taken {
  readonly name: string;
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

/** Oldest first, from each folder's name and the text of its manifest. */
export function listBackups(folders: readonly (readonly [name: string, manifest: string])[]): Listed[] {
  const key = ({ time = "", name }: Listed): string => `${time} ${name}`;
  return folders
    .flatMap(([name, text]) => (name.startsWith(".") ? [] : listed(name, text)))
    .sort((a, b) => (key(a) < key(b) ? -1 : 1));
}
