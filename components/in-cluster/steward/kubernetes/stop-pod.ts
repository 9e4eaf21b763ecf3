// Stops a member's pod so that no connection hangs: its Services must let go of it while its network is still up.
// They keep a pod that is not ready, for the elections, and so also one that is being deleted. The StatefulSet controller
// would put back a label that they select. So they are narrowed to the members' role, and the pod loses that label.
// The next pod has the label, so its Services find it even if the steward dies in between.
import { setTimeout as pause } from "node:timers/promises";
import type { JobGoal } from "../../../common/contract/goal";
import { externalName, NO_ROLE, POD_NAME_LABEL, podName, ROLE_LABEL } from "../../../common/contract/names";
import type { Kube } from "../../access/kube";
import type { ClusterState } from "./cluster-state";

/** The EndpointSlice controller puts a change off for a second if it comes right after the one before. */
const ENDPOINTS_SETTLE_MS = 200;

/** With null, the Service is as Pulumi made it. */
export function selectRole(kube: Kube, service: string, role: "member" | typeof NO_ROLE | null): Promise<unknown> {
  return kube.patch("services", service, { spec: { selector: { [ROLE_LABEL]: role } } });
}

/** An eviction may be refused by the disruption budget, and a deletion may not. */
export async function stopPod(
  kube: Kube,
  goal: JobGoal,
  { pods, services }: ClusterState,
  ordinal: number,
  how: "evict" | "delete",
): Promise<void> {
  const name = podName(goal, ordinal);
  const { metadata: { uid, labels } = {}, spec } = pods.get(name) ?? {};
  const isOpen = (service: string): boolean =>
    services.has(service) && !services.get(service)?.spec?.selector?.[ROLE_LABEL];
  await Promise.all([name, externalName(goal, ordinal)].filter(isOpen).map((one) => selectRole(kube, one, "member")));
  const hasRole = labels?.[ROLE_LABEL] === "member";
  // An adoption's old pod is out of its Services by now. It does not linger, so the steward waits instead.
  if (!hasRole && services.has(name)) await pause(goal.timers.lingerSeconds * 1000);

  // With no grace period, Kubernetes forgets a pod whose server still runs. A transform or a webhook may have set that.
  const grace = spec?.terminationGracePeriodSeconds === 0 ? { gracePeriodSeconds: 1 } : {};
  const deleteOptions = { preconditions: { uid }, ...grace };
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name }, deleteOptions };
  await (how === "evict"
    ? kube.create("pods", eviction, `/${name}/eviction`)
    : kube.delete("pods", name, { uid }, grace));
  if (!hasRole) return;
  await pause(ENDPOINTS_SETTLE_MS);
  // The pod may have gone already.
  await kube.patch("pods", name, { metadata: { uid, labels: { [ROLE_LABEL]: null } } }).catch(console.log);
}

/** Undoes the narrowing once the pod has gone, or if it was not stopped after all. Resolves to whether there was any. */
export async function widenServices(kube: Kube, { pods, services }: ClusterState): Promise<boolean> {
  const narrowed = [...services].filter(([, { spec: { selector = {} } = {} }]) => {
    const pod = selector[POD_NAME_LABEL];
    return pod && selector[ROLE_LABEL] === "member" && !pods.get(pod)?.metadata?.deletionTimestamp;
  });
  await Promise.all(narrowed.map(([name = ""]) => selectRole(kube, name, null)));
  return narrowed.length > 0;
}
