// The steward's whole policy. `nextStep` is pure: it gets what the steward has observed, and returns one step.
//
// The rules are asked in a fixed order, and the first that has a step decides. In an update that order is:
// 1. Refuse what cannot be done, before anything has changed.
// 2. Provide what members need in order to start: claims and Services.
// 3. Recover: repair members that are down, roll back a failed template, replace the data if ordered, and wait for a
//    leader.
// 4. Resize: add voters, and then remove them.
// 5. Restart serving members, one at a time.
// 6. Tidy up, which includes deleting the claims of members that have left.
//
// Every step then passes two gates: it must not put the quorum at risk, and it must respect a halt.
import type { JobGoal } from "../../common/contract/goal";
import { kindOf, KINDS, ORDER_HELPERS } from "../../orders/table";
import { pinBackups, removeOldBackupPod } from "./plan/backup";
import { claimBucket } from "./plan/bucket";
import * as claims from "./plan/claims";
import { awaitLeader, stopFrozenVoter } from "./plan/election";
import { begin, carryOnFounding } from "./plan/founding";
import { awaitGrowth, growFullDisks, isBehind } from "./plan/growth";
import { skippedWhileHalting, unlessHalted } from "./plan/halt";
import { healMember } from "./plan/healing";
import type { Observation } from "./plan/observation";
import { fillInSummaries, removeOldOrderPod } from "./plan/orders";
import { isGrowing, isOutdated, namesOf, oldImage } from "./plan/predicates";
import { refuseImpossible } from "./plan/refusals";
import { repair } from "./plan/repair";
import { checkOrder, removeOldSourcePod, startOrder } from "./plan/replace-data";
import { awaitHealth, awaitRevision, replaceSidecar, restartDownMembers, roll } from "./plan/restarts";
import { beginRollback, finishRollback, tryFailedTemplateAgain, withRollbackBeforeFailing } from "./plan/rollback";
import { firstOf, type OrderRules, type PlanContext, type Rule } from "./plan/rule";
import { closeLeaversServices, openServices } from "./plan/services";
import { advanceStages, hasStagesLeft } from "./plan/stages";
import { remember, type Step } from "./plan/step";
import { unlessQuorumIsAtRisk } from "./plan/stopping";
import { noteTenants } from "./plan/tenants";
import { addVoter, recordVoters, removeLeaver } from "./plan/voters";
import { causesOf } from "./plan/waiting";

/**
 * `pulumi destroy` ends before the StatefulSet has gone, and Pulumi cannot create a new one under its name until then.
 */
const awaitDeletedStatefulSet: Rule = (context) => {
  if (!context.statefulSet?.terminating) return undefined;
  const stopping = context.members.filter(({ pod }) => pod?.terminating);
  const causes = causesOf(context, stopping).map(({ message }) => message);
  const why = ["the deleted StatefulSet and its pods to go", ...causes].join(". ");
  return { do: "wait", why, topic: "a-member-does-not-answer" };
};

/**
 * The pods are listed one observation after the record has changed, so that no pod which was created in between is
 * missed.
 */
const listPodsToRestart: Rule = ({ record, members }) =>
  record.podsToRestart === "all"
    ? remember({ podsToRestart: members.flatMap(({ pod }) => pod?.uid ?? []) })
    : undefined;

/**
 * Pulumi removes the pods of members that leave next. So each must lose its vote first, through the leader or through a
 * founding.
 */
const releaseLeavers: Rule = (context) => {
  const { record, members, wanted, statefulSet, leader } = context;
  const mayVote = members.some(
    (member) => !wanted.includes(member) && (member.pod ?? record.voters.includes(member.ordinal)),
  );
  if (!mayVote || !statefulSet || record.founding) return undefined;
  const order = leader ? checkOrder : startOrder;
  return firstOf(
    removeOldSourcePod,
    healMember,
    order,
    stopFrozenVoter,
    awaitLeader,
    recordVoters,
    addVoter,
    removeLeaver,
  )(context);
};

const settle: Rule = (context) => {
  const { wanted, record, statefulSet, goal } = context;
  const size = goal.disks[0]?.size;
  if (record.size !== size) return remember({ size });
  const isSettled =
    record.currentRevision === statefulSet?.revision &&
    record.podsToRestart.length + record.claimsToReplace.length === 0;
  if (isSettled || wanted.some((member) => isOutdated(context, member))) return undefined;
  return remember({
    currentRevision: statefulSet?.revision,
    podsToRestart: [],
    restartReason: undefined,
    claimsToReplace: [],
  });
};

