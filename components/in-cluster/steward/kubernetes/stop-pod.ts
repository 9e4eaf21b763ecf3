// Stops a member's pod so that no client's connection hangs.
//
// The member's Services must drop the pod while its network is still up. But they keep a pod that is not ready, for the
// elections, and so they also keep one that is being deleted. The StatefulSet controller would restore any label that
// they usually select. So:
// 1. Narrow the Services' selectors to the label of the members' role.
// 2. Evict or delete the pod, and take that label off it.
// 3. Widen the selectors again once the pod is gone. The next pod has the label, so it is found even if the steward
//    dies first.
import { setTimeout as pause } from "node:timers/promises";
import type { JobGoal } from "../../../common/contract/goal";
import { externalName, NO_ROLE, POD_NAME_LABEL, podName, ROLE_LABEL } from "../../../common/contract/names";
import type { Kube } from "../../access/kube";
import type { ClusterState } from "./cluster-state";

/** The EndpointSlice controller delays a change by a second if it comes right after another. */
const ENDPOINTS_SETTLE_MS = 200;

/** Adds the role to the Service's selector. With null, the selector is again as Pulumi made it. */
export function selectRole(kube: Kube, service: string, role: "member" | typeof NO_ROLE | null): Promise<unknown> {
  return kube.patch("services", service, { spec: { selector: { [ROLE_LABEL]: role } } });
}

/** The PodDisruptionBudget may refuse an eviction, but not a deletion. */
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
  // An adoption's old pod has no role label, so its Services have dropped it by now. It does not linger as our pods do,
  // so the steward waits here instead.
  if (!hasRole && services.has(name)) await pause(goal.timers.lingerSeconds * 1000);

  // A transform or a webhook may have set no grace period. Kubernetes would then forget the pod while its server still
  // runs.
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

/**
 * Widens the selectors again once the pod is gone, or if it was not stopped after all. Resolves to whether any Service
 * has changed.
 */
export async function widenServices(kube: Kube, { pods, services }: ClusterState): Promise<boolean> {
  const narrowed = [...services].filter(([, { spec: { selector = {} } = {} }]) => {
    const pod = selector[POD_NAME_LABEL];
    return pod && selector[ROLE_LABEL] === "member" && !pods.get(pod)?.metadata?.deletionTimestamp;
  });
  await Promise.all(narrowed.map(([name = ""]) => selectRole(kube, name, null)));
  return narrowed.length > 0;
}
