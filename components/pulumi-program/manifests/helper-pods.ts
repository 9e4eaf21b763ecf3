// The templates of the pods that the steward starts: a backup, the check of the bucket, and the pod of each order that
// has one.
import type { Container, PodSpec, PodTemplateSpec } from "kubernetes-types/core/v1";
import type { Helpers } from "../../common/contract/goal";
import {
  adminSecretName,
  backupName,
  ORDER_KEY,
  type Role,
  STEWARD_VOLUME,
  stewardName,
} from "../../common/contract/names";
import { ORDER_VARIABLE } from "../../common/contract/orders";
import type { HelperTemplate } from "../../orders/kind";
import { ORDER_KINDS, ordersIn } from "../../orders/table";
import { type Files, helperFiles } from "../member-files/files";
import { bucketAccountName } from "../spec/bucket-account";
import { accountName, heapMiB } from "../spec/derived";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { catalog, catalogWithBucket, rclone, server, withMembersMemory } from "./helper-containers";
import { program } from "./programs";
import { configMount, fileAnnotations, serverMounts } from "./server-pod";

const SCRATCH: common.Mount = { path: "/scratch", volume: { name: "scratch", emptyDir: {} } };

function backupVolume(spec: Spec): common.Mount {
  const claimName = spec.backup?.storage.existingClaim ?? backupName(spec);
  return { path: "/backups", volume: { name: "backups", persistentVolumeClaim: { claimName } } };
}

const catalogFiles = (): Files => ({ "catalog.js": program("catalog") });

/** The mounts of a pod that runs the catalog and no ZooKeeper server. */
const catalogMounts = (spec: Spec): common.Mount[] => [configMount(catalogFiles()), backupVolume(spec), SCRATCH];

type Own = Pick<PodSpec, "containers"> & Partial<PodSpec>;

function pod(spec: Spec, role: Role, files: Files, mounts: common.Mount[], own: Own): PodTemplateSpec {
  return {
    metadata: common.oneShotMetadata(spec, role, fileAnnotations(files)),
    spec: {
      ...common.oneShotBasics(spec),
      serviceAccountName: accountName(spec),
      volumes: mounts.map(({ volume }) => volume),
      ...own,
    },
  };
}

/**
 * A pod that may reach the bucket. rclone is copied into it first, and it runs under the bucket's own service account.
 */
function podWithBucket(spec: Spec, role: Role, files: Files, mounts: common.Mount[], own: Own): PodTemplateSpec {
  const { url, secretName, serviceAccount } = spec.backup?.remote ?? {};
  const { metadata, spec: podSpec } = pod(spec, role, files, mounts, {
    ...own,
    initContainers: [...rclone(spec, mounts), ...(own.initContainers ?? [])],
    serviceAccountName: bucketAccountName(spec) ?? accountName(spec),
  });
  // Azure gives an identity only to a pod that asks for it with this label.
  const identity = url?.startsWith("azblob:") &&
    (serviceAccount ?? !secretName) && { "azure.workload.identity/use": "true" };
  return { metadata: { ...metadata, labels: { ...metadata?.labels, ...identity } }, spec: podSpec };
}

export function backupPod(spec: Spec): PodTemplateSpec {
  const files = { ...helperFiles(spec, "backup.sh"), ...catalogFiles() };
  const mounts = [...serverMounts(spec, files), backupVolume(spec), SCRATCH];
  return podWithBucket(spec, "backup", files, mounts, {
    initContainers: [server(spec, "backup.sh", mounts)],
    containers: [catalogWithBucket(spec, "prune", mounts)],
  });
}

function bucketCheckPod(spec: Spec): PodTemplateSpec {
  const mounts = catalogMounts(spec);
  return podWithBucket(spec, "backup", catalogFiles(), mounts, {
    containers: [catalogWithBucket(spec, "claim", mounts)],
  });
}

/** It is ready once its script has written /tmp/ready, which means that the founder can copy from it. */
function sourcePod(spec: Spec, template: Extract<HelperTemplate, { script: string }>): PodTemplateSpec {
  const { script, readsBackup, sourceLoginSecret } = template;
  const files = { ...helperFiles(spec, script), ...(readsBackup && catalogFiles()) };
  const mounts = [
    ...serverMounts(spec, files),
    ...(readsBackup ? [backupVolume(spec)] : []),
    SCRATCH,
    ...(sourceLoginSecret ? [common.secretMount("source-login", sourceLoginSecret)] : []),
  ];
  const readinessProbe = { exec: { command: ["test", "-e", "/tmp/ready"] }, periodSeconds: 1 };
  const containers = [{ ...server(spec, script, mounts), readinessProbe }];
  if (!readsBackup) return pod(spec, "restore", files, mounts, { containers });
  const initContainers = [catalogWithBucket(spec, "choose", mounts)];
  return podWithBucket(spec, "restore", files, mounts, { initContainers, containers });
}

/** It runs a Node program with the steward's rights and a member's memory, so that it can hold a subtree. */
function programPod(
  spec: Spec,
  { program: name, readsBackup }: Extract<HelperTemplate, { program: string }>,
): PodTemplateSpec {
  const mounts = [
    { path: "/steward", volume: { name: STEWARD_VOLUME } },
    common.secretMount("admin", adminSecretName(spec)),
    ...(readsBackup ? catalogMounts(spec) : []),
  ];
  const container: Container = {
    ...common.CONTAINER_BASICS,
    name: "steward",
    image: spec.stewardImage,
    command: ["node", `--max-old-space-size=${heapMiB(spec)}`, `/steward/${name}.js`],
    env: [common.fieldEnv(ORDER_VARIABLE, `metadata.annotations['${ORDER_KEY}']`)],
    resources: withMembersMemory(spec),
    volumeMounts: common.volumeMounts(mounts),
  };
  return pod(spec, "undo", readsBackup ? catalogFiles() : {}, mounts, {
    serviceAccountName: stewardName(spec),
    automountServiceAccountToken: true,
    initContainers: readsBackup ? [catalog(spec, "choose", catalogMounts(spec))] : undefined,
    containers: [container],
  });
}

/** The template of each order that has a pod, with the order's kind. */
function orderTemplates({ recovery }: Spec): [string, HelperTemplate][] {
  return ordersIn(recovery).flatMap(({ order, kind, config }): [string, HelperTemplate][] => {
    const template = kind.helperTemplate(config);
    return template ? [[order.kind, template]] : [];
  });
}

export function helperPods(spec: Spec): Helpers {
  // A restore that has stopped the members is finished even if its order is removed, so its template is always there.
  const restore = spec.backup && ORDER_KINDS.restore.helperTemplate({ backup: "latest" });
  const ofOrders = Object.entries({ ...(restore && { restore }), ...Object.fromEntries(orderTemplates(spec)) });
  return {
    backup: spec.backup && backupPod(spec),
    bucket: spec.backup?.remote && bucketCheckPod(spec),
    ...Object.fromEntries(
      ofOrders.map(([kind, template]) => [
        kind,
        "script" in template ? sourcePod(spec, template) : programPod(spec, template),
      ]),
    ),
  };
}

/** The Node programs that the orders' pods run, for the steward's ConfigMap. */
export function helperPrograms(spec: Spec): Files {
  const names = orderTemplates(spec).flatMap(([, template]) => ("program" in template ? template.program : []));
  return Object.fromEntries(names.map((name) => [`${name}.js`, program(name)]));
}
