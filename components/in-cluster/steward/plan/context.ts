// Questions that several rules ask of an observation.
import { type Cause, gravest, type Topic } from "../../../common/contract/failure";
import type { Disk, FoundingOrder, JobGoal } from "../../../common/contract/goal";
import { podName } from "../../../common/contract/names";
import { majority } from "../../../common/contract/quorum";
import type { Repair } from "../../../common/contract/repair";
import { toBytes } from "../../../common/values/quantity";
import type { Member, Observation } from "./observation";
import { fail, type Step } from "./step";

export interface PlanContext extends Observation {
  readonly goal: JobGoal;
  /** The members that the goal names. */
  readonly wanted: readonly Member[];
}

export type Rule = (context: PlanContext) => Step | undefined;

export const firstOf =
  (...rules: Rule[]): Rule =>
  (context) =>
    rules.reduce<Step | undefined>((step, rule) => step ?? rule(context), undefined);

export const nameOf = ({ goal }: PlanContext, { ordinal }: Pick<Member, "ordinal">): string => podName(goal, ordinal);
export const namesOf = (context: PlanContext, members: readonly Member[]): string =>
  members.map((member) => nameOf(context, member)).join(", ");

export const isServing = ({ role }: Member): boolean => role === "leader" || role === "follower";
export const isReady = ({ pod }: Member): boolean => pod?.readySeconds !== undefined;
/** A second opinion on whether it serves, for when the steward's own question gets lost. */
export const passesProbe = (member: Member): boolean => isReady(member) || Boolean(member.pod?.sidecarIsDown);
export const isUp = (member: Member): boolean => isServing(member) || passesProbe(member);
export const isVoter = ({ leader }: PlanContext, { ordinal }: Member): boolean =>
  leader?.voters.includes(ordinal) ?? false;
export const isHealthy = (context: PlanContext, member: Member): boolean => member.synced && isVoter(context, member);

/** The StatefulSet no longer has this member. Its pod may linger, and the disruption budget counts it only if it is ready. */
export const isSurplus = ({ statefulSet }: PlanContext, { ordinal }: Member): boolean =>
  ordinal >= (statefulSet?.replicas ?? 0);

export function isOutdated({ statefulSet }: PlanContext, { pod }: Member): boolean {
  return pod !== undefined && pod.revision !== statefulSet?.revision;
}

/** Of these members' pods, one on the revision that every member last ran, or else the first. */
export function lastGoodPod({ record }: PlanContext, members: readonly Member[]): Member["pod"] {
  return (members.find(({ pod }) => pod?.revision === record.currentRevision) ?? members[0])?.pod;
}

/** The image that a revert would go back to, which must be able to read any backup taken meanwhile. */
export function oldImage(context: PlanContext): string | undefined {
  const old = context.members.filter((member) => isServing(member) && isOutdated(context, member));
  return lastGoodPod(context, old)?.image;
}

export function isMarkedForRestart({ record }: PlanContext, { pod }: Member): boolean {
  return pod !== undefined && (record.podsToRestart === "all" || record.podsToRestart.includes(pod.uid));
}

/** Whether its disk is on its way out, by order or because someone deleted the claim. */
export function awaitsNewDisk(context: PlanContext, { claim, ordinal }: Member): boolean {
  if (!claim?.capacity) return false;
  const { replacing, claimsToReplace } = context.record;
  const order = pendingReplacement(context);
  const isOrdered =
    order?.members.includes(ordinal) && replacing?.key === order.key && replacing.claims.includes(claim.uid);
  return claim.terminating || claimsToReplace.includes(claim.uid) || Boolean(isOrdered);
}

export function countSynced({ members }: PlanContext, voters: readonly number[]): number {
  return members.filter(({ ordinal, synced }) => synced && voters.includes(ordinal)).length;
}

export function hasSyncedMajority(context: PlanContext, voters: readonly number[]): boolean {
  return countSynced(context, voters) >= majority(voters.length);
}

export function pendingFounding({ goal, record }: PlanContext): FoundingOrder | undefined {
  return goal.founding && !record.done.includes(goal.founding.key) ? goal.founding : undefined;
}

/** Whether the order that stopped the members has left the config, and there is a way back. */
export function isWithdrawn(context: PlanContext): boolean {
  const { order, previous } = context.record.founding ?? {};
  return Boolean(order && previous) && !pendingFounding(context);
}

export function pendingUndo({ goal, record }: PlanContext): JobGoal["undo"] {
  return goal.undo && !record.done.includes(goal.undo.key) ? goal.undo : undefined;
}

export function pendingReplacement({ goal, record }: PlanContext): JobGoal["replaceDisk"] {
  return goal.replaceDisk && !record.done.includes(goal.replaceDisk.key) ? goal.replaceDisk : undefined;
}

