import assert from "node:assert/strict";
import type { ContainerStatus } from "kubernetes-types/core/v1";
import { claimName, EXIT_CODES, instanceLabels, PLACEHOLDER_CLASS, podName } from "../../../components/contract/names";
import { dissenters } from "../../../components/contract/quorum";
import { causeInLog } from "../../../components/steward/cluster/crash";
import { Observer } from "../../../components/steward/cluster/observe";
import { causeOfDifference, type Server, type Servers } from "../../../components/steward/ensemble/servers";
import { FakeKube, goalOf } from "../../support/fake-kube";

const goal = goalOf();
const [EARLIER, JOB_CREATED, LATER] = ["2027-01-01T00:00:00Z", "2027-01-01T00:01:00Z", "2027-01-01T00:02:00Z"];
const SILENT: Server = { role: "silent", zxid: 0n, synced: false, addressable: false };

function podWith(ordinal: number, container: Partial<ContainerStatus> = {}) {
  return {
    metadata: { name: podName(goal, ordinal), labels: instanceLabels(goal), creationTimestamp: EARLIER },
    status: { containerStatuses: [{ name: "zookeeper", restartCount: 1, ...container }] },
  };
}

async function observe(objects: FakeKube["objects"]) {
  const kube = new FakeKube();
  Object.assign(kube.objects, objects);
  const servers = { observe: (pods: unknown[]) => Promise.resolve({ servers: pods.map(() => SILENT) }) };
  return (await new Observer(goal, kube.client, servers as unknown as Servers, JOB_CREATED).observe()).observation;
}

describe("observing", () => {
  it("lists the wanted members, and any other that has a pod or a claim", async () => {
    const { members } = await observe({
      pods: [podWith(4)],
      persistentvolumeclaims: [{ metadata: { name: claimName(goal, 6) } }],
    });
    assert.deepEqual(
      members.map(({ ordinal }) => ordinal),
      [0, 1, 2, 4, 6],
    );
  });

  it("sees that a pod is older than its claim, and that the claim is the controller's", async () => {
    const swapped = {
      metadata: { name: claimName(goal, 0), creationTimestamp: LATER },
      spec: { storageClassName: PLACEHOLDER_CLASS },
    };
    const [{ pod, claim } = {}] = (await observe({ pods: [podWith(0)], persistentvolumeclaims: [swapped] })).members;
    assert.deepEqual(
      [pod?.predatesClaim, pod?.predatesJob, claim?.placeholder, claim?.predatesJob],
      [true, true, true, false],
    );
  });

  it("names no revision until the controller has seen the newest template", async () => {
    const set = (observedGeneration: number) => ({
      statefulsets: [
        { metadata: { name: goal.name, generation: 2 }, status: { observedGeneration, updateRevision: "new" } },
      ],
    });
    assert.deepEqual(
      [(await observe(set(1))).statefulSet?.revision, (await observe(set(2))).statefulSet?.revision],
      [undefined, "new"],
    );
  });

  it("stops if the record is gone", () => assert.rejects(observe({ configmaps: [] }), { topic: "damaged-record" }));

  const CRASHES: [object, string, RegExp][] = [
    [{ exitCode: EXIT_CODES.DISK_FULL }, "a-disk-is-filling", /storage\.size/],
    [
      { exitCode: 3, message: "Terminating due to java.lang.OutOfMemoryError: Java heap space" },
      "the-heap-is-nearly-full",
      /full heap/,
    ],
    [{ exitCode: 137, reason: "OOMKilled" }, "the-heap-is-nearly-full", /memory limit/],
    [
      { exitCode: 1, message: "Unreasonable length = 9\nNot able to find valid snapshots" },
      "a-member-crashes",
      /replaceDisk/,
    ],
    [
      { exitCode: 1, message: "java.io.IOException: Unreasonable length = 2416076" },
      "a-transaction-is-too-large",
      /extrasize/,
    ],
  ];
  for (const [terminated, topic, cure] of CRASHES) {
    it(`names the cure for ${JSON.stringify(terminated)}`, async () => {
      const [member] = (await observe({ pods: [podWith(0, { lastState: { terminated } } as never)] })).members;
      assert.equal(member?.cause?.topic, topic);
      assert.match(member.cause.message, cure);
    });
  }

  it("blames a transaction that is too large only on a peer's packet or the log, and not on a stray client", () => {
    const log = (frame: string) =>
      `java.io.IOException: Unreasonable length = 9\n\tat jute.readBuffer(x)\n\tat ${frame}(x)\n`;
    assert.equal(causeInLog(log("quorum.QuorumPacket.deserialize"))?.topic, "a-transaction-is-too-large");
    assert.equal(causeInLog(log("proto.ConnectRequest.deserialize")), undefined);
  });
});

describe("comparing the members' data", () => {
  const odd = (voters: number[], ...likeLeader: boolean[]) => dissenters(new Map(likeLeader.entries()), voters);

  it("names whoever is outvoted, even the leader, whatever non-voters have copied from it", () => {
    assert.deepEqual(odd([0, 1, 2], true, true, true), []);
    assert.deepEqual(odd([0, 1, 2], true, false, true), [1]);
    assert.deepEqual(odd([0, 1, 2], true, false, false, true, true), [0, 3, 4]);
  });

  it("trusts nobody in a tie, advises no deletion, and waits while another voter may break it", () => {
    assert.deepEqual(odd([0, 1, 2], true, false), [0, 1]);
    const servers = [{ ...SILENT, differs: true }, { ...SILENT, differs: true }, SILENT];
    assert.equal(causeOfDifference(servers, 0, [0, 1, 2]), undefined);
    assert.match(causeOfDifference(servers, 0, [0, 1])!.message, /nothing tells which half is right\.$/);
  });
});
