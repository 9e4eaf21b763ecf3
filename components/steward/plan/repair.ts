// The policy between updates. A run chooses at most one member, notes that in the record, and sees it through.
import { gravest } from "../../contract/failure";
import { plural } from "../../contract/problems";
import { type Ailment, AILMENTS, type Repair } from "../../contract/repair";
import * as ailments from "./ailments";
import { provideClaims, setOwners } from "./claims";
import { causesOf, nameOf, namesOf, type PlanContext, type Rule, waitFor } from "./context";
import { LONG_ELECTION_SECONDS, type Member, SETTLE_SECONDS } from "./observation";
import { fail, type Step } from "./step";
import { addVoter, recordVoters } from "./voters";

/** Enough for the back-off of several members at once. */
const REMEMBERED = 40;

function begin(context: PlanContext, member: Member, ailment: Ailment): Step {
  const { record, goal, clock: at } = context;
  const setsAside = ailment === "damaged" || ailment === "differs";
  const subject = (ailment === "lost" ? member.claim : setsAside || ailment === "stuck" ? member.pod : undefined)?.uid;
  const repair = { run: goal.run ?? "", update: goal.update, member: member.ordinal, ailment, at, subject };
  return {
    do: "writeRecord",
    change: {
      repairs: [...(record.repairs ?? []), repair].slice(-REMEMBERED),
      setAside: setsAside ? { member: member.ordinal, at } : undefined,
    },
    why: `Repairing ${nameOf(context, member)}: ${AILMENTS[ailment]}`,
  };
}

function cure(context: PlanContext, member: Member, { ailment, subject }: Repair): Step | undefined {
  const { pod, claim, ordinal } = member;
  const [name, alone] = [nameOf(context, member), { ...context, wanted: [member] }];
  if (!ailments.isDispensable(context, member)) return undefined;
  if (ailment === "voteless") return addVoter(alone);
  if (member.isLost && claim?.uid === subject && !claim?.terminating)
    return { do: "deleteClaim", owner: ordinal, why: `Deleting ${name}'s claim` };
  // A deleted claim lasts as long as a pod on a node uses it.
  const isDue =
    pod?.uid === subject ||
    (claim?.terminating ? pod?.scheduled : !claim?.placeholder && ailments.awaitsOldClaim(context, member));
  if (pod && !pod.terminating && isDue && ailments.mayEvict(context, member)) {
    const why = `Restarting ${name}${context.record.setAside ? ", which sets its data aside and syncs afresh" : ""}`;
    return { do: "restart", member: ordinal, why };
  }
  return provideClaims(alone) ?? addVoter(alone);
}

function carryOn(context: PlanContext, repair: Repair): Step {
  const { record, wanted } = context;
  const member = wanted.find(({ ordinal }) => ordinal === repair.member);
  if (!member || repair.isMended || record.holder?.job !== repair.run || !ailments.mayTreat(context, repair.ailment))
    return { do: "finish" };
  const owning = ailments.doubtOfGoal(context) ? undefined : setOwners(context);
  if (ailments.isWell(context, member)) {
    const repairs = record.repairs?.map((one) => (one === repair ? { ...one, isMended: true } : one));
    const why = `${nameOf(context, member)} is mended`;
    return owning ?? recordVoters(context) ?? { do: "writeRecord", change: { repairs, setAside: undefined }, why };
  }
  // What is known to be wrong with it is being cured, and must not end the wait.
  const isCuring = member.claim?.terminating || member.claim?.placeholder || member.pod?.uid === repair.subject;
  return (
    owning ??
    cure(context, member, repair) ??
    waitFor(context, [isCuring && !member.pod?.terminating ? { ...member, cause: undefined } : member], "to be synced")
  );
}

const noteLostVolumes: Rule = (context) => {
  const { record, wanted, clock, goal } = context;
  const lost = wanted.filter(({ isLost }) => isLost);
  const uids = lost.flatMap(({ claim }) => claim?.uid ?? []);
  if (uids.join() === Object.keys(record.lostSince ?? {}).join()) return undefined;
  const lostSince = Object.fromEntries(uids.map((uid) => [uid, record.lostSince?.[uid] ?? clock]));
  const wait = plural(goal.repair?.replaceLostDisksAfterMinutes ?? 0, "minute");
  const why = lost[0] && `The volume of ${namesOf(context, lost)} is lost. It is replaced if that lasts ${wait}`;
  return { do: "writeRecord", change: { lostSince }, why };
};

/** A run that was cut short may have left its order standing. */
const tidyRecord: Rule = (context) =>
  context.record.setAside ? { do: "writeRecord", change: { setAside: undefined } } : noteLostVolumes(context);

function report(context: PlanContext, troubled: readonly Member[]): Step {
  const causes = causesOf(context, troubled);
  const told = troubled.flatMap((member) => {
    const ailment = ailments.ailmentOf(context, member);
    return member.cause
      ? []
      : `${nameOf(context, member)} ${ailment ? `needs repair: ${AILMENTS[ailment]}` : "is not synced"}.`;
  });
  const lines = [...causes.map(({ message }) => message), ...told];
  if (!context.leader) return fail("no-quorum", ["There is no quorum, so nothing is repaired.", ...lines].join("\n"));
  const backOffs = troubled.flatMap((member) => {
    const ailment = ailments.ailmentOf(context, member);
    return (ailment && ailments.backOff(context, member, ailment)) ?? [];
  });
  const reasons = [ailments.doubtOfGoal(context) ?? [], backOffs].flat();
  const topic = reasons[0] ? "a-repair-holds-back" : (gravest(...causes)?.topic ?? "no-spare-member");
  return fail(topic, [...reasons, ...lines].join("\n"));
}

function examine(context: PlanContext, troubled: readonly Member[]): Step {
  const { quietSeconds } = context;
  const waiting = { do: "wait", why: `${namesOf(context, troubled)} to be synced`, topic: "no-spare-member" } as const;
  // A member that a drain or a crash has just restarted comes back by itself.
  if (quietSeconds <= SETTLE_SECONDS) return waiting;
  // A member that syncs afresh copies the leader, so a leader that differs goes before all.
  const turnOf = ({ differs, role, synced }: Member): number => (differs && role === "leader" ? -1 : Number(synced));
  for (const member of troubled.toSorted((a, b) => turnOf(a) - turnOf(b))) {
    const ailment = ailments.ailmentOf(context, member);
    if (!ailment || !ailments.mayTreat(context, ailment) || ailments.backOff(context, member, ailment)) continue;
    if (ailments.isDispensable(context, member) && ailments.mayEvict(context, member))
      return begin(context, member, ailment);
  }
  const mayRejoin = troubled.some(({ cause }) => !cause || cause.mayPass);
  const patience = Math.min(ailments.patienceSeconds(context), mayRejoin ? Infinity : LONG_ELECTION_SECONDS);
  const isClear = troubled.every((member) => ailments.ailmentOf(context, member));
  return quietSeconds < patience && !isClear ? waiting : report(context, troubled);
}

export const repair: Rule = (given) => {
  if (given.isAnotherAtWork) return undefined;
  const { record, goal, statefulSet } = given;
  // After a red update, the goal may name members that have left.
  const context = { ...given, wanted: given.wanted.slice(0, statefulSet?.replicas || undefined) };
  const own = record.repairs?.find(({ run }) => run === goal.run);
  if (own) return carryOn(context, own);
  const troubled = context.wanted.filter((member) => !ailments.isWell(context, member));
  const tidying = ailments.doubtOfGoal(context) ? undefined : tidyRecord(context);
  return tidying ?? (troubled[0] && examine(context, troubled));
};
