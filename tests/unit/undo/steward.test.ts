// What the steward says and waits for while an undo runs, and after one has stopped.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { instanceLabels, undoPodName } from "../../../components/common/contract/names";
import { EMPTY_RECORD } from "../../../components/common/contract/record";
import { type BegunUndo, UNDO_KEYS } from "../../../components/common/contract/undo";
import { Observer } from "../../../components/in-cluster/steward/kubernetes/observe";
import type { Servers } from "../../../components/in-cluster/steward/members/servers";
import type { PlanContext } from "../../../components/in-cluster/steward/plan/context";
import type { HelperState } from "../../../components/in-cluster/steward/plan/observation";
import { type Parts, Steward } from "../../../components/in-cluster/steward/update";
import { undo, undoWarnings } from "../../../components/orders/undo";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { FakeKube, goalOf } from "../../support/fake-kube";
import { specOf } from "../../support/spec";

const ORDER = { recovery: { undo: { id: "a", path: "/app/in", to: "0x1" } } };
const BEGUN: BegunUndo = { key: "undo:a", path: "/app/in", epoch: 5, tries: ["0x7"] };
const RUNNING: HelperState = {
  ...{ uid: "1", scheduled: true, running: false, terminating: false, backingOff: false, predatesJob: false },
  ...{ succeeded: false, holdsBackups: false, order: JSON.stringify(goalOf(ORDER).undo) },
};
const UNDONE = { made: 1, changed: 0, deleted: 0, spared: 0, before: "0x9" };

function context(config: object, seen: Partial<PlanContext>): PlanContext {
  const record = { ...EMPTY_RECORD, epoch: 5, peerLogin: "require" as const };
  return { goal: goalOf(config), record, members: [], wanted: [], quietSeconds: 0, clock: 9, ...seen };
}
const wordsOf = (pod: Partial<HelperState>, begun = BEGUN) =>
  JSON.stringify(undo(context(ORDER, { undoPod: { ...RUNNING, ...pod }, begunUndos: [begun] }))).replaceAll("\\", "");

function warnings(begun: BegunUndo, record = {}, config = {}) {
  const seen = context(config, { begunUndos: [begun], record: { ...EMPTY_RECORD, epoch: 5, ...record } });
  return undoWarnings(seen, seen.goal);
}

describe("the steward, with an undo", () => {
  afterEach(() => mock.timers.reset());

  it("tells the pod how the tenant that holds the path logs in, unless it is open only by default", () => {
    const wanted = [{ ordinal: 0, role: "leader", synced: true, addressable: true }] as const;
    const authOf = (hbase: object) => {
      const recovery = { undo: { id: "a", path: "/hbase/in", to: "0x1" } };
      const step = undo(context({ recovery, tenants: { hbase } }, { wanted }));
      return step?.do === "startUndo" && step.order.auth;
    };
    assert.deepEqual([{ auth: "open" }, {}].map(authOf), ["open", undefined]);
  });

  it("sees what a running undo pod has written in the record", async () => {
    const [kube, goal] = [new FakeKube(), goalOf(ORDER)];
    kube.objects.configmaps![0]!.data = {
      [UNDO_KEYS.progress]: "has started",
      [UNDO_KEYS.begun]: JSON.stringify([BEGUN]),
    };
    const status = { phase: "Running", containerStatuses: [{ name: "steward", state: { running: {} } }] };
    kube.objects.pods = [{ metadata: { name: undoPodName(goal), labels: instanceLabels(goal) }, status }];
    const servers = { observe: () => Promise.resolve({ servers: [] }) } as unknown as Servers;
    const { observation } = await new Observer(goal, kube.client, servers, "").observe();
    assert.deepEqual([observation.undoPod?.progress, observation.begunUndos], ["has started", [BEGUN]]);
  });

  it("offers the last try's zxid, names the earlier ones, and warns of znodes that clients wrote meanwhile", () => {
    const words = wordsOf({ undone: { ...UNDONE, skipped: 2 } }, { ...BEGUN, tries: ["0x7", "0x9"], hasEnded: true });
    assert.match(words, /To take that back, undo to "0x9"\. .* an earlier try began: "0x7"/);
    assert.match(words, /"note":"The undo left 2 znodes under \/app\/in alone/);
  });

  it("waits for a withdrawn undo to stop, and then warns of what it has done", () => {
    assert.equal(undo(context({}, { undoPod: { ...RUNNING, terminating: true } }))?.do, "wait");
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
      return Promise.resolve({ observation: { ...seen, undoPod, begunUndos: [BEGUN] } });
    };
    const parts = {
      goal: seen.goal,
      lease: { check: nothing },
      observer: { observe, revisions: { label: nothing } },
      actor: { labelClaims: nothing, widenServices: nothing, nudge: nothing },
      journal: { follow: nothing, waiting: (why: string, isProgress: boolean) => isProgress && told.push(why) },
    };
    await assert.rejects(
      new Steward(parts as unknown as Parts, onProgress).work(),
      /Waited 10 s .* for the undo, which has made 3 of 9 writes\.\nThe undo of \/app\/in is half done\. .*"0x7"\.$/,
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
