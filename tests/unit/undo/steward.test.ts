// What the steward says and waits for while an undo runs, and after one has stopped.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { helperPodName, instanceLabels } from "../../../components/common/contract/names";
import { EMPTY_RECORD } from "../../../components/common/contract/record";
import { type BegunUndo, begunUndosIn, NO_TENANT, UNDO_KEYS } from "../../../components/common/contract/undo";
import { Access } from "../../../components/in-cluster/access/members";
import { Observer } from "../../../components/in-cluster/steward/kubernetes/observe";
import { type Parts, work } from "../../../components/in-cluster/steward/loop";
import type { Servers } from "../../../components/in-cluster/steward/members/servers";
import { orderWarnings } from "../../../components/in-cluster/steward/next-step";
import type { HelperState } from "../../../components/in-cluster/steward/plan/observation";
import type { PlanContext } from "../../../components/in-cluster/steward/plan/rule";
import { UpdateRun } from "../../../components/in-cluster/steward/update";
import { kindOf } from "../../../components/orders/table";
import { undo } from "../../../components/orders/undo";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { FakeKube, goalOf } from "../../support/fake-kube";
import { specOf } from "../../support/spec";

const ORDER = { recovery: { undo: { id: "a", path: "/app/in", to: "0x1" } } };
const BEGUN: BegunUndo = { key: "undo:a", path: "/app/in", epoch: 5, tries: ["0x7"] };
const RUNNING: HelperState = {
  ...{ uid: "1", scheduled: true, running: false, terminating: false, backingOff: false, predatesJob: false },
  ...{ succeeded: false, holdsBackups: false, ageSeconds: 1, task: JSON.stringify(goalOf(ORDER).orders[0]) },
};
const UNDONE = { made: 1, changed: 0, deleted: 0, spared: 0, before: "0x9" };

const runUndo = undo.rules.withLeader!;

function context(config: object, { begun, ...seen }: Partial<PlanContext> & { begun?: BegunUndo }): PlanContext {
  const record = { ...EMPTY_RECORD, epoch: 5, peerLogin: "require" as const };
  const recordData = begun && { [UNDO_KEYS.begun]: JSON.stringify([begun]) };
  const nothing = { members: [], wanted: [], helpers: {}, quietSeconds: 0, clock: 9 };
  return { goal: goalOf(config), record, recordData, kindOf, ...nothing, ...seen };
}
const wordsOf = (pod: Partial<HelperState>, begun = BEGUN) =>
  JSON.stringify(runUndo(context(ORDER, { helpers: { undo: { ...RUNNING, ...pod } }, begun }))).replaceAll("\\", "");

function warnings(begun: BegunUndo, record = {}, config = {}) {
  const seen = context(config, { begun, record: { ...EMPTY_RECORD, epoch: 5, ...record } });
  return orderWarnings(seen, seen.goal, "succeeded");
}

