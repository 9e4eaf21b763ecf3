// Decides which ensemble may write to a prefix.
import { createHash } from "node:crypto";
import { MANIFEST, OWNER_FILE } from "../../common/contract/backups";
import type { Contents, Owner } from "./policy";

/**
 * Identifies one version of owner.json by what a listing shows of it. The result looks like an ensemble's id, so that
 * `takeOver` can name it.
 */
export function ownerStamp(url: string, { files }: Contents): string | undefined {
  const file = files.find(({ Path }) => Path === OWNER_FILE);
  const version = file && `${url} ${file.ModTime} ${file.Size}`;
  return version && `zk-${createHash("sha256").update(version).digest("hex").slice(0, 12)}`;
}

/** The owner in the newest manifest, if that is newer than owner.json. Only the owner uploads, so the two agree. */
function lastUploader({ files, backups }: Contents): Owner | undefined {
  const [last] = files
    .filter(({ Path }) => Path === OWNER_FILE || backups.some(({ name }) => Path === `${name}/${MANIFEST}`))
    .sort(
      (a, b) =>
        Date.parse(b.ModTime) - Date.parse(a.ModTime) || Number(b.Path === OWNER_FILE) - Number(a.Path === OWNER_FILE),
    );
  const id = backups.find(({ name }) => last?.Path === `${name}/${MANIFEST}`)?.owner;
  return id ? { id } : undefined;
}

/**
 * The prefix's owner, even if owner.json cannot be read. It is the prefix's oldest file, so a lifecycle rule archives
 * or deletes it first. That must neither lock the owner out nor let another ensemble in. `ownStamp` is the version of
 * the file that last named `self`.
 */
export function ownerOf(url: string, contents: Contents, self: Owner, ownStamp?: string): Owner | undefined {
  if (contents.owner) return contents.owner;
  const stamp = ownerStamp(url, contents);
  if (stamp && stamp === ownStamp) return self;
  return lastUploader(contents) ?? (stamp ? { id: stamp, isUnknown: true } : undefined);
}

/** Why `self` may not write to the prefix. Only the user can tell whether its owner is gone or still runs elsewhere. */
export function refusal(url: string, owner: Owner | undefined, self: Owner, takeOver?: string): string | undefined {
  if (!owner || [self.id, takeOver].includes(owner.id)) return undefined;
  const whose = owner.isUnknown
    ? `may belong to another ensemble: its ${OWNER_FILE} is archived, or cannot be read`
    : `belongs to another ensemble, ${owner.ensemble ? `${owner.ensemble} (${owner.id})` : owner.id}`;
  return (
    `${url} ${whose}. Nothing is written there until you set backup.remote.takeOver: ${owner.id}. ` +
    "Set that only if no other ensemble still writes there, because its uploads would then fail. " +
    `Otherwise give this one a prefix of its own, and to clone the other, also set recovery.restore.from: ${url}.`
  );
}
