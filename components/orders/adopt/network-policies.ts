// Works out which connections the NetworkPolicies of one namespace allow.
import type { Pod } from "kubernetes-types/core/v1";
import type {
  NetworkPolicy,
  NetworkPolicyEgressRule,
  NetworkPolicyIngressRule,
  NetworkPolicyPeer,
  NetworkPolicyPort,
} from "kubernetes-types/networking/v1";
import { selects } from "./labels";

export interface Connection {
  readonly from: Pod;
  readonly to: Pod;
  readonly port: number;
}

/** The policies that apply to this pod in this direction. They add up. If there is none, everything is allowed. */
export function governing(policies: readonly NetworkPolicy[], type: "Ingress" | "Egress", pod: Pod): NetworkPolicy[] {
  return policies.filter(({ spec }) => spec?.policyTypes?.includes(type) && selects(spec.podSelector ?? {}, pod));
}

/** Replaces port names with numbers. A name means the port of that name on the pod that is dialled. */
function numbered(ports: NetworkPolicyPort[] | undefined, { spec }: Pod): NetworkPolicyPort[] | undefined {
  const named = spec?.containers.flatMap(({ ports = [] }) => ports).filter(({ name }) => name);
  return ports?.map((one) => ({
    ...one,
    port: named?.find(({ name }) => name === one.port)?.containerPort ?? one.port,
  }));
}

export const ingressRules = (policies: readonly NetworkPolicy[], pod: Pod): NetworkPolicyIngressRule[] =>
  governing(policies, "Ingress", pod)
    .flatMap(({ spec }) => spec?.ingress ?? [])
    .map(({ from, ports }) => ({ from, ports: numbered(ports, pod) }));

export const egressRules = (policies: readonly NetworkPolicy[], pod: Pod): NetworkPolicyEgressRule[] =>
  governing(policies, "Egress", pod).flatMap(({ spec }) => spec?.egress ?? []);

function hasPort(ports: NetworkPolicyPort[] | undefined, wanted: number): boolean {
  const covers = ({ protocol = "TCP", port, endPort }: NetworkPolicyPort): boolean =>
    protocol === "TCP" && (port === undefined || (Number(port) <= wanted && wanted <= (endPort ?? Number(port))));
  return !ports?.length || ports.some(covers);
}

/**
 * The steward knows neither a new pod's address nor its namespace's labels, other than the name. A peer that depends on
 * those is assumed to match. The steward's own connection to the old members then decides.
 */
function hasPeer(peers: NetworkPolicyPeer[] | undefined, pod: Pod, namespace: string): boolean {
  const mayBe = ({ podSelector = {}, namespaceSelector }: NetworkPolicyPeer): boolean =>
    (namespaceSelector?.matchLabels?.["kubernetes.io/metadata.name"] ?? namespace) === namespace &&
    selects(podSelector, pod);
  return !peers?.length || peers.some(mayBe);
}

/** The policies that refuse the connection. Empty if it is allowed. */
export function refusing(
  policies: readonly NetworkPolicy[],
  { from, to, port }: Connection,
  namespace: string,
): NetworkPolicy[] {
  const mayLeave = egressRules(policies, from).some(
    (rule) => hasPeer(rule.to, to, namespace) && hasPort(numbered(rule.ports, to), port),
  );
  const mayEnter = ingressRules(policies, to).some(
    (rule) => hasPeer(rule.from, from, namespace) && hasPort(rule.ports, port),
  );
  return [
    ...(mayLeave ? [] : governing(policies, "Egress", from)),
    ...(mayEnter ? [] : governing(policies, "Ingress", to)),
  ];
}
