// Orders that replace all data. No member stops until everything that can be checked has been.
import type { FoundingOrder } from "../../../common/contract/goal";
import { EXIT_CODES, PORTS } from "../../../common/contract/names";
import { askedBy } from "../../../common/contract/orders";
import type { EnsembleRecord, Founding } from "../../../common/contract/record";
import { MiB } from "../../../common/values/quantity";
import { afterBackup } from "./backup";
import {
  isGrowing,
  isOutdated,
  isServing,
  isStranded,
  isUp,
  isVoter,
  isWithdrawn,
  nameOf,
  namesOf,
  pendingFounding,
  type PlanContext,
  type Rule,
  waitFor,
} from "./context";
import { adviceOnLeftOut, ELECTION, isElecting } from "./election";
import { growDisks } from "./growth";
import type { Member } from "./observation";
import { finalStages } from "./stages";
import { fail, type Step } from "./step";

/** The id under which the restore pod serves its data. */
const RESTORE_SERVER = 249;

/** An order that has not ended may be corrected under the same id, so all of it is compared. */
const textOf = (order?: FoundingOrder): string => JSON.stringify(order ?? {});

export function newEpoch({
  clock,
  record,
  leader,
  goal,
}: PlanContext): Pick<EnsembleRecord, "epoch" | "tls" | "peerLogin"> {
  // Every member starts anew, so TLS and the login need no stages.
  return { epoch: Math.max(clock, record.epoch + 1, (leader?.epoch ?? 0) + 1), ...finalStages(goal) };
}

/** The record's fields once these orders have run. */
export function withDone({ record, goal }: PlanContext, ...keys: string[]): Pick<EnsembleRecord, "done" | "orders"> {
  const done = [...new Set([...record.done, ...keys])];
  // An order that is replacing the data may have left the config by now.
  const { order } = record.founding ?? {};
  const known = { ...goal.orders, ...(order && { [order.key]: askedBy(order) }) };
  const given = Object.entries(known).filter(([key]) => done.includes(key));
  return { done, orders: { ...Object.fromEntries(given), ...record.orders } };
}

/** The first release kept only the ids. */
export const rememberOrders: Rule = (context) => {
  const { record, goal } = context;
  const isMissing = Object.keys(goal.orders).some((key) => record.done.includes(key) && !record.orders?.[key]);
  return isMissing ? { do: "writeRecord", change: withDone(context) } : undefined;
};

export const removeOldRestorePod: Rule = (context) => {
  const pod = context.restorePod;
  const order = pendingFounding(context) ?? (isWithdrawn(context) ? undefined : context.record.founding?.order);
  const isOld = pod && (pod.order !== textOf(order) || (pod.predatesJob && pod.cause));
  return isOld && !pod.terminating ? { do: "deleteHelper", helper: "restore" } : undefined;
};

/** The server that the founder copies from, or the step toward having it. */
export function sourceOf(
  { restorePod: pod }: PlanContext,
  order?: FoundingOrder,
): { source?: Founding["source"]; step?: Step } {
  if (!order || order.kind === "fromMember") return {};
  const isBackup = order.kind === "restore";
  const why = isBackup ? `Checking and loading the backup ${order.backup}` : "Copying the other ensemble's data";
  if (!pod) return { step: { do: "startRestore", order, text: textOf(order), why } };
  if (pod.cause && !pod.cause.mayPass && !pod.terminating)
    return { step: fail("a-restore-fails", `recovery.${order.kind} ${pod.cause.message}`) };
  if (pod.readySeconds === undefined || !pod.ip) {
    const what = isBackup ? "the backup to load, and its sessions to expire" : "the copy";
    const why = pod.cause ? `${what}. Its pod ${pod.cause.message}` : what;
    return { step: { do: "wait", why, topic: "a-restore-fails" } };
  }
  const host = pod.ip.includes(":") ? `[${pod.ip}]` : pod.ip;
  return { source: { [RESTORE_SERVER]: `${host}:${PORTS.peer}:${PORTS.election}` } };
}

