// The cluster-scoped objects.
import type { Namespace } from "kubernetes-types/core/v1";
import type { PriorityClass } from "kubernetes-types/scheduling/v1";
import type { StorageClass } from "kubernetes-types/storage/v1";
import { priorityClassName, storageClassName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { clusterMetadata, unlessEmpty } from "./common";

/** It only warns, since Hadoop's own pods may live here too. */
export function namespace(spec: Spec): Namespace {
  return { metadata: { name: spec.namespace, labels: { "pod-security.kubernetes.io/warn": "restricted" } } };
}

export function priorityClass(spec: Spec): PriorityClass {
  return {
    metadata: clusterMetadata(spec, priorityClassName(spec)),
    value: spec.priorityClass.value,
    description: "Keeps ZooKeeper, and what fails over through it, on full nodes.",
  };
}

export function storageClass(spec: Spec, provisioner: string, zone: string | undefined): StorageClass {
  const { parameters, reclaimPolicy, topologyKey } = spec.storage;
  return {
    metadata: clusterMetadata(spec, storageClassName(spec, zone)),
    provisioner,
    parameters: unlessEmpty(parameters),
    reclaimPolicy,
    allowVolumeExpansion: true,
    volumeBindingMode: "WaitForFirstConsumer",
    allowedTopologies: zone ? [{ matchLabelExpressions: [{ key: topologyKey, values: [zone] }] }] : undefined,
  };
}
