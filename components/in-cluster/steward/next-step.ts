// The steward's whole policy. It is pure: the stages are asked in order, and the first rule with a step decides.
import type { JobGoal } from "../../common/contract/goal";
import { adopt } from "../../orders/adopt/policy";
import { finishReplacement, replaceDisk } from "../../orders/replace-disk";
import { removeOldUndoPod, undo } from "../../orders/undo";
import { pinBackups, removeOldBackupPod } from "./plan/backup";
import { claimBucket } from "./plan/bucket";
import * as claims from "./plan/claims";
import {
  causesOf,
  firstOf,
  isGrowing,
  isOutdated,
  namesOf,
  oldImage,
  type PlanContext,
  type Rule,
} from "./plan/context";
import { awaitLeader, stopFrozenVoter } from "./plan/election";
import { begin, carryOnFounding } from "./plan/founding";
import { awaitGrowth, growFullDisks, isBehind } from "./plan/growth";
import { onceWholeIfHalted, unlessHalted } from "./plan/halt";
import { healMember } from "./plan/healing";
import type { Observation } from "./plan/observation";
import { refuseImpossible } from "./plan/refusals";
import { repair } from "./plan/repair";
import { checkOrder, rememberOrders, removeOldRestorePod, startOrder } from "./plan/replace-data";
import { awaitHealth, awaitRevision, repairBroken, replaceSidecar, roll } from "./plan/restarts";
import { beginRollback, finishRollback, rollingBackBeforeRed, tryFailedTemplateAgain } from "./plan/rollback";
import { closeLeaversServices, openServices } from "./plan/services";
import { advanceStages, hasStagesLeft } from "./plan/stages";
import type { Step } from "./plan/step";
import { noteTenants } from "./plan/tenants";
import { addVoter, recordVoters, removeLeaver } from "./plan/voters";

/** `pulumi destroy` ends before the StatefulSet has gone, and Pulumi cannot create a new one under its name until then. */
const awaitDeletedStatefulSet: Rule = (context) => {
  if (!context.statefulSet?.terminating) return undefined;
  const stopping = context.members.filter(({ pod }) => pod?.terminating);
  const causes = causesOf(context, stopping).map(({ message }) => message);
  const why = ["the deleted StatefulSet and its pods to go", ...causes].join(". ");
  return { do: "wait", why, topic: "a-member-does-not-answer" };
};

/** Listed one observation after the change, so that no pod made in between is missed. */
const listPodsToRestart: Rule = ({ record, members }) =>
  record.podsToRestart === "all"
    ? { do: "writeRecord", change: { podsToRestart: members.flatMap(({ pod }) => pod?.uid ?? []) } }
    : undefined;

/** Pulumi removes the leavers' pods next, so each has lost its vote first: to the leader, or to a founding. */
const releaseLeavers: Rule = (context) => {
  const { record, members, wanted, statefulSet, leader } = context;
  const mayVote = members.some(
    (member) => !wanted.includes(member) && (member.pod ?? record.voters.includes(member.ordinal)),
  );
  if (!mayVote || !statefulSet || record.founding) return undefined;
  const order = leader ? checkOrder : startOrder;
  return firstOf(
    removeOldRestorePod,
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
  if (record.size !== size) return { do: "writeRecord", change: { size } };
  const isSettled =
    record.currentRevision === statefulSet?.revision &&
    record.podsToRestart.length + record.claimsToReplace.length === 0;
  if (isSettled || wanted.some((member) => isOutdated(context, member))) return undefined;
  return {
    do: "writeRecord",
    change: {
      currentRevision: statefulSet?.revision,
      podsToRestart: [],
      restartReason: undefined,
      claimsToReplace: [],
    },
  };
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

/** What cannot be done is refused before anything changes. Judging orders needs the record, so that is begun. */
const refuse = firstOf(claims.refuseMoves, begin, refuseImpossible, rememberOrders);
/** No member starts without its claim, or joins without its Service. */
const provide = firstOf(
  openServices,
  claims.freeStuckPod,
  claims.provideClaims,
  claims.provideBackupClaim,
  listPodsToRestart,
  removeOldBackupPod,
  removeOldUndoPod,
  claimBucket,
);
/** A member that is down restarts at no cost, and may bring the quorum back. A founding makes all that follows moot, and a restart may cost an undo its logs. */
const recover = firstOf(
  removeOldRestorePod,
  healMember,
  repairBroken,
  growFullDisks,
  beginRollback,
  onceWholeIfHalted(startOrder),
  carryOnFounding,
  stopFrozenVoter,
  awaitLeader,
  onceWholeIfHalted(undo),
);
/** Voters are added before any is taken away, so the ensemble is at its strongest when it loses one. */
const resize = firstOf(recordVoters, addVoter, removeLeaver, replaceDisk);
/** A serving member is stopped only when every member is healthy. */
const restart = firstOf(replaceSidecar, awaitHealth, finishReplacement, advanceStages, roll);
/** What cannot be undone comes last. */
const tidy = firstOf(claims.deleteLeaversClaims, awaitGrowth, settle, noteTenants, pause);

/** The controller takes a new claim for its own at once, and what follows may end the update red. */
const addSecondOwner: Rule = (context) => (context.statefulSet?.deletesClaims ? claims.setOwners(context) : undefined);

/** The claims' owners are set on either side of the StatefulSet's update, since that may make it one of them. */
const POLICY: Record<JobGoal["phase"], Rule> = {
  prepare: firstOf(
    pinBackups,
    adopt,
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
    adopt,
    claims.setOwners,
    refuse,
    provide,
    tryFailedTemplateAgain,
    awaitRevision,
    finishRollback,
    rollingBackBeforeRed(firstOf(recover, resize, restart, tidy)),
  ),
  repair,
};

export function nextStep(observation: Observation, goal: JobGoal): Step {
  const wanted = observation.members.filter(({ ordinal }) => ordinal < goal.disks.length);
  const context: PlanContext = { ...observation, goal, wanted };
  return unlessHalted(context, POLICY[goal.phase](context) ?? { do: "finish" });
}
