import { isIPv6 } from "node:net";
import { memberHost, podName, PORTS, serverId } from "../contract/names";
import { ordinals } from "../contract/quorum";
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

/** What the cluster assigned. */
export interface Exposure {
  readonly nodePort: number;
  /** By ordinal; empty unless `external.perMember` is set. */
  readonly memberPorts: readonly number[];
  readonly nodeAddresses: readonly string[];
}

export function externalAddresses(spec: Spec, { nodePort, memberPorts, nodeAddresses }: Exposure): Address[] {
  const hosts = spec.external.hosts.length > 0 ? spec.external.hosts : nodeAddresses;
  if (memberPorts.length === 0) return [...new Set(hosts)].map((host) => ({ host, port: nodePort }));
  return memberPorts.map((port, ordinal) => ({ host: hosts[ordinal % hosts.length] ?? "", port }));
}

export function connectString(addresses: readonly Address[]): string {
  return addresses.map(({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`).join(",");
}