export function isBeingReplaced(context: PlanContext, member: Member): boolean {
  const order = pendingReplacement(context);
  const isNext = order?.members.includes(member.ordinal) && context.record.replacing?.key !== order.key;
  return awaitsNewDisk(context, member) || Boolean(isNext);
}

export const isSmaller = (size: string, { size: wanted }: Disk): boolean =>
  size !== wanted && toBytes(size) < toBytes(wanted);

export function isGrowing(context: PlanContext, member: Member): boolean {
  const [capacity, disk] = [member.claim?.capacity, context.goal.disks[member.ordinal]];
  return Boolean(capacity && disk && isSmaller(capacity, disk) && !isBeingReplaced(context, member));
}

export const raisesSize = ({ record: { size }, goal }: PlanContext): boolean =>
  size !== undefined && goal.disks.some((disk) => isSmaller(size, disk));

export const isFull = ({ cause }: Member): boolean => cause?.topic === "a-disk-is-filling";

const OF_ITS_PLACE: readonly Topic[] = ["a-pod-cannot-be-scheduled", "a-disk-cannot-be-used"];
/** Its node or its volume keeps it from starting, and may never be back. */
export const isStranded = ({ cause, pod }: Member): boolean =>
  Boolean(cause && !pod?.running && OF_ITS_PLACE.includes(cause.topic));

/** Its files are at fault. A transaction that is too large may be the fault of a setting instead. */
export const isDamaged = ({ pod, cause }: Member): boolean =>
  Boolean(pod?.cannotLoad && cause && cause.topic !== "a-transaction-is-too-large");

export function isLostForGood({ record, goal, clock }: PlanContext, { isLost, claim }: Member): boolean {
  const lostSeconds = clock - (record.lostSince?.[claim?.uid ?? ""] ?? Infinity);
  return Boolean(isLost) && lostSeconds >= (goal.repair?.replaceLostDisksAfterMinutes ?? Infinity) * 60;
}

export const repairsOfJob = ({ record }: PlanContext): Repair[] =>
  record.repairs?.filter(({ run }) => run === record.holder?.job) ?? [];

/** Whether this update will still try to cure the member. */
export function awaitsHealing(context: PlanContext, member: Member): boolean {
  const { goal, record, members, wanted } = context;
  const { pod, claim, ordinal } = member;
  // The order may name the very member whose data would be set aside.
  const isRebuilding = record.founding ?? pendingFounding(context)?.kind === "fromMember";
  if (goal.run || record.adopting || isRebuilding || ordinal >= wanted.length) return false;
  const tried = repairsOfJob(context).find((repair) => repair.member === ordinal);
  if (tried) return !tried.isMended && [pod?.uid, claim?.uid].includes(tried.subject);
  const isSettled = pod?.revision === record.currentRevision && !isOutdated(context, member);
  const ails = isDamaged(member) || (pod?.cannotLoad && isSettled) || member.differs || isLostForGood(context, member);
  return Boolean(ails) && members.some(({ synced }) => synced);
}

const KEPT_SMALL = " Remove recovery.replaceDisk for that update: it needs a quorum, and keeps this disk from growing.";

export function causesOf(context: PlanContext, members: readonly Member[]): Cause[] {
  const hasQuorum = hasSyncedMajority(context, context.leader?.voters ?? []);
  return members.flatMap((member) => {
    if (!member.cause) return [];
    const isKeptSmall = !hasQuorum && isFull(member) && isBeingReplaced(context, member) && !member.claim?.terminating;
    return {
      ...member.cause,
      ...(awaitsHealing(context, member) && { mayPass: true }),
      message: `${nameOf(context, member)} ${member.cause.message}${isKeptSmall ? KEPT_SMALL : ""}`,
    };
  });
}

/** This Job has just restarted it, and it has yet to show whether it starts. */
function isStarting({ quietSeconds, goal }: PlanContext, { cause, role, pod }: Member): boolean {
  const isNew = !pod || pod.terminating || !pod.predatesJob;
  return isNew && !cause && role === "silent" && quietSeconds <= goal.timers.settleSeconds;
}

/**
 * Waits for these members, unless it is already clear that one of them will not come. Even then a member that is starting
 * gets a moment, or one member's cause would hide the other's in every update.
 */
export function waitFor(context: PlanContext, members: readonly Member[], what: string, topic?: Topic): Step {
  const causes = causesOf(context, members);
  const cause = gravest(...causes);
  const lines = causes.map(({ message }) => message);
  if (cause && !cause.mayPass && !members.some((member) => isStarting(context, member)))
    return fail(cause.topic, lines.join("\n"));
  const why = [`${namesOf(context, members)} ${what}`, ...lines].join(". ");
  return { do: "wait", why, topic: cause?.topic ?? topic ?? "a-member-does-not-answer" };
}
