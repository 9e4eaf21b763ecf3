// Changes a Service of the old ensemble so that it selects new members too.
import type { Pod, Service, ServicePort } from "kubernetes-types/core/v1";
import type { Goal } from "../../../../common/contract/goal";
import { POD_NAME_LABEL, PORTS } from "../../../../common/contract/names";
import { POD_INDEX_LABEL, serviceSelects } from "../../../../orders/adopt/labels";

/** Old and new pods both have these labels. */
const SHARED = ["app", POD_NAME_LABEL, POD_INDEX_LABEL];

/** The patch that makes the Service select old and new members alike. Absent if the Service needs none. */
export function redirection(goal: Goal, { metadata, spec = {} }: Service, old: readonly Pod[]): object | undefined {
  const pod = old.find((one) => serviceSelects(spec.selector, one));
  const named = pod?.spec?.containers.flatMap(({ ports = [] }) => ports);
  const hasOurName = goal.adopt?.services.some((ours) => ours.metadata?.name === metadata?.name);
  const ports = (spec.ports ?? []).map(({ port, targetPort, name, nodePort }): ServicePort => ({
    port,
    targetPort: named?.find((one) => one.name === targetPort)?.containerPort ?? targetPort,
    // If an update leaves the NodePort out, Kubernetes keeps it only if the port's name stays the same. So the port
    // gets our name now.
    name: hasOurName && nodePort && port === PORTS.client ? "client" : name,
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
