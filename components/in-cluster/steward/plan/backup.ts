// The backups that an update takes and relies on.
//
// 1. An update first pins each backup that a pending order will read, so that nothing prunes it.
// 2. Before the first step that disturbs a member, it takes one backup, and notes that in the record.
// 3. If that backup fails, the update fails too, unless the ensemble needs repair. A repair must not depend on a
//    backup.
import type { Pin, SafetyReason, Taken } from "../../../common/contract/backups";
import { BACKUP_POD, removeUnwanted, reportIn, runHelper, startHelper, takeVolumeFromSourcePod } from "./helpers";
import { needsNoRepair, oldImage, pendingFounding, pendingOrders } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { bookkeeping, fail, remember, type Step } from "./step";

/** An order that has stopped the members may go on after it has left the config, so its backup is still needed. */
function neededBackups(context: PlanContext): Omit<Pin, "at">[] {
  const begun = pendingFounding(context) ? undefined : context.record.founding?.order;
  return [...(begun ? [begun] : []), ...pendingOrders(context)].flatMap((order) => {
    const backup = context.kindOf(order).backupToRead(order);
    return backup ? { order: order.key, backup: backup.name } : [];
  });
}

/** This is an update's first step, so the backup is safe whatever fails afterwards. */
export const pinBackups: Rule = (context) => {
  const { pins: old = [] } = context.record;
  const pins = neededBackups(context).map(
    ({ order, backup }) =>
      old.find((pin) => pin.order === order && pin.backup === backup) ?? { order, backup, at: context.clock },
  );
  if (pins.length === old.length && pins.every((pin) => old.includes(pin))) return undefined;
  return remember({ pins: pins.length > 0 ? pins : undefined });
};

/** An update takes one backup, so all backup pods have the same task. */
const TASK = "";

export const removeOldBackupPod: Rule = (context) =>
  removeUnwanted(context, BACKUP_POD, context.record.backedUp === context.goal.update ? undefined : TASK);

/** The next step toward this update's backup. There is none once the backup is taken, or while none can be. */
export function takeBackup(context: PlanContext, howToGoWithout: string): Step | undefined {
  const { goal, record, leader, helpers } = context;
  if (!goal.backup || !leader || record.founding || record.backedUp === goal.update) return undefined;
  const reason: SafetyReason = pendingFounding(context) ? "before-restore" : "before-update";
  const pod = { template: "backup", task: TASK, args: [reason], image: oldImage(context) };
  const change = { backedUp: goal.update };
  return (
    (helpers[BACKUP_POD.name]?.succeeded ? undefined : takeVolumeFromSourcePod(context)) ??
    runHelper<Step>(context, {
      helper: BACKUP_POD,
      start: () => startHelper(BACKUP_POD, pod, "Taking a backup first"),
      waitingFor: "the backup",
      limitSeconds: goal.timeoutSeconds,
      onDone: (done) => ({
        do: "writeRecord",
        change,
        why: "The backup is taken",
        note: reportIn<Taken>(done).warning,
      }),
      onFailure(cause) {
        const message = `The backup before this update ${cause}`;
        if (needsNoRepair(context)) return fail(BACKUP_POD.topic, `${message}\n${howToGoWithout}`);
        const note = `${message}\nThe ensemble needed repair, so the update went on without it.`;
        return bookkeeping({ do: "writeRecord", change, note });
      },
    })
  );
}

/** The steps of this update's backup, if the config asks for one, and then `step`. */
export function afterBackup<Then extends Step | undefined>(context: PlanContext, step: Then): Step | Then {
  if (!context.goal.backup?.beforeUpdates) return step;
  return takeBackup(context, "Fix that, or set backup.beforeUpdates: false.") ?? step;
}
