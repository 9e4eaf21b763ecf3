// `pulumi-zookeeper halt`: what is under way is finished, and nothing new is begun.
import { isHealthy, isReady, isServing, isVoter, type PlanContext, type Rule } from "./context";
import { fail, type Step } from "./step";

const HALTED = fail("an-update-is-halted", "The update is halted, as asked. The next pulumi up carries on.");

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
      return Boolean(step.change.founding?.order ?? (step.why && (step.change.tls ?? step.change.peerLogin)));
    default:
      return step.do === "startRestore" || step.do === "startUndo";
  }
}

function isWhole(context: PlanContext): boolean {
  return context.members
    .filter((member) => context.wanted.includes(member) || isVoter(context, member))
    .every((member) => isHealthy(context, member) && isReady(member));
}

/** An order would end the halted update at once, before the later stages have brought every member back. */
export const onceWholeIfHalted =
  (rule: Rule): Rule =>
  (context) =>
    context.isHalted && context.leader && !context.record.founding && !isWhole(context) ? undefined : rule(context);

export function unlessHalted(context: PlanContext, step: Step): Step {
  const { isHalted, record, goal } = context;
  // In the middle of a founding no member serves, so its end is the nearest safe state.
  if (!isHalted || record.founding || step.do === "fail") return step;
  if (step.do === "finish") return goal.phase === "prepare" ? HALTED : step;
  // An undo that has begun is seen to its end.
  if (context.undoPod && !beginsSomething(context, step)) return step;
  // Bookkeeping has no `why`, and must not be left undone.
  return beginsSomething(context, step) || (isWhole(context) && step.why) ? HALTED : step;
}
