// Preview refuses most of these first, but it can be skipped, and it knows nothing of an update that ended red.
import type { Problem } from "../../contract/problems";
import { orderProblems, reusedIds, TLS_REMOVED } from "../../preview/change";
import { refuse } from "./step";
import { isWithdrawn, pendingFounding, pendingReplacement, type Rule, type View } from "./view";

/** A founding needs its founder, and going back from one needs the voters from before. */
function interruptedFounding(view: View): Problem[] {
  const { founding } = view.record;
  if (!founding || (pendingFounding(view) && pendingFounding(view)?.key !== founding.order?.key)) return [];
  const needed = 1 + Math.max(founding.founder, ...((isWithdrawn(view) && founding.previous?.voters) || []));
  if (view.run.disks.length < needed) {
    const message = `${view.run.disks.length} is too few to end the recovery that is under way. Keep ${needed} for this update.`;
    return [{ key: "replicas", message }];
  }
  if (founding.order?.kind !== "fromEnsemble" || founding.previous || pendingFounding(view)) return [];
  return [{ key: "recovery.fromEnsemble", message: "has stopped the members, and has not ended. Put it back." }];
}

export const refuseImpossible: Rule = (view) => {
  const { run, record } = view;
  const order = pendingFounding(view) ?? (isWithdrawn(view) ? undefined : record.founding?.order);
  const needsCertificate = record.tls === "prefer" || record.tls === "require";
  return refuse([
    ...reusedIds(record.orders ?? {}, run.orders),
    ...orderProblems({
      replicas: run.disks.length,
      hasBackups: Boolean(run.backup),
      replaced: pendingReplacement(view)?.members,
      fromMember: order?.kind === "fromMember" ? order.member : undefined,
      restore: order?.kind === "restore" ? order.backup : undefined,
    }),
    ...interruptedFounding(view),
    ...(needsCertificate && !run.tls ? [TLS_REMOVED] : []),
  ]);
};
