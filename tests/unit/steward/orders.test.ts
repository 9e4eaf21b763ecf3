import assert from "node:assert/strict";
import { newCause } from "../../../components/common/contract/failure";
import { bootFile, EMPTY_RECORD } from "../../../components/common/contract/record";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import { awaitLeader } from "../../../components/in-cluster/steward/plan/election";
import { begin, carryOnFounding } from "../../../components/in-cluster/steward/plan/founding";
import { freeBackupVolume } from "../../../components/in-cluster/steward/plan/helpers";
import type { HelperState, Member } from "../../../components/in-cluster/steward/plan/observation";
import { checkOrder, removeOldSourcePod, startOrder } from "../../../components/in-cluster/steward/plan/replace-data";
import type { PlanContext } from "../../../components/in-cluster/steward/plan/rule";
import { firstToGo } from "../../../components/in-cluster/steward/plan/voters";
import { replaceDisk } from "../../../components/orders/replace-disk";
import { kindOf } from "../../../components/orders/table";
import { goalOf } from "../../support/fake-kube";

const SERVING = { uid: "1", ip: "10.0.0.9", scheduled: true, running: true, readySeconds: 1, predatesJob: true };

function context(
  recovery: object,
  { restorePod, ...seen }: Partial<PlanContext> & { restorePod?: HelperState } = {},
): PlanContext {
  const goal = goalOf({ recovery, backup: { keep: 1 } });
  return {
    goal,
    record: { ...EMPTY_RECORD, epoch: 5 },
    members: [],
    wanted: [],
    helpers: { restore: restorePod },
    kindOf,
    quietSeconds: 0,
    clock: 9,
    ...seen,
  };
}

function restorePodFor(recovery: object): HelperState {
  const step = startOrder(context(recovery));
  assert.ok(step?.do === "startHelper");
  return {
    ...SERVING,
    task: step.task,
    ageSeconds: 1,
    terminating: false,
    backingOff: false,
    succeeded: false,
    holdsBackups: true,
  };
}

/** The record once the members have been told to stop. */
function fenced(recovery: object) {
  const before = context(recovery, { restorePod: restorePodFor(recovery) });
  const step = startOrder(before);
  assert.ok(step?.do === "writeRecord");
  return { ...before.record, ...step.change };
}

describe("an order that has not ended", () => {
  const restore = (backup: string) => ({ restore: { id: "one", backup } });
  const moveIn = (host: string) => ({ fromEnsemble: { id: "one", servers: { 1: `${host}:2888:3888` } } });

  it("copies from the corrected servers, under the same id", () => {
    const record = fenced(moveIn("typo"));
    assert.equal(startOrder(context(moveIn("typo"), { record })), undefined);
    const step = startOrder(context(moveIn("right"), { record }));
    assert.match(step?.do === "startHelper" ? step.task : "", /right:2888:3888/);
  });

  it("does not restore the backup that it named before", () => {
    const restorePod = restorePodFor(restore("monday"));
    assert.equal(removeOldSourcePod(context(restore("monday"), { restorePod })), undefined);
    assert.equal(removeOldSourcePod(context(restore("friday"), { restorePod }))?.do, "deleteHelper");
  });

  it("waits for a restore pod whose trouble may pass, and says what it is", () => {
    const stepFor = (mayPass: boolean) => {
      const cause = newCause("volume", "cannot mount a volume", { mayPass });
      const restorePod = { ...restorePodFor(restore("monday")), readySeconds: undefined, cause };
      return startOrder(context(restore("monday"), { restorePod }));
    };
    const step = stepFor(true);
    assert.match(step?.do === "wait" ? step.why : "", /Its pod cannot mount a volume$/);
    assert.equal(stepFor(false)?.do, "fail");
  });

  it("waits to ask a voter for its room, while that one restarts", () => {
    const stepWith = (running: boolean) => {
      const members = [{ ordinal: 0, role: "silent", pod: { running } }] as Member[];
      const leader = { ordinal: 1, epoch: 5, voters: [0, 1], configVersion: 1n };
      const seen = context(restore("monday"), { restorePod: restorePodFor(restore("monday")), members, leader });
      return checkOrder({ ...seen, wanted: members, goal: { ...seen.goal, backup: { beforeUpdates: false } } })?.do;
    };
    assert.deepEqual([stepWith(false), stepWith(true)], ["wait", undefined]);
  });

  it("lets go of the backup volume at a red end, unless a founder may be copying from it", () => {
    const restorePod = restorePodFor(restore("monday"));
    assert.deepEqual(freeBackupVolume(context({}, { restorePod })), [
      { do: "deleteHelper", helper: "restore", isBookkeeping: true },
    ]);
    assert.deepEqual(freeBackupVolume(context({}, { restorePod, record: fenced(restore("monday")) })), []);
  });

  it("asks the founder for the way back once it has left the config", () => {
    const removed = context({}, { record: fenced(restore("monday")) });
    const step = carryOnFounding(removed);
    assert.ok(step?.do === "writeRecord");
    const boot = bootFile(removed.goal, { ...removed.record, ...step.change });
    assert.match(boot, /^withdrawnTo=5$/m);
    assert.doesNotMatch(boot, /source/);
  });

  it("is finished if the first release began it, since that kept no way back", () => {
    const record = fenced(restore("monday"));
    const step = carryOnFounding(
      context({}, { record: { ...record, founding: { ...record.founding!, previous: undefined } } }),
    );
    assert.match(step?.do === "startHelper" ? step.task : "", /monday/);
  });
});

