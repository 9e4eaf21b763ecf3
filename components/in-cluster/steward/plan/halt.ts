// `pulumi-zookeeper halt` stops an update at the next safe point.
//
// 1. A step that would stop a serving voter, take a vote away, start an order or start a new stage ends the update at
//    once.
// 2. Other steps go on for as long as a member is not yet healthy, so that the halt leaves no member down.
// 3. Bookkeeping always goes on. So do a founding and a helper that writes data, until they end.
import { isHealthy, isReady, isServing, isVoter } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { fail, type Helper, type Step } from "./step";

const HALTED: Step = {
  ...fail("an-update-is-halted", "The update is halted, as asked. The next pulumi up carries on."),
  isHalt: true,
};

function beginsSomething({ members, leader }: PlanContext, step: Step): boolean {
  switch (step.do) {
    case "restart":
    case "stop":
      return members.some(
        (member) => member.ordinal === step.member && isServing(member) && leader?.voters.includes(step.member),
      );
    case "setVoters":
      return step.voters.length < (leader?.voters.length ?? 0);
    case "writeRecord":
      return Boolean(
        step.change.founding?.order ?? (!step.isBookkeeping && (step.change.tls ?? step.change.peerLogin)),
      );
    default:
      return step.do === "startHelper" && Boolean(step.isForOrder);
  }
}

function allMembersAreReady(context: PlanContext): boolean {
  return context.members
    .filter((member) => context.wanted.includes(member) || isVoter(context, member))
    .every((member) => isHealthy(context, member) && isReady(member));
}

/**
 * Starting an order would end a halted update at once. So its rule is skipped until later rules have brought every
 * member back.
 */
export const skippedWhileHalting =
  (rule: Rule): Rule =>
  (context) =>
    context.isHalted && context.leader && !context.record.founding && !allMembersAreReady(context)
      ? undefined
      : rule(context);

/** `helpers` are those of all kinds of order. */
export function unlessHalted(context: PlanContext, step: Step, helpers: readonly Helper[]): Step {
  const { isHalted, record, goal } = context;
  // In the middle of a founding no member serves, so its end is the nearest safe state.
  if (!isHalted || record.founding || step.do === "fail") return step;
  if (step.do === "finish") return goal.phase === "prepare" ? HALTED : step;
  if (beginsSomething(context, step)) return HALTED;
  const isWriting = helpers.some(({ name, writesData }) => writesData && context.helpers[name]);
  const isBookkeeping = step.do !== "wait" && step.isBookkeeping;
  return isWriting || isBookkeeping || !allMembersAreReady(context) ? step : HALTED;
}
