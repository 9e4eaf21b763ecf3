import assert from "node:assert/strict";
import { EMPTY_RECORD, type EnsembleRecord } from "../../../components/common/contract/record";
import type { PlanContext } from "../../../components/in-cluster/steward/plan/rule";
import { noteTenants, tenantsToClose, withClosed } from "../../../components/in-cluster/steward/plan/tenants";
import { goalOf } from "../../support/fake-kube";

describe("the record's list of tenants", () => {
  let record: EnsembleRecord;
  beforeEach(() => (record = { ...EMPTY_RECORD, epoch: 5 }));

  /** Returns the tenants that this update closes. */
  function update(tenants: object, isKilled = false) {
    const goal = goalOf({ tenants });
    const step = noteTenants({ record, goal } as PlanContext);
    if (step?.do === "writeRecord") record = { ...record, ...step.change };
    assert.equal(noteTenants({ record, goal } as PlanContext), undefined);
    const removed = tenantsToClose(record, goal.tenants);
    if (!isKilled) record = { ...record, tenants: withClosed(record, removed) };
    return removed.map(({ name }) => name);
  }

  it("has a removed tenant closed by each update until one ends, and then no more", () => {
    assert.deepEqual(update({ hdfs: {}, yarn: {} }, true), []);
    assert.deepEqual(
      [update({ hdfs: {} }, true), update({ hdfs: {} }), update({ hdfs: {} })],
      [["yarn"], ["yarn"], []],
    );
  });

  it("has it closed again after a restore, which may bring its ACLs back", () => {
    update({ yarn: {} });
    update({});
    record = { ...record, epoch: 6 };
    assert.deepEqual([update({}), update({})], [["yarn"], []]);
  });

  it("has it closed again when it is added and removed once more", () => {
    assert.deepEqual(
      [update({ yarn: {} }), update({}), update({ yarn: {} }), update({})],
      [[], ["yarn"], [], ["yarn"]],
    );
  });
});