describe("recovery.fromMember, while most voters' volumes do not attach", () => {
  it("waits for half of the timeout, and then takes them for lost", () => {
    const cause = newCause("volume", "cannot mount a volume", { mayPass: true });
    const members = [{ role: "looking" }, { role: "silent", cause }, { role: "silent", cause }].map(
      (state, ordinal) => ({ ...state, ordinal, pod: {}, claim: { capacity: "1Gi" } }),
    ) as Member[];
    const seen = { record: { ...EMPTY_RECORD, epoch: 5, voters: [0, 1, 2] }, members, wanted: members };
    const after = (quietSeconds: number) =>
      startOrder(context({ fromMember: { id: "one", member: 0 } }, { ...seen, quietSeconds }))?.do;
    assert.deepEqual([after(299), after(300)], ["wait", "writeRecord"]);
  });
});

describe("a claim that only the StatefulSet owns", () => {
  it("gets its second owner before a check that may end the update", () => {
    const { goal, ...seen } = context({ restore: { id: "one", backup: "monday" } });
    const claim = { disk: goal.disks[0], capacity: goal.disks[0]?.size, ownedByStatefulSet: true };
    const members = [0, 1, 2, 3].map((ordinal) => ({ ordinal, pod: { running: true }, claim })) as Member[];
    const statefulSet = { replicas: 3, deletesClaims: true };
    const record = {
      ...seen.record,
      peerLogin: "require" as const,
      pins: [{ order: "restore:one", backup: "monday", at: 1 }],
    };
    const step = nextStep(
      { ...seen, record, members, statefulSet },
      { ...goal, phase: "prepare", backup: { beforeUpdates: false } },
    );
    assert.equal(step.do, "ownClaim");
  });
});

describe("recovery.replaceDisk", () => {
  it("begins with a leader that differs, since a synced member would wait for it", () => {
    const members = [
      { ordinal: 0, role: "leader", synced: false },
      { ordinal: 1, role: "follower", synced: true },
    ];
    assert.equal(firstToGo(members as Member[])?.ordinal, 0);
  });

  it("remembers a leaver's claim, in case the order is corrected to name it", () => {
    const members = ["stays", "leaves"].map((uid, ordinal) => ({
      ordinal,
      claim: { uid, capacity: "1Gi" },
    })) as Member[];
    const step = replaceDisk.rules.afterResize!(
      context({ replaceDisk: { id: "one", member: 0 } }, { members, wanted: members.slice(0, 1) }),
    );
    assert.deepEqual(step?.do === "writeRecord" && step.change.replacing?.claims, ["stays", "leaves"]);
  });
});

describe("claims that something else made", () => {
  it("get no advice to start from one, since its log may have been kept elsewhere", () => {
    const members = [{ ordinal: 0, claim: { capacity: "1Gi" } }] as Member[];
    const step = begin(context({}, { record: EMPTY_RECORD, members }));
    assert.ok(step?.do === "fail");
    assert.deepEqual(step.message.match(/recovery\.\w+/g), ["recovery.fromEnsemble"]);
  });
});

describe("an ensemble with no leader, whose record has missed the last vote that was given", () => {
  it("is waited for while the member that may have that vote has yet to answer", () => {
    const silent = { role: "silent", synced: false, addressable: false } as const;
    const pod = { ...SERVING, terminating: false, backingOff: false };
    const members: Member[] = [
      { ...silent, ordinal: 0, cause: newCause("unschedulable", "has no node") },
      { ...silent, ordinal: 1, pod, role: "looking", lastZxid: 5n },
      { ...silent, ordinal: 2, pod },
    ];
    const record = { ...EMPTY_RECORD, epoch: 5, voters: [0, 1] };
    const stepWith = (some: Member[]) => awaitLeader(context({}, { record, members: some, wanted: some }))?.do;
    assert.deepEqual([stepWith(members), stepWith(members.slice(0, 2))], ["wait", "fail"]);
  });
});
