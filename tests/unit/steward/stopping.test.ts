import assert from "node:assert/strict";
import { mock } from "node:test";
import { EMPTY_RECORD } from "../../../components/common/contract/record";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import type { Member } from "../../../components/in-cluster/steward/plan/observation";
import type { OrderRules } from "../../../components/in-cluster/steward/plan/rule";
import type { Step } from "../../../components/in-cluster/steward/plan/step";
import { ORDER_KINDS } from "../../../components/orders/table";
import { goalOf } from "../../support/fake-kube";

describe("a rule that asks to stop a member", () => {
  let request: Step;
  before(() => mock.method(ORDER_KINDS.adopt.rules as Required<OrderRules>, "alone", () => request));
  after(() => mock.restoreAll());

  /** What becomes of the request of an order's own rule, when only these members are synced. */
  function outcome(how: "restart" | "stop", member: number, synced: number[], voters = [0, 1, 2]) {
    request = { do: how, member, why: "" };
    const members = voters.map((ordinal): Member => {
      return {
        ordinal,
        role: ordinal === 0 ? "leader" : "follower",
        synced: synced.includes(ordinal),
        addressable: true,
      };
    });
    const leader = { ordinal: 0, epoch: 1, voters, configVersion: 1n };
    const seen = { record: EMPTY_RECORD, members, leader, helpers: {}, quietSeconds: 0, clock: 0 };
    const step = nextStep(seen, goalOf({ replicas: voters.length }));
    return step.do === "wait" ? step.why : step.do;
  }

  it("gets its way while the others are a synced majority", () => {
    assert.deepEqual([outcome("restart", 1, [0, 1, 2]), outcome("stop", 2, [0, 1])], ["restart", "stop"]);
  });

  it("is made to wait otherwise, whether it evicts or deletes", () => {
    for (const how of ["restart", "stop"] as const)
      assert.equal(outcome(how, 1, [0, 1]), "zookeeper-2 to be synced before zookeeper-1 stops");
  });

  it("gets its way in an ensemble that is too small to spare a member", () => {
    assert.equal(outcome("restart", 0, [0], [0]), "restart");
  });
});
