// Proving `backup.remote` in the update that sets it, and claiming its prefix. A pod of its own does that.
import { isWhole, yieldVolume } from "./backup";
import { pendingFounding, type Rule } from "./context";
import { fail } from "./step";

const topic = "the-bucket-cannot-be-used";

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
  if (!remote && record.bucket) return { do: "writeRecord", change: { bucket } };
  if (!isDue || !bucket) return undefined;
  if (!pod) {
    const order = pendingFounding(context);
    const isReplacing = isNew && order?.kind === "restore" && !order.from;
    return yieldVolume(context) ?? { do: "startBucket", text: bucket, isReplacing, why: `Checking ${remote.url}` };
  }
  if (pod.terminating) return { do: "wait", why: "an earlier check of the bucket to stop", topic };
  if (pod.succeeded) return { do: "writeRecord", change: { bucket }, why: `Backups go to ${remote.url}` };
  if (pod.cause && !pod.cause.mayPass) return fail(topic, `backup.remote: its check ${pod.cause.message}`);
  return { do: "wait", why: `the check of the bucket${pod.cause ? `, which ${pod.cause.message}` : ""}`, topic };
};
