// Starts an order that replaces all data. No member is stopped until everything that can be checked has been checked.
//
// 1. Take a backup, if the config asks for one.
// 2. Start the source pod, which loads the new data and serves it. An order that keeps a member's data checks that
//    member instead.
// 3. Check that each disk has room for the copy beside its old data.
// 4. Choose the founder, and write a new epoch to the record. From there on, founding.ts takes over.
import { PORTS, SOURCE_SERVER_ID } from "../../../common/contract/names";
import type { Order } from "../../../common/contract/orders";
import type { EnsembleRecord, Founding } from "../../../common/contract/record";
import { MiB } from "../../../common/values/quantity";
import { afterBackup } from "./backup";
import { ELECTION, isElecting } from "./election";
import { growDisks } from "./growth";
import { removeUnwanted, runHelper, SOURCE_POD, startHelper, taskOf } from "./helpers";
import {
  activeFounding,
  isGrowing,
  isOutdated,
  isServing,
  isStranded,
  isVoter,
  nameOf,
  pendingFounding,
} from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { finalStages } from "./stages";
import { fail, type Step } from "./step";
import { waitFor } from "./waiting";

export function newEpoch({
  clock,
  record,
  leader,
  goal,
}: PlanContext): Pick<EnsembleRecord, "epoch" | "tls" | "peerLogin"> {
  // Every member restarts at once, so TLS and the login can go straight to their final stages.
  return { epoch: Math.max(clock, record.epoch + 1, (leader?.epoch ?? 0) + 1), ...finalStages(goal) };
}

export const removeOldSourcePod: Rule = (context) =>
  removeUnwanted(context, SOURCE_POD, taskOf(activeFounding(context)));

/** The server that the founder copies from, or the next step toward having it. Both are absent if it copies nothing. */
export function sourceOf(context: PlanContext, order?: Order): { source?: Founding["source"]; step?: Step } {
  const founding = order && context.kindOf(order).founding;
  if (!order || founding?.from !== "pod") return {};
  const pod = { template: order.kind, task: taskOf(order) ?? "", args: founding.args(order), isForOrder: true };
  const outcome = runHelper(context, {
    helper: SOURCE_POD,
    start: () => startHelper(SOURCE_POD, pod, founding.starting(order)),
    waitingFor: founding.waitingFor,
    isDone: ({ readySeconds, ip }) => readySeconds !== undefined && Boolean(ip),
    onDone: ({ ip = "" }) => (ip.includes(":") ? `[${ip}]` : ip),
    onFailure: (message) => fail(SOURCE_POD.topic, `recovery.${order.kind} ${message}`),
  });
  if (typeof outcome !== "string") return { step: outcome };
  return { source: { [SOURCE_SERVER_ID]: `${outcome}:${PORTS.peer}:${PORTS.election}` } };
}

/**
 * Checks the free space. Each member keeps its old data beside the copy, and soon writes a snapshot of its own, so it
 * needs twice the copy's size.
 */
const checkRoom: Rule = (context) => {
  const needed = 2 * (context.helpers[SOURCE_POD.name]?.bytes ?? -Infinity) + MiB;
  const tight = context.wanted.filter(({ freeBytes = Infinity }) => freeBytes < needed);
  const inMiB = (bytes: number): string => `${Math.round(bytes / MiB)}Mi`;
  const lines = tight.map(
    (member) =>
      `${nameOf(context, member)} has ${inMiB(member.freeBytes ?? 0)} free, and needs ${inMiB(needed)} for the copy.`,
  );
  const advice = "No member has stopped. Raise storage.size, or delete /data/set-aside-* on that disk.";
  if (tight.some((member) => !isGrowing(context, member)))
    return fail("a-disk-is-filling", [...lines, advice].join("\n"));
  // A member that has just been restarted to grow its disk cannot be asked for its free space yet.
  const starting = context.wanted.filter((member) => {
    const { pod, cause } = member;
    const isStarting = pod ? pod.terminating || !pod.running : isGrowing(context, member);
    return isStarting && isVoter(context, member) && !cause;
  });
  if (starting.length > 0) return waitFor(context, starting, "to start");
  // Half way through a shrink, no voter may be spare for a restart. The free space is checked again after the shrink.
  const isMidShrink = context.goal.phase === "prepare" && context.leader && context.wanted.length < 3;
  return isMidShrink ? undefined : growDisks(context, tight);
};

function unstarted(context: PlanContext): Order | undefined {
  const [order, { founding }] = [pendingFounding(context), context.record];
  return taskOf(order) === taskOf(founding?.order) && !founding?.withdrawn ? undefined : order;
}

export const checkOrder: Rule = (context) => {
  const order = unstarted(context);
  if (!order) return undefined;
  if (isElecting(context)) return ELECTION;
  const { founding } = context.kindOf(order);
  if (founding?.from === "member") return founding.check(context, order);
  return afterBackup(context, sourceOf(context, order).step ?? checkRoom(context));
};

/**
 * The founder's ordinal. A working quorum is given up only for a founder that already serves on the newest template.
 */
function founderFor(context: PlanContext, order: Order): number | undefined {
  const { record, leader, wanted } = context;
  const { founding } = context.kindOf(order);
  if (founding?.from === "member") return founding.ordinal(order);
  const earlier = record.founding && wanted[record.founding.founder];
  if (earlier && !isStranded(earlier)) return earlier.ordinal;
  if (record.founding || !leader) return (wanted.find(({ cause }) => !cause) ?? earlier)?.ordinal ?? 0;
  return wanted.find((member) => isServing(member) && !isOutdated(context, member) && !member.claim?.terminating)
    ?.ordinal;
}

export const startOrder: Rule = (context) => {
  const { record, leader } = context;
  const order = unstarted(context);
  const founder = order && founderFor(context, order);
  // If no member can be the founder yet, the later stages first bring one up to date.
  if (!order || founder === undefined) return checkOrder(context);
  const before = { epoch: record.epoch, voters: leader?.voters ?? record.voters };
  // There is a way back only if the founder stays the same, since only it knows whether the old data is still the
  // newest.
  const previous = record.founding
    ? record.founding.founder === founder
      ? record.founding.previous
      : undefined
    : before;
  return (
    checkOrder(context) ?? {
      do: "writeRecord",
      change: {
        ...newEpoch(context),
        voters: [],
        podsToRestart: "all",
        founding: { founder, order, previous, announced: false },
      },
      why: `Stopping every member for recovery.${order.kind}`,
    }
  );
};
