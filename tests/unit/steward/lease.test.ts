import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import type { ConfigMap } from "kubernetes-types/core/v1";
import { instanceLabels } from "../../../components/common/contract/names";
import { decode } from "../../../components/common/contract/record-format";
import { Lease } from "../../../components/in-cluster/steward/kubernetes/lease";
import { FakeKube, goalOf } from "../../support/fake-kube";
import { until } from "../../support/shell";

const goal = goalOf();

function stewards(timing: { freshMs: number; callMs: number }) {
  const kube = new FakeKube();
  const podOf = (job: string) => ({
    metadata: {
      labels: {
        ...instanceLabels(goal),
        "app.kubernetes.io/component": "steward",
        "batch.kubernetes.io/job-name": job,
      },
    },
    status: { phase: "Running" },
  });
  const start = (job: string, since: string) => {
    const pod = podOf(job);
    (kube.objects.pods ??= []).push(pod);
    return { pod, lease: new Lease(goal, kube.client, { job, since }, timing) };
  };
  return { kube, start };
}

describe("the lease", () => {
  it("lets a new steward act only after the old one's last call, even if that one never ends", async () => {
    const timing = { freshMs: 300, callMs: 600 };
    const { start } = stewards(timing);
    const [old, order] = [start("old", "1"), [] as string[]];
    await old.lease.take();
    await old.lease.confirm();
    const callUntilRefused = async () => {
      for (let calls = 0; calls < 10; calls++) {
        await old.lease.confirm();
        await pause(timing.callMs);
        order.push("old");
      }
    };
    const takeOver = start("new", "2")
      .lease.take()
      .then(() => order.push("new"));
    await Promise.all([assert.rejects(callUntilRefused(), /The newer Job new has taken over/), takeOver]);
    assert.deepEqual(order, ["old", "new"]);
  });

  const ended = (name: string) => ({ containerStatuses: [{ name, state: { terminated: {} } }] });
  for (const [sign, status] of [
    ["the old steward's pod has ended", { phase: "Failed" }],
    ["the old steward has ended, whatever its pod's phase", ended("steward")],
  ] as const) {
    it(`waits no longer than until ${sign}`, async () => {
      const { kube, start } = stewards({ freshMs: 3_600_000, callMs: 0 });
      const old = start("old", "1");
      Object.assign(old.pod.status, ended("sidecar"));
      await old.lease.take();
      let isTaken = false;
      const taking = start("new", "2")
        .lease.take()
        .then(() => (isTaken = true));
      await until("the new steward's claim", () => kube.calls.length === 2);
      assert.equal(isTaken, false);
      Object.assign(old.pod.status, status);
      await taking;
    });
  }

  it("is neither taken nor released by a steward that is older than its holder", async () => {
    const { start } = stewards({ freshMs: 1000, callMs: 0 });
    await start("new", "2").lease.take();
    const { lease } = start("old", "1");
    for (const attempt of [() => lease.take(), () => lease.release()])
      await assert.rejects(attempt, /The newer Job new/);
  });

  it("goes from a repair to any update that is newer than the last, but to no older one", async () => {
    const { kube, start } = stewards({ freshMs: 0, callMs: 0 });
    const record = () => structuredClone(kube.objects.configmaps![0]!) as ConfigMap;
    const { lease: last } = start("last", "2");
    await last.take().then(() => last.release(true));
    const seen = record();
    await start("repair", "4").lease.borrow(seen);
    assert.equal(decode(record().data?.state).green, goal.update);
    await assert.rejects(start("cancelled", "1").lease.take(), /taken over/);
    await start("next", "3").lease.take();
    assert.equal(decode(record().data?.state).green, undefined);
    await assert.rejects(start("repair", "5").lease.borrow(seen), /conflict/);
  });

  it("is not confirmed by an answer that is already too old", async () => {
    const { start } = stewards({ freshMs: 0, callMs: 0 });
    const { lease } = start("only", "1");
    await lease.take();
    await assert.rejects(lease.confirm(), /too slowly/);
  });
});
