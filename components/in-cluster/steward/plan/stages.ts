// Turns TLS between members, and their login to each other, on or off. Doing that in one rolling restart would split
// the members.
//
// 1. Move the record to the next stage. Members first accept the protection, then use it, and then require it.
// 2. Restart every member, one at a time. Each reads its stage from the record.
// 3. Repeat until the final stage. If both protections are moving, they share the restarts.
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

/** Whether a protection is half way, so that some members may still run in the stage before the record's. */
export const isBetweenStages = (record: RecordCopy): boolean =>
  PROTECTIONS.some((protection) => isInBetween(record[protection]));

export const hasStagesLeft = ({ record, goal }: PlanContext, protection: Protection): boolean =>
  record[protection] !== finalStages(goal)[protection];

/**
 * The first move suits the old and the new pod template alike, so it shares a rolling restart with the change of
 * template. Later moves wait until every member has the new one.
 */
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
  // The current revision moves along, since an older template may not suit the next stages, and a rollback must not go
  // back to it.
  const isRolledOut = !context.members.some((member) => isOutdated(context, member));
  const currentRevision = isRolledOut ? context.statefulSet?.revision : context.record.currentRevision;
  return {
    do: "writeRecord",
    change: { ...Object.fromEntries(moves), currentRevision, podsToRestart: "all", restartReason: inWords("moves to") },
    why: `Moving ${inWords("to")}`,
  };
};
