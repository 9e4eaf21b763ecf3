import { TLS_STAGES } from "../../contract/record";
import { afterBackup } from "./backup";
import { isElecting } from "./election";
import { type Member, SETTLE_SECONDS } from "./observation";
import {
  isBeingReplaced,
  isHealthy,
  isOutdated,
  isReady,
  isServing,
  isStale,
  nameOf,
  pendingFounding,
  type Rule,
  type View,
  waitFor,
} from "./view";

/** A member that serves nobody can be restarted at no cost, and may come back whole. */
export const repairBroken: Rule = (view) => {
  const { wanted, quietSeconds } = view;
  const isQuiet = quietSeconds > SETTLE_SECONDS && !isElecting(view);
  const templateFails = wanted.some((member) => member.cause && !isOutdated(view, member));
  const broken = wanted.find((member) => {
    const { pod } = member;
    if (!pod || pod.terminating || isServing(member) || isReady(member)) return false;
    // With a leader, replaceDisk restarts it. Without one, its pod is all that keeps a deleted claim's disk.
    if (isBeingReplaced(view, member) && (view.leader ?? member.claim?.terminating)) return false;
    // The scheduler or the kubelet may still be waiting for the claim that it had before.
    if (!pod.running && pod.predatesClaim && !pod.backingOff && isQuiet) return true;
    if (!isOutdated(view, member) && !isStale(view, member)) return pod.inherited && pod.backingOff;
    return !pod.running || ((isQuiet || member.cause) && !templateFails);
  });
  return (
    broken &&
    afterBackup(view, {
      do: "restart",
      member: broken.ordinal,
      why: `Restarting ${nameOf(view, broken)}, which is down`,
    })
  );
};

/** No serving member is stopped, and no update ends, before every member is a synced, ready voter. */
export const awaitHealth: Rule = (view) => {
  const { wanted, run } = view;
  const unhealthy = wanted.filter((member) => !isHealthy(view, member) || !isReady(member) || !member.addressable);
  if (unhealthy.length > 0) return waitFor(view, unhealthy, "to be synced and ready");
  const soaking = wanted.find(
    (member) => !isOutdated(view, member) && (member.pod?.readySeconds ?? 0) < run.minReadySeconds,
  );
  const why = soaking && `${nameOf(view, soaking)} to stay ready for ${run.minReadySeconds} s`;
  return why ? { do: "wait", why, topic: "a-member-crashes", bounded: true } : undefined;
};

/** The first stage suits either template, so it shares a roll with the change of template. */
export const advanceTls: Rule = (view) => {
  const { record, run, members } = view;
  const stage = TLS_STAGES.indexOf(record.tls);
  const next = TLS_STAGES[stage + (run.tls?.enabled ? 1 : -1)];
  const isFirst = record.tls === "off" || record.tls === "require";
  const held = members.some((member) => isStale(view, member) || (!isFirst && isOutdated(view, member)));
  if (!next || held) return undefined;
  return {
    do: "writeRecord",
    change: { tls: next, stale: "all" },
    why: `Moving TLS between members to the stage "${next}"`,
  };
};

/** Members that an earlier canary moved always follow, so that a revert takes them back. */
function isDue(view: View, member: Member): boolean {
  if (!isOutdated(view, member)) return isStale(view, member);
  const { wanted, run, record } = view;
  const updated = wanted.filter((other) => !isOutdated(view, other)).length;
  // An order waits for one member to run the newest template.
  const canary = pendingFounding(view) ? Infinity : (run.canary ?? Infinity);
  return updated < canary || (record.settled !== undefined && member.pod?.revision !== record.settled);
}

/** The leader goes last and keeps its vote, so it can return to a successor that fails. */
export const roll: Rule = (view) => {
  const rank = ({ role, pod }: Member): number =>
    2 * Number(role === "leader") + Number(pod?.revision === view.record.settled);
  const [next] = view.wanted
    .filter((member) => isDue(view, member))
    .sort((a, b) => rank(a) - rank(b) || b.ordinal - a.ordinal);
  if (!next) return undefined;
  return afterBackup(view, { do: "restart", member: next.ordinal, why: `Restarting ${nameOf(view, next)}` });
};
