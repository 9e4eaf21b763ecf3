// Rolls back a pod template that does not start.
//
// 1. A member on the newest template fails for good or runs out of time, and no member works on that template.
// 2. The steward puts the last good template back into the StatefulSet, and notes the failure there in the same patch.
// 3. It restarts the members that are down on the failed template, waits for all to serve, and fails the update.
// 4. Pulumi erases the note whenever it applies the StatefulSet. So if the next update still finds the note, its config
//    has the same template, and its steward tries that template again.
//
// A repair takes steps 2 and 3 for a steward that was killed.
import { TEMPLATE } from "../../../common/changes/pod-template";
import type { Cause, Explanation } from "../../../common/contract/failure";
import { patienceSeconds } from "./ailments";
import { awaitLeader, stopFrozenVoter } from "./election";
import { growFullDisks } from "./growth";
import { healMember } from "./healing";
import type { Member, Observation } from "./observation";
import {
  isBeingReplaced,
  isDamaged,
  isGrowing,
  isOutdated,
  isSurplus,
  isUp,
  lastGoodPod,
  nameOf,
  pendingFounding,
} from "./predicates";
import { awaitRevision, awaitSynced, restartDownMembers } from "./restarts";
import { firstOf, type PlanContext, type Rule } from "./rule";
import { fail, type Step } from "./step";
import { addVoter, recordVoters } from "./voters";

/** The keys that decide which nodes suit a pod. */
const PLACING_KEYS = ["resources", "placement.", "zones", "storage.topologyKey", "priorityClass.", "podSpec", TEMPLATE];
/** This leaves room for the rest of the steward's error in its termination log. */
const LONGEST_MESSAGE = 2400;

/** Whether the template could be at fault, and not the member's node or its disk. */
function pointsToTemplate(context: PlanContext, member: Member, { fault, mayPass }: Cause): boolean {
  switch (fault) {
    case "imagePull":
    case "crash":
    case "damagedData":
    case "heapFull":
    case "transactionTooLarge":
      return !isDamaged(member);
    case "unschedulable": {
      const changes = context.statefulSet?.changes ?? [];
      const movesPods = changes.some((change) => PLACING_KEYS.some((key) => change.startsWith(key)));
      // With no pod, the API server has refused to create one.
      return !member.pod || (movesPods && !mayPass);
    }
    case "volume":
      // If nothing is wrong with the claim, the pod mounts a Secret or a ConfigMap that does not exist.
      return !mayPass && Boolean(member.claim?.capacity) && !isGrowing(context, member);
    default:
      return false;
  }
}

/** The failure of a member on the newest template, if it shows that template to be at fault. */
function failureOf(context: PlanContext, member: Member, isOverdue: boolean): Explanation | undefined {
  const { pod, claim, cause, role } = member;
  if (pod?.terminating || member.isLost || claim?.terminating) return undefined;
  const name = nameOf(context, member);
  if (cause) {
    const counts = (!cause.mayPass || isOverdue) && pointsToTemplate(context, member, cause);
    return counts ? { topic: cause.topic, message: `${name} ${cause.message}`.slice(0, LONGEST_MESSAGE) } : undefined;
  }
  if (!isOverdue || !pod?.running) return undefined;
  const what = role === "looking" ? "join the ensemble" : "answer";
  return { topic: "a-member-does-not-answer", message: `${name} did not ${what} in time (rollout.timeoutSeconds).` };
}

/** An older revision on which a member is running right now. */
function runningRevision(context: PlanContext): string | undefined {
  const running = context.members.filter((member) => isOutdated(context, member) && member.role !== "silent");
  return lastGoodPod(context, running)?.revision;
}

/** Rolls the newest template back if a member that passes the test `isWitness` has failed on it. */
function rollBack(context: PlanContext, isWitness: (member: Member) => boolean): Step | undefined {
  const { statefulSet, record, members, leader, goal, quietSeconds } = context;
  const failed = statefulSet?.revision;
  // Nothing is rolled back while an order is rebuilding the ensemble, since that order is what brings the members back.
  const isRebuilding = record.founding ?? record.adopting ?? (!leader && pendingFounding(context));
  if (!failed || statefulSet.rollback || isRebuilding || failed === record.currentRevision) return undefined;
  const updated = members.filter((member) => !isOutdated(context, member) && !isSurplus(context, member));
  // With no leader there is nothing to join, so a member that looks for one has started well.
  if (updated.some((member) => isUp(member) || (member.role === "looking" && !leader))) return undefined;
  const running = runningRevision(context);
  const isOverdue = goal.run ? quietSeconds >= patienceSeconds(context) : context.isOverdue;
  // A template that is only slow is rolled back only if some member is seen to run an older one.
  const cause = updated
    .filter(isWitness)
    .map((member) => failureOf(context, member, Boolean(running && isOverdue)))
    .find(Boolean);
  const revision = running ?? record.currentRevision;
  if (!cause || !revision) return undefined;
  const why = `Rolling back to the last good pod template: ${cause.message.split("\n")[0]}`;
  return { do: "setTemplate", revision, rollback: { failed, cause, job: goal.run ?? record.holder?.job ?? "" }, why };
}

/** A member whose disk is to be replaced may be crashing because of that disk, so it is judged only on its new disk. */
export const beginRollback: Rule = (context) => rollBack(context, (member) => !isBeingReplaced(context, member));

/**
 * Checks for a rollback once more before the update fails. No more disks will be replaced then, so every member's
 * failure counts against the template.
 */
export const withRollbackBeforeFailing =
  (policy: Rule): Rule =>
  (context) => {
    const step = policy(context);
    const updateFails = step?.do === "fail" || (step?.do === "wait" && context.isOverdue && !step.bounded);
    return (updateFails ? rollBack(context, () => true) : undefined) ?? step;
  };

export const restartOnGoodTemplate: Rule = (context) => {
  const { rollback, revision } = context.statefulSet ?? {};
  if (!rollback || context.record.founding) return undefined;
  if (!revision) return awaitRevision(context);
  const down = context.members.find(
    (member) => member.pod?.revision === rollback.failed && !member.pod.terminating && !isUp(member),
  );
  return (
    down && {
      do: "restart",
      member: down.ordinal,
      why: `Restarting ${nameOf(context, down)} on the last good template`,
    }
  );
};

export const tryFailedTemplateAgain: Rule = ({ statefulSet, record }) => {
  const { rollback } = statefulSet ?? {};
  if (!rollback || rollback.job === record.holder?.job) return undefined;
  return { do: "setTemplate", revision: rollback.failed, why: "Trying the pod template again that was rolled back" };
};

/**
 * Brings every member back after a rollback. New members get their votes, since a member without one is unready and
 * blocks the PodDisruptionBudget.
 */
const bringMembersBack = firstOf(
  healMember,
  restartDownMembers,
  growFullDisks,
  stopFrozenVoter,
  awaitLeader,
  recordVoters,
  addVoter,
  awaitSynced,
);

export const finishRollback: Rule = (context) => {
  const { rollback } = context.statefulSet ?? {};
  if (!rollback) return undefined;
  return (
    restartOnGoodTemplate(context) ??
    bringMembersBack(context) ??
    fail(rollback.cause.topic, "Every member serves. Correct or revert the change, and run pulumi up again.")
  );
};

/** If this steward has rolled back, these lines begin its error, whatever ends it. */
export function rollbackWords({ statefulSet, record }: Observation): string[] {
  const { rollback } = statefulSet ?? {};
  const isOwn = rollback && rollback.job === record.holder?.job;
  return isOwn ? [rollback.cause.message, "The StatefulSet was rolled back to the last good pod template."] : [];
}
