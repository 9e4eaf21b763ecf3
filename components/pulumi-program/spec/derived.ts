// What follows from a Spec, worked out in one place.
import type { Disk } from "../../common/contract/goal";
import type { ClientProtocol } from "../../common/contract/member";
import { memberHost, slug } from "../../common/contract/names";
import { ordinals } from "../../common/contract/quorum";
import { defaultHeapMiB, fromBytes, fromMillicores, MiB, toBytes, toMillicores } from "../../common/values/quantity";
import type { Spec } from "./schema";
import { TENANT_KINDS } from "./schema-tenants";

export function zoneOf({ zones }: Pick<Spec, "zones">, ordinal: number): string | undefined {
  return zones[ordinal % zones.length];
}

export const distinctZones = (spec: Spec): string[] => [...new Set(spec.zones)].sort();

/** Neither a name nor a namespace has a dot, so two ensembles never share a cluster-scoped name. */
const clusterScopedName = (spec: Spec): string => `${spec.name}.${spec.namespace}`;
export const priorityClassName = (spec: Spec): string => spec.priorityClass.name ?? clusterScopedName(spec);

export function storageClassName(spec: Spec, zone: string | undefined): string {
  return clusterScopedName(spec) + (zone ? `.${slug(zone)}` : "");
}

export function disks(spec: Spec): Disk[] {
  const { size, provisioner } = spec.storage;
  return ordinals(spec.replicas).map((ordinal) => {
    const zone = zoneOf(spec, ordinal);
    return { size, zone, storageClass: provisioner ? storageClassName(spec, zone) : spec.storage.storageClassName };
  });
}

type Amounts = Record<string, string> & { memory: string };

export interface Resources {
  readonly requests: Amounts & { cpu: string };
  readonly limits: Amounts;
}

export function resources({ resources: { requests, limits } }: Spec): Resources {
  const memory = limits.memory ?? requests.memory ?? "2Gi";
  const cpu = requests.cpu ?? fromMillicores(Math.min(500, toMillicores(limits.cpu ?? "500m")));
  return { requests: { ...requests, cpu, memory: requests.memory ?? memory }, limits: { ...limits, memory } };
}

/**
 * The defaults never conflict with the config: a default request is lowered to the limit, and a default limit is raised
 * to the request.
 */
export function jobResources({ jobs }: Spec): Resources {
  const { requests, limits } = jobs.resources;
  const [cpu, memory] = [toMillicores(requests.cpu ?? "1"), toBytes(requests.memory ?? "256Mi")];
  return {
    requests: {
      cpu: fromMillicores(Math.min(100, toMillicores(limits.cpu ?? "1"))),
      memory: fromBytes(Math.min(96 * MiB, toBytes(limits.memory ?? "96Mi"))),
      ...requests,
    },
    limits: { cpu: fromMillicores(Math.max(1000, cpu)), memory: fromBytes(Math.max(256 * MiB, memory)), ...limits },
  };
}

export const accountName = ({ name, serviceAccount }: Spec): string | undefined =>
  serviceAccount && (serviceAccount.name ?? name);

/** Absent if it is the default, which is `name`. */
export const ownServiceName = ({ name, serviceName }: Spec): string | undefined =>
  serviceName === name ? undefined : serviceName;

export const headlessName = ({ name, serviceName }: Spec): string => serviceName ?? name;

/**
 * By default an adoption waits 60 s for each member. Its clients dial the pods' names, which CoreDNS and then Java each
 * cache for 30 s.
 */
export const minReadySeconds = ({ rollout, recovery }: Spec): number =>
  rollout.minReadySeconds ?? (recovery.adopt ? 60 : 0);

export function heapMiB(spec: Spec): number {
  return spec.heap ? Math.floor(toBytes(spec.heap) / MiB) : defaultHeapMiB(toBytes(resources(spec).limits.memory));
}

export interface Tenant extends Omit<Spec["tenants"][string], "kind" | "auth"> {
  readonly name: string;
  readonly kind: (typeof TENANT_KINDS)[number];
  readonly auth: "digest" | "sasl" | "open";
  /** For an open tenant: whether the config itself says `auth: open`. */
  readonly mayOpen?: boolean;
}

export function tenants(spec: Spec): Tenant[] {
  return Object.entries(spec.tenants).map(([name, tenant]) => {
    const kind = tenant.kind ?? TENANT_KINDS.find((known) => name.startsWith(known)) ?? "other";
    const usual = kind === "hbase" || kind === "hive" ? "open" : "digest";
    const auth = tenant.auth ?? (tenant.principals.length > 0 ? "sasl" : usual);
    const principals = tenant.principals.length > 0 ? tenant.principals : [name];
    return { ...tenant, name, kind, auth, principals, ...(auth === "open" && { mayOpen: tenant.auth === "open" }) };
  });
}

/** Whether clients must log in: with a ticket under Kerberos, and otherwise with the login. */
export const requiresLogin = ({ kerberos, allowAnonymous }: Spec): boolean => kerberos?.required ?? !allowAnonymous;

/** Neither key has a default in the schema, because closing an open ensemble must be the user's own choice. */
export const isAccessUndecided = ({ kerberos, allowAnonymous }: Spec): boolean =>
  (kerberos?.required ?? allowAnonymous) === undefined;

/**
 * The versions of the login that clients may use, the newest first. A server takes tickets or passwords, and never
 * both.
 */
export function acceptedLogins({ kerberos, loginVersion, acceptPreviousLogin }: Spec): number[] {
  if (kerberos) return [];
  return acceptPreviousLogin ? [loginVersion, loginVersion - 1] : [loginVersion];
}

export function tlsSecretName(spec: Spec): string | undefined {
  return spec.tls && (spec.tls.secretName ?? `${spec.name}-tls`);
}

export function clientProtocol({ tls }: Spec): ClientProtocol {
  if (!tls?.enabled) return "plaintext";
  return tls.allowPlaintext ? "both" : "tls";
}

/** `external.enabled` has no default in the schema, because an adoption must know whether the user has set it. */
export const hasExternal = ({ external }: Spec): boolean => external.enabled ?? true;

/**
 * One entry for each outside Service: `undefined` for the shared one, and then the ordinals of the members that have
 * their own.
 */
export function externalOrdinals(spec: Spec): (number | undefined)[] {
  return hasExternal(spec) ? [undefined, ...ordinals(spec.external.perMember ? spec.replicas : 0)] : [];
}

/** Every name that clients dial. A TLS certificate must have all of them. */
export function certificateNames(spec: Spec): string[] {
  const members = ordinals(spec.replicas).map((ordinal) => memberHost(spec, ordinal));
  return [...members, ...(hasExternal(spec) ? spec.external.hosts : [])];
}
