// Founding starts an ensemble from one member's data, under an epoch above any before it.
import { PORTS } from "../../spec/names";
import type { FoundingOrder } from "../goal";
import { SETTLE_SECONDS } from "../observation";
import { type EnsembleRecord, type Founding, memoOf } from "../record";
import { afterBackup } from "./backup";
import { stampClaims } from "./claims";
import { fail, type Step } from "./step";
import { isReady, isServing, isStale, nameOf, namesOf, pendingFounding, type Rule, type View, waitFor } from "./view";

/** The id under which restore.sh serves a backup. */
const RESTORE_SERVER = 249;

function newEpoch({ clock, record, leader, run }: View): Pick<EnsembleRecord, "epoch" | "tls"> {
  // Every member starts anew, so TLS needs no stages.
  return {
    epoch: Math.max(clock, record.epoch + 1, (leader?.epoch ?? 0) + 1),
    tls: run.tls?.enabled ? "require" : "off",
  };
}

/** With an empty record: takes up what the claims remember, or founds a blank ensemble if none holds data. */
export const begin: Rule = (view) => {
  const { record, members, run } = view;
  if (record.epoch > 0) return undefined;
  const [newest] = members
    .flatMap(({ claim }) => (claim?.memo?.epoch ? [claim.memo] : []))
    .sort((a, b) => b.epoch - a.epoch || b.done.length - a.done.length);
  if (newest) return { do: "writeRecord", change: newest, why: "Rebuilding the record from the claims" };
  const foreign = members.filter(({ claim }) => claim && !claim.placeholder && !claim.memo);
  const order = pendingFounding(view);
  if (order && (order.kind !== "fromMember" || foreign.length > 0)) return undefined;
  if (foreign.length > 0) {
    return fail(
      "no-quorum",
      `The claims of ${namesOf(view, foreign)} were made by something else and may hold data. ` +
        "Start from one of them with recovery.fromMember: {id: <new id>, member: <ordinal>}, or delete them.",
    );
  }
  // Orders about the disks of an earlier ensemble mean nothing to this one.
  const done = [order?.key, run.replaceDisk?.key].filter((key) => key !== undefined);
  const change = { ...newEpoch(view), done, voters: [0], founding: { founder: 0, announced: true } };
  return { do: "writeRecord", change, why: `Founding a new ensemble on ${nameOf(view, { ordinal: 0 })}` };
};

/** An order that has not ended may be corrected under the same id, so all of it is compared. */
const textOf = (order?: FoundingOrder): string => JSON.stringify(order ?? {});

function activeOrder(view: View): FoundingOrder | undefined {
  return pendingFounding(view) ?? view.record.founding?.order;
}

export const removeOldRestorePod: Rule = (view) => {
  const pod = view.restorePod;
  const isOld = pod && (pod.order !== textOf(activeOrder(view)) || (pod.inherited && pod.cause));
  return isOld && !pod.terminating ? { do: "deleteHelper", helper: "restore" } : undefined;
};

/** The servers that the founder copies from, or the step toward having them. */
function sourceOf({ restorePod: pod }: View, order?: FoundingOrder): { source?: Founding["source"]; step?: Step } {
  if (order?.kind !== "restore") return { source: order?.kind === "fromEnsemble" ? order.servers : undefined };
  const { backup } = order;
  if (!pod)
    return {
      step: { do: "startRestore", backup, order: textOf(order), why: `Checking and loading the backup ${backup}` },
    };
  if (pod.cause && !pod.terminating) return { step: fail("a-restore-fails", `The restore ${pod.cause.message}`) };
  if (pod.readySeconds === undefined || !pod.ip) {
    return { step: { do: "wait", why: "the backup to load, and its sessions to expire", topic: "a-restore-fails" } };
  }
  const host = pod.ip.includes(":") ? `[${pod.ip}]` : pod.ip;
  return { source: { [RESTORE_SERVER]: `${host}:${PORTS.peer}:${PORTS.election}` } };
}

function checkSurvivor(view: View, ordinal: number): Step | undefined {
  const { wanted, record, quietSeconds } = view;
  const serving = wanted.filter((member) => isServing(member) || isReady(member));
  // A member that is still loading may yet bring the quorum back.
  const loading = wanted.filter(({ role, cause }) => record.voters.length > 0 && role === "silent" && !cause);
  if (!view.leader && loading.length > 0) return waitFor(view, loading, "to start");
  if (!view.leader && quietSeconds < SETTLE_SECONDS) {
    return { do: "wait", why: "a sign of a quorum", topic: "no-quorum" };
  }
  if (serving.length > 0) {
    return fail(
      "a-change-is-refused",
      `recovery.fromMember: a quorum is serving (${namesOf(view, serving)}). Remove the order.`,
    );
  }
  const survivor = wanted[ordinal];
  if (survivor?.lastZxid === "blank" || !survivor?.claim?.capacity || survivor.claim.terminating) {
    return fail(
      "a-change-is-refused",
      `recovery.fromMember: member ${ordinal} has no data, or its claim is being deleted. Name another.`,
    );
  }
  // A founder whose source cannot be reached keeps crashing, but its own data is whole.
  return record.founding ? undefined : survivor.cause && waitFor(view, [survivor], "to start");
}

/** Nothing is touched until the new data is known to be there. */
export const startOrder: Rule = (view) => {
  const order = pendingFounding(view);
  if (!order || textOf(order) === textOf(view.record.founding?.order)) return undefined;
  const founder = order.kind === "fromMember" ? order.member : 0;
  const fence: Step = {
    do: "writeRecord",
    change: { ...newEpoch(view), voters: [], stale: "all", founding: { founder, order, announced: false } },
    why: `Stopping every member for recovery.${order.kind}`,
  };
  if (order.kind === "fromMember") return checkSurvivor(view, founder) ?? fence;
  return afterBackup(view, sourceOf(view, order).step ?? fence, "before-restore");
};

export const carryOnFounding: Rule = (view) => {
  const { record, leader, members, wanted } = view;
  const { founding } = record;
  if (!founding) return undefined;
  const old = members.filter((member) => isStale(view, member));
  const next = old.find(({ pod }) => !pod?.terminating);
  if (next) return { do: "stop", member: next.ordinal, why: `Stopping ${nameOf(view, next)}` };
  if (old.length > 0) return waitFor(view, old, "to stop");

  if (founding.announced && leader?.ordinal === founding.founder && leader.epoch >= record.epoch) {
    const done = founding.order ? [...record.done, founding.order.key] : record.done;
    const memo = memoOf({ ...record, voters: leader.voters, done });
    return (
      stampClaims(view, memo) ?? {
        do: "writeRecord",
        change: { ...memo, founding: undefined },
        why: `${nameOf(view, leader)} leads`,
      }
    );
  }
  const { source, step } = sourceOf(view, founding.order);
  if (step) return step;
  if (!founding.announced) {
    const why = `Founding the ensemble anew on ${nameOf(view, { ordinal: founding.founder })}`;
    return { do: "writeRecord", change: { founding: { ...founding, source, announced: true } }, why };
  }
  if (JSON.stringify(source) !== JSON.stringify(founding.source)) {
    return { do: "writeRecord", change: { stale: "all", founding: { ...founding, announced: false } } };
  }
  return waitFor(view, wanted.slice(founding.founder, founding.founder + 1), "to lead");
};
