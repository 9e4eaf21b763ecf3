import type { CronJob } from "kubernetes-types/batch/v1";
import type { PodTemplateSpec } from "kubernetes-types/core/v1";
import type { Helpers } from "../contract/goal";
import { backupName } from "../contract/names";
import { backupFiles } from "../member/files";
import { resources } from "../spec/derived";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { fileAnnotations, serverMounts } from "./server-pod";

/** Runs a ZooKeeper server of its own, so it needs a member's memory. */
function helperPod(spec: Spec, script: "backup" | "restore" | "move-in"): PodTemplateSpec {
  const role = script === "backup" ? "backup" : "restore";
  const files = backupFiles(spec);
  const claimName = spec.backup?.storage.existingClaim ?? backupName(spec);
  const mounts = [
    ...serverMounts(spec, files),
    ...(script === "move-in"
      ? []
      : [{ path: "/backups", volume: { name: "backups", persistentVolumeClaim: { claimName } } }]),
    { path: "/scratch", volume: { name: "scratch", emptyDir: {} } },
  ];
  const { requests, limits } = resources(spec);
  return {
    metadata: common.oneShotMetadata(spec, role, fileAnnotations(files)),
    spec: {
      ...common.podBasics(spec),
      restartPolicy: "Never",
      volumes: mounts.map(({ volume }) => volume),
      containers: [
        {
          ...common.CONTAINER_BASICS,
          name: "zookeeper",
          image: spec.image,
          command: ["bash", `/config/${script}.sh`],
          env: [
            common.fieldEnv("POD_IP", "status.podIP"),
            { name: "KEEP", value: `${spec.backup?.keep}` },
            { name: "KEEP_SAFETY_COPIES", value: `${spec.backup?.keepSafetyCopies ?? spec.backup?.keep}` },
            { name: "TIMEOUT_SECONDS", value: `${spec.rollout.timeoutSeconds}` },
            // The stage in which a restore founds the ensemble.
            { name: "TLS_STAGE", value: spec.tls?.enabled ? "require" : "off" },
          ],
          resources: { requests: { cpu: "100m", memory: requests.memory }, limits: { memory: limits.memory } },
          volumeMounts: common.volumeMounts(mounts),
          readinessProbe:
            role === "restore" ? { exec: { command: ["test", "-e", "/tmp/ready"] }, periodSeconds: 1 } : undefined,
        },
      ],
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
      timeZone: "Etc/UTC",
      concurrencyPolicy: "Forbid",
      successfulJobsHistoryLimit: 1,
      jobTemplate: {
        metadata: { labels: common.roleLabels(spec, "backup") },
        spec: {
          backoffLimit: 0,
          activeDeadlineSeconds: 4 * spec.rollout.timeoutSeconds,
          template: helperPod(spec, "backup"),
        },
      },
    },
  };
}
