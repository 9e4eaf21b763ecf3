// TLS between members, and their login to each other, cannot be switched in one roll, which would split the members.
// Each moves through the same stages instead: members first accept it, then use it, and then require it. Every stage
// is one roll, and the two share their rolls when both move.
import type { Goal } from "../../../common/contract/goal";
import { type RecordCopy, type Stage, STAGES } from "../../../common/contract/record";
import { isMarkedForRestart, isOutdated } from "./predicates";
import type { PlanContext, Rule } from "./rule";

const NAMES = { tls: "TLS between members", peerLogin: "the login between members" };
type Protection = keyof typeof NAMES;
const PROTECTIONS = Object.keys(NAMES) as Protection[];

export function finalStages({ tls }: Goal): Record<Protection, Stage> {
  return { tls: tls?.enabled ? "require" : "off", peerLogin: "require" };
}

const isInBetween = (stage: Stage): boolean => stage === "accept" || stage === "prefer";

/** Whether some members may still run in the stage before the record's, and further stages are to come. */
export const isBetweenStages = (record: RecordCopy): boolean =>
  PROTECTIONS.some((protection) => isInBetween(record[protection]));

export const hasStagesLeft = ({ record, goal }: PlanContext, protection: Protection): boolean =>
  record[protection] !== finalStages(goal)[protection];

/** The first step suits either pod template, so it shares a roll with the change of template. */
function nextStage(context: PlanContext, protection: Protection): Stage | undefined {
  const { record, goal, members } = context;
  const stage = record[protection];
  if (isInBetween(stage) && members.some((member) => isOutdated(context, member))) return undefined;
  return STAGES[STAGES.indexOf(stage) + (finalStages(goal)[protection] === "require" ? 1 : -1)];
}

export const advanceStages: Rule = (context) => {
  if (context.members.some((member) => isMarkedForRestart(context, member))) return undefined;
  const moves = PROTECTIONS.flatMap((protection) => {
    const stage = nextStage(context, protection);
    return stage ? [[protection, stage] as const] : [];
  });
  if (moves.length === 0) return undefined;
  const inWords = (verb: string): string =>
    moves.map(([protection, stage]) => `${NAMES[protection]} ${verb} the stage "${stage}"`).join(", and ");
  // An older template may not suit the stages to come, so no rollback may go further back than this one.
  const isRolledOut = !context.members.some((member) => isOutdated(context, member));
  const currentRevision = isRolledOut ? context.statefulSet?.revision : context.record.currentRevision;
  return {
    do: "writeRecord",
    change: { ...Object.fromEntries(moves), currentRevision, podsToRestart: "all", restartReason: inWords("moves to") },
    why: `Moving ${inWords("to")}`,
  };
};
