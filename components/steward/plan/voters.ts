// Voters change one at a time, and only to a set with a synced majority.
import { majority } from "../../spec/quorum";
import { type Member, SETTLE_SECONDS } from "../observation";
import { afterBackup } from "./backup";
import { fail, type Step } from "./step";
import {
  hasSyncedMajority,
  isDoomed,
  isHealthy,
  isVoter,
  nameOf,
  namesOf,
  pendingReplacement,
  type Rule,
  type View,
  waitFor,
} from "./view";

function noQuorum(view: View): Step {
  const { members, record, run } = view;
  const blank = members.filter(({ lastZxid }) => lastZxid === "blank");
  const [newest] = members
    .flatMap(({ ordinal, lastZxid }) => (typeof lastZxid === "bigint" ? [{ ordinal, lastZxid }] : []))
    .sort((a, b) => Number(b.lastZxid - a.lastZxid));
  const absent = members.filter(({ ordinal }) => record.voters.includes(ordinal) && ordinal >= run.disks.length);
  const restore = "restore a backup with recovery.restore: {id: <new id>, backup: latest}.";
  const lines = ["The members are running, but they elect no leader."];
  if (absent.length > 0) lines.push(`${namesOf(view, absent)} still vote, so raise replicas to include them.`);
  if (blank.length === 0) lines.push("Check that they can reach each other by their Services' names.");
  else lines.push(`Blank disks, which cannot vote: ${namesOf(view, blank)}.`);
  if (newest) {
    lines.push(
      `${nameOf(view, newest)} holds the newest data (zxid 0x${newest.lastZxid.toString(16)}). If the other disks are gone ` +
        `for good, rebuild from it with recovery.fromMember: {id: <new id>, member: ${newest.ordinal}}. ` +
        `Writes that it had not received are then lost. Or ${restore}`,
    );
  } else lines.push(`If the data is gone, ${restore}`);
  return fail("no-quorum", lines.join("\n"));
}

export const awaitLeader: Rule = (view) => {
  if (view.leader) return undefined;
  const silent = view.wanted.filter(({ role }) => role === "silent");
  const settled = view.quietSeconds > SETTLE_SECONDS + 2;
  // The others may elect without a broken member, and may be what repairs it.
  if (settled && silent.length > 0) return waitFor(view, silent, "to start");
  return settled ? noQuorum(view) : { do: "wait", why: "an election", topic: "no-quorum" };
};

export const recordVoters: Rule = ({ leader, record }) =>
  leader && leader.voters.join() !== record.voters.join()
    ? { do: "writeRecord", change: { voters: leader.voters } }
    : undefined;

export const addVoter: Rule = (view) => {
  const voters = view.leader?.voters ?? [];
  const joiner = view.wanted.find(
    (member) => member.synced && member.addressable && !isVoter(view, member) && !isDoomed(view, member),
  );
  if (!joiner || !hasSyncedMajority(view, voters)) return undefined;
  return { do: "setVoters", voters: [...voters, joiner.ordinal].sort(), why: `Making ${nameOf(view, joiner)} a voter` };
};

/** If the member leads, ZooKeeper hands the lead over, which is quicker than an election. */
export function withoutVoter(view: View, member: Member, why: string): Step {
  const voters = (view.leader?.voters ?? []).filter((ordinal) => ordinal !== member.ordinal);
  if (hasSyncedMajority(view, voters)) return afterBackup(view, { do: "setVoters", voters, why });
  const behind = view.members.filter(({ ordinal, synced }) => voters.includes(ordinal) && !synced);
  return waitFor(view, behind, "to catch up");
}

/** Those that are down go first, and the leader goes last, so that the lead changes hands once at most. */
function firstToGo(members: readonly Member[]): Member | undefined {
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

/** The member gives up its vote first, so the others are known to hold everything when its disk goes. */
export const replaceDisk: Rule = (view) => {
  const { wanted, record } = view;
  const order = pendingReplacement(view);
  if (order) {
    const doomed = order.members.flatMap((ordinal) => wanted[ordinal]?.claim?.uid ?? []);
    return { do: "writeRecord", change: { doomed: [...record.doomed, ...doomed], done: [...record.done, order.key] } };
  }
  const doomed = wanted.filter((member) => isDoomed(view, member));
  const member = doomed.find((candidate) => !isVoter(view, candidate)) ?? firstToGo(doomed);
  if (!member) return undefined;
  const name = nameOf(view, member);
  if (isVoter(view, member)) {
    if (wanted.length === 1)
      return fail(
        "a-disk-cannot-be-used",
        `${name}'s claim is being deleted, and it holds the only copy. Raise replicas now.`,
      );
    const unhealthy = wanted.filter((other) => other !== member && !isHealthy(view, other));
    if (member.synced && unhealthy.length > 0)
      return waitFor(view, unhealthy, "to be synced before a disk is replaced");
    return withoutVoter(view, member, `Taking ${name} out of the voters, to replace its disk`);
  }
  if (!hasSyncedMajority(view, view.leader?.voters ?? []))
    return { do: "wait", why: "a synced majority", topic: "no-quorum" };
  if (!member.claim?.terminating)
    return afterBackup(view, { do: "deleteClaim", owner: member.ordinal, why: `Deleting ${name}'s disk` });
  // A pod that is not on a node does not hold the claim back.
  if (member.pod?.scheduled && !member.pod.terminating)
    return { do: "restart", member: member.ordinal, why: `Stopping ${name}` };
  return waitFor(view, [member.pod?.terminating ? member : { ...member, cause: undefined }], "to let go of its disk");
};
