// The Spec as the steward reads it.
import { type Goal, GOAL_VERSION, type TenantGoal } from "../../common/contract/goal";
import { externalName } from "../../common/contract/names";
import { fromBytes, MiB, toBytes } from "../../common/values/quantity";
import { ordersIn } from "../../orders/table";
import { bucketAccountName } from "../spec/bucket-account";
import {
  certificateNames,
  disks,
  externalOrdinals,
  isAccessUndecided,
  jobResources,
  minReadySeconds,
  ownServiceName,
  requiresLogin,
  type Tenant,
  tenants,
  tlsSecretName,
} from "../spec/derived";
import type { Spec } from "../spec/schema";
import { adoption } from "./adoption";
import { fingerprint, oneShotMetadata } from "./common";

function backup(spec: Spec): Goal["backup"] {
  if (!spec.backup) return undefined;
  const {
    size = spec.storage.size,
    storageClassName = disks(spec)[0]?.storageClass,
    existingClaim,
  } = spec.backup.storage;
  const { remote } = spec.backup;
  // The steward checks the bucket again when any of these fields changes.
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

/** The shell's JVM needs more memory than the steward does. */
function shell(spec: Spec): Goal["shell"] {
  const { requests, limits } = jobResources(spec);
  const memory = fromBytes(Math.max(512 * MiB, toBytes(limits.memory)));
  return { metadata: oneShotMetadata(spec, "shell"), resources: { requests, limits: { ...limits, memory } } };
}

export function goal(spec: Spec): Goal {
  const { name, namespace, clusterDomain, rollout, recovery, tls, kerberos } = spec;
  const { enabled, clearSetAside, replaceLostDisksAfterMinutes } = spec.repair;
  const orders = ordersIn(recovery);
  return {
    version: GOAL_VERSION,
    name,
    namespace,
    clusterDomain,
    serviceName: ownServiceName(spec),
    disks: disks(spec),
    deleteDisksWithStack: spec.storage.reclaimPolicy === "Delete",
    canary: rollout.canary,
    changeCause: rollout.changeCause,
    reconciledAt: rollout.reconciledAt && fingerprint(rollout.reconciledAt),
    minReadySeconds: minReadySeconds(spec),
    timeoutSeconds: rollout.timeoutSeconds,
    orders: orders.map(({ order }) => order),
    conflictingKeys: Object.fromEntries(orders.map(({ order, kind }) => [order.key, kind.conflictingKeys(spec)])),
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
