// What the steward does while there is no leader.
//
// 1. Stop a frozen voter that holds up the election.
// 2. Wait while a majority of the voters may have data, or while a voter has yet to say what it holds.
// 3. Only when too few voters have intact data, fail and advise a rebuild. Advice that loses data is never given
//    earlier.
import { majority } from "../../../common/contract/quorum";
import { rebuildAdvice } from "../../../common/diagnosis/lost-majority";
import type { Member } from "./observation";
import { isDamaged, nameOf, namesOf } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { fail, type Step } from "./step";
import { causesOf, waitFor } from "./waiting";

const votersOf = ({ members, record }: PlanContext): Member[] =>
  members.filter(({ ordinal }) => record.voters.includes(ordinal));
const isAbsent = ({ wanted }: PlanContext, member: Member): boolean => !member.pod && !wanted.includes(member);

/**
 * Advice if `replicas` leaves out members that may vote, as it can after a destroy. Their claims count too, since the
 * record may lack the last vote that was given.
 */
export function adviceOnLeftOut(context: PlanContext): string | undefined {
  const { members, record } = context;
  const leftOut = members.filter((member) => {
    const { claim, ordinal } = member;
    const mayVote = record.voters.includes(ordinal) || claim?.recordCopy?.epoch === record.epoch;
    return mayVote && isAbsent(context, member) && claim?.capacity && !claim.terminating;
  });
  if (leftOut.length === 0 || record.founding) return undefined;
  const needed = 1 + Math.max(...leftOut.map(({ ordinal }) => ordinal));
  return `replicas leaves out ${namesOf(context, leftOut)}, whose disks may complete a quorum. Keep ${needed} for this update`;
}

/**
 * Whether a member that has yet to say what it holds may be a voter. The record may lack the last vote that was given.
 */
const mayVoteUnrecorded = ({ members, record }: PlanContext): boolean =>
  members.some(
    ({ ordinal, pod, cause, lastZxid }) =>
      !record.voters.includes(ordinal) && pod?.running && !cause && lastZxid === undefined,
  );

const hasNoFault = ({ cause }: Member): boolean => !cause;
const mayRecover = ({ cause }: Member): boolean => !cause || Boolean(cause.mayPass);

/** Whether a majority of the voters have data and pass the test `counts`. */
function mayElect(context: PlanContext, counts = hasNoFault): boolean {
  const hopeful = votersOf(context).filter(
    (voter) => counts(voter) && voter.lastZxid !== "blank" && !isAbsent(context, voter),
  );
  return hopeful.length >= majority(context.record.voters.length);
}

/** Whether an election may be under way. A large tree makes it slow, and any restart would begin it again. */
export function isElecting(context: PlanContext): boolean {
  return !context.leader && mayElect(context) && context.quietSeconds < context.goal.timers.longElectionSeconds;
}

export const ELECTION = {
  do: "wait",
  why: "an election. If none comes, check that the members can reach each other by their Services' names",
  topic: "no-quorum",
} as const satisfies Step;

/**
 * A new leader that freezes keeps its followers waiting for a minute. It is stopped if the others can elect a leader
 * without it.
 */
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

/** The voters that may have data, and have not said how much. Any of them may hold the newest data. */
const yetToStart = (context: PlanContext): Member[] =>
  votersOf(context).filter((voter) => !isDamaged(voter) && (voter.cause ?? voter.lastZxid === undefined));

/** Fails once it is known that too few voters have intact data to elect a leader, however long anyone waits. */
export const lostMajority: Rule = (context) => {
  const { leader, members, record } = context;
  if (leader || record.voters.length === 0 || record.founding) return undefined;
  if (mayElect(context) || mayVoteUnrecorded(context) || yetToStart(context)[0]) return undefined;
  const [newest] = members
    .flatMap(({ ordinal, lastZxid }) => (typeof lastZxid === "bigint" ? [{ ordinal, lastZxid }] : []))
    .sort((a, b) => Number(b.lastZxid - a.lastZxid));
  const listed = (label: string, some: readonly Member[]): string[] =>
    some[0] ? [`${label}, which cannot vote: ${namesOf(context, some)}.`] : [];
  const facts = [
    "The members can elect no leader.",
    ...listed(
      "Blank disks",
      members.filter(({ lastZxid }) => lastZxid === "blank"),
    ),
    ...listed("Damaged disks", members.filter(isDamaged)),
  ];
  const survivor = newest && { ...newest, name: `${nameOf(context, newest)} (zxid 0x${newest.lastZxid.toString(16)})` };
  return fail("no-quorum", `${facts.join(" ")}\n${rebuildAdvice(survivor)}`);
};

export const awaitLeader: Rule = (context) => {
  if (context.leader)
    return context.members.some(({ role, pod }) => role === "leader" && pod?.terminating) ? ELECTION : undefined;
  // The causes of all members are named, since one that failed just after it got its vote is not yet a voter in the
  // record.
  const troubles = causesOf(context, context.wanted).map(({ message }) => message);
  const why = [ELECTION.why, ...troubles, adviceOnLeftOut(context)].filter(Boolean).join(". ");
  if (mayElect(context) || mayVoteUnrecorded(context)) return { ...ELECTION, why };
  const absent = votersOf(context).filter((voter) => isAbsent(context, voter));
  if (absent.length > 0) {
    return fail(
      "no-quorum",
      `There is no leader, and ${namesOf(context, absent)} still count as voters. Raise replicas to include them.`,
    );
  }
  // A voter that has failed for good ends the update only if the others cannot elect a leader without it.
  const awaited = mayElect(context, mayRecover) ? yetToStart(context).filter(mayRecover) : yetToStart(context);
  return lostMajority(context) ?? waitFor(context, awaited, "to start");
};
