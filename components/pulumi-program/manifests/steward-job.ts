// The steward's record, its ConfigMaps, its two Jobs and the repair CronJob.
import type { CronJob, Job, JobSpec } from "kubernetes-types/batch/v1";
import type { ConfigMap, VolumeProjection } from "kubernetes-types/core/v1";
import { GOAL_FILE, HELPERS_FILE, type JobGoal, TENANTS_FILE } from "../../common/contract/goal";
import * as names from "../../common/contract/names";
import { WATCH_SECONDS, workSeconds } from "../../common/contract/repair";
import { ordersIn } from "../../orders/table";
import { jobResources, minReadySeconds, tenants } from "../spec/derived";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { helperPods, helperPrograms } from "./helper-pods";
import { goal } from "./steward-goal";

/**
 * Pulumi creates the record empty, and the steward writes its data. Under Retain, deleting it orphans the claims that
 * it still owns. So the disks are safe even if no steward has run since the policy changed.
 */
export function record(spec: Spec): ConfigMap {
  const propagation = spec.storage.reclaimPolicy === "Retain" ? "orphan" : "background";
  // This annotation makes Pulumi update the record, and so run its hook, when the order is removed.
  const order = spec.recovery.adopt && { [names.ADOPT_KEY]: "true" };
  return { metadata: common.metadata(spec, names.recordName(spec), { [common.PROPAGATION]: propagation, ...order }) };
}

/** The part of the Spec that prepare and the repair depend on. */
export const withoutTenants = (spec: Spec): Spec => ({ ...spec, tenants: {} });

/**
 * The steward's ConfigMap. It gets a new name at each change, even at a change back, and so do the Jobs that mount it.
 * So a revert after a cancelled update still runs the steward.
 */
export function stewardFiles(spec: Spec, code: string): ConfigMap {
  return {
    metadata: common.metadata(spec, undefined),
    data: {
      "steward.js": code,
      ...helperPrograms(spec),
      [GOAL_FILE]: JSON.stringify({ ...goal(withoutTenants(spec)), spec: common.fingerprint(withoutTenants(spec)) }),
      [HELPERS_FILE]: JSON.stringify(helperPods(spec)),
    },
  };
}

export function tenantsFile(spec: Spec): ConfigMap {
  const data = { [TENANTS_FILE]: JSON.stringify(goal(spec).tenants), "inputs.txt": common.fingerprint(spec.tenants) };
  return { metadata: common.metadata(spec, undefined), data };
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_SECONDS = Math.floor(2 ** 31 / 1000);
/**
 * The steward extends its own deadline while an undo advances, so the deadlines of the Job and of Pulumi must leave
 * room for that.
 */
const LONGEST_HELPER_SECONDS = 24 * 3600;

/**
 * The steward's own deadline. Those of the Job and of Pulumi are a little later, so the steward has time to say why it
 * failed.
 */
function deadlineSeconds(spec: Spec): number {
  // Turning on TLS, or the login between members, takes three rolling restarts.
  const steps = spec.replicas * 3 + 2;
  return Math.min((spec.rollout.timeoutSeconds + minReadySeconds(spec)) * steps, LONGEST_TIMER_SECONDS);
}

function tenantPasswords(spec: Spec): VolumeProjection[] {
  const items = (tenant: string): { key: string; path: string }[] =>
    ["password", "previous-password"].map((key) => ({ key, path: `${tenant}/${key}` }));
  return tenants(spec)
    .filter(({ auth }) => auth === "digest")
    .map(({ name }) => ({ secret: { name: names.tenantSecretName(spec, name), items: items(name), optional: true } }));
}

/** The ConfigMaps' names, and a text whose change makes the Job run again. */
export interface Inputs {
  readonly files: string;
  readonly tenants?: string;
  readonly trigger?: string;
}

function stewardSpec(spec: Spec, phase: JobGoal["phase"], inputs: Inputs, deadline: number): JobSpec {
  const { files, tenants, trigger } = inputs;
  const sources = tenants ? [{ configMap: { name: tenants } }, ...tenantPasswords(spec)] : [];
  const mounts: common.Mount[] = [
    { path: "/steward", volume: { name: names.STEWARD_VOLUME, configMap: { name: files } } },
    common.secretMount("admin", names.adminSecretName(spec)),
    ...(sources[0]
      ? [{ path: "/tenants", volume: { name: "tenants", projected: { sources, defaultMode: 0o440 } } }]
      : []),
  ];
  const annotations = trigger ? { [`${names.KEY_PREFIX}trigger`]: trigger } : undefined;
  return {
    activeDeadlineSeconds: deadline + 60,
    backoffLimit: 0,
    // A drain or a preemption is not the steward's failure.
    podFailurePolicy: {
      rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }],
    },
    template: {
      metadata: common.oneShotMetadata(spec, phase === "repair" ? "repair" : "steward", annotations),
      spec: {
        ...common.oneShotBasics(spec),
        // The repair has no PriorityClass, or it could preempt someone's pod every few minutes.
        ...(phase === "repair" && { priorityClassName: undefined }),
        serviceAccountName: names.stewardName(spec),
        automountServiceAccountToken: true,
        volumes: mounts.map(({ volume }) => volume),
        containers: [
          {
            ...common.CONTAINER_BASICS,
            name: "steward",
            image: spec.stewardImage,
            command: ["node", "--max-semi-space-size=2", "/steward/steward.js", phase],
            env: [
              common.fieldEnv("JOB_NAME", "metadata.labels['batch.kubernetes.io/job-name']"),
              { name: "UPDATE", value: files },
              { name: "DEADLINE_SECONDS", value: `${deadline}` },
            ],
            resources: jobResources(spec),
            volumeMounts: common.volumeMounts(mounts),
          },
        ],
      },
    },
  };
}

/** A change of `inputs` changes the Job's template, which makes it run again. */
export function stewardJob(spec: Spec, phase: "prepare" | "converge", inputs: Inputs): Job {
  const deadline = deadlineSeconds(spec);
  const hasLongHelper = ordersIn(spec.recovery).some(({ kind }) => kind.helper?.writesData);
  const longest = deadline + (phase === "converge" && hasLongHelper ? LONGEST_HELPER_SECONDS : 0);
  return {
    metadata: common.metadata(spec, undefined, {
      "pulumi.com/timeoutSeconds": `${longest + 120}`,
      [common.PROPAGATION]: "background",
    }),
    spec: { ...stewardSpec(spec, phase, inputs, deadline), activeDeadlineSeconds: longest + 60 },
  };
}

export function repairCronJob(spec: Spec, files: string): CronJob {
  return {
    metadata: common.metadata(spec, names.repairName(spec)),
    spec: {
      schedule: spec.repair.schedule,
      timeZone: "Etc/UTC",
      concurrencyPolicy: "Forbid",
      successfulJobsHistoryLimit: 1,
      failedJobsHistoryLimit: 1,
      jobTemplate: {
        metadata: {
          labels: { ...spec.labels, ...names.roleLabels(spec, "repair") },
          annotations: common.unlessEmpty(spec.annotations),
        },
        spec: {
          ...stewardSpec(spec, "repair", { files }, workSeconds(spec.rollout.timeoutSeconds) - 60),
          activeDeadlineSeconds: WATCH_SECONDS,
          // Old Jobs are deleted. Otherwise one failure would keep the usual alert on failed Jobs firing for ever.
          ttlSecondsAfterFinished: 3600,
        },
      },
    },
  };
}
