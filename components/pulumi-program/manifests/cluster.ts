// The cluster-scoped objects.
import type { Namespace } from "kubernetes-types/core/v1";
import type { PriorityClass } from "kubernetes-types/scheduling/v1";
import type { StorageClass } from "kubernetes-types/storage/v1";
import { priorityClassName, storageClassName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { clusterMetadata, unlessEmpty } from "./common";

/** The namespace only warns at the `restricted` level, since Hadoop's own pods may run here too. */
export function namespace(spec: Spec): Namespace {
  const labels = { "pod-security.kubernetes.io/warn": "restricted", ...spec.labels };
  return { metadata: { name: spec.namespace, labels, annotations: unlessEmpty(spec.annotations) } };
}

export function priorityClass(spec: Spec): PriorityClass {
  return {
    metadata: clusterMetadata(spec, priorityClassName(spec)),
    value: spec.priorityClass.value,
    description: "Keeps ZooKeeper, and what fails over through it, on full nodes.",
  };
}

/** GKE's driver knows a zone only by a label of its own. */
function driversZoneKey(provisioner: string, topologyKey: string): string {
  const isGke = provisioner === "pd.csi.storage.gke.io" && topologyKey === "topology.kubernetes.io/zone";
  return isGke ? "topology.gke.io/zone" : topologyKey;
}

export function storageClass(spec: Spec, provisioner: string, zone: string | undefined): StorageClass {
  const { parameters, reclaimPolicy, topologyKey } = spec.storage;
  const key = driversZoneKey(provisioner, topologyKey);
  return {
    metadata: clusterMetadata(spec, storageClassName(spec, zone)),
    provisioner,
    parameters: unlessEmpty(parameters),
    reclaimPolicy,
    allowVolumeExpansion: true,
    volumeBindingMode: "WaitForFirstConsumer",
    allowedTopologies: zone ? [{ matchLabelExpressions: [{ key, values: [zone] }] }] : undefined,
  };
}
