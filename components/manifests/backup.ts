import type { CronJob } from "kubernetes-types/batch/v1";
import type { Container, PodTemplateSpec } from "kubernetes-types/core/v1";
import { BACKUP_FORMAT } from "../contract/backups";
import type { Helpers } from "../contract/goal";
import { backupName, roleLabels } from "../contract/names";
import { backupFiles } from "../member/files";
import { accountName, jobResources, resources } from "../spec/derived";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { program } from "./programs";
import { fileAnnotations, serverMounts } from "./server-pod";

type Script = "backup" | "restore" | "move-in";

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
export function catalog(spec: Spec, verb: "prune" | "choose", mounts: common.Mount[]): Container {
  const { backup, stewardImage } = spec;
  return {
    ...common.CONTAINER_BASICS,
    name: "catalog",
    image: stewardImage,
    command: ["node", "/config/catalog.js", verb],
    env: [
      { name: "KEEP", value: `${backup?.keep}` },
      { name: "KEEP_SAFETY_COPIES", value: `${backup?.keepSafetyCopies ?? backup?.keep}` },
    ],
    resources: jobResources(spec),
    volumeMounts: common.volumeMounts(mounts.filter(({ path }) => path !== "/tls")),
  };
}

function helperPod(spec: Spec, script: Script): PodTemplateSpec {
  const hasVolume = script !== "move-in";
  const files = { ...backupFiles(spec), ...(hasVolume && { "catalog.js": program("catalog") }) };
  const claimName = spec.backup?.storage.existingClaim ?? backupName(spec);
  const mounts = [
    ...serverMounts(spec, files),
    ...(hasVolume ? [{ path: "/backups", volume: { name: "backups", persistentVolumeClaim: { claimName } } }] : []),
    { path: "/scratch", volume: { name: "scratch", emptyDir: {} } },
  ];
  const copier = server(spec, script, mounts);
  const inTurn = {
    backup: { initContainers: [copier], containers: [catalog(spec, "prune", mounts)] },
    restore: { initContainers: [catalog(spec, "choose", mounts)], containers: [copier] },
    "move-in": { containers: [copier] },
  };
  return {
    metadata: common.oneShotMetadata(spec, script === "backup" ? "backup" : "restore", fileAnnotations(files)),
    spec: {
      ...common.oneShotBasics(spec),
      ...inTurn[script],
      serviceAccountName: accountName(spec),
      volumes: mounts.map(({ volume }) => volume),
    },
  };
}

export function helperPods(spec: Spec): Helpers {
  return {
    backup: spec.backup && helperPod(spec, "backup"),
    restore: spec.backup && helperPod(spec, "restore"),
    fromEnsemble: spec.recovery.fromEnsemble && helperPod(spec, "move-in"),
  };
}

export function backupCronJob(spec: Spec): CronJob {
  const schedule = spec.backup?.schedule;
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
          annotations: common.unlessEmpty(spec.annotations),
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
