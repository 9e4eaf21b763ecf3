// Taking over a running ensemble, one member at a time. Until that has ended, these rules alone decide.
import { ADOPTED_EPOCH, ADOPTION_REMOVED, suggestAdoption } from "../../common/contract/adoption";
import { peerSecretName } from "../../common/contract/names";
import { majority } from "../../common/contract/quorum";
import { copyOf, EMPTY_RECORD } from "../../common/contract/record";
import { isDispensable, mayEvict, wayToStop } from "../../in-cluster/steward/plan/ailments";
import { afterBackup, removeOldBackupPod } from "../../in-cluster/steward/plan/backup";
import { claimBucket } from "../../in-cluster/steward/plan/bucket";
import * as claims from "../../in-cluster/steward/plan/claims";
import {
  causesOf,
  firstOf,
  nameOf,
  passesProbe,
  type PlanContext,
  type Rule,
  waitFor,
} from "../../in-cluster/steward/plan/context";
import { growFullDisks } from "../../in-cluster/steward/plan/growth";
import type { Member } from "../../in-cluster/steward/plan/observation";
import { withDone } from "../../in-cluster/steward/plan/replace-data";
import { awaitHealth, awaitRevision, repairBroken, replaceSidecar } from "../../in-cluster/steward/plan/restarts";
import { fail, refuse, type Step } from "../../in-cluster/steward/plan/step";
import { checkEachTry, checkLeftBehind, checkOldEnsemble } from "./checks";

const topic = "an-adoption-stalls";
const isOld = ({ pod }: Member): boolean => Boolean(pod?.isForeign);
const refuseOrder = (message: string): Step | undefined => refuse([{ key: "recovery.adopt", message }]);

/** The everyday rules, for the places that no old member has. */
const amongNew =
  (rule: Rule): Rule =>
  (context) =>
    rule({ ...context, wanted: context.wanted.filter((member) => !isOld(member)) });

/** Old members send no password. So new ones only accept it, and two more rolls after the adoption shut the peer ports. */
const noteBeginning = ({ wanted }: PlanContext, adopting: string, why: string): Step => ({
  do: "writeRecord",
  change: { adopting, epoch: ADOPTED_EPOCH, peerLogin: "accept", voters: wanted.map(({ ordinal }) => ordinal) },
  why,
});

const begin: Rule = (context) => {
  const { old, record, goal, statefulSet, members } = context;
  const theirs = old?.statefulSet;
  if (theirs && goal.phase === "converge")
    return fail(topic, `Something else has made the StatefulSet ${goal.name} again, in the middle of its adoption.`);
  if (theirs && theirs.uid !== record.adopting)
    return checkOldEnsemble(context) ?? noteBeginning(context, theirs.uid, `${goal.name} can be taken over`);
  if (record.adopting) return undefined;
  if (statefulSet && (members.some(isOld) || old?.leftBehind?.statefulSet))
    return checkLeftBehind(context) ?? noteBeginning(context, "gone", "Taking up the adoption again");
  return refuseOrder(
    statefulSet || record.epoch > 0
      ? `${goal.name} is this stack's already. Remove the order.`
      : `there is no StatefulSet ${goal.name} in ${goal.namespace}. Correct name or namespace, or remove the order to start a new ensemble.`,
  );
};

/** No claim says that it holds our data before it is too late to go back. */
const provide: Rule = (context) =>
  firstOf(claims.provideClaims, claims.provideBackupClaim)({ ...context, record: EMPTY_RECORD });

/** Nothing here stops a pod, or changes where a Service leads for now. */
const clearWay: Rule = (context) => {
  const { old } = context;
  const [[member], [service], [budget]] = [old?.unlabelled ?? [], old?.services ?? [], old?.budgets ?? []];
  if (member !== undefined) return { do: "labelPod", member };
  if (service)
    return { do: "redirectService", name: service, why: `Letting the Service ${service} lead to new members too` };
  // A pod under two budgets cannot be evicted.
  if (budget)
    return { do: "deleteBudget", name: budget, why: `Deleting the disruption budget ${budget}, to make way for ours` };
  if (old?.statefulSet?.terminating) return { do: "wait", why: "the old StatefulSet to let go of its pods", topic };
  if (old?.statefulSet) return { do: "orphanPods", why: "Deleting the old StatefulSet, and leaving its pods" };
  return undefined;
};

/** Pulumi creates the StatefulSet and the budget next, which fails if they exist. It imports the Services and the Secret. */
const handOverToPulumi: Rule = ({ goal, old }) => {
  if (goal.phase !== "prepare") return undefined;
  const { statefulSet, budget } = old?.leftBehind ?? {};
  if (budget)
    return {
      do: "deleteBudget",
      name: budget,
      why: `Deleting the disruption budget ${budget}, which a destroy has left`,
    };
  if (statefulSet?.terminating) return { do: "wait", why: "the StatefulSet to let go of its pods", topic };
  if (statefulSet)
    return { do: "orphanPods", why: "Deleting the StatefulSet that a destroy has left, and leaving its pods" };
  const names = [
    ...(old?.twins ?? []).map(({ metadata }) => metadata?.name),
    ...(old?.hasPeerSecret ? [peerSecretName(goal)] : []),
  ];
  return { do: "finish", existing: names.map((name) => `${goal.namespace}/${name}`) };
};

const end: Rule = (context) => {
  const { members, leader, record, goal } = context;
  if (members.some(isOld) || !leader?.configVersion || !goal.adopt) return undefined;
  const done = withDone(context, goal.adopt.key);
  const note =
    "Clients that dial the pods' names can lose their sessions in a quick roll. Move them to connectString, " +
    "and then remove recovery.adopt, which slows rolls down. Until the next update, a destroy leaves the members running.";
  return (
    claims.stampClaims(context, copyOf({ ...record, ...done })) ?? {
      do: "writeRecord",
      change: { ...done, adopting: undefined },
      why: "The ensemble is adopted",
      note,
    }
  );
};