const pause: Rule = (context) => {
  const { wanted } = context;
  const old = wanted.filter((member) => isBehind(context, member));
  if (old.length === 0) return undefined;
  const updated = wanted.filter((member) => !old.includes(member));
  const awaitsSize = old.some((member) => isGrowing(context, member));
  const note = `Paused by rollout.canary. On the new spec: ${namesOf(context, updated) || "no member"}. On the old: ${namesOf(context, old)}. Remove the key to go on${awaitsSize ? "" : ", or revert the change"}.`;
  const keys = [...new Set(old.flatMap(({ changes = [] }) => changes)), ...(awaitsSize ? ["storage.size"] : [])];
  const [turnsTls, startsPeerLogin] = [hasStagesLeft(context, "tls"), hasStagesLeft(context, "peerLogin")];
  const behind = old.map(({ ordinal }) => ordinal);
  return { do: "finish", note, paused: { behind, keys, image: oldImage(context), turnsTls, startsPeerLogin } };
};

/** The rules that the kinds of order have for this place. */
function ofOrders(place: keyof OrderRules): Rule {
  return (context) => firstOf(...Object.values(KINDS).flatMap(({ rules }) => rules[place] ?? []))(context);
}

/** This runs in both phases, so that a withdrawn order writes nothing into data that another order replaces. */
const removeOldOrderPods = firstOf(
  ...ORDER_HELPERS.map(
    (helper): Rule =>
      (context) =>
        removeOldOrderPod(context, helper),
  ),
);

/** The checks need the record, so `begin` creates or rebuilds it before them. */
const refuse = firstOf(claims.refuseMoves, begin, refuseImpossible, fillInSummaries);
/** No member starts without its claim, or joins without its Service. */
const provide = firstOf(
  openServices,
  claims.freeStuckPod,
  claims.provideClaims,
  claims.provideBackupClaim,
  listPodsToRestart,
  removeOldBackupPod,
  removeOldOrderPods,
  claimBucket,
);
/**
 * Restarting a member that is down costs nothing, and may bring the quorum back. A founding makes the later stages
 * needless. An undo comes before any restart, which could purge the logs that it needs.
 */
const recover = firstOf(
  removeOldSourcePod,
  healMember,
  restartDownMembers,
  growFullDisks,
  beginRollback,
  skippedWhileHalting(startOrder),
  carryOnFounding,
  stopFrozenVoter,
  awaitLeader,
  skippedWhileHalting(ofOrders("withLeader")),
);
/** Voters are added before any is taken away, so the ensemble is at its strongest when it loses one. */
const resize = firstOf(recordVoters, addVoter, removeLeaver, ofOrders("afterResize"));
/** A serving member is stopped only when every member is healthy. */
const restart = firstOf(replaceSidecar, awaitHealth, ofOrders("whenHealthy"), advanceStages, roll);
/** What cannot be undone comes last. */
const tidy = firstOf(claims.deleteLeaversClaims, awaitGrowth, settle, noteTenants, pause);

/**
 * The controller makes the StatefulSet the owner of a new claim at once. The record must become an owner too, before a
 * later rule can fail the update.
 */
const addSecondOwner: Rule = (context) => (context.statefulSet?.deletesClaims ? claims.setOwners(context) : undefined);

/**
 * The claims' owners are set both before and after Pulumi updates the StatefulSet, since that update may make the
 * StatefulSet an owner.
 */
const POLICY: Record<JobGoal["phase"], Rule> = {
  prepare: firstOf(
    pinBackups,
    ofOrders("alone"),
    awaitDeletedStatefulSet,
    refuse,
    provide,
    addSecondOwner,
    releaseLeavers,
    claims.setOwners,
    closeLeaversServices,
  ),
  converge: firstOf(
    pinBackups,
    ofOrders("alone"),
    claims.setOwners,
    refuse,
    provide,
    tryFailedTemplateAgain,
    awaitRevision,
    finishRollback,
    withRollbackBeforeFailing(firstOf(recover, resize, restart, tidy)),
  ),
  repair,
};

export function contextOf(observation: Observation, goal: JobGoal): PlanContext {
  // A repair has the goal of the last update that succeeded. A failed update may have removed members since.
  const most = (goal.phase === "repair" && observation.statefulSet?.replicas) || Infinity;
  const wanted = observation.members.filter(({ ordinal }) => ordinal < Math.min(goal.disks.length, most));
  return { ...observation, goal, wanted, kindOf };
}

export function nextStep(observation: Observation, goal: JobGoal): Step {
  const context = contextOf(observation, goal);
  const step = POLICY[goal.phase](context) ?? { do: "finish" };
  return unlessHalted(context, unlessQuorumIsAtRisk(context, step), ORDER_HELPERS);
}

/** What the user must be told of work that orders have left unfinished. */
export function orderWarnings(observation: Observation, goal: JobGoal, outcome: "failed" | "succeeded"): string[] {
  return Object.values(KINDS).flatMap(({ warnings }) => warnings?.(contextOf(observation, goal), outcome) ?? []);
}
