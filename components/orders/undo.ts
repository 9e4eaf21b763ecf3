// `recovery.undo` puts one subtree back as it was at an earlier moment. No member is stopped.
//
// 1. Start the undo pod, and tell it which members are synced. The pod does the work: see common/undo/undo.ts.
// 2. Wait for as long as the pod reports progress.
// 3. When the pod has succeeded, note that the order has run, and tell the user how to take the undo back.
// 4. If an undo has stopped half way, every update says so until one succeeds.
import type { Order } from "../common/contract/orders";
import { allowExec, memberPodNames } from "../common/contract/rights";
import {
  authOfUndo,
  type BegunUndo,
  begunUndosIn,
  inUtc,
  isBackupName,
  lacksZone,
  NO_TENANT,
  UNDO_KEYS,
  type Undone,
  type UndoOrder,
} from "../common/contract/undo";
import { plural, type Problem, when } from "../common/values/problems";
import { awaitOldPod, reportIn, runHelper, startHelper, taskOf } from "../in-cluster/steward/plan/helpers";
import { pendingOfKind, withDone } from "../in-cluster/steward/plan/orders";
import type { PlanContext, Rule, Situation } from "../in-cluster/steward/plan/rule";
import { fail, type Helper, type Step } from "../in-cluster/steward/plan/step";
import { waitFor } from "../in-cluster/steward/plan/waiting";
import type { OrderKind } from "./kind";

const UNDO_POD: Helper = {
  name: "undo",
  topic: "an-undo-fails",
  outlivesJob: true,
  writesData: true,
  recordKeys: Object.values(UNDO_KEYS),
};

const quoted = (zxids: readonly string[]): string => zxids.map((zxid) => `"${zxid}"`).join(", ");

/**
 * After several tries no single zxid is right: a later one holds part of the undo, and an earlier one lacks later
 * writes.
 */
function earlierTries(tries: readonly string[]): string {
  const earlier = tries.slice(0, -1);
  if (earlier.length === 0) return "";
  return `. That moment already holds part of the undo, which had stopped before. To go back before that too, without what clients wrote there between the tries, use the zxid at which an earlier try began: ${quoted(earlier)}`;
}

function inWords({ made, changed, deleted, spared, skipped, before }: Undone, tries: readonly string[] = []): string {
  const ephemerals = spared > 0 ? `, and left ${plural(spared, "ephemeral znode")} alone` : "";
  const busy = skipped ? `, and skipped ${skipped} that clients wrote meanwhile` : "";
  return `made ${plural(made, "znode")}, changed ${changed} and deleted ${deleted}${ephemerals}${busy}. To take that back, undo to "${before}"${earlierTries(tries)}`;
}

const wayBack = ({ tries }: BegunUndo): string =>
  `To return to where it began, give a new recovery.undo of that path, to ${quoted(tries.slice(-1))}${earlierTries(tries)}`;
const halfDone = (begun: BegunUndo): string => `The undo of ${begun.path} is half done. ${wayBack(begun)}.`;

function warnings({ recordData, record, goal, kindOf }: PlanContext, outcome: "failed" | "succeeded"): string[] {
  const begun = begunUndosIn(recordData);
  if (outcome === "failed") return begun.filter(({ hasEnded }) => !hasEnded).map(halfDone);
  const hasOtherData = goal.orders.some((order) => kindOf(order).founding?.from === "pod");
  const isReplaced = ({ epoch }: BegunUndo): boolean => hasOtherData && epoch !== record.epoch;
  return begun
    .filter((one) => !isReplaced(one) && !(one.hasEnded && record.done.includes(one.key)))
    .map((one) =>
      one.hasEnded ? `The undo of ${one.path} had ended before it left the config. ${wayBack(one)}.` : halfDone(one),
    );
}

type Own = Order & Pick<UndoOrder, "path" | "to">;

function start(context: PlanContext, order: Own): Step {
  // The pod reads the members' logs in this order, so the leader is spared if a follower's logs reach back far enough.
  const members = context.wanted
    .filter(({ synced }) => synced)
    .sort((a, b) => Number(a.role === "leader") - Number(b.role === "leader"))
    .map(({ ordinal }) => `${ordinal}`);
  if (members.length === 0) return waitFor(context, context.wanted, "to be synced");
  const args = [order.to, authOfUndo(context.goal.tenants, order.path) ?? NO_TENANT, ...members];
  const pod = { template: order.kind, task: taskOf(order) ?? "", args, isForOrder: true };
  return startHelper(UNDO_POD, pod, `Making ${order.path} as it was at ${order.to}`);
}

