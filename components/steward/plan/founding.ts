// Founding starts an ensemble from one member's data, under an epoch above any before it.
import { EXIT_CODES } from "../../contract/names";
import { type Founding, memoOf } from "../../contract/record";
import { stampClaims } from "./claims";
import { newEpoch, sourceOf, withDone } from "./orders";
import { fail, type Step } from "./step";
import {
  isOutdated,
  isStale,
  isWithdrawn,
  nameOf,
  namesOf,
  pendingFounding,
  type Rule,
  type View,
  waitFor,
} from "./view";

/** With an empty record: takes up what the claims remember, or founds a blank ensemble if none holds data. */
export const begin: Rule = (view) => {
  const { record, members, run } = view;
  if (record.epoch > 0) return undefined;
  // Claims are stamped from the first to the last, but not once they are being deleted.
  const [newest] = members
    .toSorted((a, b) => Number(a.claim?.terminating ?? false) - Number(b.claim?.terminating ?? false))
    .flatMap(({ claim }) => (claim?.memo?.epoch ? [claim.memo] : []))
    .sort((a, b) => b.epoch - a.epoch || b.done.length - a.done.length);
  if (newest)
    return {
      do: "writeRecord",
      change: { ...newest, ...(newest.founding && { stale: "all" }) },
      why: "Rebuilding the record from the claims",
    };
  const foreign = members.filter(({ claim }) => claim && !claim.placeholder && !claim.memo);
  const order = pendingFounding(view);
  if (order && (order.kind !== "fromMember" || foreign.length > 0)) return undefined;
  if (foreign.length > 0) {
    return fail(
      "claims-of-another-ensemble",
      `The claims of ${namesOf(view, foreign)} were made by something else and may hold data, though not always all of it. ` +
        "Deploy under another name or namespace, and copy the data from the running ensemble with recovery.fromEnsemble.",
    );
  }
  // Pods that a red update left must stop first.
  const announced = !view.statefulSet;
  const moot = Object.keys(run.orders);
  return {
    do: "writeRecord",
    change: {
      ...newEpoch(view),
      ...withDone(view, ...moot),
      voters: announced ? [0] : [],
      founding: { founder: 0, previous: { epoch: 0, voters: [] }, announced },
    },
    why: `Founding a new ensemble on ${nameOf(view, { ordinal: 0 })}`,
    note: moot[0] && `The ensemble is new, so there was nothing to do for the orders ${moot.join(" and ")}.`,
  };
};

/** The founder says so if its disk still has the old data. Otherwise it leads, and the order stands. */
function goBack(view: View, { founder, previous }: Founding): Step | undefined {
  const pod = view.wanted[founder]?.pod;
  if (pod?.exitCode !== EXIT_CODES.NOT_FOUNDED) return undefined;
  const change = { ...previous, founding: undefined, stale: [pod.uid] };
  const why = "The order is withdrawn: starting the members on their own data";
  return stampClaims(view, memoOf({ ...view.record, ...change })) ?? { do: "writeRecord", change, why };
}

export const carryOnFounding: Rule = (view) => {
  const { record, leader, members, wanted } = view;
  const { founding } = record;
  if (!founding) return undefined;
  // A pod of an older template may lack the certificate that the new epoch needs.
  const old = members.filter((member) => isStale(view, member) || (!founding.announced && isOutdated(view, member)));
  const next = old.find(({ pod }) => !pod?.terminating);
  if (next) return { do: "stop", member: next.ordinal, why: `Stopping ${nameOf(view, next)}` };
  if (old.length > 0) return waitFor(view, old, "to stop");

  const withdrawn = isWithdrawn(view) || undefined;
  if (founding.announced && leader?.ordinal === founding.founder && leader.epoch >= record.epoch) {
    const memo = memoOf({
      ...record,
      voters: leader.voters,
      founding: undefined,
      ...(founding.order && withDone(view, founding.order.key)),
    });
    const note = withdrawn && `recovery.${founding.order?.kind} had replaced the data before it was removed.`;
    const why = `${nameOf(view, leader)} leads`;
    return stampClaims(view, memo) ?? { do: "writeRecord", change: { ...memo, founding: undefined }, why, note };
  }
  const { source, step } = sourceOf(view, withdrawn ? undefined : founding.order);
  if (step) return step;
  if (!founding.announced) {
    const why = withdrawn ? undefined : `Founding the ensemble anew on ${nameOf(view, { ordinal: founding.founder })}`;
    const announced = { ...founding, source, withdrawn, announced: true };
    return stampClaims(view, memoOf(record)) ?? { do: "writeRecord", change: { founding: announced }, why };
  }
  if (JSON.stringify([source, withdrawn]) !== JSON.stringify([founding.source, founding.withdrawn])) {
    return { do: "writeRecord", change: { stale: "all", founding: { ...founding, announced: false } } };
  }
  return (
    (withdrawn && goBack(view, founding)) ??
    waitFor(view, wanted.slice(founding.founder, founding.founder + 1), "to lead")
  );
};
