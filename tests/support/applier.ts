// Does for a component's children what Pulumi and its providers do, in a small part of their time. It has no preview, runs
// no hook and keeps its state in memory. The suites in tests/pulumi/ and tests/journeys/ run the real thing.
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Job } from "kubernetes-types/batch/v1";
import type { Pod } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { reportOf } from "../../components/common/contract/report";
import { call, read, unlessMissing } from "./api";
import { until } from "./shell";

export type Manifest = { apiVersion: string; kind: string; metadata: ObjectMeta };
type Child = { inputs: Manifest; stored: Manifest; hasFailed?: boolean };

const CLUSTER_KINDS = ["Namespace", "StorageClass", "PriorityClass", "ClusterRole", "ClusterRoleBinding"];
/** The provider makes these anew when they change. */
const REPLACED_KINDS = ["Secret", "StorageClass", "PriorityClass"];

function pathOf({ apiVersion, kind, metadata }: Manifest) {
  const plural = `${kind.toLowerCase().replace(/ss$/, "sse").replace(/y$/, "ie")}s`;
  const scope = CLUSTER_KINDS.includes(kind) ? "" : `/namespaces/${metadata.namespace}`;
  return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}/${metadata.name}`;
}

const put = (manifest: Manifest) =>
  call<Manifest>(
    "PATCH",
    `${pathOf(manifest)}?fieldManager=tests&force=true`,
    manifest,
    "application/apply-patch+yaml",
  );

const remove = (manifest: Manifest) =>
  call("DELETE", pathOf(manifest), { propagationPolicy: "Background" }).catch(unlessMissing);

/** Resolves to the Job once it has succeeded, and rejects with its pod's last words once it has failed. */
async function outcomeOf(manifest: Manifest, signal?: AbortSignal) {
  const { name, namespace } = manifest.metadata;
  const ended = async () => {
    const job = await read<Job>(pathOf(manifest)).catch(unlessMissing);
    return !job || signal?.aborted || job.status?.conditions?.length ? { job } : undefined;
  };
  const { job } = await until(`the Job ${name} to end`, ended, 600);
  signal?.throwIfAborted();
  if (job?.status?.conditions?.some(({ type }) => /^(Success|Complete)/.test(type)))
    return { ...job, status: { succeeded: 1 } } as Manifest;
  const pods = await read<{ items: Pod[] }>(`/api/v1/namespaces/${namespace}/pods?labelSelector=job-name=${name}`);
  const words = pods.items.map(({ status }) => status?.containerStatuses?.[0]?.state?.terminated?.message);
  throw new Error(`The Job ${name} failed.\n${words.join("\n")}`);
}

export class Applier {
  private readonly children = new Map<string, Child>();
  private readonly passwords = new Map<string, string>();
  /** Objects that have been replaced under another name. They go after the next green update. */
  private replaced: Manifest[] = [];

  password(name: string) {
    if (!this.passwords.has(name)) this.passwords.set(name, randomBytes(16).toString("hex"));
    return this.passwords.get(name)!;
  }

  /** As `--refresh`: whatever has been deleted is made again, and whatever has been edited is put right. */
  async refresh() {
    for (const [key, child] of this.children) {
      if (!(await read(pathOf(child.stored)).catch(unlessMissing))) this.children.delete(key);
      else if (child.inputs.metadata.name) child.stored = await put(child.inputs);
    }
  }

  /** Begins an update. `said` gets the steps and notes of each Job that it runs. */
  begin(signal?: AbortSignal) {
    const [wanted, said] = [new Set<string>(), [] as string[]];
    const apply = async (name: string, inputs: Manifest) => {
      const key = `${inputs.kind} ${name}`;
      const old = this.children.get(key);
      wanted.add(key);
      if (old && !old.hasFailed && isDeepStrictEqual(old.inputs, inputs)) return old.stored;
      if (old && REPLACED_KINDS.includes(inputs.kind)) await remove(old.stored);
      if (old && !inputs.metadata.name) this.replaced.push(old.stored);
      const metadata = { name: `${name}-${randomBytes(4).toString("hex")}`, ...inputs.metadata };
      const child: Child = { inputs, stored: await put({ ...inputs, metadata }), hasFailed: inputs.kind === "Job" };
      this.children.set(key, child);
      if (inputs.kind !== "Job") return child.stored;
      Object.assign(child, { stored: await outcomeOf(child.stored, signal), hasFailed: false });
      const { steps = {}, notes } = reportOf(child.stored.metadata);
      said.push(...Object.values(steps), ...notes);
      return child.stored;
    };
    const finish = async () => {
      const unwanted = [...this.children].filter(([key]) => !wanted.has(key));
      for (const [key] of unwanted) this.children.delete(key);
      await Promise.all([...this.replaced.splice(0), ...unwanted.map(([, { stored }]) => stored)].map(remove));
    };
    return { apply, finish, said };
  }
}
