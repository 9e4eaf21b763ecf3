// Takes over a running ensemble, one member at a time. Until the adoption has ended, no other rule runs.
//
// 1. Check the old members and the objects around them, and refuse before anything changes. See checks.ts.
// 2. Point the old Services at old and new pods alike. Delete the old PodDisruptionBudget, and the old StatefulSet
//    without its pods.
// 3. Pulumi then creates our StatefulSet, which takes the old pods as its own.
// 4. Take a backup. Then replace the old pods one at a time, the leader last. Each new member syncs from the others.
// 5. Once a new member leads and no old pod is left, note in the record and on the claims that the order has run.
import { ADOPTED_EPOCH, ADOPTION_REMOVED, suggestAdoption } from "../../common/contract/adoption";
import { peerSecretName } from "../../common/contract/names";
import { majority } from "../../common/contract/quorum";
import { copyOf } from "../../common/contract/record";
import { removeOldBackupPod, takeBackup } from "../../in-cluster/steward/plan/backup";
import { claimBucket } from "../../in-cluster/steward/plan/bucket";
import * as claims from "../../in-cluster/steward/plan/claims";
import { growFullDisks } from "../../in-cluster/steward/plan/growth";
import type { Member } from "../../in-cluster/steward/plan/observation";
import { withDone } from "../../in-cluster/steward/plan/orders";
import { nameOf, passesProbe } from "../../in-cluster/steward/plan/predicates";
import { awaitHealth, awaitRevision, replaceSidecar, restartDownMembers } from "../../in-cluster/steward/plan/restarts";
import { firstOf, type PlanContext, type Rule } from "../../in-cluster/steward/plan/rule";
import { bookkeeping, fail, refuse, type Step } from "../../in-cluster/steward/plan/step";
import {
  budgetAllowsEviction,
  othersAreSyncedMajority,
  stopEvenIfBudgetIsSpent,
} from "../../in-cluster/steward/plan/stopping";
import { causesOf, waitFor } from "../../in-cluster/steward/plan/waiting";
import { checkEachTry, checkLeftBehind, checkOldEnsemble } from "./checks";

const topic = "an-adoption-stalls";
const isOld = ({ pod }: Member): boolean => Boolean(pod?.isForeign);
const refuseOrder = (message: string): Step | undefined => refuse([{ key: "recovery.adopt", message }]);

/**
 * Old members send no password, so new members at first only accept one. Two more rolling restarts after the adoption
 * make them require it.
 */
const noteBeginning = ({ wanted }: PlanContext, adopting: string, why: string): Step => ({
  do: "writeRecord",
  change: { adopting, epoch: ADOPTED_EPOCH, peerLogin: "accept", voters: wanted.map(({ ordinal }) => ordinal) },
  why,
});

const begin: Rule = (context) => {
  const { old, record, goal, statefulSet, members } = context;
  const theirs = old?.statefulSet;
  if (theirs && goal.phase === "converge")
    return fail(topic, `Something else has recreated the StatefulSet ${goal.name}, in the middle of its adoption.`);
  if (theirs && theirs.uid !== record.adopting)
    return checkOldEnsemble(context) ?? noteBeginning(context, theirs.uid, `${goal.name} can be taken over`);
  if (record.adopting) return undefined;
  if (statefulSet && (members.some(isOld) || old?.leftBehind?.statefulSet))
    return checkLeftBehind(context) ?? noteBeginning(context, "gone", "Taking up the adoption again");
  return refuseOrder(
    statefulSet || record.epoch > 0
      ? `${goal.name} already belongs to this stack. Remove recovery.adopt.`
      : `there is no StatefulSet ${goal.name} in ${goal.namespace}. Correct name or namespace, or remove recovery.adopt to start a new ensemble.`,
  );
};

