import assert from "node:assert/strict";
import type { ContainerStatus, Event, Pod } from "kubernetes-types/core/v1";
import { diagnose } from "../../../components/common/diagnosis/pod";
import type { Evidence } from "../../../components/common/diagnosis/start-failure";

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

/** What the user reads, behind "for now" if the steward waits on. */
function after(seconds: number, evidence: Partial<Evidence>) {
  const watchingSince = Date.parse(START);
  const cause = diagnose({
    events: [],
    graceSeconds: 15,
    watchingSince,
    now: watchingSince + seconds * 1000,
    ...evidence,
  });
  return cause?.mayPass ? `for now ${cause.message}` : cause?.message;
}

const later = (of: Event, seconds = 1): Event => ({
  ...of,
  lastTimestamp: new Date(Date.parse(START) + seconds * 1000).toISOString(),
});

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
    for (const answer of ["i/o timeout", "429 Too Many Requests", "503 Service Unavailable"])
      assert.equal(after(500, pullFails(answer)), `for now cannot pull zookeeper:9: ${answer}`);
  });

  it("finds the registry's answer while the kubelet backs off", () => {
    const pod = podWith({ state: { waiting: { reason: "ImagePullBackOff", message: "Back-off pulling image" } } });
    const events = [
      event("pod", "Failed", "Failed to pull image: not found"),
      later(event("pod", "Failed", "Error: ImagePullBackOff")),
    ];
    assert.equal(after(5, { pod, events }), "cannot pull zookeeper:9: Failed to pull image: not found");
  });

  it("tells a missing Secret from a kubelet that is slow to read it", () => {
    const waiting = (message: string) => ({
      pod: podWith({ state: { waiting: { reason: "CreateContainerConfigError", message } } }),
    });
    assert.match(after(1, waiting('secret "a" not found'))!, /^cannot start/);
    assert.match(after(1, waiting("failed to sync secret cache: timed out waiting for the condition"))!, /^for now/);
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

  const claim = { metadata: metadata("claim"), status: { phase: "Pending" } };

  it("waits for a provisioner that fails or is silent, unless the request itself is wrong", () => {
    const said = (reason: string, message: string) => ({
      pod: { metadata: metadata("pod") },
      claim,
      events: [event("claim", reason, message)],
    });
    assert.equal(after(10, said("ProvisioningFailed", "throttled")), undefined);
    assert.equal(after(500, said("ProvisioningFailed", "throttled")), "for now has an unbound PVC claim: throttled");
    assert.match(after(500, said("ExternalProvisioning", "waiting"))!, /^for now has an unbound PVC/);
    assert.match(after(20, said("ProvisioningFailed", "rpc error: code = InvalidArgument"))!, /^has an unbound/);
    assert.match(after(4, said("ProvisioningFailed", 'storageclass.storage.k8s.io "x" not found'))!, /^has an unbound/);
  });

  it("does not take a slow volume for a lack of nodes, nor let it hide one", () => {
    const events = [event("claim", "ProvisioningFailed", "throttled")];
    for (const said of [
      { reason: "SchedulerError", message: 'running PreBind plugin "VolumeBinding": provisioning failed' },
      { reason: "Unschedulable", message: "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims" },
    ]) {
      const pod = { ...unschedulable, status: { conditions: [{ type: "PodScheduled", status: "False", ...said }] } };
      assert.match(after(500, { pod, claim, events })!, /^for now has an unbound PVC/);
    }
    assert.match(after(20, { pod: unschedulable, claim, events })!, /^cannot be scheduled/);
  });

  it("waits while the scheduler holds a node for a volume, and gives the pod time once the volume is bound", () => {
    const annotations = { "volume.kubernetes.io/selected-node": "node-1" };
    const beingMade = { ...claim, metadata: { ...claim.metadata, annotations } };
    assert.match(after(500, { pod: unschedulable, claim: beingMade })!, /^for now cannot be scheduled/);
    const managedFields = [{ subresource: "status", time: "2027-01-01T00:10:00Z" }, { time: "2027-01-01T00:10:10Z" }];
    const bound = { metadata: { ...beingMade.metadata, managedFields }, status: { phase: "Bound" } };
    assert.equal(after(610, { pod: unschedulable, claim: bound }), undefined);
    assert.match(after(620, { pod: unschedulable, claim: bound })!, /^cannot be scheduled/);
  });

  it("waits for an attach or a mount, but not for a Secret that does not exist", () => {
    const pod = podWith({ state: { waiting: { reason: "ContainerCreating" } } });
    const attach = event("pod", "FailedAttachVolume", "Multi-Attach error");
    assert.equal(after(500, { pod, events: [attach] }), "for now cannot mount a volume: Multi-Attach error");
    assert.equal(after(500, { pod, events: [attach, later(event("pod", "SuccessfulAttachVolume"))] }), undefined);
    const mount = (message: string) => after(20, { pod, events: [event("pod", "FailedMount", message)] })!;
    assert.match(mount("driver name ebs.csi.aws.com not found in the list of registered CSI drivers"), /^for now/);
    assert.match(mount('secret "tls" not found'), /^cannot mount/);
  });

  it("waits for a disk that fails to grow, and forgets that once it has grown", () => {
    const seen = { pod: { metadata: metadata("pod") }, claim: { metadata: metadata("claim") } };
    const failed = (message: string) => later(event("claim", "VolumeResizeFailed", message));
    assert.equal(after(20, { ...seen, events: [failed("busy")] }), "for now cannot grow claim: busy");
    assert.match(after(20, { ...seen, events: [failed("rpc error: code = OutOfRange")] })!, /^cannot grow/);
    const grown = later(event("claim", "FileSystemResizeRequired"), 2);
    assert.equal(after(20, { ...seen, events: [failed("busy"), grown] }), undefined);
  });

  it("names the admission error when there is no pod, and gives a quota time to count prepare's pod out", () => {
    const refused = (why: string) => ({
      ownerUid: "set",
      events: [event("set", "FailedCreate", `is forbidden: ${why}`)],
    });
    assert.match(after(3, refused("violates PodSecurity"))!, /^cannot be created: .*violates PodSecurity/);
    assert.equal(after(3, refused("exceeded quota")), undefined);
    assert.match(after(20, refused("exceeded quota"))!, /^cannot be created: .*exceeded quota/);
  });

  it("names the node on which a pod does not stop", () => {
    const pod = { metadata: { deletionTimestamp: START }, spec: { nodeName: "node-7", containers: [] } };
    assert.equal(after(5, { pod }), undefined);
    assert.match(after(30, { pod })!, /does not stop on node-7/);
  });
});
