// Tells which pods a selector matches, during an adoption and after it.
import type { Pod } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import type { Goal } from "../../common/contract/goal";
import { POD_NAME_LABEL, podName, PORTS } from "../../common/contract/names";

export const POD_INDEX_LABEL = "apps.kubernetes.io/pod-index";

/** An empty selector matches every pod, and an absent one matches none. */
export function selects(selector: LabelSelector | undefined, { metadata }: Pod): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return (
    selector !== undefined &&
    [...exact, ...matchExpressions].every(({ key, operator, values }) => {
      const value = metadata?.labels?.[key];
      const isThere = value !== undefined && (!values?.length || values.includes(value));
      return isThere === (operator === "In" || operator === "Exists");
    })
  );
}

/** Unlike other selectors, a Service's empty selector matches no pod. */
export const serviceSelects = (selector: Record<string, string> = {}, pod: Pod): boolean =>
  Object.keys(selector).length > 0 && selects({ matchLabels: selector }, pod);

/** An old member, with the label that the adoption gives it. */
export const labelled = (goal: Goal, pod: Pod): Pod => ({
  ...pod,
  metadata: { ...pod.metadata, labels: { ...pod.metadata?.labels, app: goal.name } },
});

/** The names, labels and ports that the new members will have. */
export function newMembers(goal: Goal): Pod[] {
  const ports = (["client", "peer", "election", "metrics"] as const).map((name) => ({
    name,
    containerPort: PORTS[name],
  }));
  return goal.disks.map((_, ordinal) => {
    const name = podName(goal, ordinal);
    const labels = { ...goal.adopt?.labels?.member, [POD_NAME_LABEL]: name, [POD_INDEX_LABEL]: `${ordinal}` };
    return { metadata: { name, labels }, spec: { containers: [{ name: "zookeeper", ports }] } };
  });
}