/** The controller gives up at the first old pod whose volumes are not as its template has them. */
const createMissingPod: Rule = ({ wanted, quietSeconds }) => {
  const missing = wanted.find(({ pod }) => !pod);
  return missing && quietSeconds > 1 ? { do: "createPod", member: missing.ordinal } : undefined;
};

/** The everyday advice would stop an old member, whose newest writes may be in its container alone. */
const awaitLeader: Rule = (context) => {
  const { leader, members, wanted } = context;
  if (leader && !members[leader.ordinal]?.pod?.terminating) return undefined;
  const why = ["an election", ...causesOf(context, wanted).map(({ message }) => message)].join(". ");
  return { do: "wait", why, topic };
};

/** An adoption takes its backup whatever `backup.beforeUpdates` says, so the everyday advice would have no effect. */
function afterAdoptionBackup(context: PlanContext, step: Step): Step {
  const { goal, backupPod } = context;
  const backup = goal.backup && { ...goal.backup, beforeUpdates: true };
  const next = afterBackup({ ...context, goal: { ...goal, backup } }, step);
  if (next.do !== "fail" || !backupPod?.cause) return next;
  const advice =
    "Correct that, and run pulumi up again. To adopt without a backup, remove the backup section until the adoption has ended.";
  return fail(next.topic, `The backup before this update ${backupPod.cause.message}\n${advice}`);
}

/** A deleted claim lasts as long as its pod. A new member gets another disk before the ensemble comes to rely on that one. */
const releaseDeletedClaim: Rule = (context) => {
  const holder = context.wanted.find((member) => {
    const { pod, claim } = member;
    const holdsIt = claim?.terminating && pod?.scheduled && !pod.terminating;
    return holdsIt && isDispensable(context, member) && mayEvict(context, member);
  });
  const why = holder && `Restarting ${nameOf(context, holder)}: its claim is being deleted`;
  return holder && { do: "restart", member: holder.ordinal, why };
};

function takeOver(context: PlanContext, member: Member): Step {
  const { wanted } = context;
  const { length: left } = wanted.filter(isOld);
  const last = left === majority(wanted.length) ? ", after which there is no way back" : "";
  const why = `Taking over ${nameOf(context, member)}${last} (${wanted.length - left + 1} of ${wanted.length})`;
  const stop = { do: wayToStop(context, member), member: member.ordinal, why };
  return claimBucket(context) ?? afterAdoptionBackup(context, stop);
}

const awaitOldPods: Rule = (context) => {
  const stopping = context.wanted.filter((member) => isOld(member) && member.pod?.terminating);
  return stopping[0] && waitFor(context, stopping, "to stop");
};

/** An old member that has restarted may never rejoin. It goes first, even if a new member's sidecar has spent the budget. */
const replaceStuckMember: Rule = (context) => {
  const { wanted, quietSeconds, goal } = context;
  const mayStop = (member: Member): boolean =>
    isDispensable(context, member) && (mayEvict(context, member) || wanted.every(passesProbe));
  const stuck = wanted.find((member) => isOld(member) && !member.synced && mayStop(member));
  return stuck && quietSeconds > goal.timers.settleSeconds ? takeOver(context, stuck) : undefined;
};

/** The lowest goes first, so that an old member wins a tie in any election, and the leader goes last. */
const replaceMember: Rule = (context) => {
  const old = context.wanted.filter(isOld);
  const next = old.find(({ role }) => role !== "leader") ?? old[0];
  // An old member that is down is no reason to give up, since it is about to be replaced.
  const excused = context.wanted.map((member) => (isOld(member) ? { ...member, cause: undefined } : member));
  const waiting = awaitHealth({ ...context, wanted: excused });
  return waiting ?? (next ? takeOver(context, next) : { do: "wait", why: "the new leader", topic });
};

const carryOut = firstOf(
  begin,
  checkEachTry,
  claims.refuseMoves,
  provide,
  clearWay,
  handOverToPulumi,
  removeOldBackupPod,
  awaitRevision,
  end,
  createMissingPod,
  amongNew(firstOf(claims.freeStuckPod, releaseDeletedClaim, repairBroken, growFullDisks)),
  awaitLeader,
  awaitOldPods,
  replaceStuckMember,
  replaceSidecar,
  replaceMember,
);

/** That order takes a vote away, which old members would not learn of. */
function withAdvice({ leader }: PlanContext, step: Step | undefined): Step | undefined {
  if (step?.do !== "fail" || step.topic === "a-change-is-refused" || !step.message.includes("recovery.replaceDisk"))
    return step;
  const instead = leader
    ? "Instead, delete the claim and then the pod of a new member that is down."
    : "Stop no old member.";
  return fail(topic, `${step.message}\nUntil the adoption has ended, recovery.replaceDisk cannot run. ${instead}`);
}

export const adopt: Rule = (context) => {
  const { goal, record, statefulSet, members, old } = context;
  if (!old) {
    if (record.adopting) return refuse([ADOPTION_REMOVED]);
    const message = `The StatefulSet ${goal.name} is not this ensemble's. ${suggestAdoption(goal.name)}`;
    return statefulSet?.isForeign ? fail("claims-of-another-ensemble", message) : undefined;
  }
  // A record that is rebuilt from the claims may say that the order has run.
  const isRebuilt = record.epoch === 0 && !members.some(isOld) && members.some(({ claim }) => claim?.recordCopy?.epoch);
  if (!isRebuilt) return withAdvice(context, carryOut(context));
  return old.leftBehind && firstOf(checkLeftBehind, handOverToPulumi)(context);
};
