// While there is no leader. Nothing that loses data is advised as long as one may still be elected.
import { majority } from "../../contract/quorum";
import { nameOf, namesOf, type Rule, type PlanContext, waitFor } from "./context";
import { LONG_ELECTION_SECONDS, type Member } from "./observation";
import { fail, type Step } from "./step";

const votersOf = ({ members, record }: PlanContext): Member[] =>
  members.filter(({ ordinal }) => record.voters.includes(ordinal));
const isAbsent = ({ wanted }: PlanContext, member: Member): boolean => !member.pod && !wanted.includes(member);

function mayElect(context: PlanContext): boolean {
  const hopeful = votersOf(context).filter(
    (voter) => !voter.cause && voter.lastZxid !== "blank" && !isAbsent(context, voter),
  );
  return hopeful.length >= majority(context.record.voters.length);
}

/** A large tree makes an election slow, and any restart would begin it anew. */
export function isElecting(context: PlanContext): boolean {
  return !context.leader && mayElect(context) && context.quietSeconds < LONG_ELECTION_SECONDS;
}

export const ELECTION: Step = {
  do: "wait",
  why: "an election. If none comes, check that the members can reach each other by their Services' names",
  topic: "no-quorum",
};

/** A new leader that freezes keeps its followers waiting for a minute. The others can do without it. */
export const stopFrozenVoter: Rule = (context) => {
  const frozen = votersOf(context).find(({ isFrozen, pod }) => isFrozen && !pod?.terminating);
  const looking = votersOf(context).filter(({ role }) => role === "looking");
  if (context.leader || !frozen || looking.length < majority(context.record.voters.length)) return undefined;
  return {
    do: "stop",
    member: frozen.ordinal,
    why: `Stopping ${nameOf(context, frozen)}, which holds up the election`,
  };
};

function disksAreLost(context: PlanContext): Step {
  const blank = context.members.filter(({ lastZxid }) => lastZxid === "blank");
  const [newest] = context.members
    .flatMap(({ ordinal, lastZxid }) => (typeof lastZxid === "bigint" ? [{ ordinal, lastZxid }] : []))
    .sort((a, b) => Number(b.lastZxid - a.lastZxid));
  const restore = "restore a backup with recovery.restore: {id: <new id>, backup: latest}.";
  const advice = newest
    ? `${nameOf(context, newest)} holds the newest data (zxid 0x${newest.lastZxid.toString(16)}). If the other disks are gone ` +
      `for good, rebuild from it with recovery.fromMember: {id: <new id>, member: ${newest.ordinal}}. ` +
      `Writes that it had not received are then lost. Or ${restore}`
    : `If the data is gone, ${restore}`;
  return fail(
    "no-quorum",
    `The members can elect no leader. Blank disks, which cannot vote: ${namesOf(context, blank)}.\n${advice}`,
  );
}

export const awaitLeader: Rule = (context) => {
  if (context.leader)
    return context.members.some(({ role, pod }) => role === "leader" && pod?.terminating) ? ELECTION : undefined;
  if (mayElect(context)) return ELECTION;
  const absent = votersOf(context).filter((voter) => isAbsent(context, voter));
  if (absent.length > 0) {
    return fail(
      "no-quorum",
      `There is no leader, and ${namesOf(context, absent)} still vote. Raise replicas to include them.`,
    );
  }
  // One that has yet to start may hold newer data than any other.
  const unknown = votersOf(context).filter(({ cause, lastZxid }) => cause ?? lastZxid === undefined);
  return unknown.length > 0 ? waitFor(context, unknown, "to start") : disksAreLost(context);
};
