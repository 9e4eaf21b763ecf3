// Founding starts an ensemble from one member's data, under an epoch above any before it.
import type { Cause } from "../../../common/contract/failure";
import { EXIT_CODES } from "../../../common/contract/names";
import { copyOf, type Founding } from "../../../common/contract/record";
import { stampClaims } from "./claims";
import type { Member } from "./observation";
import { withDone } from "./orders";
import {
  isMarkedForRestart,
  isOutdated,
  isStranded,
  isWithdrawn,
  keepsMembersData,
  nameOf,
  namesOf,
  pendingFounding,
} from "./predicates";
import { newEpoch, sourceOf } from "./replace-data";
import type { PlanContext, Rule } from "./rule";
import { isBetweenStages } from "./stages";
import { fail, remember, type Step } from "./step";
import { waitFor } from "./waiting";

/** With an empty record: takes up what the claims remember, or founds a blank ensemble if none holds data. */
export const begin: Rule = (context) => {
  const { record, members, goal } = context;
  if (record.epoch > 0) return undefined;
  // Claims are stamped from the first to the last, but not once they are being deleted.
  const [newest] = members
    .toSorted((a, b) => Number(a.claim?.terminating ?? false) - Number(b.claim?.terminating ?? false))
    .flatMap(({ claim }) => (claim?.recordCopy?.epoch ? [claim.recordCopy] : []))
    .sort((a, b) => b.epoch - a.epoch || b.done.length - a.done.length);
  if (newest) {
    // The claims do not say which pods run in an older stage, or were left by a destroy and have its stack's passwords.
    const restartsAll = newest.founding ?? goal.adopt ?? isBetweenStages(newest);
    const restarts = restartsAll && ({ podsToRestart: "all", restartReason: "the record was rebuilt" } as const);
    return { do: "writeRecord", change: { ...newest, ...restarts }, why: "Rebuilding the record from the claims" };
  }
  const foreign = members.filter(({ claim }) => claim && !claim.placeholder && !claim.recordCopy);
  const order = pendingFounding(context);
  if (order && (!keepsMembersData(context, order) || foreign.length > 0)) return undefined;
  if (foreign.length > 0) {
    return fail(
      "claims-of-another-ensemble",
      `The claims of ${namesOf(context, foreign)} were made by something else and may hold data, though not always all of it. ` +
        "If that ensemble runs elsewhere, deploy under another name or namespace, and copy its data with recovery.fromEnsemble.",
    );
  }
  // Pods that a red update left must stop first.
  const announced = !context.statefulSet;
  const needless = goal.orders.map(({ key }) => key);
  return {
    do: "writeRecord",
    change: {
      ...newEpoch(context),
      ...withDone(context, ...needless),
      voters: announced ? [0] : [],
      podsToRestart: announced ? [] : "all",
      founding: { founder: 0, previous: { epoch: 0, voters: [] }, announced },
    },
    why: `Founding a new ensemble on ${nameOf(context, { ordinal: 0 })}`,
    note: needless[0] && `The ensemble is new, so there was nothing to do for the orders ${needless.join(" and ")}.`,
  };
};

/** The founder says so if its disk still has the old data. Otherwise it leads, and the order stands. */
function goBack(context: PlanContext, { founder, previous }: Founding): Step | undefined {
  const pod = context.wanted[founder]?.pod;
  if (pod?.exitCode !== EXIT_CODES.NOT_FOUNDED) return undefined;
  const change = { ...previous, founding: undefined, podsToRestart: [pod.uid] };
  const why = "The order is withdrawn: starting the members on their own data";
  return stampClaims(context, copyOf({ ...context.record, ...change })) ?? { do: "writeRecord", change, why };
}

const adviceOnLostFounder = ({ wanted }: PlanContext): string =>
  `If it is gone for good, ${wanted.length === 1 ? "raise replicas to 3 and " : ""}give recovery.restore, fromEnsemble or ` +
  "fromMember a new id, to start from another member. recovery.replaceDisk runs only after that.";

/** It may have led and taken writes unseen, so only a new order passes it over. */
function awaitFounder(context: PlanContext, { founder, order }: Founding): Step {
  const causeOf = (member: Member): Cause | undefined => {
    const { cause } = member;
    if (!cause || !order || !isStranded(member)) return cause;
    return { ...cause, message: `${cause.message}\n${adviceOnLostFounder(context)}` };
  };
  return waitFor(context, context.wanted.slice(founder, founder + 1), "to lead", { causeOf });
}

export const carryOnFounding: Rule = (context) => {
  const { record, leader, members } = context;
  const { founding } = record;
  if (!founding) return undefined;
  // A pod of an older template may lack the certificate that the new epoch needs.
  const old = members.filter(
    (member) => isMarkedForRestart(context, member) || (!founding.announced && isOutdated(context, member)),
  );
  const next = old.find(({ pod }) => !pod?.terminating);
  if (next) return { do: "stop", member: next.ordinal, why: `Stopping ${nameOf(context, next)}` };
  if (old.length > 0) return waitFor(context, old, "to stop");

  const withdrawn = isWithdrawn(context) || undefined;
  if (founding.announced && leader?.ordinal === founding.founder && leader.epoch >= record.epoch) {
    const recordCopy = copyOf({
      ...record,
      voters: leader.voters,
      founding: undefined,
      ...(founding.order && withDone(context, founding.order.key)),
    });
    const note = withdrawn && `recovery.${founding.order?.kind} had replaced the data before it was removed.`;
    const why = `${nameOf(context, leader)} leads`;
    return (
      stampClaims(context, recordCopy) ?? {
        do: "writeRecord",
        change: { ...recordCopy, founding: undefined },
        why,
        note,
      }
    );
  }
  const { source, step } = sourceOf(context, withdrawn ? undefined : founding.order);
  if (step) return step;
  if (!founding.announced) {
    const why = withdrawn
      ? undefined
      : `Founding the ensemble anew on ${nameOf(context, { ordinal: founding.founder })}`;
    const announced = { ...founding, source, withdrawn, announced: true };
    return stampClaims(context, copyOf(record)) ?? remember({ founding: announced }, why);
  }
  if (JSON.stringify([source, withdrawn]) !== JSON.stringify([founding.source, founding.withdrawn])) {
    return remember({ podsToRestart: "all", founding: { ...founding, announced: false } });
  }
  return (withdrawn && goBack(context, founding)) ?? awaitFounder(context, founding);
};
