// While there is no leader. Nothing that loses data is advised as long as one may still be elected.
import { majority } from "../../contract/quorum";
import { LONG_ELECTION_SECONDS, type Member } from "./observation";
import { fail, type Step } from "./step";
import { nameOf, namesOf, type Rule, type View, waitFor } from "./view";

const votersOf = ({ members, record }: View): Member[] =>
  members.filter(({ ordinal }) => record.voters.includes(ordinal));
const isAbsent = ({ wanted }: View, member: Member): boolean => !member.pod && !wanted.includes(member);

function mayElect(view: View): boolean {
  const hopeful = votersOf(view).filter(
    (voter) => !voter.cause && voter.lastZxid !== "blank" && !isAbsent(view, voter),
  );
  return hopeful.length >= majority(view.record.voters.length);
}

/** A large tree makes an election slow, and any restart would begin it anew. */
export function isElecting(view: View): boolean {
  return !view.leader && mayElect(view) && view.quietSeconds < LONG_ELECTION_SECONDS;
}

export const ELECTION: Step = {
  do: "wait",
  why: "an election. If none comes, check that the members can reach each other by their Services' names",
  topic: "no-quorum",
};

/** A new leader that freezes keeps its followers waiting for a minute. The others can do without it. */
export const stopFrozenVoter: Rule = (view) => {
  const frozen = votersOf(view).find(({ isFrozen, pod }) => isFrozen && !pod?.terminating);
  const looking = votersOf(view).filter(({ role }) => role === "looking");
  if (view.leader || !frozen || looking.length < majority(view.record.voters.length)) return undefined;
  return { do: "stop", member: frozen.ordinal, why: `Stopping ${nameOf(view, frozen)}, which holds up the election` };
};

function disksAreLost(view: View): Step {
  const blank = view.members.filter(({ lastZxid }) => lastZxid === "blank");
  const [newest] = view.members
    .flatMap(({ ordinal, lastZxid }) => (typeof lastZxid === "bigint" ? [{ ordinal, lastZxid }] : []))
    .sort((a, b) => Number(b.lastZxid - a.lastZxid));
  const restore = "restore a backup with recovery.restore: {id: <new id>, backup: latest}.";
  const advice = newest
    ? `${nameOf(view, newest)} holds the newest data (zxid 0x${newest.lastZxid.toString(16)}). If the other disks are gone ` +
      `for good, rebuild from it with recovery.fromMember: {id: <new id>, member: ${newest.ordinal}}. ` +
      `Writes that it had not received are then lost. Or ${restore}`
    : `If the data is gone, ${restore}`;
  return fail(
    "no-quorum",
    `The members can elect no leader. Blank disks, which cannot vote: ${namesOf(view, blank)}.\n${advice}`,
  );
}

export const awaitLeader: Rule = (view) => {
  if (view.leader)
    return view.members.some(({ role, pod }) => role === "leader" && pod?.terminating) ? ELECTION : undefined;
  if (mayElect(view)) return ELECTION;
  const absent = votersOf(view).filter((voter) => isAbsent(view, voter));
  if (absent.length > 0) {
    return fail(
      "no-quorum",
      `There is no leader, and ${namesOf(view, absent)} still vote. Raise replicas to include them.`,
    );
  }
  // One that has yet to start may hold newer data than any other.
  const unknown = votersOf(view).filter(({ cause, lastZxid }) => cause ?? lastZxid === undefined);
  return unknown.length > 0 ? waitFor(view, unknown, "to start") : disksAreLost(view);
};
