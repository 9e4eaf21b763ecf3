// Decides which backups are deleted, uploaded and restored.
//
// 1. There are three kinds of backup: regular ones, and safety copies from before an update or before a restore.
// 2. A new backup pushes out the oldest of its own kind. A pinned backup is never deleted.
// 3. The bucket gets each backup that it lacks and would keep. Only the prefix's owner deletes there, and only its own
//    backups.
// 4. `latest` is the newest backup that does not hold the data which the restore is meant to replace.
import {
  ARCHIVE,
  BACKUP_FORMAT,
  inBothPlaces,
  type Listed,
  MANIFEST,
  type Pin,
  SAFETY_REASONS,
  type SafetyReason,
  timeOf,
} from "../../common/contract/backups";
import { clockAt } from "../../common/contract/record";

export interface Retention {
  readonly keep: number;
  readonly keepSafetyCopies: number;
  /** The pinned backups are kept in addition. */
  readonly pins: readonly Pin[];
}

const kindOf = (name: string): SafetyReason | undefined => SAFETY_REASONS.find((reason) => name.endsWith(`-${reason}`));

/** What an order asks for. `self` is this ensemble's id, and is needed if some of the backups may be another's. */
export interface Wanted extends Pick<Pin, "backup"> {
  readonly at?: Pin["at"];
  readonly self?: string;
}

/**
 * `latest` skips safety copies from before a restore, and this ensemble's backups from after the order. Both hold the
 * very data that was to be replaced.
 */
function mayBeLatest(backup: Listed, { at = Infinity, self }: Wanted): boolean {
  const { name, imported, owner } = backup;
  const isOwn = !imported && (!self || !owner || owner === self);
  return kindOf(name) !== "before-restore" && !(isOwn && clockAt(Date.parse(timeOf(backup))) >= at);
}

const find = (backups: readonly Listed[], wanted: Wanted): Listed | undefined =>
  backups.findLast((one) => (wanted.backup === "latest" ? mayBeLatest(one, wanted) : one.name === wanted.backup));

/**
 * The backups that the new one pushes out. It pushes out only its own kind, so no series of updates or restores costs a
 * scheduled backup.
 */
export function pushedOut(backups: readonly Listed[], taken: string, retention: Retention): string[] {
  const spared = [taken, ...retention.pins.map((pin) => find(backups, pin)?.name)];
  return backups
    .filter(({ name, time }) => time && kindOf(name) === kindOf(taken))
    .map(({ name }) => name)
    .slice(0, -(kindOf(taken) ? retention.keepSafetyCopies : retention.keep))
    .filter((name) => !spared.includes(name));
}

export function toRestore(local: readonly Listed[], wanted: Wanted, stored?: readonly Listed[]): Listed {
  const backups = inBothPlaces(local, stored ?? []);
  const backup = find(backups, wanted);
  if (!backup) {
    const held = (some: readonly Listed[]): string => some.map(({ name }) => name).join(" ") || "nothing";
    const inBucket = stored ? ` The bucket holds: ${held(stored.slice(-20))}.` : "";
    const tooNew =
      wanted.backup === "latest" && backups.length > 0
        ? ' "latest" passes over backups that were taken before a restore, or after this one was ordered. Use a name.'
        : "";
    throw new Error(`There is no backup "${wanted.backup}". The volume holds: ${held(local)}.${inBucket}${tooNew}`);
  }
  if (backup.unreadable) throw new Error(`The backup ${backup.name} cannot be read: ${backup.unreadable}`);
  if (!backup.time) throw new Error(`The backup ${backup.name} is damaged: its manifest cannot be read.`);
  if (backup.format === BACKUP_FORMAT) return backup;
  throw new Error(`The backup ${backup.name} has format ${backup.format}, and this release reads ${BACKUP_FORMAT}.`);
}

/** The ensemble that writes to a prefix. `ensemble` is its namespace and name. */
export interface Owner {
  readonly id: string;
  readonly ensemble?: string;
  /** Set if no readable file names the owner. `id` then stands for the unreadable owner.json. */
  readonly isUnknown?: boolean;
}

/** A file as `rclone lsjson` lists it. */
export interface StoredFile {
  readonly Path: string;
  readonly Size: number;
  readonly ModTime: string;
}

export interface Contents {
  /** Absent if owner.json is missing or cannot be read. */
  readonly owner?: Owner;
  readonly files: readonly StoredFile[];
  readonly backups: readonly Listed[];
}

/**
 * The backups whose archive is there in full. One whose manifest is unreadable counts too, and is never deleted, since
 * its owner is unknown.
 */
export const completeBackups = (backups: readonly Listed[], files: readonly StoredFile[]): Listed[] =>
  backups.filter(({ name, bytes, unreadable }) =>
    files.some(({ Path, Size }) => Path === `${name}/${ARCHIVE}` && (unreadable ?? Size === bytes)),
  );

function surplus(backups: readonly Listed[], retention: Retention): string[] {
  const newest = new Map(backups.map(({ name }) => [kindOf(name), name]));
  return [...newest.values()].flatMap((name) => pushedOut(backups, name, retention));
}

const ownOf = (stored: readonly Listed[], self: Owner): Listed[] => stored.filter(({ owner }) => owner === self.id);

/** The local backups that the bucket lacks and would keep, the newest first. */
export function toUpload(
  local: readonly Listed[],
  stored: readonly Listed[],
  self: Owner,
  retention: Retention,
): Listed[] {
  const missing = local.filter(({ name, time }) => time && !stored.some((one) => one.name === name));
  const unwanted = surplus(inBothPlaces(missing, ownOf(stored, self)), retention);
  return missing.filter(({ name }) => !unwanted.includes(name)).reverse();
}

/**
 * An archive without a manifest is deleted at this age. No upload takes so long, so none that is under way is affected.
 */
const LEFTOVER_MS = 24 * 3600 * 1000;

/** The paths to delete, in order. A manifest is deleted before its archive, so that half a backup is never listed. */
export function toDelete(
  { owner, files, backups }: Contents,
  self: Owner,
  retention: Retention,
  now: number,
): string[] {
  if (owner?.id !== self.id) return [];
  const leftovers = files.filter(({ Path, ModTime }) => {
    const [name = "", file] = Path.split("/");
    const isCutOff = file === ARCHIVE && !files.some((other) => other.Path === `${name}/${MANIFEST}`);
    return isCutOff && /^\d{8}T\d{6}Z/.test(name) && now - Date.parse(ModTime) > LEFTOVER_MS;
  });
  return [
    ...surplus(ownOf(backups, self), retention).flatMap((name) => [`${name}/${MANIFEST}`, `${name}/${ARCHIVE}`]),
    ...leftovers.map(({ Path }) => Path),
  ];
}
