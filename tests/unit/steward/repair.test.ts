// Nights that are too rare to leave to chance. Each is also held to every check of the simulation.
import assert from "node:assert/strict";
import { AILMENTS } from "../../../components/common/contract/repair";
import { failedToLoad } from "../../../components/common/diagnosis/crash";
import type { Kube } from "../../../components/in-cluster/access/kube";
import { isLost } from "../../../components/in-cluster/steward/kubernetes/volumes";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import type { Night, Update } from "./simulation/script";
import { Story } from "./simulation/story";

/** The steps of each night, which follow a first deployment and these updates. */
function live(updates: Update[], nights: Night[], pace = 1) {
  const story = new Story({ policy: nextStep, recordOrphans: true });
  story.live({ rounds: [{ updates: [{}, ...updates, { nights } as Update] }], pace });
  const parts = story.log.join("\n").split(/^(?=UPDATE|REPAIR)/m);
  return parts.filter((part) => part.startsWith("REPAIR")).slice(0, nights.length);
}

const ACTS = /"do":"(writeRecord|restart|setVoters|\w+Claim)"/;
const damaged = (member: number): Night => ({ ailments: [["damaged", member]] });

describe("a repair", () => {
  it("does nothing for a healthy ensemble, nor for a member that comes back by itself", () => {
    for (const night of live([], [{}, { faults: [{ at: 2, kind: "drain", ordinal: 0 }] }]))
      assert.doesNotMatch(night, ACTS);
  });

  for (const ailment of ["claim", "damaged", "differs", "stuck", "voteless"] as const) {
    it(`mends any member in one run if ${AILMENTS[ailment]}`, () => {
      for (const member of [1, 2, 3]) {
        const [night = ""] = live([{ replicas: 5 }], [{ ailments: [[ailment, member]] }], member);
        assert.match(night, new RegExp(`Repairing zk-${member}: ${AILMENTS[ailment]}[^]*zk-${member} is repaired`));
      }
    });
  }

  it("replaces a lost volume only once it has been lost for the time allowed", () => {
    const [first = "", ...later] = live([], [{ ailments: [["lost", 1]] }, {}, {}]);
    assert.match(first, /The volume of zk-1 is lost[^]*"fail"/);
    assert.match(later.join(), /Deleting zk-1's PVC[^]*zk-1 is repaired/);
  });

  it("takes two broken members in two runs", () => {
    const nights = live(
      [{ replicas: 5 }],
      [
        {
          ailments: [
            ["damaged", 1],
            ["claim", 3],
          ],
        },
        {},
      ],
    );
    assert.deepEqual(
      nights.map((night) => night.match(/zk-\d(?= is repaired)/g)),
      [["zk-1"], ["zk-3"]],
    );
  });

  it("mends a leader that differs before a member that would copy its data", () => {
    const mended = [1, 2, 3, 4].map((holed) => {
      const ailments = [...damaged(0).ailments!, ["differs", holed] as ["differs", number]];
      const nights = live([{ replicas: 5 }, { founding: "restore" }, { template: "good" }], [{ ailments }, {}, {}, {}]);
      return nights
        .join()
        .match(/\d(?= is repaired)/g)!
        .join("")
        .replace(`${holed}`, "x");
    });
    // One of the four leads.
    assert.deepEqual(mended.sort(), ["0x", "0x", "0x", "x0"]);
  });

  it("backs off from a member that keeps breaking, and not from another", () => {
    const nights = live([{ replicas: 5 }], [damaged(1), damaged(1), damaged(1), damaged(2)]);
    assert.deepEqual(
      nights.map((night) => night.includes("is repaired")),
      [true, true, false, true],
    );
    assert.match(nights[2]!, /zk-1 has had 2 repairs in a day, so the next waits 15 minutes/);
  });

  it("only says so when there is no quorum", () => {
    const [night = ""] = live([], [{ ...damaged(1), faults: [{ at: 2, kind: "full disk", ordinal: 2 }] }]);
    assert.match(night, /There is no quorum, so nothing is repaired.*zk-2 has a full disk/);
    assert.doesNotMatch(night, ACTS);
  });

  for (const [standing, update] of [
    ["a canary", { template: "good", canary: 1 }],
    ["a red restore", { founding: "restore typo" }],
  ] as const) {
    it(`mends a member that has nothing to do with ${standing} that stands`, () => {
      for (const ailment of ["damaged", "differs", "claim"] as const) {
        const [night = ""] = live([update], [{ ailments: [[ailment, 0]] }]);
        assert.match(night, /zk-0 is repaired/);
      }
    });
  }

  /** The only member on the new template has a full disk, so that template is neither proved nor rolled back. */
  const unproved: Update = { template: "good", faults: [{ at: 2, kind: "full disk", ordinal: 4 }] };

  it("mends a damaged member in the pod that it has, if a new one would get a template that has not started", () => {
    const [night = ""] = live([{ replicas: 5 }, unproved], [damaged(0)]);
    assert.match(night, /zk-0 is repaired/);
    assert.doesNotMatch(night, /"restart"/);
  });

  it("leaves a member to the next update if its cure needs a pod from a template that has not started", () => {
    const [night = ""] = live([{ replicas: 5 }, unproved], [{ ailments: [["differs", 0]] }]);
    assert.match(night, /"a-repair-holds-back".*Repair waits for pulumi up to succeed/);
    assert.doesNotMatch(night, ACTS);
  });

  it("changes nothing when two of three members have each lost other znodes", () => {
    for (const whole of [0, 1, 2]) {
      const ailments = [0, 1, 2]
        .filter((member) => member !== whole)
        .map((member) => ["differs", member] as ["differs", number]);
      const nights = live([], [{ ailments }, {}]).join();
      assert.match(nights, /nothing tells which member is right/);
      assert.doesNotMatch(nights, ACTS);
    }
  });

  it("gives back a vote that a killed steward had taken", () => {
    const nights = [2, 3, 4, 5, 6, 7, 8].flatMap((killedAt) =>
      live([{ replicas: 5 }, { replicas: 4, killedAt }], [{}]),
    );
    assert.match(nights.join(), /Repairing zk-4: it has no vote[^]*zk-4 is repaired/);
  });
});

describe("a volume", () => {
  const on = (key: string) => ({ matchExpressions: [{ key, operator: "In", values: ["x"] }] });
  function lost(nodeSelectorTerms: object[], labelOfNodes: string, phase = "Bound") {
    const kube = {
      get: () => Promise.resolve({ spec: { nodeAffinity: { required: { nodeSelectorTerms } } } }),
      list: (_: string, { labelSelector = "" }) =>
        Promise.resolve(labelSelector === `${labelOfNodes} in (x)` ? [{}] : []),
    };
    return isLost(kube as unknown as Kube, { spec: { volumeName: "volume" }, status: { phase } });
  }

  it("is lost with its host or its PersistentVolume, and not with the nodes of its zone, rack or pool, or one of two hosts", async () => {
    const cases = [
      lost([on("kubernetes.io/hostname")], "other"),
      lost([], "other", "Lost"),
      lost([on("kubernetes.io/hostname")], "kubernetes.io/hostname"),
      lost([on("topology.ebs.csi.aws.com/zone")], "other"),
      lost([on("a/node"), on("b/node")], "b/node"),
      lost([], "other"),
    ];
    assert.deepEqual(await Promise.all(cases), [true, true, false, false, false, false]);
    const lostWith = (...keys: string[]) => Promise.all(keys.map((key) => lost([on(key)], "other")));
    assert.deepEqual(await lostWith("topology.topolvm.io/node", "openebs.io/nodename"), [true, true]);
    assert.deepEqual(await lostWith("topology.rook.io/rack", "example.com/node-pool"), [false, false]);
  });
});

describe("a crash", () => {
  it("is blamed on the data only if loading that failed, with room on the disk and in the heap", () => {
    const loading = "\n\tat org.apache.zookeeper.server.quorum.QuorumPeer.loadDataBase(QuorumPeer.java:1259)";
    const messages = [
      `CRC check failed${loading}`,
      `No space left on device${loading}`,
      `java.lang.OutOfMemoryError${loading}`,
      "This disk belongs to server id 2",
    ];
    assert.deepEqual(
      messages.map((message) => failedToLoad({ exitCode: 1, message })),
      [true, false, false, false],
    );
  });
});

describe("an update", () => {
  const GREEN = /"do":"finish"[^]*"do":"finish"/;
  /** The steps of the update that follows a first deployment. */
  function steps(update: Update, pace: number) {
    const story = new Story({ policy: nextStep, recordOrphans: true });
    story.live({ rounds: [{ updates: [{}, update] }], pace });
    return story.log.join("\n").split(/^UPDATE .*/m)[2]!;
  }

  for (const [what, update] of [
    ["is damaged in the middle of a roll", { template: "good", faults: [{ at: 3, kind: "damage", ordinal: 0 }] }],
    ["is damaged before the others leave", { replicas: 1, faults: [{ at: 2, kind: "damage", ordinal: 0 }] }],
    ["differs", { holes: [0] }],
    ["is damaged, and whose repair it cuts short", { nights: [{ ...damaged(0), killedAt: 15 }] }],
  ] as [string, Update][]) {
    it(`mends a member that ${what}, and ends green`, () => {
      for (const pace of [1, 2, 3]) {
        const story = steps(update, pace);
        assert.match(story, GREEN);
        if (!update.nights) assert.match(story, /Repairing zk-0[^]*zk-0 is repaired/);
      }
    });
  }
});
