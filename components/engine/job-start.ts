// A steward that cannot start cannot say why, and the provider would wait out the Job's deadline. So kubectl looks.
import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import type { Job } from "kubernetes-types/batch/v1";
import type { Event, Pod } from "kubernetes-types/core/v1";
import { startFailure } from "../steward/cluster/diagnose";
import { reveal } from "./hooks";

interface Cluster {
  /** A path, or the file's text. */
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly namespace?: string;
}

/** Most Jobs have ended by the first look, and a quota has by then counted the last one out. */
const LOOK_EVERY_MS = 20_000;

/** A provider has each of its inputs as an Output. */
export async function clusterOf(component: pulumi.Resource): Promise<Cluster> {
  const provider = component.getProvider("kubernetes:batch/v1:Job") as Record<string, unknown> | undefined;
  const setting = (key: string): unknown => (provider ? provider[key] : pulumi.runtime.getConfig(`kubernetes:${key}`));
  return (
    await reveal<Cluster>({
      kubeconfig: setting("kubeconfig"),
      context: setting("context"),
      cluster: setting("cluster"),
    })
  ).inputs;
}

async function kubectl({ kubeconfig, ...where }: Cluster, ...args: string[]): Promise<string> {
  const flags = Object.entries(where).flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []));
  const folder = await mkdtemp(join(tmpdir(), "pulumi-zookeeper-"));
  try {
    const isText = /[\n{]/.test(kubeconfig ?? "");
    if (isText) await writeFile(join(folder, "kubeconfig"), kubeconfig ?? "");
    const env = { ...process.env, ...(kubeconfig && { KUBECONFIG: isText ? join(folder, "kubeconfig") : kubeconfig }) };
    return (await promisify(execFile)("kubectl", [...flags, ...args], { env, timeout: 30_000, maxBuffer: 2 ** 26 }))
      .stdout;
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Ends the Job if its pod is certain not to start. Its name is unique, so no other cluster's could be meant. */
export async function watchStart(
  cluster: Cluster,
  name: string,
  tell: (message: string) => Promise<void>,
): Promise<void> {
  const get = async <Reply>(...what: string[]): Promise<Reply> =>
    JSON.parse(await kubectl(cluster, "get", ...what, "-o=json")) as Reply;
  const started = Date.now();
  try {
    for (;;) {
      await pause(LOOK_EVERY_MS, undefined, { ref: false });
      const job = await get<Job>("job", name);
      const [pod] = (await get<{ items: Pod[] }>("pods", `--selector=batch.kubernetes.io/job-name=${name}`)).items;
      if (job.status?.conditions?.length || (pod && pod.status?.phase !== "Pending")) return;
      const { items: events } = await get<{ items: Event[] }>(
        "events",
        `--field-selector=involvedObject.uid=${(pod ?? job).metadata?.uid}`,
      );
      const cause = startFailure({
        pod,
        events,
        ownerUid: job.metadata?.uid,
        now: Date.now(),
        stewardStarted: started,
      });
      if (!cause) continue;
      await tell(`The steward ${cause.message}\nSee docs/runbook.md#${cause.topic}`);
      await kubectl(cluster, "patch", "job", name, "--patch", '{"spec":{"activeDeadlineSeconds":1}}');
      return;
    }
  } catch (error) {
    await pulumi.log.debug(`kubectl cannot watch the Job ${name}, so only its deadline ends it: ${String(error)}`);
  }
}
