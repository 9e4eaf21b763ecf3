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

/** A surplus pod that is still ready would let a drain take a second member. */
export const awaitRevision: Rule = (context) =>
  context.statefulSet?.revision && !context.members.some((member) => isSurplus(context, member) && isReady(member))
    ? undefined
    : { do: "wait", why: "the StatefulSet controller", topic: "the-steward-stops-early" };

/** A member that serves nobody can be restarted at no cost, and may come back whole. */
export function restartDownMembers(context: PlanContext, members = context.wanted): Step | undefined {
  const { quietSeconds, goal } = context;
  const isQuiet = quietSeconds > goal.timers.settleSeconds && !isElecting(context);
  const templateFails = members.some((member) => member.cause && !isOutdated(context, member));
  const broken = members.find((member) => {
    const { pod } = member;
    if (!pod || pod.terminating || isUp(member)) return false;
    // replaceDisk restarts it if the others can do without it. Its pod is all that keeps a deleted claim's disk.
    const hasQuorum = hasSyncedMajority(context, context.leader?.voters ?? []);
    if (isBeingReplaced(context, member) && (hasQuorum || member.claim?.terminating)) return false;
    // It would only fail again before its disk has grown. After that, it need not wait to notice.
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

/** Waits until every member is a synced, ready voter. A rolling restart does this before each member, and so does an update before it ends. */
export function awaitHealth(context: PlanContext, check: HealthCheck = {}): Step | undefined {
  return awaitSynced(context, check) ?? awaitMinReadySeconds(context, check.members);
}

/** Members that an earlier canary moved always follow, so that a revert takes them back. */
function isDue(context: PlanContext, member: Member): boolean {
  if (!isOutdated(context, member)) return isMarkedForRestart(context, member);
  const { wanted, goal, record } = context;
  const updated = wanted.filter((other) => !isOutdated(context, other)).length;
  // An order waits for one member to run the newest template.
  const canary = pendingFounding(context) ? Infinity : (goal.canary ?? Infinity);
  return updated < canary || (record.currentRevision !== undefined && member.pod?.revision !== record.currentRevision);
}

function reasonToRestart(context: PlanContext, member: Member): string {
  if (!isOutdated(context, member)) return context.record.restartReason ?? "it started under an older record";
  return describeChange(member.changes ?? []);
}

/** The leader goes last and keeps its vote, so it can return to a successor that fails. */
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

/** A member that only a sidecar keeps unready would hold up the very roll that mends it, so it goes first. */
export const replaceSidecar: Rule = (context) => {
  const stuck = context.wanted.filter((member) => hasBrokenSidecar(member) && isOutdated(context, member));
  const restart = roll(context, stuck);
  return restart && (awaitHealth(context, { mayBeUnready: stuck }) ?? restart);
};