describe("the steward, with an undo", () => {
  afterEach(() => mock.timers.reset());

  it("tells the pod how the tenant that holds the path logs in, unless it is open only by default", () => {
    const wanted = [{ ordinal: 0, role: "leader", synced: true, addressable: true }] as const;
    const authOf = (hbase: object) => {
      const recovery = { undo: { id: "a", path: "/hbase/in", to: "0x1" } };
      const step = runUndo(context({ recovery, tenants: { hbase } }, { wanted }));
      return step?.do === "startHelper" && step.args[1];
    };
    assert.deepEqual([{ auth: "open" }, {}].map(authOf), ["open", NO_TENANT]);
  });

  it("sees what a running undo pod has written in the record", async () => {
    const [kube, goal] = [new FakeKube(), goalOf(ORDER)];
    kube.objects.configmaps![0]!.data = {
      [UNDO_KEYS.progress]: "has started",
      [UNDO_KEYS.begun]: JSON.stringify([BEGUN]),
    };
    const status = { phase: "Running", containerStatuses: [{ name: "steward", state: { running: {} } }] };
    kube.objects.pods = [{ metadata: { name: helperPodName(goal, "undo"), labels: instanceLabels(goal) }, status }];
    const servers = { observe: () => Promise.resolve({ servers: [] }) } as unknown as Servers;
    const { observation } = await new Observer(goal, kube.client, servers, "").observe();
    assert.deepEqual(
      [observation.helpers.undo?.progress, begunUndosIn(observation.recordData)],
      ["has started", [BEGUN]],
    );
  });

  it("offers the last try's zxid, names the earlier ones, and warns of znodes that clients wrote meanwhile", () => {
    const words = wordsOf(
      { succeeded: true, report: JSON.stringify({ ...UNDONE, skipped: 2 }) },
      { ...BEGUN, tries: ["0x7", "0x9"], hasEnded: true },
    );
    assert.match(words, /To take that back, undo to "0x9"\. .* an earlier try began: "0x7"/);
    assert.match(words, /"note":"The undo left 2 znodes under \/app\/in alone/);
  });

  it("waits for a withdrawn undo to stop, and then warns of what it has done", () => {
    assert.equal(runUndo(context({}, { helpers: { undo: { ...RUNNING, terminating: true } } }))?.do, "wait");
    assert.match(warnings(BEGUN).join(), /\/app\/in is half done.*"0x7"/);
    assert.match(warnings({ ...BEGUN, hasEnded: true }).join(), /had ended before it left the config.*"0x7"/);
  });

  it("does not warn of an undo that it saw end, or of one in data that a restore has replaced", () => {
    assert.deepEqual(warnings({ ...BEGUN, hasEnded: true }, { done: [BEGUN.key] }), []);
    assert.deepEqual(warnings(BEGUN, { epoch: 6 }, { backup: {}, recovery: { restore: { id: 1, backup: "a" } } }), []);
    assert.equal(warnings(BEGUN, { epoch: 6 }, { recovery: { fromMember: { id: 1, member: 0 } } }).length, 1);
  });

  it("waits for as long as the undo advances, tells each advance, and then times out with the zxid to return to", async () => {
    mock.timers.enable({ apis: ["Date"] });
    const seen = context(
      { ...ORDER, rollout: { timeoutSeconds: 10 } },
      {
        begun: BEGUN,
        leader: { ordinal: 0, epoch: 5, voters: [0], configVersion: 1n },
        statefulSet: { revision: "a", replicas: 3, deletesClaims: false },
      },
    );
    const [told, onProgress] = [[] as string[], mock.fn()];
    const nothing = () => Promise.resolve();
    let looks = 0;
    const observe = () => {
      mock.timers.tick(8000);
      const undoPod = { ...RUNNING, progress: `has made ${Math.min(++looks, 3)} of 9 writes` };
      return Promise.resolve({ observation: { ...seen, helpers: { undo: undoPod } } });
    };
    const parts = {
      goal: seen.goal,
      lease: { check: nothing },
      observer: { observe, revisions: { label: nothing } },
      actor: { labelClaims: nothing, widenServices: nothing, nudge: nothing },
      journal: { follow: nothing, waiting: (why: string, isProgress: boolean) => isProgress && told.push(why) },
    } as unknown as Parts;
    await assert.rejects(
      work(parts, new UpdateRun(parts, new Access(undefined), onProgress)),
      /Waited 10 s .* for the undo. Its pod has made 3 of 9 writes\.\nThe undo of \/app\/in is half done\. .*"0x7"\.$/,
    );
    assert.deepEqual([looks, told.length, onProgress.mock.callCount()], [5, 3, 3]);
  });

  it("is not cut short by its Job's deadline or by Pulumi's", () => {
    const { metadata, spec } = stewardJob(specOf({ ...ORDER, rollout: { timeoutSeconds: 10 } }), "converge", {
      files: "",
    });
    const limits = [spec?.activeDeadlineSeconds, metadata?.annotations?.["pulumi.com/timeoutSeconds"]];
    assert.ok(limits.every((seconds) => Number(seconds) > 24 * 3600));
  });
});
