// The Spec as the steward reads it, and as the next preview compares it.
import { createHash } from "node:crypto";
import type { FoundingOrder, Goal } from "../contract/goal";
import { orderKey, ordersIn } from "../contract/orders";
import type { Applied } from "../preview/change";
import { certificateNames, disks, replacedMembers, tenants, tlsSecretName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { memberTemplate } from "./stateful-set";

export const fingerprint = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

function founding({ recovery: { restore, fromMember, fromEnsemble } }: Spec): FoundingOrder | undefined {
  if (restore) return { kind: "restore", key: orderKey("restore", restore.id), backup: restore.backup };
  if (fromMember) return { kind: "fromMember", key: orderKey("fromMember", fromMember.id), member: fromMember.member };
  return (
    fromEnsemble && {
      kind: "fromEnsemble",
      key: orderKey("fromEnsemble", fromEnsemble.id),
      servers: fromEnsemble.servers,
    }
  );
}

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
  return {
    beforeUpdates: spec.backup.beforeUpdates,
    disk: existingClaim ? undefined : { size, storageClass: storageClassName },
  };
}

export function goal(spec: Spec): Goal {
  const { name, namespace, clusterDomain, rollout, recovery, tls, kerberos } = spec;
  const replaceDisk = replacement(spec);
  return {
    name,
    namespace,
    clusterDomain,
    disks: disks(spec),
    deleteDisksWithStack: spec.storage.reclaimPolicy === "Delete",
    canary: rollout.canary,
    changeCause: rollout.changeCause,
    minReadySeconds: rollout.minReadySeconds,
    timeoutSeconds: rollout.timeoutSeconds,
    orders: ordersIn({ ...recovery, replaceDisk }),
    replaceDisk: replaceDisk && { key: orderKey("replaceDisk", replaceDisk.id), members: replaceDisk.members },
    founding: founding(spec),
    backup: backup(spec),
    tls: tls && {
      enabled: tls.enabled,
      secretName: tlsSecretName(spec) ?? "",
      names: certificateNames(spec),
      issued: Boolean(tls.issuer),
    },
    kerberos: kerberos && {
      principal: kerberos.principal,
      keytabSecretName: kerberos.keytabSecretName,
      required: kerberos.required,
    },
    tenants: tenants(spec).map(({ name, auth, principals, copyFrom }) => ({ name, auth, principals, copyFrom })),
  };
}

function network({ external: { enabled, nodePort, perMember }, networkPolicy }: Spec): Applied["network"] {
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
  return { external: { enabled, nodePort, perMember }, allowed: networkPolicy.enabled ? allowed : undefined };
}

export function applied(spec: Spec): Applied {
  const { replaceDisk, ...recovery } = spec.recovery;
  const { tls } = spec;
  return {
    disks: disks(spec),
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
      tenants(spec).map(({ name, auth, principals, passwordVersion, acceptPrevious }) => [
        name,
        { auth, principals, passwordVersion, acceptPrevious },
      ]),
    ),
    network: network(spec),
    tls: tls ? (tls.enabled ? "on" : "off") : "absent",
    backup: spec.backup && { beforeUpdates: spec.backup.beforeUpdates },
    reconciledAt: spec.rollout.reconciledAt,
  };
}
