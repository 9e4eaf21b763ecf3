import assert from "node:assert/strict";
import { POD_NAME_LABEL, ROLE_LABEL } from "../../../components/common/contract/names";
import type { ClusterState } from "../../../components/in-cluster/steward/kubernetes/cluster-state";
import { stopPod, widenServices } from "../../../components/in-cluster/steward/kubernetes/stop-pod";
import { FakeKube, goalOf } from "../../support/fake-kube";

const OWN_SERVICES = ["zookeeper-1", "zookeeper-1-external"];
const selecting = (role: string | null) => [
  "patch",
  "services",
  { metadata: undefined, spec: { selector: { [ROLE_LABEL]: role } } },
];

function given(metadata: object, role?: string) {
  const kube = new FakeKube();
  const pod = { metadata: { name: "zookeeper-1", uid: "pod", ...metadata } };
  const spec = { selector: { [POD_NAME_LABEL]: "zookeeper-1", [ROLE_LABEL]: role } };
  const services = OWN_SERVICES.map((name) => ({ metadata: { name }, spec }));
  Object.assign(kube.objects, structuredClone({ pods: [pod], services }));
  const byName = (items: { metadata: { name: string } }[]) => new Map(items.map((one) => [one.metadata.name, one]));
  return { kube, cluster: { pods: byName([pod]), services: byName(services) } as unknown as ClusterState };
}

describe("stopping a member's pod", () => {
  it("narrows its Services first, and takes its role away only once it is being deleted", async () => {
    const { kube, cluster } = given({ labels: { [ROLE_LABEL]: "member" } });
    await stopPod(kube.client, goalOf({}), cluster, 1, "delete");
    assert.deepEqual(kube.calls, [
      selecting("member"),
      selecting("member"),
      ["delete", "pods/zookeeper-1", { uid: "pod" }],
      ["patch", "pods", { metadata: { uid: "pod", labels: { [ROLE_LABEL]: null } } }],
    ]);
  });

  for (const [state, metadata, role, calls] of [
    ["leaves its Services narrow while it is being deleted", { deletionTimestamp: "now" }, "member", []],
    ["widens its Services once a pod is there to stay", {}, "member", [selecting(null), selecting(null)]],
    ["leaves a leaver's Service closed", {}, "nobody", []],
  ] as const) {
    it(state, async () => {
      const { kube, cluster } = given(metadata, role);
      await widenServices(kube.client, cluster);
      assert.deepEqual(kube.calls, calls);
    });
  }
});
