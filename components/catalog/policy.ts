// Which backups are deleted, and which one is restored. Pure.
import { BACKUP_FORMAT, type Listed, SAFETY_REASONS, type SafetyReason } from "../contract/backups";

export interface Retention {
  readonly keep: number;
  readonly keepSafetyCopies: number;
  /** The backup that is about to be restored. */
  readonly spared?: string;
}

const kindOf = (name: string): SafetyReason | undefined => SAFETY_REASONS.find((reason) => name.endsWith(`-${reason}`));

/** A backup pushes out only its own kind, so no run of updates or restores costs a scheduled one. */
export function pushedOut(backups: readonly Listed[], taken: string, retention: Retention): string[] {
  return backups
    .filter(({ name, time }) => time && kindOf(name) === kindOf(taken))
    .map(({ name }) => name)
    .slice(0, -(kindOf(taken) ? retention.keepSafetyCopies : retention.keep))
    .filter((name) => name !== retention.spared && name !== taken);
}

/** `latest` passes over a backup from before a restore, which holds the very data that was to be replaced. */
export function toRestore(backups: readonly Listed[], wanted: string): Listed {
  const backup = backups.findLast(({ name }) =>
    wanted === "latest" ? kindOf(name) !== "before-restore" : name === wanted,
  );
  if (!backup) {
    const held = backups.map(({ name }) => name).join(" ") || "nothing";
    throw new Error(`There is no backup "${wanted}". The volume holds: ${held}.`);
  }
  if (!backup.time) throw new Error(`The backup ${backup.name} is damaged: its manifest cannot be read.`);
  if (backup.format === BACKUP_FORMAT) return backup;
  throw new Error(`The backup ${backup.name} has format ${backup.format}, and this release reads ${BACKUP_FORMAT}.`);
}
