// Voters change one at a time, and only to a set with a synced majority.
import { majority } from "../../contract/quorum";
import { memoOf } from "../../contract/record";
import { afterBackup } from "./backup";
import { stampClaims } from "./claims";
import type { Member } from "./observation";
import { fail, type Step } from "./step";
import {
  countSynced,
  hasSyncedMajority,
  isDoomed,
  isHealthy,
  isReady,
  isServing,
  isVoter,
  nameOf,
  namesOf,
  type Rule,
  type View,
  waitFor,
} from "./view";

/** The claims get their copy at once, so that a record rebuilt after a red update has the right voters. */
export const recordVoters: Rule = (view) => {
  const { leader, record } = view;
  if (leader && leader.voters.join() !== record.voters.join())
    return { do: "writeRecord", change: { voters: leader.voters } };
  return stampClaims(view, memoOf(record));
};

export const addVoter: Rule = (view) => {
  const voters = view.leader?.voters ?? [];
  const joiner = view.wanted.find(
    (member) => member.synced && member.addressable && !isVoter(view, member) && !isDoomed(view, member),
  );
  if (!joiner || !hasSyncedMajority(view, voters)) return undefined;
  return { do: "setVoters", voters: [...voters, joiner.ordinal].sort(), why: `Making ${nameOf(view, joiner)} a voter` };
};

/** A leader that has moved takes any change of voters for the end of its lead, and hands over with no way back. */
function restartMovedLeader(view: View): Step | undefined {
  const leader = view.members.find(({ role, hasMoved }) => role === "leader" && hasMoved);
  const voters = view.members.filter((member) => isVoter(view, member));
  if (!leader || voters.length < 3 || !voters.every((voter) => voter.synced && isReady(voter))) return undefined;
  return {
    do: "restart",
    member: leader.ordinal,
    why: `Restarting ${nameOf(view, leader)}: its Service was made again`,
  };
}

/**
 * If the other voters have none to spare, the member is stopped before it loses its vote. That spends the disruption
 * budget, so no drain takes one of them, and leaves a late successor no election to stall.
 */
export function withoutVoter(view: View, member: Member, why: string): Step {
  const all = view.leader?.voters ?? [];
  const voters = all.filter((ordinal) => ordinal !== member.ordinal);
  const synced = countSynced(view, voters);
  if (synced < majority(voters.length)) {
    return waitFor(
      view,
      view.members.filter(({ ordinal, synced }) => voters.includes(ordinal) && !synced),
      "to catch up",
    );
  }
  const isBudgetSpent = view.members.some((other) => other.pod && !isReady(other) && !isHealthy(view, other));
  const hasNoSpare = synced === majority(voters.length) && synced >= majority(all.length);
  const stopsFirst = hasNoSpare && isServing(member) && (member.role === "leader" || !isBudgetSpent);
  const stop = { member: member.ordinal, why: `Stopping ${nameOf(view, member)}, before it gives up its vote` };
  return afterBackup(
    view,
    (hasNoSpare ? restartMovedLeader(view) : undefined) ??
      (stopsFirst ? { do: isBudgetSpent ? "stop" : "restart", ...stop } : { do: "setVoters", voters, why }),
  );
}

/** Those that are down go first, and the leader goes last, so that the lead changes hands once at most. */
export function firstToGo(members: readonly Member[]): Member | undefined {
  const rank = ({ synced, role }: Member): number => Number(synced) + Number(role === "leader");
  return members.toSorted((a, b) => rank(a) - rank(b) || b.ordinal - a.ordinal)[0];
}

export const removeLeaver: Rule = (view) => {
  const { members, wanted } = view;
  const leaver = firstToGo(members.filter((member) => isVoter(view, member) && !wanted.includes(member)));
  if (!leaver) return undefined;
  const doomed = wanted.filter((member) => isDoomed(view, member));
  if (leaver.synced && doomed.length > 0) {
    const advice = "Run an update with replicas unchanged first.";
    return fail("a-change-is-refused", `replicas: the disk of ${namesOf(view, doomed)} is being replaced. ${advice}`);
  }
  const unhealthy = wanted.filter((member) => !isHealthy(view, member));
  if (leaver.synced && wanted.length - unhealthy.length < majority(wanted.length)) {
    return waitFor(view, unhealthy, "to be synced before others leave");
  }
  return withoutVoter(view, leaver, `Taking ${nameOf(view, leaver)} out of the voters`);
};
