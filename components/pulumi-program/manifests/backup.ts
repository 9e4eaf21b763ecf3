import type { CronJob } from "kubernetes-types/batch/v1";
import type { Container, PodTemplateSpec, ServiceAccount } from "kubernetes-types/core/v1";
import { BACKUP_FORMAT, CATALOG_CONTAINER, REMOTE_VARIABLE } from "../../common/contract/backups";
import type { Helpers } from "../../common/contract/goal";
import { backupName, BUCKET_KEY, roleLabels } from "../../common/contract/names";
import { backupFiles } from "../member-files/files";
import { bucketAccountName } from "../spec/bucket-account";
import { accountName, jobResources, resources } from "../spec/derived";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { program } from "./programs";
import { fileAnnotations, serverMounts } from "./server-pod";

type Script = "backup" | "restore" | "move-in";
type Verb = "prune" | "choose" | "claim";

export function withMembersMemory(spec: Spec): Container["resources"] {
  const [member, { requests, limits }] = [resources(spec), jobResources(spec)];
  return {
    requests: { ...requests, memory: member.requests.memory },
    limits: { ...limits, memory: member.limits.memory },
  };
}

/** Runs a ZooKeeper server of its own. */
function server(spec: Spec, script: Script, mounts: common.Mount[]): Container {
  return {
    ...common.CONTAINER_BASICS,
    name: "zookeeper",
    image: spec.image,
    command: ["bash", `/config/${script}.sh`],
    env: [
      common.fieldEnv("POD_IP", "status.podIP"),
      { name: "BACKUP_FORMAT", value: `${BACKUP_FORMAT}` },
      { name: "TIMEOUT_SECONDS", value: `${spec.rollout.timeoutSeconds}` },
      // The stage in which a restore founds the ensemble.
      { name: "TLS_STAGE", value: spec.tls?.enabled ? "require" : "off" },
    ],
    resources: withMembersMemory(spec),
    volumeMounts: common.volumeMounts(mounts),
    readinessProbe:
      script === "backup" ? undefined : { exec: { command: ["test", "-e", "/tmp/ready"] }, periodSeconds: 1 },
  };
}

/** The scripts copy, and this decides. ZooKeeper's image has no Node, so it is a container of its own. */
export function catalog(spec: Spec, verb: Verb, mounts: common.Mount[]): Container {
  const { backup, stewardImage } = spec;
  return {
    ...common.CONTAINER_BASICS,
    name: CATALOG_CONTAINER,
    image: stewardImage,
    command: ["node", "/config/catalog.js", verb],
    env: [
      { name: "KEEP", value: `${backup?.keep}` },
      { name: "KEEP_SAFETY_COPIES", value: `${backup?.keepSafetyCopies ?? backup?.keep}` },
    ],
    resources: jobResources(spec),
    volumeMounts: common.volumeMounts(mounts.filter(({ volume }) => !volume.secret)),
  };
}

/** The catalog runs rclone, which is one static file. It also takes the trusted authorities, which Node's image lacks. */
function rclone(spec: Spec, mounts: common.Mount[]): Container[] {
  if (!spec.backup?.remote) return [];
  return [
    {
      ...common.CONTAINER_BASICS,
      name: "rclone",
      image: spec.backup.remote.image,
      command: ["sh", "-c", "cp /usr/local/bin/rclone /etc/ssl/certs/ca-certificates.crt /scratch"],
      resources: jobResources(spec),
      volumeMounts: common.volumeMounts(mounts.filter(({ path }) => path === "/scratch")),
    },
  ];
}

/** It alone gets the Secret. */
function catalogWithBucket(spec: Spec, verb: Verb, mounts: common.Mount[]): Container {
  const [container, remote] = [catalog(spec, verb, mounts), spec.backup?.remote];
  if (!remote) return container;
  return {
    ...container,
    env: [
      ...(container.env ?? []),
      // Kubernetes would expand $(…); the schema lets no $ into it, except in the account's annotations.
      { name: REMOTE_VARIABLE, value: JSON.stringify({ ...remote, serviceAccount: undefined }) },
      { name: "ENSEMBLE", value: `${spec.namespace}/${spec.name}` },
      { name: "TIMEOUT_SECONDS", value: `${spec.rollout.timeoutSeconds}` },
    ],
    envFrom: remote.secretName ? [{ secretRef: { name: remote.secretName } }] : undefined,
  };
}

