// The steward's whole policy. It is pure: the first rule that has something to say decides.
import { orderProblems, TLS_REMOVED } from "../../spec/change";
import type { Run } from "../goal";
import type { Observation } from "../observation";
import { memoOf } from "../record";
import { removeOldBackupPod } from "./backup";
import {
  awaitGrowth,
  deleteLeaversClaims,
  provideBackupClaim,
  provideClaims,
  refuseMoves,
  stampClaims,
} from "./claims";
import { begin, carryOnFounding, removeOldRestorePod, startOrder } from "./founding";
import { advanceTls, awaitHealth, repairBroken, roll } from "./restarts";
import { refuse, type Step } from "./step";
import { isOutdated, namesOf, pendingFounding, pendingReplacement, type Rule, type View } from "./view";
import { addVoter, awaitLeader, recordVoters, removeLeaver, replaceDisk } from "./voters";

const refuseImpossible: Rule = (view) => {
  const { run, record } = view;
  const order = pendingFounding(view) ?? record.founding?.order;
  const problems = orderProblems({
    replicas: run.disks.length,
    hasBackups: Boolean(run.backup),
    replaced: pendingReplacement(view)?.members,
    fromMember: order?.kind === "fromMember" ? order.member : undefined,
    restore: order?.kind === "restore" ? order.backup : undefined,
  });
  if (!run.tls && (record.tls === "prefer" || record.tls === "require")) problems.push(TLS_REMOVED);
  return refuse(problems);
};

/** Listed one observation after the change, so that no pod made in between is missed. */
const listStale: Rule = ({ record, members }) =>
  record.stale === "all"
    ? { do: "writeRecord", change: { stale: members.flatMap(({ pod }) => pod?.uid ?? []) } }
    : undefined;

/** Only a leader knows for sure that a pod about to be removed has no vote. */
const finishUnlessShrinking: Rule = (view) => {
  const { record, members, wanted, statefulSet } = view;
  const mayVote = members.some(
    (member) => !wanted.includes(member) && (member.pod ?? record.voters.includes(member.ordinal)),
  );
  return mayVote && statefulSet && !record.founding && !pendingFounding(view) ? undefined : { do: "finish" };
};

const awaitRevision: Rule = ({ statefulSet }) =>
  statefulSet?.revision
    ? undefined
    : { do: "wait", why: "the StatefulSet controller", topic: "the-steward-stops-early" };

const settle: Rule = (view) => {
  const { wanted, record, statefulSet } = view;
  const old = wanted.filter((member) => isOutdated(view, member));
  if (old.length > 0) {
    const updated =
      namesOf(
        view,
        wanted.filter((member) => !old.includes(member)),
      ) || "no member";
    const note = `Paused by rollout.canary. On the new spec: ${updated}. On the old: ${namesOf(view, old)}. Remove the key to go on, or revert the change.`;
    return { do: "finish", note };
  }
  if (record.settled === statefulSet?.revision && record.stale.length + record.doomed.length === 0) return undefined;
  return { do: "writeRecord", change: { settled: statefulSet?.revision, stale: [], doomed: [] } };
};

const COMMON = [refuseMoves, begin, refuseImpossible, provideClaims, provideBackupClaim, listStale, removeOldBackupPod];

const RULES: Record<Run["phase"], Rule[]> = {
  prepare: [...COMMON, finishUnlessShrinking, awaitLeader, recordVoters, addVoter, removeLeaver],
  converge: [
    ...COMMON,
    awaitRevision,
    removeOldRestorePod,
    startOrder,
    repairBroken,
    carryOnFounding,
    awaitLeader,
    recordVoters,
    addVoter,
    removeLeaver,
    replaceDisk,
    awaitHealth,
    advanceTls,
    roll,
    deleteLeaversClaims,
    awaitGrowth,
    (view) => stampClaims(view, memoOf(view.record)),
    settle,
  ],
};

export function nextStep(observation: Observation, run: Run): Step {
  const view: View = {
    ...observation,
    run,
    wanted: observation.members.filter(({ ordinal }) => ordinal < run.disks.length),
  };
  for (const rule of RULES[run.phase]) {
    const step = rule(view);
    if (step) return step;
  }
  return { do: "finish" };
}
