// Seeing a disk through to the size that its claim asks for. Some drivers need a new mount for that.
import { type Cause, newCause } from "../../../common/contract/failure";
import { afterBackup } from "./backup";
import { ELECTION } from "./election";
import type { Member } from "./observation";
import {
  isBeingReplaced,
  isFull,
  isGrowing,
  isOutdated,
  isServing,
  isVoter,
  nameOf,
  namesOf,
  passesProbe,
  pendingFounding,
  raisesSize,
} from "./predicates";
import { awaitHealth } from "./restarts";
import type { PlanContext, Rule } from "./rule";
import { fail, type Step } from "./step";
import { addVoter, firstToGo, recordVoters } from "./voters";
import { waitFor } from "./waiting";

/** A kubelet grows a mounted file system at its next look at the pod, which comes within 90 s. */
const ONLINE_GROWTH_SECONDS = 120;

const isDown = (member: Member): boolean => !isServing(member) && (isFull(member) || !passesProbe(member));

function needsRestart(context: PlanContext, member: Member): boolean {
  const patience = isFull(member) ? 0 : Math.min(ONLINE_GROWTH_SECONDS, context.goal.timeoutSeconds / 2);
  return !member.pod?.terminating && (member.growth?.awaitsMountSeconds ?? -Infinity) >= patience;
}

/** The StatefulSet brings a pod back long before the resizer's next try, so no restart helps. */
function refuseDetaching(context: PlanContext, members: readonly Member[]): Step | undefined {
  const refused = members.filter(({ growth }) => growth?.needsDetach);
  if (refused.length === 0) return undefined;
  // The new order takes the place of any that is pending, so it names that one's members too.
  const small = context.wanted
    .filter((member) => isGrowing(context, member) || isBeingReplaced(context, member))
    .map(({ ordinal }) => ordinal);
  const order = pendingFounding(context);
  const failure = fail(
    "a-disk-cannot-be-used",
    `storage.size: the driver cannot grow a disk that is in use (${namesOf(context, refused)}). Revert the size, or get ` +
      `fresh disks with recovery.replaceDisk: {id: <new id>, members: [${small.join(", ")}]}` +
      `${order ? `, in an update without recovery.${order.kind}` : ""}. ` +
      "With one member or no quorum, the runbook has another way.",
  );
  return { ...failure, advisesNewDisk: true };
}

/** A full disk is no reason to give up while it grows. */
function awaitLarger(context: PlanContext, members: readonly Member[]): Step {
  const causeOf = (member: Member): Cause | undefined => {
    const trouble = member.growth?.trouble;
    const own = isFull(member) ? undefined : member.cause;
    return own ?? (trouble ? newCause("volume", trouble, { mayPass: true }) : undefined);
  };
  return waitFor(context, members, "to have a larger disk", { topic: "a-disk-cannot-be-used", causeOf });
}

/** The order is fixed, so a restart that has not helped one member is not tried on the next. */
export function growDisks(context: PlanContext, members: readonly Member[]): Step | undefined {
  const next = firstToGo(members);
  if (!next) return undefined;
  const refusal = refuseDetaching(context, members);
  if (refusal) return refusal;
  if (!needsRestart(context, next)) return awaitLarger(context, members);
  const why = `Restarting ${nameOf(context, next)}: its disk grows only at a new mount`;
  const restart = afterBackup(context, { do: "restart", member: next.ordinal, why });
  if (isDown(next)) return restart;
  // An order's check for room comes here early: before joiners have their votes, and before the leavers' pods are gone.
  const { leader, goal, wanted } = context;
  if (!leader) return ELECTION;
  if (goal.phase === "prepare" && leader.voters.length < 3) return undefined;
  const needed = context.members.filter((member) => wanted.includes(member) || isVoter(context, member));
  return recordVoters(context) ?? addVoter(context) ?? awaitHealth(context, { members: needed }) ?? restart;
}

export function growFullDisks(context: PlanContext, members = context.wanted): Step | undefined {
  const full = members.filter((member) => isFull(member) && !isBeingReplaced(context, member));
  const growing = full.filter((member) => isGrowing(context, member));
  if (growing.length > 0 || full.length === 0 || !raisesSize(context)) return growDisks(context, growing);
  // Its last failure may be from before the disk grew.
  const causeOf = ({ cause }: Member): Cause | undefined => cause && { ...cause, mayPass: true };
  return waitFor(context, full, "to find room on the larger disk", { causeOf });
}

export const isBehind = (context: PlanContext, member: Member): boolean =>
  isOutdated(context, member) || isGrowing(context, member);

/** `rollout.canary` counts these restarts too. An outdated member would also come back on the newest template. */
export const awaitGrowth: Rule = (context) => {
  const { wanted, goal } = context;
  const isCanaryMet = wanted.filter((member) => !isBehind(context, member)).length >= (goal.canary ?? Infinity);
  const growing = wanted.filter((member) => isGrowing(context, member));
  const free = growing.filter((member) => !isCanaryMet && !isOutdated(context, member));
  const undecided = growing.filter((member) => !needsRestart(context, member));
  return (
    growDisks(context, free) ?? refuseDetaching(context, undecided) ?? (undecided[0] && awaitLarger(context, undecided))
  );
};
