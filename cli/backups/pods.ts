// The pods that the command runs. Both come from the CronJob, which knows the image, the volume and the security settings.
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Event, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { backupName } from "../../components/contract/names";
import { diagnose } from "../../components/steward/cluster/diagnose";
import type { Kubectl } from "../kubectl";

/** The pod ends by itself after this long, should the command be killed. */
const VOLUME_POD_SECONDS = 3600;
const START_SECONDS = 600;
const RUNBOOK = "See docs/runbook.md#a-backup-fails";

async function cronJob(kubectl: Kubectl): Promise<CronJob> {
  const { target } = kubectl;
  const found = await kubectl.get<CronJob>("cronjob", backupName(target));
  if (found) return found;
  throw new Error(
    `There is no CronJob ${backupName(target)} in the namespace ${target.namespace}. Set the backup section and run pulumi up.`,
  );
}

/** Owned by the CronJob, which then counts a Job as its last backup, and takes everything along when it is deleted. */
function childOf({ metadata: { name = "", uid = "" } = {} }: CronJob, suffix: string, controller: boolean): ObjectMeta {
  return {
    generateName: `${name}-${suffix}-`,
    ownerReferences: [{ apiVersion: "batch/v1", kind: "CronJob", name, uid, controller }],
  };
}

async function refuseIfStuck(kubectl: Kubectl, pod: Pod | undefined, started: number, job?: Job): Promise<void> {
  const claimName = pod?.spec?.volumes?.find(({ name }) => name === "backups")?.persistentVolumeClaim?.claimName;
  const isSlow = Date.now() - started > 5000 && (pod?.status?.phase ?? "Pending") === "Pending";
  const [events, claim] = await Promise.all([
    isSlow ? kubectl.list<Event>("events") : [],
    isSlow && claimName ? kubectl.get<PersistentVolumeClaim>("pvc", claimName) : undefined,
  ]);
  const evidence = { pod, claim, events, now: Date.now(), stewardStarted: started, ownerUid: job?.metadata?.uid };
  const late = isSlow && Date.now() - started > START_SECONDS * 1000;
  const message = diagnose(evidence)?.message ?? (late && `did not start in ${START_SECONDS} s.`);
  if (message) throw new Error(`The backup pod ${message}\n${RUNBOOK}`);
}

/** Resolves to the new backup's name. */
export async function takeBackup(kubectl: Kubectl): Promise<string> {
  const parent = await cronJob(kubectl);
  const { metadata, spec } = parent.spec?.jobTemplate ?? {};
  const name = await kubectl.create({
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { ...metadata, ...childOf(parent, "now", true) },
    spec,
  });
  for (const started = Date.now(); ; await pause(500)) {
    const [pod] = await kubectl.list<Pod>("pods", `--selector=batch.kubernetes.io/job-name=${name}`);
    if (pod?.status?.phase === "Succeeded") {
      return /backup (\S+)\./.exec(pod.status.containerStatuses?.[0]?.state?.terminated?.message ?? "")?.[1] ?? "";
    }
    const job = pod ? undefined : await kubectl.get<Job>("job", name);
    if (!pod && (!job || job.status?.failed)) throw new Error(`The Job ${name} was stopped.\n${RUNBOOK}`);
    await refuseIfStuck(kubectl, pod, started, job);
  }
}

export type Volume = (args: string[], streams?: Parameters<Kubectl["script"]>[3]) => Promise<string>;

/** Gives `work` a way to run volume.sh. It needs no member, so it works before a restore and without a quorum. */
export async function withVolume<Result>(kubectl: Kubectl, work: (volume: Volume) => Promise<Result>): Promise<Result> {
  const parent = await cronJob(kubectl);
  const { metadata, spec } = parent.spec?.jobTemplate.spec?.template ?? {};
  const idle = {
    command: ["sleep", `${VOLUME_POD_SECONDS}`],
    resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { memory: "256Mi" } },
  };
  const name = await kubectl.create({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...metadata, ...childOf(parent, "files", false) },
    spec: { ...spec, terminationGracePeriodSeconds: 1, containers: [{ ...spec?.containers[0], ...idle }] },
  });
  // While it lives, the pod may keep the volume from a backup on another node.
  const remove = (): Promise<string> => kubectl.run(["delete", "pod", name, "--ignore-not-found", "--wait=false"]);
  process.once("SIGINT", () => void remove().finally(() => process.exit(130)));
  try {
    for (const started = Date.now(); ; await pause(300)) {
      const pod = await kubectl.get<Pod>("pod", name);
      if (!pod) throw new Error(`The pod ${name} was deleted. Try again.`);
      if (pod.status?.phase === "Running") break;
      await refuseIfStuck(kubectl, pod, started);
    }
    return await work((args, streams) => kubectl.script(name, [join(__dirname, "volume.sh")], args, streams));
  } finally {
    await remove();
  }
}
