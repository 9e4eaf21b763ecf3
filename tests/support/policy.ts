// What a NetworkPolicy means, by the rules of Kubernetes's API reference. CI has no enforcer to ask.
import assert from "node:assert/strict";
import { BlockList } from "node:net";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import type { NetworkPolicy, NetworkPolicyPeer } from "kubernetes-types/networking/v1";

/** A pod, or with only an address, something outside the cluster. */
export interface Party {
  namespace?: string;
  labels?: Record<string, string>;
  ip?: string;
}

function matches(selector: LabelSelector | undefined, labels: Party["labels"] = {}) {
  assert.equal(selector?.matchExpressions, undefined, "expressions are not understood here");
  return Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
}

function isPeer({ ipBlock, namespaceSelector, podSelector }: NetworkPolicyPeer, party: Party, home?: string) {
  if (ipBlock) {
    const [network = "", prefix] = ipBlock.cidr.split("/");
    const range = new BlockList();
    range.addSubnet(network, Number(prefix));
    return range.check(party.ip ?? "");
  }
  if (!party.namespace) return false;
  const inNamespace = namespaceSelector
    ? matches(namespaceSelector, { "kubernetes.io/metadata.name": party.namespace })
    : party.namespace === home;
  return inNamespace && matches(podSelector, party.labels);
}

/** Those of `ports` that `from` may connect to on `to`. */
export function openPorts({ metadata, spec }: NetworkPolicy, from: Party, to: Party, ports: number[]) {
  if (to.namespace !== metadata?.namespace || !matches(spec?.podSelector, to.labels)) return ports;
  const rules = (spec?.ingress ?? []).filter(
    (rule) => !rule.from?.length || rule.from.some((peer) => isPeer(peer, from, metadata?.namespace)),
  );
  return ports.filter((port) =>
    rules.some((rule) => !rule.ports?.length || rule.ports.some((one) => one.port === port)),
  );
}