function finish(context: PlanContext, order: Own, undone: Undone): Step {
  const own = begunUndosIn(context.recordData).find(({ key, path }) => key === order.key && path === order.path);
  const note = undone.skipped
    ? `The undo left ${plural(undone.skipped, "znode")} under ${order.path} alone, because clients wrote there while it ran. Stop them, and give the undo a new id to repeat it.`
    : undefined;
  const why = `The undo ${inWords(undone, own?.tries)}`;
  return { do: "writeRecord", change: withDone(context, order.key), why, note };
}

const runUndo: Rule = (context) => {
  const order = pendingOfKind<Own>(context, "undo");
  if (!order) {
    // A withdrawn undo may write until its pod is gone. But a pod that is stuck on a lost node must not hold up
    // updates.
    const pod = context.helpers[UNDO_POD.name];
    return pod?.terminating && !pod.succeeded && !pod.cause ? awaitOldPod(UNDO_POD) : undefined;
  }
  return runHelper(context, {
    helper: UNDO_POD,
    start: () => start(context, order),
    waitingFor: "the undo",
    onDone: (pod) => finish(context, order, reportIn<Undone>(pod)),
    onFailure: (message) => fail(UNDO_POD.topic, `recovery.undo ${message}`),
  });
};

function problems({ to }: Own, { replacesAllData, hasBackups }: Situation): (Problem | false)[] {
  const [key, time] = ["recovery.undo.to", to.replace(/\.000$/, "")];
  return [
    when(
      replacesAllData,
      key,
      `${to} refers to data that another recovery request in this config replaces. Remove one of the two requests.`,
    ),
    when(
      lacksZone(to),
      key,
      `${time} has no quotes around it, so its zone cannot be told: YAML reads a time with no zone as UTC. Write "${time}Z" in quotes if it is UTC, or give its offset, as in "${time}+01:00".`,
    ),
    when(
      isBackupName(to) && !hasBackups,
      key,
      `${to} is not a time or a zxid. If it is a backup's name, set the backup section. Otherwise correct it.`,
    ),
  ];
}

export interface Config {
  readonly path?: string;
  readonly tenant?: string;
  readonly to: string;
}

export const undo: OrderKind<Config, Own> = {
  description: "Makes one subtree as it was, while the ensemble serves.",
  keys: (v) => ({
    path: v.subtree.optional().describe("The subtree's top, from the root."),
    tenant: v.line.optional().describe("In place of `path`: a tenant's whole subtree."),
    to: v.moment.describe("A time with its zone, a zxid in quotes, or a backup's name."),
  }),
  fields: ({ path, tenant, to }) => ({ path: path ?? `/${tenant}`, to }),
  summary: ({ path, to }) => `${path} to ${inUtc(to)}`,

  configProblems: ({ path, tenant }, { tenants }) => [
    when(
      Boolean(path) === Boolean(tenant),
      "recovery.undo.path",
      `${path ? `${path} cannot be used together with tenant` : "is missing"}. Set either path or tenant.`,
      "recovery.undo",
    ),
    when(
      tenant && !Object.hasOwn(tenants, tenant),
      "recovery.undo.tenant",
      `${tenant} is not a tenant. Use one of: ${Object.keys(tenants).join(", ") || "none"}. Or set path.`,
      "tenants",
    ),
  ],
  problems,
  conflictingKeys: () => [],
  previewProblems: () => [],

  effects: ({ path, to }, { isNewStack }) =>
    isNewStack
      ? []
      : [`ALL UNDER ${path} IS REPLACED by what it held at ${to}, and later znodes there are deleted, with no restart`],
  takesBackupFirst: false,
  bringsZnodes: false,
  backupToRead: ({ to }) => (isBackupName(to) ? { name: to } : undefined),
  replacedDisks: undefined,

  helperTemplate: ({ to }) => ({ program: "undo", readsBackup: isBackupName(to) }),
  // The pod reads the members' logs by running commands in their pods.
  rights: (ensemble) => [allowExec(memberPodNames(ensemble))],
  founding: undefined,
  helper: UNDO_POD,
  rules: { withLeader: runUndo },
  warnings,
};