/** None of these steps stops a pod, or changes which running pods a Service selects. */
const clearWay: Rule = (context) => {
  const { old } = context;
  const [[member], [service], [budget]] = [old?.unlabelled ?? [], old?.services ?? [], old?.budgets ?? []];
  if (member !== undefined) return bookkeeping({ do: "labelPod", member });
  if (service)
    return { do: "redirectService", name: service, why: `Changing the Service ${service} to select new members too` };
  // A pod under two PodDisruptionBudgets cannot be evicted.
  if (budget)
    return {
      do: "deleteBudget",
      name: budget,
      why: `Deleting the PodDisruptionBudget ${budget}, to make way for ours`,
    };
  if (old?.statefulSet?.terminating) return { do: "wait", why: "the old StatefulSet to orphan its pods", topic };
  if (old?.statefulSet) return { do: "orphanPods", why: "Deleting the old StatefulSet, and leaving its pods" };
  return undefined;
};

/**
 * Pulumi creates the StatefulSet and the budget next, which fails if they exist. It imports the Services and the
 * Secret.
 */
const handOverToPulumi: Rule = ({ goal, old }) => {
  if (goal.phase !== "prepare") return undefined;
  const { statefulSet, budget } = old?.leftBehind ?? {};
  if (budget)
    return {
      do: "deleteBudget",
      name: budget,
      why: `Deleting the PodDisruptionBudget ${budget}, which a destroy has left`,
    };
  if (statefulSet?.terminating) return { do: "wait", why: "the StatefulSet to orphan its pods", topic };
  if (statefulSet)
    return { do: "orphanPods", why: "Deleting the StatefulSet that a destroy has left, and leaving its pods" };
  const names = [
    ...(old?.sameNamedServices ?? []).map(({ metadata }) => metadata?.name),
    ...(old?.hasPeerSecret ? [peerSecretName(goal)] : []),
  ];
  return { do: "finish", existing: names.map((name) => `${goal.namespace}/${name}`) };
};

const end: Rule = (context) => {
  const { members, leader, record, goal } = context;
  if (members.some(isOld) || !leader?.configVersion || !goal.adopt) return undefined;
  const done = withDone(context, goal.adopt.key);
  const note =
    "Clients that dial the pods' names can lose their sessions in a quick rolling restart. Move them to connectString, " +
    "and then remove recovery.adopt, which slows restarts down. Until the next update, a destroy leaves the members running.";
  return (
    claims.stampClaims(context, copyOf({ ...record, ...done })) ?? {
      do: "writeRecord",
      change: { ...done, adopting: undefined },
      why: "The ensemble is adopted",
      note,
    }
  );
};

/**
 * The steward creates a missing pod itself. The controller gives up at the first old pod whose volumes differ from its
 * template.
 */
const createMissingPod: Rule = ({ wanted, quietSeconds }) => {
  const missing = wanted.find(({ pod }) => !pod);
  return missing && quietSeconds > 1 ? bookkeeping({ do: "createPod", member: missing.ordinal }) : undefined;
};

/** The usual advice is left out here. It would stop an old member, whose newest writes may be only in its container. */
const awaitLeader: Rule = (context) => {
  const { leader, members, wanted } = context;
  if (leader && !members[leader.ordinal]?.pod?.terminating) return undefined;
  const why = ["an election", ...causesOf(context, wanted).map(({ message }) => message)].join(". ");
  return { do: "wait", why, topic };
};

/** An adoption takes its backup whatever `backup.beforeUpdates` says, so the usual advice would have no effect. */
const WITHOUT_BACKUP =
  "Correct that, and run pulumi up again. To adopt without a backup, remove the backup section until the adoption has ended.";

/**
 * A deleted claim exists only as long as its pod. So a new member gets another disk before the ensemble comes to rely
 * on that one.
 */
function releaseDeletedClaim(context: PlanContext, members: readonly Member[]): Step | undefined {
  const holder = members.find((member) => {
    const { pod, claim } = member;
    const holdsIt = claim?.terminating && pod?.scheduled && !pod.terminating;
    return holdsIt && othersAreSyncedMajority(context, member) && budgetAllowsEviction(context, member);
  });
  if (!holder) return undefined;
  const why = `Restarting ${nameOf(context, holder)}: its PVC is being deleted`;
  return { do: "restart", member: holder.ordinal, why };
}

