// Proving `backup.remote` in the update that sets it, and claiming its prefix. A pod of its own does that.
import { isWhole, yieldVolume } from "./backup";
import type { PlanContext, Rule } from "./context";
import { fail } from "./step";

const topic = "the-bucket-cannot-be-used";

/** An ensemble that is restored from a prefix may leave that prefix to its owner, who may well be alive. */
function isRestoredFrom({ goal: { founding }, record }: PlanContext, url: string): boolean {
  return (founding?.kind === "restore" && (founding.from ?? url) === url) || record.awaitsTakeOver?.url === url;
}

/** Each update says it, since a replacement that nobody hands the prefix to has no backups outside the cluster. */
const remindOfTakeOver: Rule = ({ goal, record: { awaitsTakeOver } }) => {
  if (!awaitsTakeOver || goal.phase !== "converge" || awaitsTakeOver.toldIn === goal.update) return undefined;
  const change = { awaitsTakeOver: { ...awaitsTakeOver, toldIn: goal.update } };
  return { do: "writeRecord", change, note: `Backups stay on the volume. ${awaitsTakeOver.why}` };
};

/** A repair goes first, and so does a restore that has stopped the members. No healthy member stops before this. */
export const claimBucket: Rule = (context) => {
  const { goal, record, bucketPod: pod, backupClaim, statefulSet } = context;
  const remote = goal.backup?.remote;
  // The volume holds the id by which the bucket knows its owner.
  const bucket = remote && JSON.stringify([remote, backupClaim?.uid]);
  const isNew =
    record.epoch === 0 || (record.founding?.previous?.epoch === 0 && !record.founding.order && !statefulSet);
  const isDue = remote && record.bucket !== bucket && (isNew || (!record.founding && isWhole(context)));
  if (pod && !pod.terminating && (!isDue || pod.predatesJob || pod.order !== bucket))
    return { do: "deleteHelper", helper: "bucket" };
  if (!remote && record.bucket) return { do: "writeRecord", change: { bucket, awaitsTakeOver: undefined } };
  if (record.bucket === bucket) return remindOfTakeOver(context);
  if (!isDue || !bucket) return undefined;
  if (!pod) {
    const isRestoring = isRestoredFrom(context, remote.url);
    return yieldVolume(context) ?? { do: "startBucket", text: bucket, isRestoring, why: `Checking ${remote.url}` };
  }
  if (pod.terminating) return { do: "wait", why: "an earlier check of the bucket to stop", topic };
  if (pod.succeeded) {
    const awaitsTakeOver = pod.warning ? { url: remote.url, why: pod.warning } : undefined;
    const why = awaitsTakeOver ? `${remote.url} can be read` : `Backups go to ${remote.url}`;
    return { do: "writeRecord", change: { bucket, awaitsTakeOver }, why };
  }
  if (pod.cause && !pod.cause.mayPass) return fail(topic, `backup.remote: its check ${pod.cause.message}`);
  return { do: "wait", why: `the check of the bucket${pod.cause ? `, which ${pod.cause.message}` : ""}`, topic };
};
