// Making one subtree as it was. A pod of its own does the work, and no member stops.
import { plural } from "../../contract/problems";
import type { UndoOrder, Undone } from "../../contract/undo";
import { pendingUndo, type PlanContext, type Rule, waitFor } from "./context";
import { withDone } from "./orders";
import { fail } from "./step";

const topic = "an-undo-fails";

function withAuth({ goal }: PlanContext, order: UndoOrder): UndoOrder {
  return { ...order, auth: goal.tenants.find(({ name }) => name === order.path.split("/")[1])?.auth };
}

function serves(text: string | undefined, order: UndoOrder | undefined): boolean {
  const { key, path, to } = JSON.parse(text ?? "{}") as Partial<UndoOrder>;
  return order !== undefined && order.key === key && order.path === path && order.to === to;
}

/** In either phase, so that a withdrawn undo writes nothing into data that an order replaces. */
export const removeOldUndoPod: Rule = (context) => {
  const pod = context.undoPod;
  if (!pod || pod.terminating) return undefined;
  const isOrdered = serves(pod.order, pendingUndo(context));
  if (isOrdered && !(pod.predatesJob && pod.cause)) return undefined;
  const why = isOrdered || pod.succeeded || pod.cause ? undefined : "Stopping an undo that has left the config";
  return { do: "deleteHelper", helper: "undo", why };
};

function inWords({ made, changed, deleted, spared, before }: Undone): string {
  const ephemerals = spared > 0 ? `, and left ${plural(spared, "ephemeral znode")} alone` : "";
  return `made ${plural(made, "znode")}, changed ${changed} and deleted ${deleted}${ephemerals}. To take that back, undo to "${before}"`;
}

export const undo: Rule = (context) => {
  const [order, pod] = [pendingUndo(context), context.undoPod];
  if (!order) return undefined;
  if (!pod) {
    // The leader is spared the reading, if a follower's logs reach as far.
    const synced = context.wanted.filter((member) => member.synced);
    const members = synced
      .sort((a, b) => Number(a.role === "leader") - Number(b.role === "leader"))
      .map(({ ordinal }) => ordinal);
    if (members.length === 0) return waitFor(context, context.wanted, "to be synced");
    return {
      do: "startUndo",
      order: withAuth(context, order),
      members,
      why: `Making ${order.path} as it was at ${order.to}`,
    };
  }
  if (pod.terminating) return { do: "wait", why: "an earlier undo to stop", topic };
  if (pod.undone)
    return { do: "writeRecord", change: withDone(context, order.key), why: `The undo ${inWords(pod.undone)}` };
  if (pod.cause && !pod.cause.mayPass) return fail(topic, `recovery.undo ${pod.cause.message}`);
  return { do: "wait", why: `the undo${pod.cause ? `, which ${pod.cause.message}` : ""}`, topic };
};
