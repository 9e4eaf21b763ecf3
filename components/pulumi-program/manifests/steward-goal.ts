// The Spec as the steward reads it, and as the next preview compares it.
import type { Goal, TenantGoal } from "../../common/contract/goal";
import { defaultQuota } from "../../common/contract/heap";
import { externalName } from "../../common/contract/names";
import { foundingIn, orderKey, ordersIn, undonePath } from "../../common/contract/orders";
import { fromBytes, MiB, toBytes } from "../../common/values/quantity";
import type { Applied } from "../preview/change";
import { bucketAccountName } from "../spec/bucket-account";
import {
  certificateNames,
  disks,
  externalOrdinals,
  hasExternal,
  heapMiB,
  isAccessUndecided,
  jobResources,
  minReadySeconds,
  replacedMembers,
  requiresLogin,
  type Tenant,
  tenants,
  tlsSecretName,
} from "../spec/derived";
import type { Spec } from "../spec/schema";
import { adoption } from "./adoption";
import { fingerprint, oneShotMetadata } from "./common";
import { memberTemplate } from "./stateful-set";

const serviceName = (spec: Spec): string | undefined => (spec.serviceName === spec.name ? undefined : spec.serviceName);

function replacement(spec: Spec): Applied["replaceDisk"] {
  return spec.recovery.replaceDisk && { id: spec.recovery.replaceDisk.id, members: replacedMembers(spec) };
}

function backup(spec: Spec): Goal["backup"] {
  if (!spec.backup) return undefined;
  const {
    size = spec.storage.size,
    storageClassName = disks(spec)[0]?.storageClass,
    existingClaim,
  } = spec.backup.storage;
  const { remote } = spec.backup;
  // The steward proves the bucket again when any of this changes.
  const withIdentity = remote && { ...remote, account: bucketAccountName(spec), existingClaim };
  return {
    beforeUpdates: spec.backup.beforeUpdates,
    disk: existingClaim ? undefined : { size, storageClass: storageClassName },
    remote: withIdentity,
  };
}

function quotaOf({ settings }: Spec, { quota: { enabled, znodes, bytes } = {} }: Tenant): TenantGoal["quota"] {
  if (enabled === false || settings.enforceQuota === "false") return "none";
  return (znodes ?? bytes) ? { znodes, bytes: bytes ? toBytes(bytes) : undefined } : undefined;
}

/** Its JVM needs more room than the steward. */
function shell(spec: Spec): Goal["shell"] {
  const { requests, limits } = jobResources(spec);
  const memory = fromBytes(Math.max(512 * MiB, toBytes(limits.memory)));
  return { metadata: oneShotMetadata(spec, "shell"), resources: { requests, limits: { ...limits, memory } } };
}

export function goal(spec: Spec): Goal {
  const { name, namespace, clusterDomain, rollout, recovery, tls, kerberos } = spec;
  const { enabled, clearSetAside, replaceLostDisksAfterMinutes } = spec.repair;
  const replaceDisk = replacement(spec);
  return {
    name,
    namespace,
    clusterDomain,
    serviceName: serviceName(spec),
    disks: disks(spec),
    deleteDisksWithStack: spec.storage.reclaimPolicy === "Delete",
    canary: rollout.canary,
    changeCause: rollout.changeCause,
    reconciledAt: rollout.reconciledAt && fingerprint(rollout.reconciledAt),
    minReadySeconds: minReadySeconds(spec),
    timeoutSeconds: rollout.timeoutSeconds,
    orders: ordersIn({ ...recovery, replaceDisk }),
    replaceDisk: replaceDisk && { key: orderKey("replaceDisk", replaceDisk.id), members: replaceDisk.members },
    founding: foundingIn(recovery),
    undo: recovery.undo && {
      key: orderKey("undo", recovery.undo.id),
      path: undonePath(recovery.undo),
      to: recovery.undo.to,
    },
    adopt: adoption(spec),
    backup: backup(spec),
    repair: enabled ? { clearSetAside, replaceLostDisksAfterMinutes } : undefined,
    tls: tls && {
      enabled: tls.enabled,
      secretName: tlsSecretName(spec) ?? "",
      names: certificateNames(spec),
      issued: Boolean(tls.issuer),
    },
    kerberos: kerberos && {
      principal: kerberos.principal,
      keytabSecretName: kerberos.keytabSecretName,
      required: requiresLogin(spec),
    },
    isAccessUndecided: isAccessUndecided(spec) || undefined,
    tenants: tenants(spec).map((tenant) => {
      const { name, auth, mayOpen, principals, copyFrom } = tenant;
      return { name, auth, mayOpen, principals, copyFrom, quota: quotaOf(spec, tenant) };
    }),
    labels: spec.labels,
    annotations: spec.annotations,
    balancers:
      spec.external.type === "LoadBalancer" ? externalOrdinals(spec).map((one) => externalName(spec, one)) : [],
    shell: shell(spec),
  };
}

function network(spec: Spec): Applied["network"] {
  const { external, networkPolicy } = spec;
  const { nodePort, perMember, type, annotations, loadBalancerClass, sourceRanges } = external;
  const { namespaces, podLabels, cidrs } = networkPolicy;
  const listed = [
    ...namespaces.map((name) => `the namespace ${name}`),
    ...podLabels.map(
      (labels) =>
        `pods with ${Object.entries(labels)
          .map((pair) => pair.join("="))
          .join()}`,
    ),
    ...cidrs,
  ];
  const allowed = listed.length > 0 ? listed : ["the ensemble's own namespace"];
  const balancer = type === "LoadBalancer" ? { annotations, loadBalancerClass, sourceRanges } : undefined;
  return {
    external: { enabled: hasExternal(spec), isAskedFor: external.enabled, nodePort, perMember, balancer },
    allowed: networkPolicy.enabled ? allowed : undefined,
  };
}

function access(spec: Spec): Applied["access"] {
  const key = spec.kerberos?.required === undefined ? "allowAnonymous" : "kerberos.required";
  return { openedBy: requiresLogin(spec) ? undefined : key, isUndecided: isAccessUndecided(spec) };
}

export function applied(spec: Spec): Applied {
  const { replaceDisk, ...recovery } = spec.recovery;
  const { tls } = spec;
  return {
    disks: disks(spec),
    serviceName: serviceName(spec),
    pods: fingerprint(memberTemplate(spec)),
    canary: spec.rollout.canary,
    replaceDisk: replaceDisk && replacement(spec),
    recovery,
    tenants: Object.fromEntries(
      tenants(spec).map(({ name, auth, principals, passwordVersion, acceptPrevious }) => [
        name,
        fingerprint([auth, principals, passwordVersion, acceptPrevious]),
      ]),
    ),
    logins: Object.fromEntries(
      tenants(spec).map(({ name, auth, principals, passwordVersion, acceptPrevious, mayOpen }) => [
        name,
        { auth, mayOpen, principals, passwordVersion, acceptPrevious },
      ]),
    ),
    quotas: Object.fromEntries(tenants(spec).flatMap(({ name, quota }) => (quota ? [[name, quota]] : []))),
    defaultQuota: spec.settings.enforceQuota === "false" ? undefined : defaultQuota(heapMiB(spec) * MiB),
    access: access(spec),
    network: network(spec),
    tls: tls ? (tls.enabled ? "on" : "off") : "absent",
    backup: spec.backup && {
      beforeUpdates: spec.backup.beforeUpdates,
      ...(spec.backup.remote && { remote: spec.backup.remote }),
    },
    reconciledAt: spec.rollout.reconciledAt,
  };
}
