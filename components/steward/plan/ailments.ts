// What is wrong with a member, and whether a repair may do something about it.
import { plural } from "../../contract/problems";
import { type Ailment, WATCH_SECONDS } from "../../contract/repair";
import { hasSwappedClaim, mayAwaitOldClaim } from "./claims";
import { hasSyncedMajority, isFull, isHealthy, isReady, isVoter, nameOf, type PlanContext } from "./context";
import { type Member, SETTLE_SECONDS } from "./observation";

const DAY_SECONDS = 86_400;
/** After this many repairs of one member in a day, the next waits, and each further one twice as long. */
const BACK_OFF = { after: 2, seconds: 900 };
/** Their cures stop nothing that is not already on its way out. */
const HARMLESS: readonly Ailment[] = ["claim", "voteless"];

export const isWell = (context: PlanContext, member: Member): boolean =>
  isHealthy(context, member) && member.addressable && !member.claim?.terminating;

/** How long a member may take to rejoin by itself. */
export const patienceSeconds = ({ goal }: PlanContext): number =>
  Math.min(goal.timeoutSeconds / 2, WATCH_SECONDS - 300);

export const awaitsOldClaim = ({ quietSeconds }: PlanContext, member: Member): boolean =>
  hasSwappedClaim(member) || (mayAwaitOldClaim(member) && quietSeconds > SETTLE_SECONDS);

export const neverRejoins = (context: PlanContext, { role, cause }: Member): boolean =>
  role === "looking" && !cause && context.quietSeconds >= patienceSeconds(context);

export function ailmentOf(context: PlanContext, member: Member): Ailment | undefined {
  const { record, goal, clock } = context;
  const { pod, claim } = member;
  if (!claim || claim.placeholder || claim.terminating) return "claim";
  const lostSeconds = clock - (record.lostSince?.[claim.uid] ?? Infinity);
  if (member.isLost && lostSeconds >= (goal.repair?.replaceLostDisksAfterMinutes ?? Infinity) * 60) return "lost";
  if (!pod || pod.terminating || member.isLost || isFull(member)) return undefined;
  if (pod.cannotLoad) return "damaged";
  if (member.differs) return "differs";
  if (awaitsOldClaim(context, member) || neverRejoins(context, member)) return "stuck";
  return member.synced && member.addressable && !isVoter(context, member) ? "voteless" : undefined;
}

/** Why the repair's goal may not be what the user wants now. */
export function doubtOfGoal({ record, goal, statefulSet }: PlanContext): string | undefined {
  if (record.green !== goal.update)
    return "The last update ended red, or is paused by rollout.canary. Repair waits for a green pulumi up.";
  const isAsLeft = statefulSet?.replicas === goal.disks.length && statefulSet.revision === record.currentRevision;
  return isAsLeft ? undefined : "The StatefulSet was changed by hand. Repair waits for pulumi up --refresh.";
}

/** A steward that was killed ends its update, so nothing follows that counts on the vote it took. */
export function mayTreat(context: PlanContext, ailment: Ailment): boolean {
  const { holder, founding } = context.record;
  return !doubtOfGoal(context) || (ailment === "voteless" && holder?.finished === false && !founding);
}

export function isDispensable(context: PlanContext, member: Member): boolean {
  const others = context.members.filter((other) => other !== member);
  return hasSyncedMajority({ ...context, members: others }, context.leader?.voters ?? []);
}

/** A member that is not ready has spent the disruption budget, and may be in the middle of a drain. */
export const mayEvict = (context: PlanContext, member: Member): boolean =>
  !isReady(member) || context.wanted.every(isReady);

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
