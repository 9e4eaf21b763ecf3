// The steward's whole policy. It is pure: the stages are asked in order, and the first rule with a step decides.
import type { Run } from "../../contract/goal";
import { removeOldBackupPod } from "./backup";
import * as claims from "./claims";
import { awaitLeader, stopFrozenVoter } from "./election";
import { begin, carryOnFounding } from "./founding";
import type { Observation } from "./observation";
import { checkOrder, rememberOrders, removeOldRestorePod, startOrder } from "./orders";
import { refuseImpossible } from "./refusals";
import { finishReplacement, replaceDisk } from "./replacement";
import { advanceTls, awaitHealth, repairBroken, roll } from "./restarts";
import type { Step } from "./step";
import { isOutdated, namesOf, type Rule, type View } from "./view";
import { addVoter, recordVoters, removeLeaver } from "./voters";

const firstOf =
  (...rules: Rule[]): Rule =>
  (view) =>
    rules.reduce<Step | undefined>((step, rule) => step ?? rule(view), undefined);

/** Listed one observation after the change, so that no pod made in between is missed. */
const listStale: Rule = ({ record, members }) =>
  record.stale === "all"
    ? { do: "writeRecord", change: { stale: members.flatMap(({ pod }) => pod?.uid ?? []) } }
    : undefined;

const awaitRevision: Rule = ({ statefulSet }) =>
  statefulSet?.revision
    ? undefined
    : { do: "wait", why: "the StatefulSet controller", topic: "the-steward-stops-early" };

/** Pulumi removes the leavers' pods next, so each has lost its vote first: to the leader, or to a founding. */
const releaseLeavers: Rule = (view) => {
  const { record, members, wanted, statefulSet, leader } = view;
  const mayVote = members.some(
    (member) => !wanted.includes(member) && (member.pod ?? record.voters.includes(member.ordinal)),
  );
  if (!mayVote || !statefulSet || record.founding) return undefined;
  const order = leader ? checkOrder : startOrder;
  return firstOf(removeOldRestorePod, order, stopFrozenVoter, awaitLeader, recordVoters, addVoter, removeLeaver)(view);
};

const settle: Rule = (view) => {
  const { wanted, record, statefulSet, run } = view;
  const size = run.disks[0]?.size;
  if (record.size !== size) return { do: "writeRecord", change: { size } };
  const old = wanted.filter((member) => isOutdated(view, member));
  if (old.length > 0) {
    const updated = wanted.filter((member) => !old.includes(member));
    const note = `Paused by rollout.canary. On the new spec: ${namesOf(view, updated) || "no member"}. On the old: ${namesOf(view, old)}. Remove the key to go on, or revert the change.`;
    return { do: "finish", note };
  }
  if (record.settled === statefulSet?.revision && record.stale.length + record.doomed.length === 0) return undefined;
  return { do: "writeRecord", change: { settled: statefulSet?.revision, stale: [], doomed: [] } };
};

/** What cannot be done is refused before anything changes. Judging orders needs the record, so that is begun. */
const refuse = firstOf(claims.refuseMoves, begin, refuseImpossible, rememberOrders);
/** No member starts without its claim. */
const provide = firstOf(
  claims.freeStuckPod,
  claims.provideClaims,
  claims.provideBackupClaim,
  listStale,
  removeOldBackupPod,
);
/** A member that is down restarts at no cost, and may bring the quorum back. A founding makes all that follows moot. */
const recover = firstOf(removeOldRestorePod, repairBroken, startOrder, carryOnFounding, stopFrozenVoter, awaitLeader);
/** Voters are added before any is taken away, so the ensemble is at its strongest when it loses one. */
const resize = firstOf(recordVoters, addVoter, removeLeaver, replaceDisk);
/** A serving member is stopped only when every member is healthy. */
const restart = firstOf(awaitHealth, finishReplacement, advanceTls, roll);
/** What cannot be undone comes last. */
const tidy = firstOf(claims.deleteLeaversClaims, claims.awaitGrowth, settle);

/** The claims' owners are set on either side of the StatefulSet's update, since that may make it one of them. */
const POLICY: Record<Run["phase"], Rule> = {
  prepare: firstOf(refuse, provide, releaseLeavers, claims.setOwners),
  converge: firstOf(claims.setOwners, refuse, provide, awaitRevision, recover, resize, restart, tidy),
};

export function nextStep(observation: Observation, run: Run): Step {
  const wanted = observation.members.filter(({ ordinal }) => ordinal < run.disks.length);
  const view: View = { ...observation, run, wanted };
  return POLICY[run.phase](view) ?? { do: "finish" };
}
