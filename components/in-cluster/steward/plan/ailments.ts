// Names what is wrong with a member, which is called its ailment, and decides whether a repair may treat it.
//
// 1. Find the member's ailment, such as a deleted claim or damaged data.
// 2. If the last update has not succeeded, leave alone any member that its change may concern.
// 3. Back off from a member that has been repaired several times in a day.
// 4. Stop the member only while the others are a synced majority.
import { type Ailment, WATCH_SECONDS } from "../../../common/contract/repair";
import { plural } from "../../../common/values/problems";
import { hasSwappedClaim, mayAwaitOldClaim } from "./claims";
import type { Member } from "./observation";
import { isFull, isHealthy, isKnownToWork, isLostForGood, isOutdated, isVoter, nameOf } from "./predicates";
import type { PlanContext } from "./rule";
import { budgetAllowsEviction, othersAreSyncedMajority } from "./stopping";

const DAY_SECONDS = 86_400;
/**
 * After two repairs of one member in a day, the next waits this long, and each further one twice as long as the last.
 */
const BACK_OFF = { after: 2, seconds: 900 };
/** These repairs never stop a member that would otherwise go on serving, so they need no back-off. */
const HARMLESS: readonly Ailment[] = ["claim", "voteless"];

export const isWell = (context: PlanContext, member: Member): boolean =>
  isHealthy(context, member) && member.addressable && !member.claim?.terminating;

/** How long a member may take to rejoin by itself. */
export const patienceSeconds = ({ goal }: PlanContext): number =>
  Math.min(goal.timeoutSeconds / 2, WATCH_SECONDS - 300);

export const awaitsOldClaim = ({ quietSeconds, goal }: PlanContext, member: Member): boolean =>
  hasSwappedClaim(member) || (mayAwaitOldClaim(member) && quietSeconds > goal.timers.settleSeconds);

/**
 * Whether the member has looked for a leader for too long. While there is no leader, that is not the member's fault.
 */
export const neverRejoins = (context: PlanContext, { role, cause }: Member): boolean =>
  Boolean(context.leader) && role === "looking" && !cause && context.quietSeconds >= patienceSeconds(context);

export function ailmentOf(context: PlanContext, member: Member): Ailment | undefined {
  const { pod, claim } = member;
  if (!claim || claim.placeholder || claim.terminating) return "claim";
  if (isLostForGood(context, member)) return "lost";
  if (!pod || pod.terminating || member.isLost || isFull(member)) return undefined;
  if (pod.cannotLoad) return "damaged";
  if (member.differs) return "differs";
  if (awaitsOldClaim(context, member) || neverRejoins(context, member)) return "stuck";
  return member.synced && member.addressable && !isVoter(context, member) ? "voteless" : undefined;
}

export function newestTemplateFails(context: PlanContext): boolean {
  const updated = context.members.filter((member) => member.pod && !isOutdated(context, member));
  return updated.some(({ cause }) => cause) && !updated.some(({ synced }) => synced);
}

/**
 * Whether the repair's goal is still the current one: the last update has succeeded, and nobody has changed the
 * StatefulSet since.
 */
export function isGoalCurrent({ record, goal, statefulSet }: PlanContext): boolean {
  const isAsLeft = statefulSet?.replicas === goal.disks.length && statefulSet.revision === record.currentRevision;
  return record.green === goal.update && isAsLeft;
}

/** Whether an unfinished update may have caused the ailment, or would want the member treated in another way. */
function isPartOfChange(context: PlanContext, member: Member, ailment: Ailment): boolean {
  const { record, goal, statefulSet } = context;
  if (record.founding ?? record.adopting) return true;
  // A failed update may have taken the vote away on purpose. But if its steward was killed, no later step relies on
  // that.
  if (ailment === "voteless") return record.holder?.finished !== false;
  const changesRepair = JSON.stringify(record.repair) !== JSON.stringify(goal.repair);
  const needsClaim = ailment === "claim" || ailment === "lost";
  if (changesRepair || !statefulSet?.revision || !isVoter(context, member) || (needsClaim && record.replacing))
    return true;
  if (!needsClaim && !isKnownToWork(context, member.pod?.revision)) return true;
  // Damaged data is repaired in the member's present pod. Any other repair creates a new pod, which gets the newest
  // template.
  return (
    ailment !== "damaged" &&
    !isKnownToWork(context, statefulSet.revision) &&
    (member.synced || newestTemplateFails(context))
  );
}

/** Why a repair leaves this member to the next update. */
export function reasonToHoldBack(context: PlanContext, member: Member, ailment: Ailment): string | undefined {
  if (isGoalCurrent(context)) return undefined;
  if (context.record.green === context.goal.update)
    return "The StatefulSet was changed by hand. Repair waits for pulumi up --refresh.";
  if (!isPartOfChange(context, member, ailment)) return undefined;
  return `The last update failed or is paused, and its change may concern ${nameOf(context, member)}. Repair waits for pulumi up to succeed.`;
}

export const isWrongLeader = ({ differs, role }: Member): boolean => Boolean(differs) && role === "leader";

/**
 * A member that syncs from scratch copies the leader. So a leader that differs is stopped even while the PodDisruptionBudget
 * is spent.
 */
export const mayStopToHeal = (context: PlanContext, member: Member): boolean =>
  othersAreSyncedMajority(context, member) && (budgetAllowsEviction(context, member) || isWrongLeader(member));

export function backOff(context: PlanContext, member: Member, ailment: Ailment): string | undefined {
  const { record, goal, clock } = context;
  const tries = (record.repairs ?? []).filter(
    (repair) =>
      repair.member === member.ordinal &&
      repair.update === goal.update &&
      repair.at > clock - DAY_SECONDS &&
      !HARMLESS.includes(repair.ailment),
  );
  const left = (tries.at(-1)?.at ?? 0) + BACK_OFF.seconds * 2 ** (tries.length - BACK_OFF.after) - clock;
  if (HARMLESS.includes(ailment) || tries.length < BACK_OFF.after || left <= 0) return undefined;
  const wait = plural(Math.ceil(left / 60), "minute");
  return `${nameOf(context, member)} has had ${tries.length} repairs in a day, so the next waits ${wait}.`;
}
