import assert from "node:assert/strict";
import { goal } from "../../../components/manifests/steward-goal";
import type { HelperState } from "../../../components/steward/observation";
import { carryOnFounding, removeOldRestorePod, startOrder } from "../../../components/steward/plan/founding";
import type { View } from "../../../components/steward/plan/view";
import { EMPTY_RECORD } from "../../../components/steward/record";
import { specOf } from "../../support/spec";

const SERVING = { uid: "1", ip: "10.0.0.9", scheduled: true, running: true, readySeconds: 1, inherited: true };

function view(recovery: object, seen: Partial<View> = {}): View {
  const run = { ...goal(specOf({ recovery, backup: { keep: 1 } })), phase: "converge", update: "now" } as const;
  return { run, record: { ...EMPTY_RECORD, epoch: 5 }, members: [], wanted: [], quietSeconds: 0, clock: 9, ...seen };
}

/** The record once the members have been told to stop. */
function fenced(before: View) {
  const step = startOrder(before);
  assert.ok(step?.do === "writeRecord");
  return { ...before.record, ...step.change };
}

function restorePodFor(recovery: object): HelperState {
  const step = startOrder(view(recovery));
  assert.ok(step?.do === "startRestore");
  return { ...SERVING, order: step.order, terminating: false, backingOff: false, succeeded: false };
}

describe("an order that has not ended", () => {
  const restore = (backup: string) => ({ restore: { id: "one", backup } });
  const moveIn = (host: string) => ({ fromEnsemble: { id: "one", servers: { 1: `${host}:2888:3888` } } });

  it("copies from the corrected servers, under the same id", () => {
    const record = fenced(view(moveIn("typo")));
    assert.equal(startOrder(view(moveIn("typo"), { record })), undefined);
    const step = carryOnFounding(view(moveIn("right"), { record: fenced(view(moveIn("right"), { record })) }));
    assert.deepEqual(step?.do === "writeRecord" && step.change.founding?.source, { 1: "right:2888:3888" });
  });

  it("does not restore the backup that it named before", () => {
    const restorePod = restorePodFor(restore("monday"));
    assert.equal(removeOldRestorePod(view(restore("monday"), { restorePod })), undefined);
    assert.equal(removeOldRestorePod(view(restore("friday"), { restorePod }))?.do, "deleteHelper");
  });

  it("is finished once the members have stopped, even if it has left the config", () => {
    const record = fenced(view(restore("monday"), { restorePod: restorePodFor(restore("monday")) }));
    const step = carryOnFounding(view({}, { record }));
    assert.equal(step?.do === "startRestore" && step.backup, "monday");
  });
});