/** The usual fixes for a member that is down. They must not touch an old member. */
const fixNewMembers: Rule = (context) => {
  const members = context.wanted.filter((member) => !isOld(member));
  return (
    claims.freeStuckPod(context, members) ??
    releaseDeletedClaim(context, members) ??
    restartDownMembers(context, members) ??
    growFullDisks(context, members)
  );
};

function takeOver(context: PlanContext, member: Member): Step {
  const { wanted } = context;
  const { length: left } = wanted.filter(isOld);
  const last = left === majority(wanted.length) ? ", after which there is no way back" : "";
  const why = `Taking over ${nameOf(context, member)}${last} (${wanted.length - left + 1} of ${wanted.length})`;
  return claimBucket(context) ?? takeBackup(context, WITHOUT_BACKUP) ?? stopEvenIfBudgetIsSpent(context, member, why);
}

const awaitOldPods: Rule = (context) => {
  const stopping = context.wanted.filter((member) => isOld(member) && member.pod?.terminating);
  return stopping[0] && waitFor(context, stopping, "to stop");
};

/**
 * An old member that has restarted may never rejoin. It is replaced first, even if a new member's sidecar has spent the
 * budget.
 */
const replaceStuckMember: Rule = (context) => {
  const { wanted, quietSeconds, goal } = context;
  const mayGo = (member: Member): boolean =>
    othersAreSyncedMajority(context, member) && (budgetAllowsEviction(context, member) || wanted.every(passesProbe));
  const stuck = wanted.find((member) => isOld(member) && !member.synced && mayGo(member));
  return stuck && quietSeconds > goal.timers.settleSeconds ? takeOver(context, stuck) : undefined;
};

/** The lowest ordinal goes first, so that an old member wins a tie in any election. The leader goes last. */
const replaceMember: Rule = (context) => {
  const old = context.wanted.filter(isOld);
  const next = old.find(({ role }) => role !== "leader") ?? old[0];
  // An old member that is down is no reason to give up, since it is about to be replaced.
  const waiting = awaitHealth(context, { causeOf: (member) => (isOld(member) ? undefined : member.cause) });
  return waiting ?? (next ? takeOver(context, next) : { do: "wait", why: "the new leader", topic });
};

const carryOut = firstOf(
  begin,
  checkEachTry,
  claims.refuseMoves,
  claims.provideClaims,
  claims.provideBackupClaim,
  clearWay,
  handOverToPulumi,
  removeOldBackupPod,
  awaitRevision,
  end,
  createMissingPod,
  fixNewMembers,
  awaitLeader,
  awaitOldPods,
  replaceStuckMember,
  replaceSidecar,
  replaceMember,
);

/**
 * Corrects advice to use recovery.replaceDisk. That order takes a vote away, and old members would not learn of that.
 */
function withAdvice({ leader }: PlanContext, step: Step | undefined): Step | undefined {
  if (step?.do !== "fail" || !step.advisesNewDisk) return step;
  const instead = leader
    ? "Instead, delete the PVC and then the pod of a new member that is down."
    : "Stop no old member.";
  return fail(topic, `${step.message}\nUntil the adoption has ended, recovery.replaceDisk cannot run. ${instead}`);
}

export const takeOverEnsemble: Rule = (context) => {
  const { goal, record, statefulSet, members, old } = context;
  if (!old) {
    if (record.adopting) return refuse([ADOPTION_REMOVED]);
    const message = `The StatefulSet ${goal.name} is not this ensemble's. ${suggestAdoption(goal.name)}`;
    return statefulSet?.isForeign ? fail("claims-of-another-ensemble", message) : undefined;
  }
  // The record is rebuilt from the claims first, since they may say that the order has already run.
  const isRebuilt = record.epoch === 0 && !members.some(isOld) && members.some(({ claim }) => claim?.recordCopy?.epoch);
  if (!isRebuilt) return withAdvice(context, carryOut(context));
  return old.leftBehind && firstOf(checkLeftBehind, handOverToPulumi)(context);
};
