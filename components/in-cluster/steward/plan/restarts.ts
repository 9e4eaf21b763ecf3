// Restarts members.
//
// 1. A member that is down is restarted whenever that may help. It serves nobody, so that costs nothing.
// 2. Before a serving member is restarted, every member must be a synced, ready voter, for `minReadySeconds`.
// 3. Outdated members then restart one at a time, from the highest ordinal down, and the leader last.
// 4. `rollout.canary` pauses that once enough members are up to date.
import { describeChange } from "../../../common/changes/pod-template";
import { neverRejoins } from "./ailments";
import { afterBackup } from "./backup";
import { mayAwaitOldClaim } from "./claims";
import { isElecting } from "./election";
import type { Member } from "./observation";
import {
  hasBrokenSidecar,
  hasSyncedMajority,
  isBeingReplaced,
  isFull,
  isGrowing,
  isHealthy,
  isMarkedForRestart,
  isOutdated,
  isReady,
  isSurplus,
  isUp,
  nameOf,
  pendingFounding,
  raisesSize,
} from "./predicates";
import type { PlanContext, Rule } from "./rule";
import type { Step } from "./step";
import { waitFor, type Waiting } from "./waiting";

/**
 * Waits until the controller has seen the newest template, and removed members are no longer ready. Such a pod would
 * let a drain evict a second member.
 */
export const awaitRevision: Rule = (context) =>
  context.statefulSet?.revision && !context.members.some((member) => isSurplus(context, member) && isReady(member))
    ? undefined
    : { do: "wait", why: "the StatefulSet controller", topic: "the-steward-stops-early" };

/** Restarts one of these members that is down, if a restart may help. That costs nothing, since it serves nobody. */
export function restartDownMembers(context: PlanContext, members = context.wanted): Step | undefined {
  const { quietSeconds, goal } = context;
  const isQuiet = quietSeconds > goal.timers.settleSeconds && !isElecting(context);
  const templateFails = members.some((member) => member.cause && !isOutdated(context, member));
  const broken = members.find((member) => {
    const { pod } = member;
    if (!pod || pod.terminating || isUp(member)) return false;
    // A member whose disk is being replaced is left to that order. Without a quorum it is restarted here, unless its
    // pod is all that keeps a deleted claim's disk.
    const hasQuorum = hasSyncedMajority(context, context.leader?.voters ?? []);
    if (isBeingReplaced(context, member) && (hasQuorum || member.claim?.terminating)) return false;
    // A member with a full disk would only crash again before the disk has grown. After that it is restarted at once,
    // to skip its back-off.
    if (isFull(member) && isGrowing(context, member)) return false;
    if (isFull(member) && pod.predatesJob && raisesSize(context)) return true;
    if (mayAwaitOldClaim(member) && isQuiet) return true;
    if (hasQuorum && pod.predatesJob && neverRejoins(context, member)) return true;
    if (!isOutdated(context, member) && !isMarkedForRestart(context, member)) return pod.predatesJob && pod.backingOff;
    return !pod.running || ((isQuiet || member.cause) && !templateFails);
  });
  return (
    broken &&
    afterBackup(context, {
      do: "restart",
      member: broken.ordinal,
      why: `Restarting ${nameOf(context, broken)}: it is down`,
    })
  );
}

export interface HealthCheck extends Waiting {
  /** By default, all wanted members. */
  readonly members?: readonly Member[];
  /** Members whose pods need not be ready. They must still be synced voters. */
  readonly mayBeUnready?: readonly Member[];
}

export function awaitSynced(context: PlanContext, check: HealthCheck = {}): Step | undefined {
  const { members = context.wanted, mayBeUnready = [] } = check;
  const unhealthy = members.filter(
    (member) =>
      !isHealthy(context, member) || !(isReady(member) || mayBeUnready.includes(member)) || !member.addressable,
  );
  return unhealthy[0] && waitFor(context, unhealthy, "to be synced and ready", check);
}

function awaitMinReadySeconds(context: PlanContext, members = context.wanted): Step | undefined {
  const { minReadySeconds } = context.goal;
  const recent = members.find(
    (member) => !isOutdated(context, member) && (member.pod?.readySeconds ?? 0) < minReadySeconds,
  );
  const why = recent && `${nameOf(context, recent)} to stay ready for ${minReadySeconds} s`;
  return why ? { do: "wait", why, topic: "a-member-crashes", bounded: true } : undefined;
}

/**
 * Waits until every member is a synced, ready voter. A rolling restart does this before each member, and so does an
 * update before it ends.
 */
export function awaitHealth(context: PlanContext, check: HealthCheck = {}): Step | undefined {
  return awaitSynced(context, check) ?? awaitMinReadySeconds(context, check.members);
}

/**
 * Whether the member is to be restarted now. A member that an earlier canary has updated always is, so that a revert
 * takes it back.
 */
function isDue(context: PlanContext, member: Member): boolean {
  if (!isOutdated(context, member)) return isMarkedForRestart(context, member);
  const { wanted, goal, record } = context;
  const updated = wanted.filter((other) => !isOutdated(context, other)).length;
  // The canary does not hold up an order that replaces the data, which needs one member on the newest template.
  const canary = pendingFounding(context) ? Infinity : (goal.canary ?? Infinity);
  return updated < canary || (record.currentRevision !== undefined && member.pod?.revision !== record.currentRevision);
}

function reasonToRestart(context: PlanContext, member: Member): string {
  if (!isOutdated(context, member)) return context.record.restartReason ?? "it started under an older record";
  return describeChange(member.changes ?? []);
}

/**
 * Restarts the next member. The leader goes last and keeps its vote, so it can return and elect a leader if its
 * successor fails.
 */
export function roll(context: PlanContext, candidates = context.wanted): Step | undefined {
  const rank = ({ role, pod }: Member): number =>
    2 * Number(role === "leader") + Number(pod?.revision === context.record.currentRevision);
  const [next] = candidates
    .filter((member) => isDue(context, member))
    .sort((a, b) => rank(a) - rank(b) || b.ordinal - a.ordinal);
  if (!next) return undefined;
  const { wanted } = context;
  const done = wanted.filter((member) => !isOutdated(context, member) && !isMarkedForRestart(context, member));
  const why = `Restarting ${nameOf(context, next)}: ${reasonToRestart(context, next)} (${done.length + 1} of ${wanted.length})`;
  return afterBackup(context, { do: "restart", member: next.ordinal, why });
}

/**
 * A member that is unready only because of a sidecar goes first. It would otherwise hold up the very rolling restart
 * that fixes the sidecar.
 */
export const replaceSidecar: Rule = (context) => {
  const stuck = context.wanted.filter((member) => hasBrokenSidecar(member) && isOutdated(context, member));
  const restart = roll(context, stuck);
  return restart && (awaitHealth(context, { mayBeUnready: stuck }) ?? restart);
};
