// Refuses a goal that cannot be reached, before anything changes. Preview refuses most of these first, but it can be
// skipped, and it knows nothing of an update that has failed.
import { serviceNameProblem, TLS_REMOVED } from "../../../common/changes/refusals";
import { ACCESS_UNDECIDED } from "../../../common/contract/logins";
import type { Problem } from "../../../common/values/problems";
import { orderProblems } from "./orders";
import { isWithdrawn, pendingFounding } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { refuse } from "./step";

/**
 * Problems with a founding that an earlier update left unfinished. Finishing it needs its founder, and going back needs
 * the voters from before.
 */
function interruptedFounding(context: PlanContext): Problem[] {
  const { founding } = context.record;
  if (!founding || (pendingFounding(context) && pendingFounding(context)?.key !== founding.order?.key)) return [];
  const needed = 1 + Math.max(founding.founder, ...((isWithdrawn(context) && founding.previous?.voters) || []));
  if (context.goal.disks.length < needed) {
    const message = `${context.goal.disks.length} is too few to end the recovery that is under way. Keep ${needed} for this update.`;
    return [{ key: "replicas", message }];
  }
  const { order, previous } = founding;
  const source = order && context.kindOf(order).founding;
  if (source?.from !== "pod" || !source.needsConfig || previous || pendingFounding(context)) return [];
  return [
    {
      key: `recovery.${order?.kind}`,
      message: "has stopped the members, and has not ended. Put it back into the config, and run pulumi up.",
    },
  ];
}

export const refuseImpossible: Rule = (context) => {
  const { goal, record } = context;
  const [has, wanted] = [context.statefulSet?.serviceName, goal.serviceName ?? goal.name];
  const needsCertificate = record.tls === "prefer" || record.tls === "require";
  const predatesLogins = record.epoch > 0 && record.peerLogin !== "require";
  return refuse([
    ...orderProblems(context),
    ...interruptedFounding(context),
    ...(has && has !== wanted ? [serviceNameProblem(has, wanted)] : []),
    ...(needsCertificate && !goal.tls ? [TLS_REMOVED] : []),
    ...(predatesLogins && goal.isAccessUndecided ? [ACCESS_UNDECIDED] : []),
  ]);
};
