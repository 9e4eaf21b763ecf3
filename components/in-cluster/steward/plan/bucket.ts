// Checks `backup.remote` in the update that sets or changes it, and claims its prefix for this ensemble.
//
// 1. The check waits until no member needs repair and no founding is under way. No healthy member is stopped before it.
// 2. A helper pod writes, reads and deletes a file in the bucket, and then writes owner.json.
// 3. The record notes what was checked, so that later updates skip the check.
// 4. If another ensemble owns the prefix, the update fails, unless this ensemble is being restored from that prefix.
import type { Checked } from "../../../common/contract/backups";
import { BUCKET_POD, removeUnwanted, reportIn, runHelper, startHelper, takeVolumeFromSourcePod } from "./helpers";
import { needsNoRepair } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { bookkeeping, fail, remember, type Step } from "./step";

/** An ensemble that is restored from a prefix may leave that prefix to its owner, which may still be running. */
function isRestoredFrom({ goal, record, kindOf }: PlanContext, url: string): boolean {
  const founding = goal.orders.find((order) => kindOf(order).founding);
  const backup = founding && kindOf(founding).backupToRead(founding);
  return (backup !== undefined && (backup.from ?? url) === url) || record.awaitsTakeOver?.url === url;
}

/** Each update warns of this, because an ensemble that may only read its prefix has no backups outside the cluster. */
const remindOfTakeOver: Rule = ({ goal, record: { awaitsTakeOver } }) => {
  if (!awaitsTakeOver || goal.phase !== "converge" || awaitsTakeOver.toldIn === goal.update) return undefined;
  const change = { awaitsTakeOver: { ...awaitsTakeOver, toldIn: goal.update } };
  return bookkeeping({ do: "writeRecord", change, note: `Backups stay on the volume. ${awaitsTakeOver.why}` });
};

function check(context: PlanContext, url: string, bucket: string): Step {
  const pod = { template: "bucket", task: bucket, args: isRestoredFrom(context, url) ? ["restoring"] : [] };
  return runHelper<Step>(context, {
    helper: BUCKET_POD,
    start: () => takeVolumeFromSourcePod(context) ?? startHelper(BUCKET_POD, pod, `Checking ${url}`),
    waitingFor: "the check of the bucket",
    onDone(done) {
      const { warning } = reportIn<Checked>(done);
      const awaitsTakeOver = warning ? { url, why: warning } : undefined;
      const why = warning ? `${url} can be read` : `Backups go to ${url}`;
      return { do: "writeRecord", change: { bucket, awaitsTakeOver }, why };
    },
    onFailure: (message) => fail(BUCKET_POD.topic, `backup.remote: its check ${message}`),
  });
}

export const claimBucket: Rule = (context) => {
  const { goal, record, backupClaim, statefulSet } = context;
  const remote = goal.backup?.remote;
  // The backup volume holds the id by which the bucket knows its owner, so a new claim needs a new check.
  const bucket = remote && JSON.stringify([remote, backupClaim?.uid]);
  const isNew =
    record.epoch === 0 || (record.founding?.previous?.epoch === 0 && !record.founding.order && !statefulSet);
  const isDue = remote && record.bucket !== bucket && (isNew || (!record.founding && needsNoRepair(context)));
  const removal = removeUnwanted(context, BUCKET_POD, isDue ? bucket : undefined);
  if (removal) return removal;
  if (!remote && record.bucket) return remember({ bucket, awaitsTakeOver: undefined });
  if (record.bucket === bucket) return remindOfTakeOver(context);
  return isDue && bucket ? check(context, remote.url, bucket) : undefined;
};
