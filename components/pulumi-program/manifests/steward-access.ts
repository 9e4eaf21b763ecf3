import type { ServiceAccount } from "kubernetes-types/core/v1";
import type { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from "kubernetes-types/rbac/v1";
import * as names from "../../common/contract/names";
import { MOST_MEMBERS, ordinals } from "../../common/contract/quorum";
import { allow, memberPodNames } from "../../common/contract/rights";
import { ALL_HELPERS, ordersIn } from "../../orders/table";
import { tlsSecretName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { clusterMetadata, metadata, NO_AWAIT } from "./common";
import { helperPods } from "./helper-pods";

export function serviceAccount(spec: Spec): ServiceAccount {
  return { metadata: metadata(spec, names.stewardName(spec), NO_AWAIT) };
}

/**
 * The rules are limited by name wherever Kubernetes allows that, since Hadoop's own pods and disks may share the
 * namespace.
 */
export function role(spec: Spec): Role {
  const members = memberPodNames(spec);
  const externals = ordinals(MOST_MEMBERS).map((ordinal) => names.externalName(spec, ordinal));
  const claims = ordinals(MOST_MEMBERS).map((ordinal) => names.claimName(spec, ordinal));
  const helpers = ALL_HELPERS.map(({ name }) => names.helperPodName(spec, name));
  // These Secrets are read through the API and not mounted. A missing one then causes an error, and not a pod that
  // never starts.
  const secrets = [tlsSecretName(spec), spec.kerberos?.keytabSecretName].filter((name) => name !== undefined);
  return {
    metadata: metadata(spec, names.stewardName(spec)),
    rules: [
      allow("pods", ["list"]),
      allow("pods", ["patch", "delete"], members),
      allow("pods/eviction", ["create"], members),
      allow("pods/log", ["get"], members),
      allow("persistentvolumeclaims", ["list", "create"]),
      allow("persistentvolumeclaims", ["patch", "delete"], claims),
      allow("configmaps", ["get", "patch"], [names.recordName(spec)]),
      allow("services", ["list"]),
      allow("services", ["patch"], [...members, ...externals]),
      allow("events", ["list", "create"]),
      // The steward patches the StatefulSet only to roll a pod template back.
      allow("statefulsets", ["get", "patch"], [spec.name], "apps"),
      allow("controllerrevisions", ["get", "list", "patch"], undefined, "apps"),
      // The name of the steward's own Job is generated, so this rule cannot be limited by name.
      allow("jobs", ["get", "patch"], undefined, "batch"),
      // A helper pod may be left over from a feature that this update turns off.
      allow("pods", ["delete"], helpers),
      ...(Object.values(helperPods(spec)).some(Boolean) ? [allow("pods", ["create"])] : []),
      ...(spec.backup ? [allow("persistentvolumeclaims", ["patch", "delete"], [names.backupName(spec)])] : []),
      ...ordersIn(spec.recovery).flatMap(({ kind }) => kind.rights(spec)),
      ...(secrets[0] ? [allow("secrets", ["get"], secrets)] : []),
    ],
  };
}

export function roleBinding(spec: Spec): RoleBinding {
  const name = names.stewardName(spec);
  return {
    metadata: metadata(spec, name),
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
    subjects: [{ kind: "ServiceAccount", name, namespace: spec.namespace }],
  };
}

/**
 * The right to read Nodes. A repair needs it to tell a lost volume from a drained node, and an adoption to find the old
 * members' zones.
 */
export function nodeReader(spec: Spec, purpose: "repair" | "adopt"): [ClusterRole, ClusterRoleBinding] {
  const name = `${spec.name}-${purpose}.${spec.namespace}`;
  const volumes = purpose === "repair" ? [allow("persistentvolumes", ["get"])] : [];
  const own = clusterMetadata(spec, name);
  return [
    { metadata: own, rules: [...volumes, allow("nodes", ["list"])] },
    {
      metadata: own,
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
      subjects: roleBinding(spec).subjects,
    },
  ];
}
