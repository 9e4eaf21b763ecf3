// The life of a helper pod: a pod that the steward starts for one task, such as a backup or a restore.
//
// 1. `removeUnwanted` deletes a pod that does another task than the wanted one, or that an earlier Job has left.
// 2. `runHelper` starts the pod if it is missing, and waits for it.
// 3. When the pod is done, the caller's rule decides what follows. When it has failed for good, the update fails.
// 4. When an update fails, `freeBackupVolume` deletes the pods that hold the backup volume.
import type { Order } from "../../../common/contract/orders";
import type { HelperState, Observation } from "./observation";
import type { PlanContext, Rule } from "./rule";
import { type Action, bookkeeping, type Helper, type HelperPod, type Step } from "./step";

const READ_ONLY = { writesData: false, recordKeys: [] };

/** The backup that an update takes before it stops a member. */
export const BACKUP_POD: Helper = {
  ...READ_ONLY,
  name: "backup-before-update",
  topic: "a-backup-fails",
  outlivesJob: false,
};
/** The check of `backup.remote`. */
export const BUCKET_POD: Helper = {
  ...READ_ONLY,
  name: "bucket",
  topic: "the-bucket-cannot-be-used",
  outlivesJob: false,
};
/** Serves the data that a founder copies. */
export const SOURCE_POD: Helper = { ...READ_ONLY, name: "restore", topic: "a-restore-fails", outlivesJob: true };
export const BACKUP_HELPERS = [BACKUP_POD, BUCKET_POD, SOURCE_POD];

/** An order that has not ended may be corrected under the same id, so its pod is identified by the whole order. */
export const taskOf = (order: Order | undefined): string | undefined => order && JSON.stringify(order);

const deletion = ({ name }: Helper, why?: string): Action => bookkeeping({ do: "deleteHelper", helper: name }, why);

/** `task` is absent if no such pod is wanted. */
export function removeUnwanted({ helpers }: PlanContext, helper: Helper, task: string | undefined): Action | undefined {
  const pod = helpers[helper.name];
  if (!pod || pod.terminating) return undefined;
  const isWanted = task !== undefined && pod.task === task;
  if (isWanted && !(pod.predatesJob && (pod.cause ?? !helper.outlivesJob))) return undefined;
  const isCutShort = helper.writesData && !isWanted && !pod.succeeded && !pod.cause;
  return deletion(
    helper,
    isCutShort ? `Stopping the ${helper.name} pod, since its recovery request was removed from the config` : undefined,
  );
}

export interface HelperRun<Outcome> {
  readonly helper: Helper;
  /** The step that starts the pod. */
  readonly start: () => Step;
  /** Completes the sentence "Waiting for …". */
  readonly waitingFor: string;
  /** By default, the pod is done when it has succeeded. */
  readonly isDone?: (pod: HelperState) => boolean;
  readonly onDone: (pod: HelperState) => Outcome;
  /** `message` continues a sentence that begins with the pod's name. */
  readonly onFailure: (message: string) => Step;
  /** The pod counts as failed once it is this old. The wait for it then needs no other timeout. */
  readonly limitSeconds?: number;
}

export function runHelper<Outcome>({ helpers }: PlanContext, run: HelperRun<Outcome>): Step | Outcome {
  const { helper, isDone = ({ succeeded }) => succeeded, limitSeconds = Infinity } = run;
  const pod = helpers[helper.name];
  if (!pod) return run.start();
  if (pod.terminating) return awaitOldPod(helper);
  if (isDone(pod)) return run.onDone(pod);
  const { cause, progress, ageSeconds } = pod;
  if (cause && !cause.mayPass) return run.onFailure(cause.message);
  if (ageSeconds > limitSeconds)
    return run.onFailure(`did not end in ${limitSeconds} s.${cause ? ` It ${cause.message}` : ""}`);
  const state = cause?.message ?? progress;
  const why = `${run.waitingFor}${state ? `. Its pod ${state}` : ""}`;
  return { do: "wait", why, topic: helper.topic, ...(limitSeconds < Infinity && { bounded: true }) };
}

export const startHelper = ({ name }: Helper, pod: HelperPod, why: string): Action => ({
  do: "startHelper",
  helper: name,
  ...pod,
  why,
});

export const awaitOldPod = ({ name, topic }: Helper): Step => ({
  do: "wait",
  why: `an earlier ${name} pod to stop`,
  topic,
});

export const reportIn = <Report>({ report = "{}" }: HelperState): Report => JSON.parse(report) as Report;

/**
 * The backup volume attaches to one node. An earlier try may have left the source pod, which is started again when it
 * is needed.
 */
export const takeVolumeFromSourcePod: Rule = ({ helpers }) => {
  const pod = helpers[SOURCE_POD.name];
  const why = "Stopping the restore pod, which holds the backup volume";
  return pod?.holdsBackups && !pod.terminating ? { do: "deleteHelper", helper: SOURCE_POD.name, why } : undefined;
};

/**
 * For the end of a failed update, so that scheduled backups can attach the volume. A founder may still need the source
 * pod.
 */
export function freeBackupVolume({ record, helpers }: Observation): Action[] {
  const holders = BACKUP_HELPERS.filter(({ name }) => helpers[name]?.holdsBackups);
  return holders.filter((helper) => helper !== SOURCE_POD || !record.founding).map((helper) => deletion(helper));
}
