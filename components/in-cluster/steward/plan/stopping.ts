// May this member stop? `mayStop` answers that for every rule, and `nextStep` lets no eviction or deletion past it.
//
// 1. A member that does not serve, or has no vote, may stop.
// 2. A serving voter may stop if the other voters are a synced majority without it.
// 3. There are two exceptions, and preview announces both as an outage: fewer than three voters, and a founding.
//
// A rule may wait for more than that, as a rolling restart waits for every member to be healthy. It cannot ask for
// less.
import { majority } from "../../../common/contract/quorum";
import type { Member } from "./observation";
import { countSynced, hasBrokenSidecar, isHealthy, isReady, isServing, isSurplus, isVoter, nameOf } from "./predicates";
import type { PlanContext } from "./rule";
import type { Action, Step } from "./step";
import { waitFor } from "./waiting";

export function othersAreSyncedMajority(context: PlanContext, { ordinal }: Member): boolean {
  const voters = context.leader?.voters ?? [];
  const others = voters.filter((voter) => voter !== ordinal);
  return countSynced(context, others) >= majority(voters.length);
}

export function mayStop(context: PlanContext, member: Member): boolean {
  const isOutageAnnounced = (context.leader?.voters.length ?? 0) < 3 || context.record.founding !== undefined;
  const isNeeded = isServing(member) && isVoter(context, member) && !othersAreSyncedMajority(context, member);
  return isOutageAnnounced || !isNeeded;
}

/** Replaces a step that would stop a member too early with a wait for the other voters. */
export function unlessQuorumIsAtRisk(context: PlanContext, step: Step): Step {
  if (step.do !== "restart" && step.do !== "stop") return step;
  const member = context.members.find(({ ordinal }) => ordinal === step.member);
  if (!member || mayStop(context, member)) return step;
  const behind = context.members.filter((other) => other !== member && isVoter(context, other) && !other.synced);
  return waitFor(context, behind, `to be synced before ${nameOf(context, member)} stops`, { topic: "no-spare-member" });
}

/** The PodDisruptionBudget lets a ready member be evicted only while all members are ready. */
export const budgetAllowsEviction = (context: PlanContext, member: Member): boolean =>
  !isReady(member) || context.wanted.every(isReady);

/**
 * Whether the PodDisruptionBudget will go on refusing evictions, because a member is not ready and is not about to be.
 */
export function budgetStaysSpent(context: PlanContext): boolean {
  return context.members
    .filter((member) => member.pod && !isSurplus(context, member) && !isReady(member))
    .some((member) => hasBrokenSidecar(member) || !isHealthy(context, member));
}

/**
 * Evicts the member, or deletes its pod if the budget would refuse. That is safe, since the budget then refuses a drain
 * too.
 */
export function stopEvenIfBudgetIsSpent(context: PlanContext, member: Member, why: string): Action {
  return { do: budgetAllowsEviction(context, member) ? "restart" : "stop", member: member.ordinal, why };
}
