// Rules for a change from one Spec to the next.
import { moveProblem, serviceNameProblem, shrinkProblem, TLS_REMOVED } from "../../common/changes/refusals";
import { ACCESS_UNDECIDED } from "../../common/contract/logins";
import type { Identity } from "../../common/contract/names";
import type { Problem } from "../../common/values/problems";
import type { Applied } from "./applied";
import { newlyReplaced, orderProblemsInPreview } from "./orders";

/** What no update may change. A value is absent while it is an Output that preview cannot know. */
export interface FixedFields extends Partial<Identity> {
  readonly createNamespace?: boolean;
  readonly reclaimPolicy?: string;
}

export function fixedFieldProblems(old: FixedFields, next: FixedFields): Problem[] {
  const problems = (["name", "namespace", "clusterDomain"] as const)
    .filter((key) => old[key] && next[key] && old[key] !== next[key])
    .map((key): Problem => ({
      key,
      message:
        `${next[key]} would replace the ensemble with an empty one. Keep ${old[key]}, or deploy a second stack and ` +
        "move in with recovery.fromEnsemble. If this stack holds no data yet, destroy it first.",
    }));
  if (old.createNamespace && !next.createNamespace && old.reclaimPolicy === "Delete") {
    problems.push({
      key: "createNamespace",
      message:
        "false would delete the namespace and the disks in it. Set storage.reclaimPolicy: Retain in an update before.",
    });
  }
  return problems;
}

/** The steward has no list of the tenants yet, so it cannot end the access of one that this very update removes. */
function upgradeProblems(old: Applied, next: Applied): Problem[] {
  const removed = Object.keys(old.tenants).filter((name) => !next.tenants[name]);
  const message =
    "is removed in the upgrade itself, and would keep its access. Keep it for this update, and remove it in the next.";
  return [
    ...(next.access.isUndecided ? [ACCESS_UNDECIDED] : []),
    ...removed.map((name) => ({ key: `tenants.${name}`, message })),
  ];
}

/** `old` is absent for a new stack. */
export function changeProblems(old: Applied | undefined, next: Applied): Problem[] {
  if (!old) return orderProblemsInPreview(old, next);
  const kept = next.disks.flatMap((wanted, ordinal) => {
    const has = old.disks[ordinal];
    return has && !newlyReplaced(old, next).includes(ordinal) ? [{ ordinal, has, wanted }] : [];
  });
  const problems = kept.flatMap(({ ordinal, has, wanted }) => moveProblem(ordinal, has, wanted) ?? []);
  problems.push(...kept.flatMap(({ has, wanted }) => shrinkProblem(has.size, wanted.size) ?? []).slice(0, 1));
  if (old.predatesLogins) problems.push(...upgradeProblems(old, next));
  if (old.tls === "on" && next.tls === "absent") problems.push(TLS_REMOVED);
  if (old.serviceName !== next.serviceName) problems.push(serviceNameProblem(old.serviceName, next.serviceName));
  return [...problems, ...orderProblemsInPreview(old, next)];
}
