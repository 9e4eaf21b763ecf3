// Stories that are too rare to leave to chance. Each is also held to every check of the simulation.
import assert from "node:assert/strict";
import { causeOfCrash } from "../../../components/common/diagnosis/crash";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import { strike } from "./simulation/faults";
import { type Fault, lasting, type Night, type Script, type Update } from "./simulation/script";
import { misreading } from "./simulation/search";
import { Story } from "./simulation/story";
import type { Driver } from "./simulation/volumes";

const PACES = [1, 2, 3, 4, 5];

/** What the user reads in each update, the last ones being those that mend the ensemble. */
function live(updates: Update[], driver?: Driver, pace = 1): string[] {
  const story = new Story({ policy: nextStep, recordOrphans: true });
  story.live({ rounds: [{ updates }], driver, pace });
  return story.log
    .join("\n")
    .split(/^UPDATE .*/m)
    .slice(1);
}

const atOnce = (kind: Fault["kind"], ...ordinals: number[]) => ordinals.map((ordinal) => ({ at: 2, kind, ordinal }));
const remounted = (log = "") => [...log.matchAll(/Restarting zk-(\d): its disk/g)].map(([, ordinal]) => ordinal);
const GREEN = /"do":"finish"[^]*"do":"finish"/;

describe("a larger disk", () => {
  it("costs no restart if it grows in use", () => {
    const [, grown = ""] = live([{}, { growDisks: true }]);
    assert.match(grown, GREEN);
    assert.doesNotMatch(grown, /"restart"/);
  });

  for (const driver of ["at a mount", "at a mount, silently"] as const) {
    it(`costs each member one restart, after a backup and with the leader last, if it grows ${driver}`, () => {
      const [, grown = ""] = live([{}, { growDisks: true, flipBackupsBeforeUpdates: true }], driver);
      assert.deepEqual(remounted(grown), ["2", "1", "0"]);
      assert.match(grown, /The backup is taken[^]*Restarting zk-2/);
      assert.match(grown, GREEN);
    });
  }

  it("pauses at the canary, and goes on without it", () => {
    const [, paused, rest] = live([{}, { growDisks: true, canary: 1 }], "at a mount");
    assert.deepEqual([remounted(paused), remounted(rest)], [["2"], ["1", "0"]]);
    assert.match(paused!, /"behind":\[0,1\],"keys":\["storage.size"\]/);
  });

  it("restarts nobody after a halt", () => {
    const [, halted = ""] = live([{}, { growDisks: true, haltedAt: 8 }], "at a mount, silently");
    assert.match(halted, /Growing zk-2[^]*is halted/);
    assert.deepEqual(remounted(halted), []);
  });

  it("is refused with no restart if it must be detached, and the advice gets it", () => {
    const [, refused = "", , replaced = ""] = live([{}, { growDisks: true }], "only detached");
    assert.match(refused, /"fail".*replaceDisk: \{id: <new id>, members: \[0, 1, 2\]\}/);
    assert.doesNotMatch(refused, /"restart"/);
    assert.match(replaced, GREEN);
  });

  for (const driver of ["in use", "at a mount, silently"] as const) {
    it(`brings back members whose disks are all full, in one update, if it grows ${driver}`, () => {
      const [, full, grown] = live([{}, { faults: atOnce("full disk", 0, 1, 2) }, { growDisks: true }], driver);
      assert.match(full!, /"fail".*has a full disk/);
      assert.match(grown!, GREEN);
    });
  }

  it("makes room for a restore in the same update", () => {
    const update = { growDisks: true, founding: "restore", faults: atOnce("disks fill", 0) } as const;
    const [, restored = ""] = live([{}, update], "at a mount");
    assert.deepEqual(remounted(restored.split("Stopping every member")[0]), ["2", "1", "0"]);
    assert.match(restored, GREEN);
  });
});

describe("a full disk whose PVC is being deleted, on a member that the quorum needs", () => {
  /** The updates that follow the advice. */
  function afterTheAdvice(driver: Driver) {
    const story = new Story({ policy: nextStep, recordOrphans: true });
    story.live({ rounds: [{ updates: [{ replicas: 2 }] }], pace: 1 });
    story.cluster.claims[1]!.terminating = true;
    strike(story.cluster, { at: 0, kind: "full disk", ordinal: 1 }, 2);
    story.live({ rounds: [{ updates: [] }], driver, pace: 1 });
    const log = story.log.join("\n");
    assert.match(log, /zk-1 has a full disk, and storage.size does not grow a PVC that is being deleted/);
    return log.slice(log.indexOf("kubectl edit pvc"));
  }

  it("is grown by hand, and no member is rebuilt", () => {
    assert.doesNotMatch(afterTheAdvice("in use"), /Stopping every member/);
  });

  it("takes a rebuild from another member if it cannot grow in use", () => {
    assert.match(afterTheAdvice("at a mount"), /Stopping every member/);
  });
});

