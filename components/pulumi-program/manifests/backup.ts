// The backups' CronJob, and the service account by which they reach the bucket.
import type { CronJob } from "kubernetes-types/batch/v1";
import type { ServiceAccount } from "kubernetes-types/core/v1";
import { backupName, BUCKET_KEY, roleLabels } from "../../common/contract/names";
import { bucketAccountName } from "../spec/bucket-account";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { backupPod } from "./helper-pods";

/** Absent if there is no bucket, or if the user provides the account. */
export function bucketAccount(spec: Spec): ServiceAccount | undefined {
  const remote = spec.backup?.remote;
  if (!remote || remote.serviceAccount?.existing) return undefined;
  const annotations = { ...remote.serviceAccount?.annotations, ...common.NO_AWAIT };
  return { metadata: common.metadata(spec, bucketAccountName(spec), annotations) };
}

export function backupCronJob(spec: Spec): CronJob {
  const { schedule, remote } = spec.backup ?? {};
  return {
    metadata: common.metadata(spec, backupName(spec)),
    spec: {
      // With no schedule, the CronJob is suspended and serves only as the template for a manual backup.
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
          template: backupPod(spec),
        },
      },
    },
  };
}
