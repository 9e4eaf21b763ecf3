import type { NetworkPolicy, NetworkPolicyIngressRule, NetworkPolicyPeer } from "kubernetes-types/networking/v1";
import { instanceLabels, PORTS } from "../../common/contract/names";
import type { Spec } from "../spec/schema";
import { metadata } from "./common";

const inNamespace = (name: string): NetworkPolicyPeer => ({
  namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
});

/** A rule with no peers would let everyone in, so it is left out. */
function allow(from: NetworkPolicyPeer[], ...ports: number[]): NetworkPolicyIngressRule[] {
  return from.length > 0 ? [{ from, ports: ports.map((port) => ({ protocol: "TCP", port })) }] : [];
}

export function networkPolicy(spec: Spec): NetworkPolicy {
  const { namespaces, podLabels, cidrs, metricsNamespaces } = spec.networkPolicy;
  const ours = { matchLabels: instanceLabels(spec) };
  const clients = [
    ...namespaces.map(inNamespace),
    ...podLabels.map((matchLabels) => ({ podSelector: { matchLabels } })),
    ...cidrs.map((cidr) => ({ ipBlock: { cidr } })),
  ];
  return {
    metadata: metadata(spec, spec.name),
    spec: {
      podSelector: ours,
      policyTypes: ["Ingress"],
      ingress: [
        ...allow([{ podSelector: ours }], PORTS.client, PORTS.peer, PORTS.election),
        ...allow(clients.length > 0 ? clients : [inNamespace(spec.namespace)], PORTS.client),
        ...allow(metricsNamespaces.map(inNamespace), PORTS.metrics),
      ],
    },
  };
}
