import { isIPv6 } from "node:net";
import { memberHost, podName, PORTS, serverId } from "../../common/contract/names";
import { ordinals } from "../../common/contract/quorum";
import type { Report } from "../../common/contract/report";
import { zoneOf } from "../spec/derived";
import type { Spec } from "../spec/schema";
import type { MemberInfo } from "./outputs";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export function members(spec: Spec): MemberInfo[] {
  return ordinals(spec.replicas).map((ordinal) => ({
    ordinal,
    serverId: serverId(ordinal),
    pod: podName(spec, ordinal),
    host: memberHost(spec, ordinal),
    zone: zoneOf(spec, ordinal),
  }));
}

export function internalAddresses(spec: Spec): Address[] {
  return members(spec).map(({ host }) => ({ host, port: PORTS.client }));
}

/** The ports and addresses that the cluster has assigned. */
export interface Exposure extends Pick<Report, "nodeAddresses" | "balancers"> {
  readonly nodePort: number;
  /** Each member's own NodePort, by ordinal. It is empty unless `external.perMember` is set. */
  readonly memberPorts: readonly number[];
}

function balancerHosts(
  { external: { hosts, perMember }, replicas }: Spec,
  [shared = [], ...own]: Report["balancers"] = [],
): readonly string[] {
  if (hosts.length > 0) return perMember ? hosts.slice(0, replicas) : hosts;
  return perMember ? own.flat() : shared;
}

export function externalAddresses(
  spec: Spec,
  { nodePort, memberPorts, nodeAddresses, balancers }: Exposure,
): Address[] {
  if (spec.external.type === "LoadBalancer")
    return balancerHosts(spec, balancers).map((host) => ({ host, port: PORTS.client }));
  const hosts = spec.external.hosts.length > 0 ? spec.external.hosts : nodeAddresses;
  if (memberPorts.length === 0) return [...new Set(hosts)].map((host) => ({ host, port: nodePort }));
  return memberPorts.map((port, ordinal) => ({ host: hosts[ordinal % hosts.length] ?? "", port }));
}

export function connectString(addresses: readonly Address[]): string {
  return addresses.map(({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`).join(",");
}
