// The policy of the repair CronJob, between updates.
//
// 1. Do nothing while an update is running. Finish a rollback if a killed steward has left one.
// 2. Give a member that is not well some time to come back by itself.
// 3. Choose at most one member that may be repaired, note that in the record, and see its repair through.
// 4. If no member can be repaired, fail with the reason, so that an alert fires.
import { type Cause, mostSerious } from "../../../common/contract/failure";
import { AILMENTS, type Repair } from "../../../common/contract/repair";
import { plural } from "../../../common/values/problems";
import * as ailments from "./ailments";
import { provideClaims, setOwners } from "./claims";
import { lostMajority } from "./election";
import { beginRepair, deleteLostClaim, endRepair, inHealingOrder, restartToHeal } from "./healing";
import type { Member } from "./observation";
import { isFull, isOutdated, nameOf, namesOf } from "./predicates";
import { beginRollback, restartOnGoodTemplate } from "./rollback";
import type { PlanContext, Rule } from "./rule";
import { fail, remember, type Step } from "./step";
import { othersAreSyncedMajority } from "./stopping";
import { addVoter, recordVoters } from "./voters";
import { causesOf, waitFor } from "./waiting";

function cure(context: PlanContext, member: Member, repair: Repair): Step | undefined {
  const { pod, claim } = member;
  if (!othersAreSyncedMajority(context, member)) return undefined;
  if (repair.ailment === "voteless") return addVoter(context, [member]);
  // The pod is not replaced, since a new one would get an unfinished update's template. Its container keeps restarting,
  // and reads the record each time.
  if (repair.ailment === "damaged" && isOutdated(context, member)) return undefined;
  // A deleted claim exists for as long as a pod on a node uses it, so that pod must be restarted.
  const isDue =
    pod?.uid === repair.subject ||
    (claim?.terminating ? pod?.scheduled : !claim?.placeholder && ailments.awaitsOldClaim(context, member));
  const mayRestart = pod && !pod.terminating && isDue && ailments.mayStopToHeal(context, member);
  return (
    deleteLostClaim(context, member, repair) ??
    (mayRestart ? restartToHeal(context, member) : (provideClaims(context, [member]) ?? addVoter(context, [member])))
  );
}

function carryOn(context: PlanContext, repair: Repair): Step {
  const { record, wanted, statefulSet } = context;
  const member = wanted.find(({ ordinal }) => ordinal === repair.member);
  if (!member || repair.isMended || record.holder?.job !== repair.run) return { do: "finish" };
  // The StatefulSet owns a new claim at once, whatever an unfinished update wants, and must not be its only owner.
  const owning = ailments.isGoalCurrent(context) || statefulSet?.deletesClaims ? setOwners(context) : undefined;
  if (ailments.isWell(context, member)) return owning ?? recordVoters(context) ?? endRepair(context, repair);
  // The member's known fault is being repaired, so it must not end the wait. A full disk is a new fault, and does end
  // it.
  const isCuring =
    member.claim?.terminating || member.claim?.placeholder || (member.pod?.uid === repair.subject && !isFull(member));
  const causeOf = ({ cause, pod }: Member): Cause | undefined => (isCuring && !pod?.terminating ? undefined : cause);
  return owning ?? cure(context, member, repair) ?? waitFor(context, [member], "to be synced", { causeOf });
}

const noteLostVolumes: Rule = (context) => {
  const { record, wanted, clock, goal } = context;
  const lost = wanted.filter(({ isLost }) => isLost);
  const uids = lost.flatMap(({ claim }) => claim?.uid ?? []);
  if (uids.join() === Object.keys(record.lostSince ?? {}).join()) return undefined;
  const lostSince = Object.fromEntries(uids.map((uid) => [uid, record.lostSince?.[uid] ?? clock]));
  const wait = plural(goal.repair?.replaceLostDisksAfterMinutes ?? 0, "minute");
  const why = lost[0] && `The volume of ${namesOf(context, lost)} is lost. It is replaced if that lasts ${wait}`;
  return remember({ lostSince }, why);
};

/** A run that was killed may have left its request to set data aside in the record. */
const tidyRecord: Rule = (context) =>
  context.record.setAside ? remember({ setAside: undefined }) : noteLostVolumes(context);

function reasonToWait(context: PlanContext, member: Member): string | undefined {
  const ailment = ailments.ailmentOf(context, member);
  return ailment && (ailments.reasonToHoldBack(context, member, ailment) ?? ailments.backOff(context, member, ailment));
}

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
  const reasons = [...new Set(troubled.flatMap((member) => reasonToWait(context, member) ?? []))];
  const topic = reasons[0] ? "a-repair-holds-back" : (mostSerious(...causes)?.topic ?? "no-spare-member");
  return fail(topic, [...reasons, ...lines].join("\n"));
}

function examine(context: PlanContext, troubled: readonly Member[]): Step {
  const { quietSeconds } = context;
  const { settleSeconds, longElectionSeconds } = context.goal.timers;
  const waiting = { do: "wait", why: `${namesOf(context, troubled)} to be synced`, topic: "no-spare-member" } as const;
  // A member that a drain or a crash has just restarted comes back by itself.
  if (quietSeconds <= settleSeconds) return waiting;
  const loss = lostMajority(context);
  if (loss) return loss;
  for (const member of inHealingOrder(troubled)) {
    const ailment = ailments.ailmentOf(context, member);
    if (!ailment || reasonToWait(context, member)) continue;
    if (ailments.mayStopToHeal(context, member)) return beginRepair(context, member, ailment);
  }
  const mayRejoin = troubled.some(({ cause }) => !cause || cause.mayPass);
  const patience = Math.min(ailments.patienceSeconds(context), mayRejoin ? Infinity : longElectionSeconds);
  const isClear = troubled.every((member) => ailments.ailmentOf(context, member));
  return quietSeconds < patience && !isClear ? waiting : report(context, troubled);
}

export const repair: Rule = (context) => {
  if (context.isAnotherAtWork) return undefined;
  const { record, goal } = context;
  // After a successful update, a different template can only come from a change by hand. It is not rolled back, or the
  // next update would try it again.
  const rollback = restartOnGoodTemplate(context) ?? (record.green ? undefined : beginRollback(context));
  if (rollback) return rollback;
  const own = record.repairs?.find(({ run }) => run === goal.run);
  if (own) return carryOn(context, own);
  const troubled = context.wanted.filter((member) => !ailments.isWell(context, member));
  return tidyRecord(context) ?? (troubled[0] && examine(context, troubled));
};
