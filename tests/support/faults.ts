// Ways to harm an ensemble in the sandbox.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "./client";
import { type Ensemble, ZONES } from "./ensemble";
import { cordon, uncordonAll } from "./nodes";
import { failure, run } from "./shell";
import type { Config } from "./stack";

/** The host's id for a member's JVM, found by what this ensemble put in its environment. */
export function serverPid({ name, namespace }: Ensemble, ordinal: number) {
  const marks = [`POD_NAME=${name}-${ordinal}\0`, `SERVICE_DOMAIN=${namespace}.svc.`];
  const pid = readdirSync("/proc").find((entry) => {
    try {
      const environment = readFileSync(`/proc/${entry}/environ`, "utf8");
      return (
        readFileSync(`/proc/${entry}/comm`, "utf8") === "java\n" && marks.every((mark) => environment.includes(mark))
      );
    } catch {
      return false;
    }
  });
  if (!pid) throw new Error(`${name}-${ordinal} runs no server`);
  return Number(pid);
}

/** Keeps a member down while `work` runs. */
export async function whileStopped(ensemble: Ensemble, ordinal: number, work: (disk: string) => unknown) {
  const disk = await ensemble.disk(ordinal);
  await cordon(ZONES[ordinal]!);
  try {
    await ensemble.deletePods(ordinal);
    await work(disk);
  } finally {
    await uncordonAll();
  }
}

/** Moves a member's files to a disk that can fill up. */
export function limitDisk(ensemble: Ensemble, ordinal: number, size: string) {
  const script =
    'kept=$(mktemp -d) && cp -a "$0/." "$kept" && mount -t tmpfs -o "size=$1" tmpfs "$0" && cp -a "$kept/." "$0" && rm -r "$kept"';
  return whileStopped(ensemble, ordinal, (disk) => run("bash", ["-c", script, disk, size]));
}

export function newestSnapshot(disk: string) {
  const zxidOf = (file: string) => BigInt(`0x${file.split(".")[1]}`);
  const snapshots = readdirSync(join(disk, "version-2")).filter((file) => file.startsWith("snapshot."));
  return join(disk, "version-2", snapshots.sort((a, b) => Number(zxidOf(b) - zxidOf(a)))[0]!);
}

export async function createMany(client: Client, prefix: string, count: number, bytes = 0) {
  let next = 0;
  const create = async () => {
    while (next < count) await client.create(`${prefix}${next++}`, Buffer.alloc(bytes));
  };
  await Promise.all(Array.from({ length: Math.ceil(Math.min(200, 1e6 / bytes)) }, create));
}

/** Runs an update with an order, and holds its steward, while `work` runs, where it waits for member 2 to stop. */
export async function failsAtTheStop(
  ensemble: Ensemble,
  change: Config,
  work: (abort: AbortController) => Promise<unknown>,
) {
  const finalizers = (list: string) =>
    ensemble.kubectl("patch pod zookeeper-2 --type=merge -p", `{"metadata":{"finalizers":${list}}}`);
  const [told, abort] = [(await ensemble.steps()).length, new AbortController()];
  await finalizers('["example.com/hold"]');
  const update = failure(ensemble.up(change, { signal: abort.signal }));
  await ensemble.untilStep(/^Stopping zookeeper-2$/, told);
  await work(abort);
  await finalizers("null");
  return update;
}
