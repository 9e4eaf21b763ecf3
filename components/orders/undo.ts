// Making one subtree as it was. A pod of its own does the work, and no member stops.
import type { Goal } from "../common/contract/goal";
import { authOfUndo, type BegunUndo, type Undone, type UndoOrder } from "../common/contract/undo";
import { plural } from "../common/values/problems";
import { pendingUndo, type Rule, waitFor } from "../in-cluster/steward/plan/context";
import type { Observation } from "../in-cluster/steward/plan/observation";
import { withDone } from "../in-cluster/steward/plan/replace-data";
import { fail } from "../in-cluster/steward/plan/step";

const topic = "an-undo-fails";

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

const quoted = (zxids: readonly string[]): string => zxids.map((zxid) => `"${zxid}"`).join(", ");

/** No single zxid is right after several tries: a later one has part of the undo, and an earlier one lacks later writes. */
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

/** What an update that fails must say, whatever it fails of. */
export const halfDoneUndos = ({ begunUndos = [] }: Observation): string[] =>
  begunUndos.filter(({ hasEnded }) => !hasEnded).map(halfDone);

/** What an update must say before it ends green, and forgets the undos that no update has seen to their end. */
export function undoWarnings({ begunUndos = [], record }: Observation, { founding }: Goal): string[] {
  const isReplaced = ({ epoch }: BegunUndo): boolean =>
    epoch !== record.epoch && founding !== undefined && founding.kind !== "fromMember";
  return begunUndos
    .filter((one) => !isReplaced(one) && !(one.hasEnded && record.done.includes(one.key)))
    .map((one) =>
      one.hasEnded ? `The undo of ${one.path} had ended before it left the config. ${wayBack(one)}.` : halfDone(one),
    );
}

export const undo: Rule = (context) => {
  const [order, pod] = [pendingUndo(context), context.undoPod];
  // Until its pod is gone, a withdrawn undo may still write. One that is stuck on a lost node holds up no update.
  const mayWrite = pod?.terminating && (order ?? !(pod.succeeded || pod.cause));
  if (mayWrite) return { do: "wait", why: "an earlier undo to stop", topic };
  if (!order) return undefined;
  if (!pod) {
    // The leader is spared the reading, if a follower's logs reach as far.
    const synced = context.wanted.filter((member) => member.synced);
    const members = synced
      .sort((a, b) => Number(a.role === "leader") - Number(b.role === "leader"))
      .map(({ ordinal }) => ordinal);
    if (members.length === 0) return waitFor(context, context.wanted, "to be synced");
    const why = `Making ${order.path} as it was at ${order.to}`;
    return { do: "startUndo", order: { ...order, auth: authOfUndo(context.goal.tenants, order.path) }, members, why };
  }
  if (pod.undone) {
    const own = context.begunUndos?.find(({ key, path }) => key === order.key && path === order.path);
    const { skipped } = pod.undone;
    const note = skipped
      ? `The undo left ${plural(skipped, "znode")} under ${order.path} alone, because clients wrote there while it ran. Stop them, and give the undo a new id to repeat it.`
      : undefined;
    const why = `The undo ${inWords(pod.undone, own?.tries)}`;
    return { do: "writeRecord", change: withDone(context, order.key), why, note };
  }
  if (pod.cause && !pod.cause.mayPass) return fail(topic, `recovery.undo ${pod.cause.message}`);
  const state = pod.cause?.message ?? pod.progress;
  return { do: "wait", why: `the undo${state ? `, which ${state}` : ""}`, topic };
};
