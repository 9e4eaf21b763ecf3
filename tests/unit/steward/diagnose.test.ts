import assert from "node:assert/strict";
import type { ContainerStatus, Event, Pod } from "kubernetes-types/core/v1";
import type { Evidence } from "../../../components/contract/start-failure";
import { diagnose } from "../../../components/steward/cluster/diagnose";

const START = "2027-01-01T00:00:00Z";
const metadata = (uid: string) => ({ uid, name: uid, creationTimestamp: START });
const event = (uid: string, reason: string, message = ""): Event => ({
  metadata: {},
  involvedObject: { uid },
  reason,
  message,
  lastTimestamp: START,
});

function podWith(container: Partial<ContainerStatus>): Pod {
  const status = { name: "zookeeper", image: "zookeeper:9", imageID: "", ready: false, restartCount: 0, ...container };
  return { metadata: metadata("pod"), status: { phase: "Pending", startTime: START, containerStatuses: [status] } };
}

const unschedulable: Pod = {
  metadata: metadata("pod"),
  status: { conditions: [{ type: "PodScheduled", status: "False", message: "0/3 nodes are available" }] },
};

function after(seconds: number, evidence: Partial<Evidence>) {
  const stewardStarted = Date.parse(START);
  return diagnose({ events: [], stewardStarted, now: stewardStarted + seconds * 1000, ...evidence })?.message;
}

describe("diagnosing a member that is not up", () => {
  const pullFails = (message: string) => ({
    pod: podWith({ state: { waiting: { reason: "ErrImagePull", message } } }),
  });

  it("waits as long as a pull takes", () => {
    const pod = podWith({ state: { waiting: { reason: "ContainerCreating" } } });
    assert.equal(after(3000, { pod, events: [event("pod", "Pulling")] }), undefined);
  });

  it("gives up at once on a missing image, but lets a pull that timed out be tried again", () => {
    assert.equal(after(0, pullFails("manifest unknown")), "cannot pull zookeeper:9: manifest unknown");
    assert.equal(after(5, pullFails("i/o timeout")), undefined);
    assert.match(after(20, pullFails("i/o timeout"))!, /cannot pull/);
  });

  it("allows one crash, and reports the second with its last lines", () => {
    const message = Array.from({ length: 40 }, (_, line) => `line ${line}`).join("\n");
    const state = { terminated: { exitCode: 1, message } };
    assert.equal(after(1, { pod: podWith({ state }) }), undefined);
    assert.match(
      after(1, { pod: podWith({ state, restartCount: 1 }) })!,
      /^keeps crashing \(exit code 1\):\s+line 28[^]*line 39$/,
    );
    assert.equal(after(1, { pod: podWith({ state: { running: {} }, lastState: state, restartCount: 5 }) }), undefined);
  });

  it("gives an autoscaler time to notice, and then as long as it needs", () => {
    assert.equal(after(10, { pod: unschedulable }), undefined);
    assert.equal(after(20, { pod: unschedulable }), "cannot be scheduled: 0/3 nodes are available");
    for (const reason of ["TriggeredScaleUp", "Nominated"]) {
      assert.equal(after(500, { pod: unschedulable, events: [event("pod", reason)] }), undefined);
    }
    assert.match(
      after(20, { pod: unschedulable, events: [event("another pod", "TriggeredScaleUp")] })!,
      /cannot be scheduled/,
    );
  });

  it("names a claim that its provisioner refuses, and later one that none answers", () => {
    const pending = {
      pod: { metadata: metadata("pod") },
      claim: { metadata: metadata("claim"), status: { phase: "Pending" } },
    };
    assert.equal(
      after(20, { ...pending, events: [event("claim", "ProvisioningFailed", "quota")] }),
      "has an unbound claim claim: quota",
    );
    const events = [event("claim", "ExternalProvisioning", "waiting")];
    assert.equal(after(60, { ...pending, events }), undefined);
    assert.match(after(100, { ...pending, events })!, /unbound claim/);
  });

  it("names the admission error when there is no pod", () => {
    const events = [event("set", "FailedCreate", "is forbidden: exceeded quota")];
    assert.match(after(3, { ownerUid: "set", events })!, /cannot be created: .*exceeded quota/);
  });

  it("names the node on which a pod does not stop", () => {
    const pod = { metadata: { deletionTimestamp: START }, spec: { nodeName: "node-7", containers: [] } };
    assert.equal(after(5, { pod }), undefined);
    assert.match(after(30, { pod })!, /does not stop on node-7/);
  });
});
