// Which Services and budgets concern the old pods.
import type { Pod, Service, ServicePort } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import type { Goal } from "../../../contract/goal";
import { PORTS } from "../../../contract/names";

/** New pods have these labels as the old ones do. */
const SHARED = ["app", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

export function selects(selector: LabelSelector | undefined, { metadata }: Pod): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  const all = [...exact, ...matchExpressions];
  // An empty one is for the whole namespace, and not the ensemble's to delete.
  return (
    all.length > 0 &&
    all.every(({ key, operator, values }) => {
      const value = metadata?.labels?.[key];
      const isThere = value !== undefined && (!values?.length || values.includes(value));
      return isThere === (operator === "In" || operator === "Exists");
    })
  );
}

/** The patch after which a Service leads to old and new members alike. Absent if it needs none. */
export function redirection(goal: Goal, { metadata, spec = {} }: Service, old: readonly Pod[]): object | undefined {
  const pod = old.find((one) => selects({ matchLabels: spec.selector }, one));
  const named = pod?.spec?.containers.flatMap(({ ports = [] }) => ports);
  const isTwin = goal.adopt?.services.some((ours) => ours.metadata?.name === metadata?.name);
  const ports = (spec.ports ?? []).map(({ port, targetPort, name, nodePort }): ServicePort => ({
    port,
    targetPort: named?.find((one) => one.name === targetPort)?.containerPort ?? targetPort,
    // Kubernetes keeps a NodePort that an update leaves out only under the same name.
    name: isTwin && nodePort && port === PORTS.client ? "client" : name,
  }));
  const leadsToServer = ports.some(({ targetPort }) => targetPort === PORTS.client || targetPort === PORTS.peer);
  const dropped = Object.keys(spec.selector ?? {}).filter((key) => !SHARED.includes(key));
  const changed = ports.filter(
    ({ targetPort, name }, index) =>
      targetPort !== spec.ports?.[index]?.targetPort || name !== spec.ports?.[index]?.name,
  );
  if (!pod || !leadsToServer || dropped.length + changed.length === 0) return undefined;
  return {
    metadata: { resourceVersion: metadata?.resourceVersion },
    spec: { selector: { ...Object.fromEntries(dropped.map((key) => [key, null])), app: goal.name }, ports },
  };
}
