import { fail, type Step } from "./step";
import { isHealthy, pendingFounding, type Rule, type View } from "./view";

export const removeOldBackupPod: Rule = ({ backupPod, record, run }) =>
  backupPod && !backupPod.terminating && (backupPod.inherited || record.backedUp === run.update)
    ? { do: "deleteHelper", helper: "backup" }
    : undefined;

/** The steps of this update's backup, and then `step`. */
export function afterBackup<Then extends Step | undefined>(view: View, step: Then): Step | Then {
  const { run, record, leader, backupPod } = view;
  if (!run.backup?.beforeUpdates || !leader || record.founding || record.backedUp === run.update) return step;
  // `latest` passes over a backup from before a restore, which would otherwise restore the very data that it replaces.
  const reason = pendingFounding(view) ? "before-restore" : "before-update";
  if (!backupPod) return { do: "startBackup", reason, why: "Taking a backup first" };
  const change = { backedUp: run.update };
  if (backupPod.terminating) return { do: "wait", why: "an earlier backup to stop", topic: "a-backup-fails" };
  if (backupPod.succeeded) return { do: "writeRecord", change, why: "The backup is taken" };
  if (!backupPod.cause) return { do: "wait", why: "the backup", topic: "a-backup-fails", bounded: true };
  const message = `The backup before this update ${backupPod.cause.message}`;
  const isWhole = view.members.every((member) =>
    leader.voters.includes(member.ordinal) || (member.pod && view.wanted.includes(member))
      ? isHealthy(view, member)
      : true,
  );
  if (isWhole) return fail("a-backup-fails", `${message}\nMend that, or set backup.beforeUpdates: false.`);
  return {
    do: "writeRecord",
    change,
    note: `${message}\nThe ensemble needed repair, so the update went on without it.`,
  };
}