describe("a damaged log that looks like a transaction that is too large", () => {
  const tooLarge = causeOfCrash({ exitCode: 1, message: "Unreasonable length = 317325312" });
  // A container that has ended is not ready, though the model's probe may be late to say so.
  const policy = misreading(({ pod }) =>
    pod?.cannotLoad ? { cause: tooLarge, pod: { ...pod, readySeconds: undefined } } : {},
  );

  it("is repaired within a rolling restart, once another member works on the new template", () => {
    for (const pace of PACES) {
      const story = new Story({ policy, recordOrphans: true });
      const updates: Update[] = [{}, { template: "good", canary: 1 }, { faults: atOnce("damage", 1) }];
      story.live({ rounds: [{ updates }], pace });
      const [, , , rest = ""] = story.log.join("\n").split(/^UPDATE .*/m);
      assert.match(rest, /Repairing zk-1: it cannot load its data[^]*zk-1 is repaired/);
      assert.match(rest, GREEN);
    }
  });
});

describe("a restart for a larger disk, ahead of a restore", () => {
  const update: Update = { growDisks: true, founding: "restore", faults: atOnce("disks fill", 0) };

  it("waits until the members that join have their votes", () => {
    const [, restored] = live([{ replicas: 2 }, { ...update, replicas: 3 }], "at a mount");
    assert.match(restored!, /Making zk-2 a voter[^]*its disk grows[^]*Stopping every member/);
  });
});

describe("the backup volume", () => {
  it("is taken from the restore pod of an earlier try, for the backup before the next", () => {
    const tight = { flipBackupsBeforeUpdates: true, founding: "restore", faults: atOnce("disks fill", 0) } as const;
    const [, refused, again = ""] = live([{}, tight]);
    assert.match(refused!, /"fail".*for the copy/);
    assert.match(again, /The backup is taken[^]*"startHelper","helper":"restore"[^]*Stopping every member/);
    assert.match(again, GREEN);
  });
});

describe("a bucket", () => {
  const STOPS = /"do":"(restart|stop|setVoters|startHelper","helper":"restore)"/;

  it("that is wrong fails its update before anything else in it touches a member", () => {
    for (const change of [
      { template: "good" },
      { replicas: 1 },
      { founding: "restore" },
      { replaceDisk: [1] },
    ] satisfies Update[]) {
      const [, wrong = ""] = live([{}, { bucket: "typo", ...change }]);
      assert.match(wrong, /"fail".*backup.remote/);
      assert.doesNotMatch(wrong, STOPS);
    }
  });

  it("is checked once, so a store that is down stops no later update", () => {
    const [first, later = ""] = live([{ bucket: "good" }, { template: "good", faults: atOnce("store down", 0) }]);
    assert.match(first!, /"template":"bucket".*"args":\[\]/);
    assert.doesNotMatch(later, /"template":"bucket"/);
    assert.match(later, GREEN);
  });

  it("that is wrong lets a broken member be repaired first, and then fails the update", () => {
    const [, , repair = ""] = live([{}, { template: "bad", killedAt: 9 }, { template: "good", bucket: "typo" }]);
    assert.match(repair, /"do":"(restart|stop)"[^]*"template":"bucket"[^]*"fail".*backup.remote/);
  });
});

describe("recovery.fromMember", () => {
  it("does not run, once refused, because a destroy and fewer replicas leave voters out", () => {
    const log = live([
      { replicas: 4 },
      { founding: "fromMember", holes: [0] },
      { replicas: 2, keepOrders: true, thenDestroy: true },
    ]).join();
    assert.match(log, /leaves out zk-2, zk-3.*Keep 4[^]*a quorum is serving/);
    assert.doesNotMatch(log, /Stopping every member/);
  });

  it("does not run, once refused, because volumes are slow to attach after a destroy", () => {
    const log = live([
      {},
      { founding: "fromMember", thenDestroy: true },
      { keepOrders: true, faults: atOnce("slow volume", 1, 2) },
    ]).join();
    assert.match(log, /is not attached/);
    assert.doesNotMatch(log, /Stopping every member/);
  });

  it("settles a tie", () => {
    // A member comes to differ just as a killed steward's last call makes it the second voter.
    const logs = Array.from({ length: 25 }, (_, killedAt) => live([{ killedAt }, { holes: [1] }]).join());
    const ties = logs.filter((log) => log.includes("nothing tells which"));
    assert.ok(ties.length > 0, "no story had a tie");
    for (const log of ties) assert.match(log, /Stopping every member for recovery.fromMember/);
  });
});

