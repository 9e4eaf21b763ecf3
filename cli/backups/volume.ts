// The pods that reach the backup volume. Both come from the backups' pod template, which knows the image, the volume
// and the security settings.
import { join } from "node:path";
import type { Writable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Pod, PodTemplateSpec } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { CATALOG_CONTAINER, type Listed, REMOTE_VARIABLE, type Taken } from "../../components/common/contract/backups";
import { type Helpers, HELPERS_FILE } from "../../components/common/contract/goal";
import { serverOf } from "../../components/common/contract/member";
import { backupName } from "../../components/common/contract/names";
import { activeContainer } from "../../components/common/diagnosis/start-failure";
import { needsUpgrade, stewardFilesOf } from "../ensemble";
import type { Kubectl } from "../kubectl";
import { POD_SECONDS, whyPodFails, withPod } from "../pods";

const RUNBOOK = "See docs/runbook.md#a-backup-fails";

function noCronJob({ target }: Kubectl): never {
  throw new Error(
    `There is no CronJob ${backupName(target)} in the namespace ${target.namespace}. Set the backup section and run pulumi up.`,
  );
}

const ownedBy = ({ metadata: { name = "", uid = "" } = {} }: CronJob, controller: boolean): ObjectMeta => ({
  ownerReferences: [{ apiVersion: "batch/v1", kind: "CronJob", name, uid, controller }],
});

/** Metadata that makes the CronJob the owner, so that deleting the CronJob deletes this object too. */
function childOf(parent: CronJob, suffix: string): ObjectMeta {
  return { generateName: `${parent.metadata?.name}-${suffix}-`, ...ownedBy(parent, false) };
}

/**
 * Makes the CronJob the controller of a Job that has ended. The CronJob then counts the Job as its last backup, and
 * deletes it in time. It waits for the Job's end, because the CronJob warns of a running Job that it did not create.
 */
async function handOver(kubectl: Kubectl, parent: CronJob, name: string): Promise<void> {
  for (; ; await pause(200)) {
    const job = await kubectl.get<Job>("job", name);
    if (!job) return;
    if (job.status?.conditions?.some(({ type }) => type === "Complete" || type === "Failed")) break;
  }
  await kubectl.run(["patch", "job", name, "--patch", JSON.stringify({ metadata: ownedBy(parent, true) })]);
}

/** Resolves to the new backup's name. */
export async function takeBackup(kubectl: Kubectl): Promise<string> {
  const parent = (await kubectl.get<CronJob>("cronjob", backupName(kubectl.target))) ?? noCronJob(kubectl);
  const { metadata, spec } = parent.spec?.jobTemplate ?? {};
  // The CronJob changes only when an update succeeds. Without the catalog, its pod would not report the backup's name.
  if (!spec?.template.spec?.containers.some(({ name }) => name === CATALOG_CONTAINER)) needsUpgrade(kubectl);
  const name = await kubectl.create({
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { ...metadata, ...childOf(parent, "now") },
    spec,
  });
  for (const started = Date.now(); ; await pause(500)) {
    const [pod] = await kubectl.list<Pod>("pods", `--selector=batch.kubernetes.io/job-name=${name}`);
    if (/^(Succeeded|Failed)$/.test(pod?.status?.phase ?? "")) await handOver(kubectl, parent, name);
    if (pod?.status?.phase === "Succeeded")
      return (JSON.parse(activeContainer(pod)?.state?.terminated?.message ?? "") as Taken).name;
    const job = pod ? undefined : await kubectl.get<Job>("job", name);
    if (!pod && (!job || job.status?.failed)) throw new Error(`The Job ${name} was stopped.\n${RUNBOOK}`);
    const message = await whyPodFails(kubectl, pod, started, job);
    if (message) throw new Error(`The backup pod ${message}\n${RUNBOOK}`);
  }
}

export type Volume = (args: string[], streams?: Parameters<Kubectl["script"]>[3]) => Promise<string>;

export interface Bucket {
  list(): Promise<Listed[]>;
  read(name: string, file: string, output: Writable): Promise<unknown>;
}

function bucketOf(kubectl: Kubectl, pod: string): Bucket {
  const catalog = ["exec", pod, "-c", "catalog", "--", "node", "/config/catalog.js"];
  return {
    list: async () => JSON.parse(await kubectl.run([...catalog, "list"])) as Listed[],
    read: (name, file, output) => kubectl.run([...catalog, "read", name, file], { output }),
  };
}

/**
 * The pod template for reaching the volume. It is usually the CronJob's, but that changes only when an update succeeds.
 * A restore may need a backup to be listed or imported earlier, so it uses the template of the last update that began.
 */
async function templateOf(kubectl: Kubectl): Promise<{ template?: PodTemplateSpec; own: ObjectMeta }> {
  const { configMap, goal } = await stewardFilesOf(kubectl);
  const { metadata: { name = "", uid = "" } = {}, data = {} } = configMap;
  const { backup } = JSON.parse(data[HELPERS_FILE] ?? "{}") as Helpers;
  const scheduled = await kubectl.get<CronJob>("cronjob", backupName(kubectl.target));
  if (backup && (!scheduled || goal.orders.some(({ kind }) => kind === "restore"))) {
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name, uid }];
    return { template: backup, own: { generateName: `${backupName(kubectl.target)}-files-`, ownerReferences } };
  }
  const parent = scheduled ?? noCronJob(kubectl);
  return { template: parent.spec?.jobTemplate.spec?.template, own: childOf(parent, "files") };
}

/**
 * Starts a pod with the backup volume, and lets `work` run volume.sh in it and read the bucket. This needs no member,
 * so it works before a restore and without a quorum.
 */
export async function withVolume<Result>(
  kubectl: Kubectl,
  work: (volume: Volume, bucket: Bucket | undefined, pod: string) => Promise<Result>,
): Promise<Result> {
  const { template: { metadata, spec } = {}, own } = await templateOf(kubectl);
  const idle = {
    ...serverOf({ spec }),
    name: "zookeeper",
    command: ["sleep", `${POD_SECONDS}`],
    resources: spec?.containers[0]?.resources,
  };
  const catalog = spec?.containers.find(({ env }) => env?.some(({ name }) => name === REMOTE_VARIABLE));
  const pod = {
    metadata: { ...metadata, ...own },
    spec: {
      ...spec,
      initContainers: spec?.initContainers?.filter(({ name }) => name === "rclone"),
      containers: [idle, ...(catalog ? [{ ...catalog, command: idle.command }] : [])],
    },
  };
  return withPod(kubectl, pod, (name) =>
    work(
      (args, streams) => kubectl.script(name, [join(__dirname, "volume.sh")], args, streams),
      catalog && bucketOf(kubectl, name),
      name,
    ),
  );
}
