// A founding starts the ensemble from one member, the founder, under an epoch above all earlier ones.
//
// 1. Stop every older pod, since ZooKeeper does not keep an old ensemble from running beside the new one.
// 2. Announce the founder in the record, with the server that it must copy from, if any.
// 3. Wait until the founder leads, and note that on the claims and in the record. The other members then join as usual.
// 4. If the order is removed first, ask the founder whether it still has its old data. If so, go back to the old epoch.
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

/**
 * If the record is empty, rebuilds it from the copies on the claims. If no claim holds data, it founds a new, empty
 * ensemble.
 */
export const begin: Rule = (context) => {
  const { record, members, goal } = context;
  if (record.epoch > 0) return undefined;
  // The first claim has the newest copy, since claims are updated in order. But a claim that is being deleted is no
  // longer updated.
  const [newest] = members
    .toSorted((a, b) => Number(a.claim?.terminating ?? false) - Number(b.claim?.terminating ?? false))
    .flatMap(({ claim }) => (claim?.recordCopy?.epoch ? [claim.recordCopy] : []))
    .sort((a, b) => b.epoch - a.epoch || b.done.length - a.done.length);
  if (newest) {
    // All pods are restarted if some may run in an older stage, or with the passwords of a destroyed stack. The claims
    // do not say which.
    const restartsAll = newest.founding ?? goal.adopt ?? isBetweenStages(newest);
    const restarts = restartsAll && ({ podsToRestart: "all", restartReason: "the record was rebuilt" } as const);
    return { do: "writeRecord", change: { ...newest, ...restarts }, why: "Rebuilding the record from the PVCs" };
  }
  const foreign = members.filter(({ claim }) => claim && !claim.placeholder && !claim.recordCopy);
  const order = pendingFounding(context);
  if (order && (!keepsMembersData(context, order) || foreign.length > 0)) return undefined;
  if (foreign.length > 0) {
    return fail(
      "claims-of-another-ensemble",
      `The PVCs of ${namesOf(context, foreign)} were created by something else. They may hold another ensemble's data, or only part of it. ` +
        "If that ensemble runs elsewhere, deploy under another name or namespace, and copy its data with recovery.fromEnsemble.",
    );
  }
  // If a failed update has left a StatefulSet, its pods must stop before the founder is announced.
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
    why: `Bootstrapping a new ensemble on ${nameOf(context, { ordinal: 0 })}`,
    note:
      needless[0] &&
      `The ensemble is new, so there was nothing to do for the recovery requests ${needless.join(" and ")}.`,
  };
};

/**
 * The founder exits with NOT_FOUNDED if its disk still has the old data. Otherwise it goes on to lead, and the order
 * stands.
 */
function goBack(context: PlanContext, { founder, previous }: Founding): Step | undefined {
  const pod = context.wanted[founder]?.pod;
  if (pod?.exitCode !== EXIT_CODES.NOT_FOUNDED) return undefined;
  const change = { ...previous, founding: undefined, podsToRestart: [pod.uid] };
  const why = "The recovery request was removed: starting the members on their own data";
  return stampClaims(context, copyOf({ ...context.record, ...change })) ?? { do: "writeRecord", change, why };
}

const adviceOnLostFounder = ({ wanted }: PlanContext): string =>
  `If it is gone for good, ${wanted.length === 1 ? "raise replicas to 3 and " : ""}give recovery.restore, fromEnsemble or ` +
  "fromMember a new id, to start from another member. recovery.replaceDisk runs only after that.";

/** A founder that cannot start may already have led and taken writes. So only a new order chooses another founder. */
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
  // Outdated pods are stopped too, since they may lack the certificate that the new epoch needs.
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
      : `Bootstrapping the ensemble again on ${nameOf(context, { ordinal: founding.founder })}`;
    const announced = { ...founding, source, withdrawn, announced: true };
    return stampClaims(context, copyOf(record)) ?? remember({ founding: announced }, why);
  }
  if (JSON.stringify([source, withdrawn]) !== JSON.stringify([founding.source, founding.withdrawn])) {
    return remember({ podsToRestart: "all", founding: { ...founding, announced: false } });
  }
  return (withdrawn && goBack(context, founding)) ?? awaitFounder(context, founding);
};
