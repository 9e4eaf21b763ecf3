import type { Pin } from "../../../common/contract/backups";
import { momentOf } from "../../../common/contract/undo";
import { isHealthy, oldImage, pendingFounding, pendingUndo, type PlanContext, type Rule } from "./context";
import type { Member, Observation } from "./observation";
import { type Action, fail, type Step } from "./step";

/** The backups that are still to be read. A restore that has stopped the members may go on after it has left the config. */
function neededBackups(context: PlanContext): Omit<Pin, "at">[] {
  const [founding, undo] = [pendingFounding(context) ?? context.record.founding?.order, pendingUndo(context)];
  return [
    ...(founding?.kind === "restore" ? [{ order: founding.key, backup: founding.backup }] : []),
    ...(undo && momentOf(undo.to) === undefined ? [{ order: undo.key, backup: undo.to }] : []),
  ];
}

/** This is an update's first step, so the backup is safe whatever fails afterwards. */
export const pinBackups: Rule = (context) => {
  const { pins: old = [] } = context.record;
  const pins = neededBackups(context).map(
    ({ order, backup }) =>
      old.find((pin) => pin.order === order && pin.backup === backup) ?? { order, backup, at: context.clock },
  );
  if (pins.length === old.length && pins.every((pin) => old.includes(pin))) return undefined;
  return { do: "writeRecord", change: { pins: pins.length > 0 ? pins : undefined } };
};

export const removeOldBackupPod: Rule = ({ backupPod, record, goal }) =>
  backupPod && !backupPod.terminating && (backupPod.predatesJob || record.backedUp === goal.update)
    ? { do: "deleteHelper", helper: "backup" }
    : undefined;

/** For the end of a red update, so that scheduled backups can attach the volume. A founder may still need its source. */
export function freeBackupVolume({ record, backupPod, bucketPod, restorePod }: Observation): Action[] {
  const holds = {
    backup: backupPod?.holdsBackups,
    bucket: bucketPod?.holdsBackups,
    restore: restorePod?.holdsBackups && !record.founding,
  };
  return (["backup", "bucket", "restore"] as const).flatMap((helper) =>
    holds[helper] ? { do: "deleteHelper", helper } : [],
  );
}

/** An earlier try may have left it. It is made again when it is needed. */
export const yieldVolume: Rule = ({ restorePod }) =>
  restorePod?.holdsBackups && !restorePod.terminating
    ? { do: "deleteHelper", helper: "restore", why: "Stopping the restore pod, which holds the backup volume" }
    : undefined;

/** Whether no member needs repair. */
export function isWhole(context: PlanContext): boolean {
  const { leader, members, wanted } = context;
  const counts = (member: Member): unknown =>
    leader?.voters.includes(member.ordinal) || (member.pod && wanted.includes(member));
  return Boolean(leader) && members.filter(counts).every((member) => isHealthy(context, member));
}

/** The steps of this update's backup, and then `step`. */
export function afterBackup<Then extends Step | undefined>(context: PlanContext, step: Then): Step | Then {
  const { goal, record, leader, backupPod } = context;
  if (!goal.backup?.beforeUpdates || !leader || record.founding || record.backedUp === goal.update) return step;
  const reason = pendingFounding(context) ? "before-restore" : "before-update";
  const yielding = backupPod?.succeeded ? undefined : yieldVolume(context);
  if (yielding) return yielding;
  if (!backupPod) return { do: "startBackup", reason, image: oldImage(context), why: "Taking a backup first" };
  const change = { backedUp: goal.update };
  if (backupPod.terminating) return { do: "wait", why: "an earlier backup to stop", topic: "a-backup-fails" };
  if (backupPod.succeeded) return { do: "writeRecord", change, why: "The backup is taken", note: backupPod.warning };
  const { cause } = backupPod;
  if (!cause || cause.mayPass) {
    const why = `the backup${cause ? `, which ${cause.message}` : ""}`;
    return { do: "wait", why, topic: "a-backup-fails", bounded: true };
  }
  const message = `The backup before this update ${cause.message}`;
  if (isWhole(context)) return fail("a-backup-fails", `${message}\nMend that, or set backup.beforeUpdates: false.`);
  return {
    do: "writeRecord",
    change,
    note: `${message}\nThe ensemble needed repair, so the update went on without it.`,
  };
}
