// The repairs that an update and the repair CronJob share.
//
// 1. Note the repair in the record before it begins.
// 2. If the member's data is damaged or differs, the record tells it to set that data aside. Restart it, and it syncs
//    from the leader.
// 3. If its volume is lost, delete its claim.
// 4. Once the member is synced, note that the repair has ended.
//
// All of this happens only while the other voters are a synced majority with equal data.
import { type Ailment, AILMENTS, type Repair } from "../../../common/contract/repair";
import { ailmentOf, isWrongLeader, mayStopToHeal, newestTemplateFails } from "./ailments";
import { afterBackup } from "./backup";
import type { Member } from "./observation";
import { awaitsHealing, isBeingReplaced, isOutdated, nameOf, repairsOfJob } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import type { Step } from "./step";
import { stopEvenIfBudgetIsSpent } from "./stopping";

/** How many repairs the record keeps. That is enough for the back-off of several members at once. */
const REMEMBERED = 40;

/** A member that syncs from scratch copies the leader, so a leader that differs goes first. Members that serve go last. */
export function inHealingOrder(members: readonly Member[]): Member[] {
  const turnOf = (member: Member): number => (isWrongLeader(member) ? -1 : Number(member.synced));
  return members.toSorted((a, b) => turnOf(a) - turnOf(b));
}

export function beginRepair(context: PlanContext, member: Member, ailment: Ailment): Step {
  const { record, goal, leader, clock: at } = context;
  const setsAside = ailment === "damaged" || ailment === "differs";
  const subject = (ailment === "lost" ? member.claim : setsAside || ailment === "stuck" ? member.pod : undefined)?.uid;
  const run = goal.run ?? record.holder?.job ?? "";
  const repair = { run, update: goal.update, member: member.ordinal, ailment, at, subject };
  return {
    do: "writeRecord",
    change: {
      repairs: [...(record.repairs ?? []), repair].slice(-REMEMBERED),
      setAside: setsAside ? { member: member.ordinal, at, bytes: leader?.snapshotBytes } : undefined,
    },
    why: `Repairing ${nameOf(context, member)}: ${AILMENTS[ailment]}`,
  };
}

export function endRepair(context: PlanContext, repair: Repair): Step {
  const repairs = context.record.repairs?.map((one) => (one === repair ? { ...one, isMended: true } : one));
  const why = `${nameOf(context, { ordinal: repair.member })} is repaired`;
  return { do: "writeRecord", change: { repairs, setAside: undefined }, why };
}

/**
 * Before a leader that differs is restarted, any other member that differs is. If that one won the election, the old
 * leader would copy its data, and the two would take turns.
 */
export function restartToHeal(context: PlanContext, member: Member): Step {
  const rival = context.members.find((other) => other !== member && other.differs && isWrongLeader(member));
  if (rival) {
    const why = `Restarting ${nameOf(context, rival)}, which differs too, so that it is not elected next`;
    return stopEvenIfBudgetIsSpent(context, rival, why);
  }
  const why = `Restarting ${nameOf(context, member)}${context.record.setAside ? ", which sets its data aside and syncs from the leader" : ""}`;
  return stopEvenIfBudgetIsSpent(context, member, why);
}

export function deleteLostClaim(context: PlanContext, member: Member, { subject }: Repair): Step | undefined {
  const { isLost, claim, ordinal } = member;
  if (!isLost || claim?.uid !== subject || claim?.terminating) return undefined;
  return { do: "deleteClaim", owner: ordinal, why: `Deleting ${nameOf(context, member)}'s PVC` };
}

function mayHealNow(context: PlanContext, member: Member): boolean {
  const getsFailingTemplate = isOutdated(context, member) && newestTemplateFails(context);
  return mayStopToHeal(context, member) && !(member.differs && getsFailingTemplate);
}

/**
 * An update tries to repair each member once. Its other rules fix the remaining ailments, and wait for the member to
 * return.
 */
export const healMember: Rule = (context) => {
  const { wanted, record } = context;
  const open = repairsOfJob(context).filter(({ isMended }) => !isMended);
  const patientOf = (repair: Repair): Member | undefined => wanted[repair.member];
  const repaired = open.find((repair) => patientOf(repair)?.synced);
  if (repaired) return endRepair(context, repaired);
  for (const member of inHealingOrder(wanted)) {
    if (!awaitsHealing(context, member) || isBeingReplaced(context, member) || !mayHealNow(context, member)) continue;
    const [ailment, begun] = [ailmentOf(context, member), open.find((repair) => patientOf(repair) === member)];
    if (begun?.ailment === "lost") return deleteLostClaim(context, member, begun);
    if (begun && !member.pod?.terminating) return restartToHeal(context, member);
    // The record can tell only one member at a time to set its data aside.
    if (begun || record.setAside || (ailment !== "damaged" && ailment !== "differs" && ailment !== "lost")) continue;
    const beginning = beginRepair(context, member, ailment);
    return isOutdated(context, member) ? afterBackup(context, beginning) : beginning;
  }
  return undefined;
};
