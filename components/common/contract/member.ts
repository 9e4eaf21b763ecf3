// Reads a member's settings from its pod, or from a pod template.
import type { Container, ContainerStatus, Pod } from "kubernetes-types/core/v1";
import { CLIENT_LOGINS_VOLUME } from "./logins";
import { fileKey, PORTS, PROTOCOL_KEY } from "./names";

/** ZooKeeper's own `jute.maxbuffer`. */
export const DEFAULT_MAX_BUFFER = 0xfffff;

/** What the client port accepts. */
export type ClientProtocol = "plaintext" | "both" | "tls";

/** A member that runs but does not serve logs this as `{"disk": …}` every few seconds, whatever its log level. */
export interface DiskReport {
  readonly freeBytes: number;
  /** The last transaction on the disk in hex, or "blank" if the disk has no data. */
  readonly lastZxid: string;
}

const annotation = (pod: Pod | undefined, key: string): string | undefined => pod?.metadata?.annotations?.[key];

export const containerOf = (pod: Pod | undefined): ContainerStatus | undefined =>
  pod?.status?.containerStatuses?.find(({ name }) => name === "zookeeper");

export const serverOf = (pod: Pick<Pod, "spec"> | undefined): Container | undefined =>
  [...(pod?.spec?.initContainers ?? []), ...(pod?.spec?.containers ?? [])].find(({ name }) => name === "zookeeper");

export const protocolOf = (pod: Pod | undefined): ClientProtocol | undefined =>
  annotation(pod, PROTOCOL_KEY) as ClientProtocol | undefined;

/** Whether something else has made this pod or template. Ours always have the protocol annotation. */
export const isForeign = (pod: Pod | undefined): boolean => Boolean(pod && !protocolOf(pod));

/** The port that accepts plaintext on the pod's loopback, even if clients must use TLS. */
export const plaintextPort = (protocol?: ClientProtocol): number =>
  protocol === "tls" ? PORTS.loopback : PORTS.client;

/** The members' Kerberos principal. Absent without Kerberos. */
export const principalOf = (pod: Pod | undefined): string | undefined =>
  /principal="(.*)"/.exec(annotation(pod, fileKey("jaas.conf")) ?? "")?.[1];

const requiresSasl = (pod: Pod | undefined): boolean => settingsOf(pod).get("sessionRequireClientSASLAuth") === "true";

/** The principal that the pod's clients need a Kerberos ticket for. Absent if they need no ticket. */
export const requiredPrincipal = (pod: Pod | undefined): string | undefined =>
  requiresSasl(pod) ? principalOf(pod) : undefined;

/** The `key=value` lines of the pod's zoo.cfg, and the `-Dkey=value` flags of its JVM. */
export function settingsOf(pod: Pod | undefined): Map<string, string> {
  const lines = (file: string, pattern: RegExp): [string, string][] =>
    [...(annotation(pod, fileKey(file)) ?? "").matchAll(pattern)].map(([, key = "", value = ""]) => [key, value]);
  return new Map([
    ...lines("jvm.args", /^-D((?!java|zookeeper|logback).*?)=(.*)/gm),
    ...lines("zoo.cfg", /^(.*?)=(.*)/gm),
  ]);
}

export const maxBufferOf = (pod: Pod | undefined): number =>
  Number(settingsOf(pod).get("jute.maxbuffer") ?? DEFAULT_MAX_BUFFER);

/** The pod's maximum heap. It is NaN for a pod that something else has made. */
export const heapMiBOf = (pod: Pod | undefined): number =>
  Number(/-Xmx(\d+)m/.exec(annotation(pod, fileKey("jvm.args")) ?? "")?.[1]);

/** Whether the pod's clients must log in with a password. It is false if they need a Kerberos ticket, or nothing. */
export const requiresPassword = (pod: Pod | undefined): boolean => requiresSasl(pod) && !principalOf(pod);

/** The versions of the login that the pod accepts, the newest first. */
export function loginVersions(pod: Pick<Pod, "spec"> | undefined): number[] {
  const { sources = [] } = pod?.spec?.volumes?.find(({ name }) => name === CLIENT_LOGINS_VOLUME)?.projected ?? {};
  return sources.map(({ secret }) => Number(/\d+$/.exec(secret?.name ?? "")?.[0]));
}

export const hasLocalSessions = (pod: Pod | undefined): boolean =>
  settingsOf(pod).get("localSessionsEnabled") === "true";
