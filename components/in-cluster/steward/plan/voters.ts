// Changes the voters, one at a time, and only to a set that has a synced majority.
//
// 1. A new member gets its vote once it is synced and its DNS name works.
// 2. Members that leave lose their votes afterwards: those that are down first, and the leader last.
// 3. If the remaining voters have none to spare, the leaving member is stopped before it loses its vote.
import { majority } from "../../../common/contract/quorum";
import { copyOf } from "../../../common/contract/record";
import { afterBackup } from "./backup";
import { stampClaims } from "./claims";
import type { Member } from "./observation";
import {
  awaitsNewDisk,
  countSynced,
  hasSyncedMajority,
  isHealthy,
  isReady,
  isServing,
  isVoter,
  nameOf,
  namesOf,
} from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { bookkeeping, fail, remember, type Step } from "./step";
import { budgetStaysSpent } from "./stopping";
import { waitFor } from "./waiting";

/**
 * Writes the leader's voters into the record, and at once onto the claims. A record that is rebuilt after a failed
 * update then has the right voters.
 */
export const recordVoters: Rule = (context) => {
  const { leader, record } = context;
  if (leader && leader.voters.join() !== record.voters.join()) return remember({ voters: leader.voters });
  return stampClaims(context, copyOf(record));
};

export function addVoter(context: PlanContext, candidates = context.wanted): Step | undefined {
  const voters = context.leader?.voters ?? [];
  const joiner = candidates.find(
    (member) => member.synced && member.addressable && !isVoter(context, member) && !awaitsNewDisk(context, member),
  );
  if (!hasSyncedMajority(context, voters)) return undefined;
  const isShutOut = candidates.some(({ ordinal }) => context.leader?.unlisted?.includes(ordinal));
  if (!joiner) return isShutOut ? bookkeeping({ do: "listMembers", voters }) : undefined;
  return {
    do: "setVoters",
    voters: [...voters, joiner.ordinal].sort(),
    why: `Making ${nameOf(context, joiner)} a voter`,
  };
}

/**
 * Restarts a leader whose Service was recreated. It would take any change of voters for a change of its own address,
 * and hand over the lead with no way back.
 */
function restartMovedLeader(context: PlanContext, how: "stop" | "restart"): Step | undefined {
  const leader = context.members.find(({ role, hasMoved }) => role === "leader" && hasMoved);
  const voters = context.members.filter((member) => isVoter(context, member));
  if (!leader || voters.length < 3 || !voters.every((voter) => voter.synced && isReady(voter))) return undefined;
  return {
    do: how,
    member: leader.ordinal,
    why: `Restarting ${nameOf(context, leader)}: its Service was recreated`,
  };
}

/**
 * Takes the member's vote away. If the other voters have none to spare, the member is stopped first. The
 * PodDisruptionBudget then keeps a drain from evicting one of them, and the election happens while the old voters can
 * still complete it.
 */
export function withoutVoter(context: PlanContext, member: Member, why: string): Step {
  const all = context.leader?.voters ?? [];
  const voters = all.filter((ordinal) => ordinal !== member.ordinal);
  const synced = countSynced(context, voters);
  if (synced < majority(voters.length)) {
    const behind = context.members.filter(({ ordinal, synced }) => voters.includes(ordinal) && !synced);
    // If the others are split over their data, this member is the one that can break the tie.
    const isTie = !member.synced && behind.some(({ differs }) => differs);
    return waitFor(context, isTie ? [...behind, member] : behind, "to catch up");
  }
  const isBudgetSpent = budgetStaysSpent(context);
  // If the budget is spent, it would refuse our eviction. It also refuses a drain's, so deleting the pod is safe.
  const how = isBudgetSpent ? "stop" : "restart";
  const hasNoSpare = synced === majority(voters.length) && synced >= majority(all.length);
  const isCounted = isServing(member) || isReady(member);
  const stopsFirst = hasNoSpare && isCounted && (member.role === "leader" || !isBudgetSpent);
  const stop = { member: member.ordinal, why: `Stopping ${nameOf(context, member)}, before it gives up its vote` };
  return afterBackup(
    context,
    (hasNoSpare ? restartMovedLeader(context, how) : undefined) ??
      (stopsFirst ? { do: how, ...stop } : { do: "setVoters", voters, why }),
  );
}

/** Members that are down go first, and the leader goes last, so that the leader changes at most once. */
export function firstToGo(members: readonly Member[]): Member | undefined {
  const rank = ({ synced, role }: Member): number => 2 * Number(synced) + Number(role === "leader");
  return members.toSorted((a, b) => rank(a) - rank(b) || b.ordinal - a.ordinal)[0];
}

export const removeLeaver: Rule = (context) => {
  const { members, wanted } = context;
  const leaver = firstToGo(members.filter((member) => isVoter(context, member) && !wanted.includes(member)));
  if (!leaver) return undefined;
  const replaced = wanted.filter((member) => awaitsNewDisk(context, member));
  if (leaver.synced && replaced.length > 0) {
    const advice = "Run an update with replicas unchanged first.";
    return fail(
      "a-change-is-refused",
      `replicas: the disk of ${namesOf(context, replaced)} is being replaced. ${advice}`,
    );
  }
  const unhealthy = wanted.filter((member) => !isHealthy(context, member));
  if (leaver.synced && wanted.length - unhealthy.length < majority(wanted.length)) {
    return waitFor(context, unhealthy, "to be synced before others leave");
  }
  return withoutVoter(context, leaver, `Taking ${nameOf(context, leaver)} out of the voters`);
};
