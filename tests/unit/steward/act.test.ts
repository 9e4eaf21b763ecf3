import assert from "node:assert/strict";
import type { Pod } from "kubernetes-types/core/v1";
import { PINS_VARIABLE } from "../../../components/common/contract/backups";
import { PLACEHOLDER_CLASS } from "../../../components/common/contract/names";
import { ApiError } from "../../../components/in-cluster/access/kube";
import { Access } from "../../../components/in-cluster/access/members";
import { Actor } from "../../../components/in-cluster/steward/kubernetes/act";
import type { ClusterState } from "../../../components/in-cluster/steward/kubernetes/cluster-state";
import { bookkeeping, type ClusterChange } from "../../../components/in-cluster/steward/plan/step";
import { helperPods } from "../../../components/pulumi-program/manifests/helper-pods";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { FakeKube, goalOf } from "../../support/fake-kube";
import { specOf } from "../../support/spec";

const CONFIG = { backup: {}, recovery: { restore: { id: 1, backup: "monday" } } };
const PINS = [{ order: "restore:$(HOME)", backup: "monday", at: 1 }];
const owners = [
  ["ConfigMap", "record"],
  ["StatefulSet", "set"],
  ["Backup", "theirs"],
].map(([kind, uid]) => ({ apiVersion: "v1", name: "", kind: kind!, uid: uid! }));
const claim = {
  metadata: { name: "zookeeper-data-zookeeper-1", uid: "claim", resourceVersion: "5", ownerReferences: owners },
};

async function callsFor(
  change: ClusterChange,
  kube = new FakeKube(),
  recordVersion = "1",
  spec = {},
  seen: typeof claim & { spec?: object } = claim,
) {
  kube.objects.persistentvolumeclaims = [structuredClone(seen)];
  const cluster = {
    observation: { members: [], record: { pins: PINS } },
    record: { metadata: { uid: "record", resourceVersion: recordVersion } },
    pods: new Map([["zookeeper-1", { metadata: { uid: "pod" }, spec }]]),
    services: new Map(),
    claims: new Map([[claim.metadata.name, seen]]),
  } as unknown as ClusterState;
  await new Actor(goalOf(CONFIG), kube.client, new Access(undefined), helperPods(specOf(CONFIG))).act(
    bookkeeping(change),
    cluster,
  );
  return kube.calls;
}

describe("acting on a step", () => {
  it("ends a placeholder's deletion itself before it creates the claim, and never that of another claim", async () => {
    const replace = (storageClassName: string) =>
      callsFor(
        { do: "createClaim", owner: 1, disk: { size: "1Gi" } },
        new FakeKube(),
        "1",
        {},
        { ...claim, spec: { storageClassName } },
      );
    const [ofPlaceholder, ofOther] = [await replace(PLACEHOLDER_CLASS), await replace("gp3")];
    assert.deepEqual(
      [ofPlaceholder, ofOther].map((calls) => calls.map(([verb]) => verb).join()),
      ["delete,patch,create", "delete,create"],
    );
    assert.deepEqual(ofPlaceholder[1]![2], {
      metadata: { uid: "claim", "$deleteFromPrimitiveList/finalizers": ["kubernetes.io/pvc-protection"] },
    });
  });

  it("restarts through the disruption budget, and only the pod that was seen", async () => {
    const [call] = await callsFor({ do: "restart", member: 1 });
    assert.equal(call?.[1], "pods/zookeeper-1/eviction");
    assert.deepEqual((call[2] as { deleteOptions: object }).deleteOptions, { preconditions: { uid: "pod" } });
  });

  it("gives a pod that has no grace period a second, so that it is not forgotten while its server runs", async () => {
    const [call] = await callsFor({ do: "restart", member: 1 }, undefined, "1", { terminationGracePeriodSeconds: 0 });
    const expected = { preconditions: { uid: "pod" }, gracePeriodSeconds: 1 };
    assert.deepEqual((call![2] as { deleteOptions: object }).deleteOptions, expected);
  });

  it("deletes only the version of a claim that was seen", async () => {
    assert.deepEqual(await callsFor({ do: "deleteClaim", owner: 1 }), [
      ["delete", `persistentvolumeclaims/${claim.metadata.name}`, { uid: "claim", resourceVersion: "5" }],
    ]);
  });

  it("writes nothing over a record that has changed since it was seen", async () => {
    await assert.rejects(callsFor({ do: "writeRecord", change: { epoch: 2 } }, undefined, "0"), /conflict/);
  });

  it("takes both of our owners off a claim in one call, and no one else's", async () => {
    const ownerReferences = ["record", "set"].map((uid) => ({ uid, $patch: "delete" }));
    assert.deepEqual(await callsFor({ do: "disownClaim", owner: 1 }), [
      ["patch", "persistentvolumeclaims", { metadata: { ownerReferences } }],
    ]);
  });

  it("tells a safety copy which backups it must not push out, in text that Kubernetes does not expand", async () => {
    const [call] = await callsFor({
      do: "startHelper",
      helper: "backup",
      template: "backup",
      task: "",
      args: ["before-restore"],
    });
    const { args, env } = (call?.[2] as Pod).spec!.containers[0]!;
    const value = '[{"order":"restore:$$(HOME)","backup":"monday","at":1}]';
    assert.deepEqual([args, env?.at(-1)], [["before-restore"], { name: PINS_VARIABLE, value }]);
  });

  it("tells a class that cannot expand from a Role that is not honoured yet", async () => {
    const grow = (message: string) => {
      const kube = Object.assign(new FakeKube(), { patch: () => Promise.reject(new ApiError(403, message)) });
      return callsFor({ do: "growClaim", owner: 1, size: "2Gi" }, kube);
    };
    await assert.rejects(grow("the storageclass must support resize"), { topic: "a-disk-cannot-be-used" });
    await assert.rejects(grow('User "steward" cannot patch resource'), ApiError);
  });
});

describe("the steward's deadline", () => {
  it("fits a timer under the longest timeouts", () => {
    const spec = specOf({
      replicas: 9,
      tls: { secretName: "tls" },
      rollout: { timeoutSeconds: 86_400, minReadySeconds: 3600 },
    });
    const env = stewardJob(spec, "converge", { files: "files", tenants: "tenants" }).spec?.template.spec?.containers[0]
      ?.env;
    assert.ok(Number(env?.find(({ name }) => name === "DEADLINE_SECONDS")?.value) * 1000 < 2 ** 31);
  });
});
