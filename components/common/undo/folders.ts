// The snapshots and logs on a member's disk, or in an unpacked backup, read through a shell.
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { createGunzip } from "node:zlib";

/** Runs a bash script, and streams what it prints. The stream fails if the script does. */
export type Shell = (script: string, ...args: string[]) => AsyncIterable<Buffer>;

export interface DataFile {
  readonly zxid: bigint;
  /** When the file was last modified, in milliseconds. */
  readonly modified: number;
  readonly open: () => AsyncIterable<Buffer>;
}

/** Each list is oldest first. */
export interface Folder {
  readonly path: string;
  readonly snapshots: readonly DataFile[];
  readonly logs: readonly DataFile[];
}

const SAVED = "set-aside-undo-";
/** Matches a line of the listing. A snapshot compressed with Snappy does not match, since Node cannot decode it. */
const FILE = /^(\d+\.\d+) ((.*)\/(snapshot|log)\.([\da-f]+)(\.gz)?)$/gm;

/** The folder in use comes first, and then those that an undo has saved. */
export async function foldersIn(shell: Shell, root: string): Promise<[Folder, ...Folder[]]> {
  const script = `shopt -s nullglob; find "$1/version-2" "$1/${SAVED}"* -maxdepth 1 -type f -printf '%T@ %p\\n'`;
  const files = [...(await text(shell(script, root))).matchAll(FILE)]
    .map(([, seconds, path = "", folder = "", kind, zxid, gzipped]) => {
      const read = (): AsyncIterable<Buffer> => shell('cat "$1"', path);
      const open = gzipped ? () => pipeline(read(), createGunzip(), () => undefined) : read;
      return { folder, kind, open, zxid: BigInt(`0x${zxid}`), modified: Number(seconds) * 1000 };
    })
    .sort((a, b) => Number(a.zxid - b.zxid));
  const folderAt = (path: string): Folder => {
    const ofKind = (kind: string): DataFile[] => files.filter((file) => file.folder === path && file.kind === kind);
    return { path, snapshots: ofKind("snapshot"), logs: ofKind("log") };
  };
  const saved = new Set(files.map(({ folder }) => folder).filter((path) => path.includes(SAVED)));
  return [folderAt(`${root}/version-2`), ...[...saved].reverse().map(folderAt)];
}

/**
 * Saves the member's current files, so that the undo can be taken back. Hard links take no space and no time, and keep
 * the files from being purged.
 */
export async function savePresent(shell: Shell, root: string, order: string, zxid: bigint): Promise<void> {
  const script = `set -e; cd "$1"; [[ ! -e $2 ]] || exit 0; rm -rf saving; cp -al version-2 saving; touch saving; mv saving "$2"; sync .`;
  await text(shell(script, root, `${SAVED}${order}-0x${zxid.toString(16)}`));
}
