import assert from "node:assert/strict";
import { mock } from "node:test";
import type { ContainerStatus, Event, PersistentVolumeClaimCondition, Pod } from "kubernetes-types/core/v1";
import {
  claimName,
  EXIT_CODES,
  HALT_KEY,
  helperPodName,
  instanceLabels,
  PLACEHOLDER_CLASS,
  podName,
} from "../../../components/common/contract/names";
import { causeInLog } from "../../../components/common/diagnosis/crash";
import { digestsIn, membersThatDiffer } from "../../../components/common/diagnosis/synced";
import { growthOf } from "../../../components/in-cluster/steward/kubernetes/objects";
import { Observer } from "../../../components/in-cluster/steward/kubernetes/observe";
import {
  causeOfDifference,
  nameTroubleOf,
  type Server,
  type Servers,
} from "../../../components/in-cluster/steward/members/servers";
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

async function observe(objects: FakeKube["objects"], run?: string) {
  const kube = new FakeKube();
  Object.assign(kube.objects, objects);
  const servers = { observe: (pods: unknown[]) => Promise.resolve({ servers: pods.map(() => SILENT) }) };
  return (await new Observer({ ...goal, run }, kube.client, servers as unknown as Servers, JOB_CREATED).observe())
    .observation;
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

  it("gives up on a member's name that does not exist, and outwaits a DNS server that does not answer", async () => {
    async function causeAfterAMinute(code: string) {
      const kube = new FakeKube();
      kube.objects.pods = [podWith(0, { state: { running: {} } })];
      const server: Server = {
        ...SILENT,
        role: "leader",
        synced: true,
        nameTrouble: nameTroubleOf(Object.assign(new Error(code), { code })),
      };
      const servers = { observe: (pods: unknown[]) => Promise.resolve({ servers: pods.map(() => server) }) };
      const observer = new Observer(goal, kube.client, servers as unknown as Servers, JOB_CREATED);
      await observer.observe();
      const later = Date.now() + 60_000;
      const clock = mock.method(Date, "now", () => later);
      const { observation } = await observer.observe().finally(() => clock.mock.restore());
      return observation.members[0]!.cause!;
    }
    const missing = await causeAfterAMinute("ENOTFOUND");
    const silent = await causeAfterAMinute("EAI_AGAIN");
    assert.deepEqual([missing.mayPass, silent.mayPass], [false, true]);
    assert.match(missing.message, /Check clusterDomain/);
    assert.doesNotMatch(silent.message, /clusterDomain/);
  });

  it("tells a repair that an update is at work until that one's Job has ended", async () => {
    const state = JSON.stringify({ format: 1, holder: { job: "converge", since: EARLIER, finished: false } });
    const configmaps = [{ metadata: { name: "zookeeper-record" }, data: { state } }];
    const job = (...conditions: object[]) => [{ metadata: { name: "converge" }, status: { conditions } }];
    const seen = await Promise.all(
      [job(), job({ type: "Failed" }), []].map((jobs) => observe({ configmaps, jobs }, "repair")),
    );
    assert.deepEqual(
      seen.map(({ isAnotherAtWork }) => isAnotherAtWork),
      [true, false, false],
    );
  });

  it("does not take a halt that came too late for an update as meant for the next repair", async () => {
    const state = JSON.stringify({ format: 1, holder: { job: "converge", since: EARLIER, finished: true } });
    const configmaps = [
      { metadata: { name: "zookeeper-record", annotations: { [HALT_KEY]: "converge" } }, data: { state } },
    ];
    const seen = await Promise.all([observe({ configmaps }), observe({ configmaps }, "repair")]);
    assert.deepEqual(
      seen.map(({ isHalted }) => isHalted),
      [true, false],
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

  it("sees that a restore pod holds the backup volume until it has ended", async () => {
    const holds = async (phase: string, name = "backups") => {
      const metadata = { name: helperPodName(goal, "restore"), labels: instanceLabels(goal) };
      const pod = { metadata, spec: { containers: [], volumes: [{ name }] }, status: { phase } };
      return (await observe({ pods: [pod] })).helpers.restore?.holdsBackups;
    };
    const seen = await Promise.all([holds("Pending"), holds("Running"), holds("Failed"), holds("Running", "scratch")]);
    assert.deepEqual(seen, [true, true, false, false]);
  });

  it("stops if the record is gone", () => assert.rejects(observe({ configmaps: [] }), { topic: "damaged-record" }));

  const CRASHES: [object, string, RegExp][] = [
    [{ exitCode: EXIT_CODES.DISK_FULL }, "a-disk-is-filling", /storage\.size/],
    [
      { exitCode: 3, message: "Terminating due to java.lang.OutOfMemoryError: Java heap space" },
      "the-heap-is-nearly-full",
      /full heap/,
    ],
    [{ exitCode: EXIT_CODES.DATA_LOST }, "a-member-crashes", /syncs it from the leader/],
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

describe("a disk that is to grow", () => {
  const IN_USE = "failed to expand pvc with rpc error: code = FailedPrecondition desc = published";
  const pending = { type: "FileSystemResizePending", status: "True", lastTransitionTime: JOB_CREATED };
  const nodeError = (message: string) => ({ type: "NodeResizeError", status: "True", message });
  const event = (uid: string, reason: string, message: string, lastTimestamp = EARLIER) => ({
    metadata: {},
    involvedObject: { uid },
    reason,
    message,
    lastTimestamp,
  });
  const growth = (conditions: PersistentVolumeClaimCondition[], events: Event[] = [], created = EARLIER, state = {}) =>
    growthOf({
      pod: { ...podWith(0, { state }), metadata: { uid: "pod", creationTimestamp: created } } as Pod,
      claim: { metadata: { uid: "claim", name: "data" }, status: { conditions } },
      events,
      now: Date.parse(LATER),
      watchingSince: 0,
      graceSeconds: 15,
    });

  it("counts the time that its file system has waited, unless the kubelet says that waiting is no use", () => {
    assert.deepEqual(growth([pending]), { awaitsMountSeconds: 60 });
    assert.deepEqual(growth([pending, nodeError(IN_USE)]), { awaitsMountSeconds: Infinity });
  });

  it("asks for no mount after another error, which would keep the new pod from starting", () => {
    const broken = { problem: "cannot grow data: resize2fs failed" };
    assert.deepEqual(growth([pending, nodeError("resize2fs failed")]), broken);
    assert.deepEqual(growth([pending], [event("pod", "VolumeResizeFailed", "resize2fs failed")]), broken);
  });

  it("asks for no second mount, and gives up if the driver refused the first too", () => {
    const problem = "cannot grow data: a new mount has not helped";
    assert.equal(growth([pending, nodeError(IN_USE)], [], LATER), undefined);
    assert.deepEqual(growth([pending], [], LATER, { running: {} }), { needsDetach: false, problem });
    assert.deepEqual(growth([pending, nodeError(IN_USE)], [], LATER, { running: {} }), { needsDetach: true, problem });
  });

  it("tells the resizer's refusal of a volume in use from an error that may pass, and from one that has", () => {
    const failed = (message: string) => event("claim", "VolumeResizeFailed", message);
    const offline = failed("CSI driver x only supports offline expansion and volume is currently in-use");
    assert.equal(growth([], [offline])?.needsDetach, true);
    assert.equal(growth([], [event("claim", "Resizing", ""), failed(IN_USE)])?.needsDetach, true);
    assert.equal(growth([], [failed("rpc error: code = Unavailable")])?.needsDetach, false);
    assert.equal(growth([], [offline, event("claim", "Resizing", "", LATER)]), undefined);
    assert.deepEqual(growth([pending], [offline]), { awaitsMountSeconds: 60 });
  });
});

describe("comparing the members' data", () => {
  /** Each member is like the leader, or else has these digests. */
  const odd = (voters: number[], ...members: (true | string)[]) =>
    membersThatDiffer(
      members.map((hash, ordinal) => ({ ordinal, likeLeader: hash === true, digests: digestsIn(String(hash)) })),
      voters,
    );
  const [A, B, REFUSED] = ["80: 1\n100: -2\n", "80: 1\n100: 3\n", "hash is not executed"];

  it("names whoever is outvoted by voters that are equal, even the leader, whatever non-voters have copied from it", () => {
    assert.deepEqual(odd([0, 1, 2], true, true, true), []);
    assert.deepEqual(odd([0, 1, 2], true, A, true), [1]);
    assert.deepEqual(odd([0, 1, 2], true, A, `${A}180: 9\n`, true, true), [0, 3, 4]);
  });

  it("lets no followers outvote the leader that differ from each other, or cannot be compared", () => {
    assert.deepEqual(odd([0, 1, 2], true, A, B), [0, 1, 2]);
    assert.deepEqual(odd([0, 1, 2], true, REFUSED, REFUSED), [0, 1, 2]);
  });

  it("trusts nobody without an equal majority, advises no deletion, and waits while another voter may make one", () => {
    assert.deepEqual(odd([0, 1, 2], true, A), [0, 1]);
    assert.deepEqual(odd([0, 1, 2, 3, 4], true, true, A), [0, 1, 2]);
    const servers = [{ ...SILENT, differs: true }, { ...SILENT, differs: true }, SILENT];
    assert.equal(causeOfDifference(servers, 0, [0, 1, 2]), undefined);
    assert.match(causeOfDifference(servers, 0, [0, 1])!.message, /nothing tells which member is right\.$/);
  });
});
