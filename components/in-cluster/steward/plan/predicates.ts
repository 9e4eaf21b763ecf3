// Questions that several rules ask of an observation.
import type { Disk } from "../../../common/contract/goal";
import { podName } from "../../../common/contract/names";
import type { Order } from "../../../common/contract/orders";
import { majority } from "../../../common/contract/quorum";
import type { Repair } from "../../../common/contract/repair";
import { hasDamagedFiles } from "../../../common/diagnosis/crash";
import { toBytes } from "../../../common/values/quantity";
import type { Member } from "./observation";
import type { PlanContext } from "./rule";

export const nameOf = ({ goal }: PlanContext, { ordinal }: Pick<Member, "ordinal">): string => podName(goal, ordinal);
export const namesOf = (context: PlanContext, members: readonly Member[]): string =>
  members.map((member) => nameOf(context, member)).join(", ");

export const isServing = ({ role }: Member): boolean => role === "leader" || role === "follower";
export const isReady = ({ pod }: Member): boolean => pod?.readySeconds !== undefined;
/**
 * The member's own container is ready, and another is not. An adopted ensemble's old pods have probes that prove
 * nothing.
 */
export const hasBrokenSidecar = ({ pod }: Member): boolean => Boolean(pod?.sidecarIsDown && !pod.isForeign);
/** A second opinion on whether the member serves, in case its answer to the steward was lost. */
export const passesProbe = (member: Member): boolean => isReady(member) || hasBrokenSidecar(member);
export const isUp = (member: Member): boolean => isServing(member) || passesProbe(member);
export const isVoter = ({ leader }: PlanContext, { ordinal }: Member): boolean =>
  leader?.voters.includes(ordinal) ?? false;
export const isHealthy = (context: PlanContext, member: Member): boolean => member.synced && isVoter(context, member);

/**
 * Whether the StatefulSet has been scaled below this member. Its pod may linger, and the PodDisruptionBudget counts it
 * while it is ready.
 */
export const isSurplus = ({ statefulSet }: PlanContext, { ordinal }: Member): boolean =>
  ordinal >= (statefulSet?.replicas ?? 0);

export function isOutdated({ statefulSet }: PlanContext, { pod }: Member): boolean {
  return pod !== undefined && pod.revision !== statefulSet?.revision;
}

/** Whether members can start on this revision: all of them have run it, or a synced member runs it now. */
export function isKnownToWork({ record, members }: PlanContext, revision: string | undefined): boolean {
  return revision === record.currentRevision || members.some(({ synced, pod }) => synced && pod?.revision === revision);
}

/** The pod of one of these members, preferably one on the last revision that every member ran. */
export function lastGoodPod({ record }: PlanContext, members: readonly Member[]): Member["pod"] {
  return (members.find(({ pod }) => pod?.revision === record.currentRevision) ?? members[0])?.pod;
}

/** The image that a revert would go back to. It must be able to read any backup that is taken meanwhile. */
export function oldImage(context: PlanContext): string | undefined {
  const old = context.members.filter((member) => isServing(member) && isOutdated(context, member));
  const pod = lastGoodPod(context, old);
  // The image of a chart or a hand-written StatefulSet may be unable to run our scripts.
  return pod?.isForeign ? undefined : pod?.image;
}

export function isMarkedForRestart({ record }: PlanContext, { pod }: Member): boolean {
  return pod !== undefined && (record.podsToRestart === "all" || record.podsToRestart.includes(pod.uid));
}

/** Whether the member's disk is about to be deleted, by an order or because someone has deleted the claim. */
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

/** The orders in the config that have not yet run to their end. */
export function pendingOrders({ goal, record }: PlanContext): Order[] {
  return goal.orders.filter(({ key }) => !record.done.includes(key));
}

/** The pending order that replaces all data. A config has at most one. */
export function pendingFounding(context: PlanContext): Order | undefined {
  return pendingOrders(context).find((order) => context.kindOf(order).founding);
}

/** Whether this order founds the ensemble again on the data that one member has. */
export function keepsMembersData({ kindOf }: PlanContext, order: Order | undefined): boolean {
  return order !== undefined && kindOf(order).founding?.from === "member";
}

/** Whether the order that stopped the members has left the config, and there is a way back. */
export function isWithdrawn(context: PlanContext): boolean {
  const { order, previous } = context.record.founding ?? {};
  return Boolean(order && previous) && !pendingFounding(context);
}

/**
 * The order that replaces all data and is to be carried out. One that has stopped the members may have left the config.
 */
export function activeFounding(context: PlanContext): Order | undefined {
  return pendingFounding(context) ?? (isWithdrawn(context) ? undefined : context.record.founding?.order);
}

/** The pending order that gives members new disks. */
export function pendingReplacement(context: PlanContext): { key: string; members: readonly number[] } | undefined {
  const order = pendingOrders(context).find((one) => context.kindOf(one).replacedDisks);
  return order && { key: order.key, members: context.kindOf(order).replacedDisks?.(order) ?? [] };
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

export const isFull = ({ cause }: Member): boolean => cause?.fault === "diskFull";

/** Whether the member's node or volume keeps it from starting. It may then never be back. */
export const isStranded = ({ cause, pod }: Member): boolean =>
  !pod?.running && (cause?.fault === "unschedulable" || cause?.fault === "volume");

export const isDamaged = ({ pod, cause }: Member): boolean => Boolean(cause) && hasDamagedFiles(pod?.cannotLoad, cause);

export function isLostForGood({ record, goal, clock }: PlanContext, { isLost, claim }: Member): boolean {
  const lostSeconds = clock - (record.lostSince?.[claim?.uid ?? ""] ?? Infinity);
  return Boolean(isLost) && lostSeconds >= (goal.repair?.replaceLostDisksAfterMinutes ?? Infinity) * 60;
}

export const repairsOfJob = ({ record }: PlanContext): Repair[] =>
  record.repairs?.filter(({ run }) => run === record.holder?.job) ?? [];

/** Whether this update will still try to repair the member. */
export function awaitsHealing(context: PlanContext, member: Member): boolean {
  const { goal, record, members, wanted } = context;
  const { pod, claim, ordinal } = member;
  // No data is set aside before a rebuild, since the order may name this very member.
  const isRebuilding = record.founding ?? keepsMembersData(context, pendingFounding(context));
  if (goal.run || record.adopting || isRebuilding || ordinal >= wanted.length) return false;
  const tried = repairsOfJob(context).find((repair) => repair.member === ordinal);
  if (tried) return !tried.isMended && [pod?.uid, claim?.uid].includes(tried.subject);
  // A log that a full disk has damaged can look like a transaction that is too large. If the member's template works, no
  // setting is at fault.
  const failsOnGoodTemplate = pod?.cannotLoad && isKnownToWork(context, pod.revision) && !isOutdated(context, member);
  const ails = isDamaged(member) || Boolean(failsOnGoodTemplate) || member.differs || isLostForGood(context, member);
  return Boolean(ails) && members.some(({ synced }) => synced);
}

/** Whether a leader exists, and every voter and every wanted member that has a pod is a synced voter. */
export function needsNoRepair(context: PlanContext): boolean {
  const { leader, members, wanted } = context;
  const counts = (member: Member): unknown => isVoter(context, member) || (member.pod && wanted.includes(member));
  return Boolean(leader) && members.filter(counts).every((member) => isHealthy(context, member));
}