/** Each member keeps its old data beside the copy, and soon writes a snapshot of its own. */
const checkRoom: Rule = (context) => {
  const needed = 2 * (context.restorePod?.bytes ?? -Infinity) + MiB;
  const tight = context.wanted.filter(({ freeBytes = Infinity }) => freeBytes < needed);
  const inMiB = (bytes: number): string => `${Math.round(bytes / MiB)}Mi`;
  const lines = tight.map(
    (member) =>
      `${nameOf(context, member)} has ${inMiB(member.freeBytes ?? 0)} free, and needs ${inMiB(needed)} for the copy.`,
  );
  const advice = "No member has stopped. Raise storage.size, or delete /data/set-aside-* on that disk.";
  if (tight.some((member) => !isGrowing(context, member)))
    return fail("a-disk-is-filling", [...lines, advice].join("\n"));
  // One that has just been restarted to grow its disk cannot be asked for its room yet.
  const starting = context.wanted.filter((member) => {
    const { pod, cause } = member;
    const isStarting = pod ? pod.terminating || !pod.running : isGrowing(context, member);
    return isStarting && isVoter(context, member) && !cause;
  });
  if (starting.length > 0) return waitFor(context, starting, "to start");
  // Half way through a shrink, the voters may have none to spare. The room is checked again after it.
  const isMidShrink = context.goal.phase === "prepare" && context.leader && context.wanted.length < 3;
  return isMidShrink ? undefined : growDisks(context, tight);
};

function checkSurvivor(context: PlanContext, ordinal: number): Step | undefined {
  const { wanted, members, record, quietSeconds, goal } = context;
  const refuse = (why: string): Step => fail("a-change-is-refused", `recovery.fromMember: ${why}`);
  // Voters that are split in half over their data are no quorum.
  const serving = members.filter((member) => isUp(member) && !(member.differs && member.cause));
  // A member that is still loading may yet bring the quorum back. So may a slow volume, but a lost one looks the same.
  const isPatient = quietSeconds < goal.timeoutSeconds / 2;
  const mayStart = ({ cause, claim }: Member): boolean =>
    !cause || Boolean(isPatient && cause.mayPass && claim?.capacity);
  const loading = members.filter(
    (member) => record.voters.includes(member.ordinal) && member.pod && member.role === "silent" && mayStart(member),
  );
  if (!context.leader && loading.length > 0) return waitFor(context, loading, "to start");
  if (!context.leader && quietSeconds < goal.timers.settleSeconds) return ELECTION;
  if (serving.length > 0) return refuse(`a quorum is serving (${namesOf(context, serving)}). Remove the order.`);
  const leftOut = adviceOnLeftOut(context);
  if (leftOut) return refuse(`${leftOut}. The order then runs only if none forms.`);
  const { order, previous } = record.founding ?? {};
  const isFirstFounding = record.founding && (!order || (previous?.epoch === 0 && order.kind !== "fromMember"));
  if (isFirstFounding) return refuse("the ensemble has yet to start. Remove the order.");
  const survivor = wanted[ordinal];
  if (survivor?.lastZxid === "blank" || !survivor?.claim?.capacity || survivor.claim.terminating) {
    return refuse(`member ${ordinal} has no data, or its claim is being deleted. Name another.`);
  }
  // A founder whose source cannot be reached keeps crashing, but its own data is whole. In a tie, the order chooses.
  // So it does for a member that refuses to start because it has lost some of its data.
  const isChosen = record.founding ?? (survivor.differs || survivor.pod?.exitCode === EXIT_CODES.DATA_LOST);
  if (isChosen || !survivor.cause) return undefined;
  // If it will not start, another member's cure may bring the quorum back.
  return waitFor(context, survivor.cause.mayPass ? [survivor] : wanted.filter(({ cause }) => cause), "to start");
}

function unstarted(context: PlanContext): FoundingOrder | undefined {
  const [order, { founding }] = [pendingFounding(context), context.record];
  return textOf(order) === textOf(founding?.order) && !founding?.withdrawn ? undefined : order;
}

export const checkOrder: Rule = (context) => {
  const order = unstarted(context);
  if (!order) return undefined;
  if (isElecting(context)) return ELECTION;
  if (order.kind === "fromMember") return checkSurvivor(context, order.member);
  return afterBackup(context, sourceOf(context, order).step ?? checkRoom(context));
};

/** A quorum is given up only for a founder that has shown that it can serve on the newest template. */
function founderFor(context: PlanContext, order: FoundingOrder): number | undefined {
  const { record, leader, wanted } = context;
  if (order.kind === "fromMember") return order.member;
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
  // With no founder yet, the later stages bring a member up to date.
  if (!order || founder === undefined) return checkOrder(context);
  const before = { epoch: record.epoch, voters: leader?.voters ?? record.voters };
  // Only the founder knows whether the old data is still the newest.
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