describe("a first founding that a destroy cut short", () => {
  it("is begun again on the same member, which keeps its writes", () => {
    const updates: Update[] = [{ template: "bad" }, { template: "good", founding: "restore typo", thenDestroy: true }];
    for (const pace of PACES)
      assert.match(live(updates, "in use", pace).at(-1)!, /Bootstrapping a new ensemble on zk-0[^]*Stopping zk-0/);
  });
});

describe("a restore that is removed when it has already replaced the data", () => {
  it("is remembered, so that another order under its id is refused", () => {
    const stories = Array.from({ length: 40 }, (_, killedAt) =>
      live([{}, { founding: "restore", killedAt }, {}, { founding: "restore typo", reuseIds: true }]),
    );
    const late = stories.filter(([, , removed]) => removed!.includes("had replaced the data before it was removed"));
    assert.ok(late.length > 0);
    for (const [, , , reused] of late) assert.match(reused!, /has run already, for a different request/);
  });
});

describe("a restore whose founder loses its volume", () => {
  const faults = lasting("lose the founder", 0);

  for (const keepOrders of [true, undefined] as const) {
    it(`starts from another member under a new id, and not before, if the order ${keepOrders ? "stays" : "goes"}`, () => {
      const [, lost, again, ...rest] = live([{}, { founding: "restore", faults }, { keepOrders }]);
      for (const log of [lost!, again!]) assert.match(log, /"fail".*zk-0 has no node.*a new id/);
      assert.doesNotMatch(again!, /Stopping every member/);
      assert.match(rest.join(), /Bootstrapping the ensemble again on zk-1[^]*Deleting zk-0's disk/);
    });
  }
});

describe("several faults at once", () => {
  /** All that the user reads, at each pace. */
  const atEachPace = (script: Omit<Script, "pace">) =>
    PACES.map((pace) => {
      const story = new Story({ policy: nextStep, recordOrphans: true });
      story.live({ ...script, pace });
      return story.log.join("\n");
    }).join("\n");
  const adopts = { replicas: 3, isChart: false };

  it("names a full disk too when another member has lost its node", () => {
    const nights: Update["nights"] = [{ ailments: [["lost", 0]] }];
    const updates: Update[] = [{ holes: [2], faults: atOnce("full disk", 1), nights }, {}];
    assert.match(atEachPace({ rounds: [{ updates: [{ replicas: 5 }] }, { updates }] }), /"fail".*zk-1 has a full disk/);
  });

  it("lets no member copy a leader that differs, when another has lost its volume", () => {
    const unattended: Night = {
      ailments: [
        ["lost", 4],
        ["differs", 3],
      ],
    };
    const log = atEachPace({ rounds: [{ updates: [{}], unattended }], adopts: { ...adopts, replicas: 5 } });
    assert.match(log, /"do":"stop","member":3/);
    assert.doesNotMatch(log, /zk-4 holds other data/);
  });

  it("lets no two members that differ hand the lead, and the damage, back and forth", () => {
    const rounds: Script["rounds"] = [
      { updates: [{ replicas: 5 }] },
      {
        updates: [{ template: "good" }],
        unattended: {
          ailments: [
            ["differs", 3],
            ["differs", 4],
          ],
        },
      },
    ];
    assert.match(atEachPace({ rounds }), /which differs too, so that it is not elected next/);
  });

  it("goes on with an adoption whose crashing new member has a claim that is being deleted", () => {
    const updates: Update[] = [{ template: "bad" }, { faults: atOnce("delete claim", 0) }];
    assert.match(atEachPace({ rounds: [{ updates }], adopts }), /Restarting zk-0: its PVC is being deleted/);
  });

  it("takes over an old member that never rejoins, though a sidecar has spent the disruption budget", () => {
    const story = new Story({ policy: nextStep, recordOrphans: true });
    const updates: Update[] = [
      { faults: [{ at: 25, kind: "slow election", ordinal: 0 }], killedAt: 56 },
      { template: "dead sidecar", faults: [{ at: 9, kind: "crash", ordinal: 1 }], blurred: true },
      {},
    ];
    story.live({ rounds: [{ updates }], adopts, pace: 1258649126 });
    assert.match(story.log.join("\n"), /"do":"stop".*Taking over zk-1/);
  });

  it("tells the user of a lone founder that is lost to add members", () => {
    const updates: Update[] = [{ founding: "restore", faults: lasting("lose the founder", 0) }, { replicas: 1 }];
    assert.match(atEachPace({ rounds: [{ updates }] }), /raise replicas to 3 and give recovery.restore/);
  });
});
