import assert from "node:assert/strict";
import { EMPTY_RECORD, type EnsembleRecord } from "../../../components/common/contract/record";
import { claimBucket } from "../../../components/in-cluster/steward/plan/bucket";
import type { HelperState } from "../../../components/in-cluster/steward/plan/observation";
import type { PlanContext } from "../../../components/in-cluster/steward/plan/rule";
import { kindOf } from "../../../components/orders/table";
import { goalOf } from "../../support/fake-kube";

const url = "s3://b/prod";
const REFUSAL = "It waits for takeOver.";
const restore = { id: 1, backup: "latest" };

/** One update's steps, in which the check finds the prefix to be another's unless `takeOver` is set. */
function update(record: EnsembleRecord, id: string, remote: object, recovery = {}) {
  const goal = { ...goalOf({ backup: { remote: { url, ...remote } }, recovery }), phase: "converge", update: id };
  const seen = { goal, record, members: [], wanted: [], kindOf } as unknown as PlanContext;
  const outcome = { record, notes: [] as string[], isRestoring: undefined as boolean | undefined };
  for (let bucketPod: HelperState | undefined; ;) {
    const step = claimBucket({ ...seen, record: outcome.record, helpers: { bucket: bucketPod } });
    if (!step) return outcome;
    if (step.do === "writeRecord") outcome.record = { ...outcome.record, ...step.change };
    if (step.do === "writeRecord" && step.note) outcome.notes.push(step.note);
    if (step.do === "deleteHelper") bucketPod = undefined;
    if (step.do !== "startHelper") continue;
    outcome.isRestoring = step.args.includes("restoring");
    const warning = "takeOver" in remote ? undefined : REFUSAL;
    bucketPod = { task: step.task, succeeded: true, report: JSON.stringify({ warning }) } as HelperState;
  }
}

describe("a prefix that another ensemble owns", () => {
  it("is let pass only for a restore from that prefix", () => {
    const orders = [
      {},
      { restore },
      { restore: { ...restore, from: url } },
      { restore: { ...restore, from: "s3://b/x" } },
    ];
    assert.deepEqual(
      orders.map((recovery) => update(EMPTY_RECORD, "1", {}, recovery).isRestoring),
      [false, true, true, false],
    );
  });

  it("is named once in each update, also after the order has gone, until takeOver is set", () => {
    const restored = update(EMPTY_RECORD, "1", {}, { restore });
    const later = update(restored.record, "2", {});
    const changed = update(later.record, "3", { keep: 9 });
    const told = [`Backups stay on the volume. ${REFUSAL}`];
    assert.deepEqual([restored.notes, later.notes, changed.notes], [told, told, told]);
    assert.deepEqual([later.isRestoring, changed.isRestoring], [undefined, true]);
    const owning = update(changed.record, "4", { takeOver: "zk-0123456789ab" });
    assert.deepEqual([owning.notes, owning.record.awaitsTakeOver], [[], undefined]);
  });
});