function helperPod(spec: Spec, script: Script | "claim"): PodTemplateSpec {
  const hasVolume = script !== "move-in";
  const files = {
    ...(script !== "claim" && backupFiles(spec)),
    ...(hasVolume && { "catalog.js": program("catalog") }),
  };
  const claimName = spec.backup?.storage.existingClaim ?? backupName(spec);
  const sourceLogin = script === "move-in" && spec.recovery.fromEnsemble?.secretName;
  const mounts = [
    ...serverMounts(spec, files).filter(({ path }) => script !== "claim" || path === "/config"),
    ...(hasVolume ? [{ path: "/backups", volume: { name: "backups", persistentVolumeClaim: { claimName } } }] : []),
    { path: "/scratch", volume: { name: "scratch", emptyDir: {} } },
    ...(sourceLogin ? [common.secretMount("source-login", sourceLogin)] : []),
  ];
  const tools = rclone(spec, mounts);
  const inTurn = {
    backup: {
      initContainers: [...tools, server(spec, "backup", mounts)],
      containers: [catalogWithBucket(spec, "prune", mounts)],
    },
    restore: {
      initContainers: [...tools, catalogWithBucket(spec, "choose", mounts)],
      containers: [server(spec, "restore", mounts)],
    },
    "move-in": { containers: [server(spec, "move-in", mounts)] },
    claim: { initContainers: tools, containers: [catalogWithBucket(spec, "claim", mounts)] },
  };
  const role = script === "backup" || script === "claim" ? "backup" : "restore";
  const { labels, annotations } = common.oneShotMetadata(spec, role, fileAnnotations(files));
  const { url, secretName, serviceAccount } = spec.backup?.remote ?? {};
  // Azure gives an identity only to a pod that asks for it.
  const identity = hasVolume &&
    url?.startsWith("azblob:") &&
    (serviceAccount ?? !secretName) && { "azure.workload.identity/use": "true" };
  return {
    metadata: { labels: { ...labels, ...identity }, annotations },
    spec: {
      ...common.oneShotBasics(spec),
      ...inTurn[script],
      serviceAccountName: (hasVolume ? bucketAccountName(spec) : undefined) ?? accountName(spec),
      volumes: mounts.map(({ volume }) => volume),
    },
  };
}

/** Absent if there is no bucket, or if the account is the user's. */
export function bucketAccount(spec: Spec): ServiceAccount | undefined {
  const remote = spec.backup?.remote;
  if (!remote || remote.serviceAccount?.existing) return undefined;
  const annotations = { ...remote.serviceAccount?.annotations, ...common.NO_AWAIT };
  return { metadata: common.metadata(spec, bucketAccountName(spec), annotations) };
}

export function helperPods(spec: Spec): Helpers {
  return {
    backup: spec.backup && helperPod(spec, "backup"),
    bucket: spec.backup?.remote && helperPod(spec, "claim"),
    restore: spec.backup && helperPod(spec, "restore"),
    fromEnsemble: spec.recovery.fromEnsemble && helperPod(spec, "move-in"),
  };
}

export function backupCronJob(spec: Spec): CronJob {
  const { schedule, remote } = spec.backup ?? {};
  return {
    metadata: common.metadata(spec, backupName(spec)),
    spec: {
      // With no schedule it is only the template for a backup by hand.
      schedule: schedule ?? "@yearly",
      suspend: !schedule,
      timeZone: spec.backup?.timeZone ?? "Etc/UTC",
      concurrencyPolicy: "Forbid",
      successfulJobsHistoryLimit: 1,
      jobTemplate: {
        metadata: {
          labels: { ...spec.labels, ...roleLabels(spec, "backup") },
          annotations: common.unlessEmpty({ ...spec.annotations, ...(remote && { [BUCKET_KEY]: remote.url }) }),
        },
        spec: {
          backoffLimit: 0,
          activeDeadlineSeconds: 4 * spec.rollout.timeoutSeconds,
          template: helperPod(spec, "backup"),
        },
      },
    },
  };
}
