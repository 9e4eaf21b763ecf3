import { isHealthy, oldImage, pendingFounding, type Rule, type PlanContext } from "./context";
import type { Observation } from "./observation";
import { type Action, fail, type Step } from "./step";

export const removeOldBackupPod: Rule = ({ backupPod, record, goal }) =>
  backupPod && !backupPod.terminating && (backupPod.predatesJob || record.backedUp === goal.update)
    ? { do: "deleteHelper", helper: "backup" }
    : undefined;

/** For the end of a red update, so that scheduled backups can attach the volume. A founder may still need its source. */
export function freeBackupVolume({ record, backupPod, restorePod }: Observation): Action[] {
  const holds = { backup: backupPod?.holdsBackups, restore: restorePod?.holdsBackups && !record.founding };
  return (["backup", "restore"] as const).flatMap((helper) => (holds[helper] ? { do: "deleteHelper", helper } : []));
}

/** The steps of this update's backup, and then `step`. */
export function afterBackup<Then extends Step | undefined>(context: PlanContext, step: Then): Step | Then {
  const { goal, record, leader, backupPod, restorePod } = context;
  if (!goal.backup?.beforeUpdates || !leader || record.founding || record.backedUp === goal.update) return step;
  const reason = pendingFounding(context) ? "before-restore" : "before-update";
  // An earlier try may have left it. It is made again after the backup.
  if (restorePod?.holdsBackups && !restorePod.terminating && !backupPod?.succeeded)
    return { do: "deleteHelper", helper: "restore", why: "Stopping the restore pod, which holds the backup volume" };
  if (!backupPod) return { do: "startBackup", reason, image: oldImage(context), why: "Taking a backup first" };
  const change = { backedUp: goal.update };
  if (backupPod.terminating) return { do: "wait", why: "an earlier backup to stop", topic: "a-backup-fails" };
  if (backupPod.succeeded) return { do: "writeRecord", change, why: "The backup is taken" };
  const { cause } = backupPod;
  if (!cause || cause.mayPass) {
    const why = `the backup${cause ? `, which ${cause.message}` : ""}`;
    return { do: "wait", why, topic: "a-backup-fails", bounded: true };
  }
  const message = `The backup before this update ${cause.message}`;
  const isWhole = context.members.every((member) =>
    leader.voters.includes(member.ordinal) || (member.pod && context.wanted.includes(member))
      ? isHealthy(context, member)
      : true,
  );
  if (isWhole) return fail("a-backup-fails", `${message}\nMend that, or set backup.beforeUpdates: false.`);
  return {
    do: "writeRecord",
    change,
    note: `${message}\nThe ensemble needed repair, so the update went on without it.`,
  };
}
