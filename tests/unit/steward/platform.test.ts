import assert from "node:assert/strict";
import type { ContainerStatus } from "kubernetes-types/core/v1";
import { redacted } from "../../../cli/bundle";
import { causeInLog } from "../../../components/common/diagnosis/crash";
import { diagnose } from "../../../components/common/diagnosis/pod";
import type { Evidence } from "../../../components/common/diagnosis/start-failure";
import { balancerAddresses } from "../../../components/in-cluster/steward/kubernetes/balancers";
import { metadataChanges } from "../../../components/in-cluster/steward/kubernetes/claim-metadata";
import { FakeKube, goalOf } from "../../support/fake-kube";

const lastTimestamp = new Date().toISOString();
const causeOf = (evidence: Partial<Evidence>) =>
  diagnose({ events: [], graceSeconds: 15, watchingSince: 0, now: Date.now(), ...evidence })?.message;

describe("the steward on a company's cluster", () => {
  const refused = (message: string) =>
    causeOf({
      ownerUid: "set",
      events: [{ metadata: {}, involvedObject: { uid: "set" }, reason: "FailedCreate", message, lastTimestamp }],
    });

  it("names the key for a uid or a missing limit that admission refuses", () => {
    assert.match(
      refused("forbidden: unable to validate against any security context constraint")!,
      /Set runAsUser: auto/,
    );
    assert.match(
      refused("forbidden: failed quota: q: must specify limits.cpu for: zookeeper")!,
      /Set resources.limits.cpu/,
    );
  });

  it("takes no notice when a policy refuses the controller's placeholder claim", () => {
    assert.equal(
      refused("create Pod zookeeper-0 in StatefulSet zookeeper failed error: failed to create PVC x: denied"),
      undefined,
    );
  });

  it("says that there is no default class", () => {
    const claim = { spec: {}, status: { phase: "Pending" } };
    assert.match(causeOf({ pod: {}, claim })!, /no default StorageClass. Set storage.provisioner/);
  });

  it("blames a sidecar only if it is all that holds a member back", () => {
    const container = (name: string, more: Partial<ContainerStatus>) => ({
      name,
      image: name,
      imageID: "",
      ready: false,
      restartCount: 2,
      ...more,
    });
    const crashing = container("logs", {
      state: { waiting: { reason: "CrashLoopBackOff" } },
      lastState: { terminated: { exitCode: 9 } },
    });
    const beside = (own: Partial<ContainerStatus>) =>
      causeOf({ pod: { status: { containerStatuses: [crashing, container("zookeeper", own)] } } });
    assert.match(
      beside({ ready: true, state: { running: {} } })!,
      /^has a container logs that keeps crashing \(exit code 9\)/,
    );
    assert.match(beside({ state: { waiting: { reason: "PodInitializing" } } })!, /^has a container logs/);
    assert.equal(beside({ state: { running: {} } }), undefined);
  });

  it("takes from a claim only the labels that it gave", () => {
    const given = metadataChanges(goalOf({ labels: { old: "a", kept: "b" } }))!;
    const claim = {
      metadata: {
        labels: { old: "a", kept: "b", theirs: "c" },
        annotations: given.annotations as Record<string, string>,
      },
    };
    assert.equal(metadataChanges(goalOf({ labels: { old: "a", kept: "b" } }), claim), undefined);
    assert.deepEqual(metadataChanges(goalOf({ labels: { kept: "b" } }), claim)?.labels, { old: null });
    assert.equal(metadataChanges(goalOf(), { metadata: { labels: { theirs: "c" } } }), undefined);
  });

  it("waits for a balancer's address, in the controller's words", async () => {
    const [kube, goal] = [new FakeKube(), goalOf({ external: { type: "LoadBalancer" } })];
    const labels = { "app.kubernetes.io/name": "zookeeper", "app.kubernetes.io/instance": "zookeeper" };
    const metadata = { name: "zookeeper-external", labels };
    Object.assign(kube.objects, { services: [{ metadata }], events: [{ metadata: {}, message: "no subnet" }] });
    assert.equal(
      await balancerAddresses(kube.client, goal),
      "the Service zookeeper-external to get an address. no subnet",
    );
    kube.objects.services = [{ metadata, status: { loadBalancer: { ingress: [{ hostname: "lb.example.com" }] } } }];
    assert.deepEqual(await balancerAddresses(kube.client, goal), [["lb.example.com"]]);
  });
});

describe("a log in JSON", () => {
  const line = (level: string, message: string) => `${JSON.stringify({ time: "now", level, message })}\n`;

  it("still tells of a transaction that is too large", () => {
    const trace =
      "Exception\njava.io.IOException: Unreasonable length = 9\n\tat a.B.c\n\tat x.QuorumPacket.deserialize";
    assert.equal(causeInLog(line("WARN", trace))?.topic, "a-transaction-is-too-large");
  });

  it("goes into a bundle without its debug lines", () => {
    assert.equal(redacted(line("DEBUG", "data") + line("INFO", "kept")), line("INFO", "kept"));
  });
});
