// Sees a disk through to the size that its claim asks for.
//
// 1. Wait for the driver and the kubelet to grow the disk while it is mounted.
// 2. If its file system grows only at a new mount, restart the member, one at a time. A member whose disk is full goes
//    at once.
// 3. If the driver grows only detached volumes, fail and advise new disks.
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

/**
 * Fails if the driver grows only detached volumes. No restart helps then, since the StatefulSet brings the pod back
 * long before the resizer's next try.
 */
function refuseDetaching(context: PlanContext, members: readonly Member[]): Step | undefined {
  const refused = members.filter(({ growth }) => growth?.needsDetach);
  if (refused.length === 0) return undefined;
  // The advised order would replace a pending one, so it names that order's members too.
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

/** Waits for the disks to grow. A full disk is no reason to give up meanwhile. */
function awaitLarger(context: PlanContext, members: readonly Member[]): Step {
  const causeOf = (member: Member): Cause | undefined => {
    const problem = member.growth?.problem;
    const own = isFull(member) ? undefined : member.cause;
    return own ?? (problem ? newCause("volume", problem, { mayPass: true }) : undefined);
  };
  return waitFor(context, members, "to have a larger disk", { topic: "a-disk-cannot-be-used", causeOf });
}

/**
 * The members are always taken in the same order, so a restart that has not helped one member is not tried on the next.
 */
export function growDisks(context: PlanContext, members: readonly Member[]): Step | undefined {
  const next = firstToGo(members);
  if (!next) return undefined;
  const refusal = refuseDetaching(context, members);
  if (refusal) return refusal;
  if (!needsRestart(context, next)) return awaitLarger(context, members);
  const why = `Restarting ${nameOf(context, next)}: its disk grows only at a new mount`;
  const restart = afterBackup(context, { do: "restart", member: next.ordinal, why });
  if (isDown(next)) return restart;
  // An order's check for free space gets here early: before new members have their votes, and before the pods of
  // leaving members are gone.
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
  // The member's last crash may be from before its disk grew, so it is not final.
  const causeOf = ({ cause }: Member): Cause | undefined => cause && { ...cause, mayPass: true };
  return waitFor(context, full, "to find room on the larger disk", { causeOf });
}

export const isBehind = (context: PlanContext, member: Member): boolean =>
  isOutdated(context, member) || isGrowing(context, member);

/**
 * `rollout.canary` limits these restarts too. An outdated member is not restarted here, since it would come back on the
 * newest template.
 */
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
