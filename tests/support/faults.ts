// Ways to harm an ensemble in the sandbox.
import { spawn } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { EnsembleRecord } from "../../components/common/contract/record";
import { type Client, type ClientOptions, withClient } from "./client";
import { type Config, type Ensemble, ZONES } from "./ensemble";
import { cordon, uncordonAll } from "./nodes";
import { failure, run, until } from "./shell";
import type { Writer } from "./writer";

/** The host's id for a member's JVM, found by what this ensemble put in its environment. */
export function serverPid({ name, namespace }: Ensemble, ordinal: number) {
  const marks = [`POD_NAME=${name}-${ordinal}\0`, `SERVICE_DOMAIN=${namespace}.svc.`];
  const servers = readdirSync("/proc").flatMap((pid) => {
    const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, "utf8");
    try {
      const isServer = read("comm") === "java\n" && read("cmdline").includes("QuorumPeerMain");
      if (!isServer || !marks.every((mark) => read("environ").includes(mark))) return [];
      return { pid: Number(pid), started: Number(read("stat").split(" ")[21]) };
    } catch {
      return [];
    }
  });
  // An earlier one may still run on a node that was cut off.
  const [newest] = servers.sort((a, b) => b.started - a.started);
  if (!newest) throw new Error(`${name}-${ordinal} runs no server`);
  return newest.pid;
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

export function newestFile(disk: string, kind: "snapshot" | "log") {
  const zxidOf = (file: string) => BigInt(`0x${file.split(".")[1]}`);
  const files = readdirSync(join(disk, "version-2")).filter((file) => file.startsWith(`${kind}.`));
  return join(disk, "version-2", files.sort((a, b) => Number(zxidOf(b) - zxidOf(a)))[0]!);
}

export const newestSnapshot = (disk: string) => newestFile(disk, "snapshot");

/** With its inventory gone too, as on a disk of an earlier release, nothing tells the member of its hole. */
export function loseSnapshotUnnoticed(disk: string) {
  rmSync(newestSnapshot(disk));
  rmSync(join(disk, "inventory"));
}

/** Where a log has the length of its first transaction, after the file's header and a checksum. */
export const FIRST_LENGTH = 24;

/** Changes bytes within a snapshot, or within a log's first transaction. */
export function damage(disk: string, kind: "snapshot" | "log", offset = 36) {
  const file = openSync(newestFile(disk, kind), "r+");
  writeSync(file, Buffer.alloc(8, 0x55), 0, 8, offset);
  closeSync(file);
}

export async function createMany(client: Client, prefix: string, count: number, bytes = 0) {
  let next = 0;
  const create = async () => {
    while (next < count) await client.create(`${prefix}${next++}`, Buffer.alloc(bytes));
  };
  await Promise.all(Array.from({ length: Math.ceil(Math.min(200, 1e6 / bytes)) }, create));
}

/** With a client of its own, since a writer's may be moving away from a member that has just stopped. */
export function createUnderNewParent(address: string, options: ClientOptions, count: number) {
  return withClient(address, options, async (client) =>
    createMany(client, `${await client.create("/missed-", "", "PERSISTENT_SEQUENTIAL")}/`, count),
  );
}

export async function editRecord(ensemble: Ensemble, change: (record: EnsembleRecord) => Partial<EnsembleRecord>) {
  const name = `configmap ${ensemble.name}-record`;
  const record = JSON.parse(await ensemble.kubectl(`get ${name} -o jsonpath={.data.state}`)) as EnsembleRecord;
  const data = { state: JSON.stringify({ ...record, ...change(record) }) };
  await ensemble.kubectl(`patch ${name} -p`, JSON.stringify({ data }));
}

/** A follower that was sent a snapshot after an election, so that its logs have a gap. It needs `snapshotSizeFactor: -1`. */
export async function followerWithGap(ensemble: Ensemble, writer: Writer) {
  const [ordinal] = await ensemble.followers();
  await whileStopped(ensemble, ordinal, async () => {
    const leader = await ensemble.leader();
    await createUnderNewParent(ensemble.addresses[leader.ordinal]!, ensemble.clientOptions, 3000);
    await ensemble.deletePods(leader.ordinal);
    await ensemble.untilReady([0, 1, 2].filter((other) => other !== ordinal));
  });
  await ensemble.untilReady();
  await writer.assertRecovered(ensemble.outputs.connectString);
  return ordinal;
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

/**
 * Writes znodes of that size, on paths of about 110 characters, as fast as it can, and goes on for `refusals` writes
 * after the first that is refused. Resolves to how many it has made.
 */
export async function flood(client: Client, bytes: number, refusals = 100) {
  const parent = await client.create("/flood-", "", "PERSISTENT_SEQUENTIAL");
  const perWrite = Math.ceil(Math.min(100, 50_000 / bytes));
  let [next, made] = [0, 0];
  const write = async () => {
    while (refusals > 0) {
      const paths = Array.from({ length: perWrite }, () => `${parent}/${String(next++).padStart(85, "0")}`);
      const created =
        perWrite > 1 ? client.createAll(paths, "PERSISTENT", bytes) : client.create(paths[0]!, Buffer.alloc(bytes));
      await created.then(
        () => (made += perWrite),
        (error: Error) => (/QUOTA_EXCEEDED/.test(error.message) ? refusals-- : Promise.reject(error)),
      );
    }
  };
  await Promise.all(Array.from({ length: 8 }, write));
  return made;
}

const PTRACE = { x64: 101, arm64: 117 }[process.arch as string];
const [SEIZE, INTERRUPT] = [0x4206, 0x4207];

/** Stops one thread of a JVM, as a debugger would, while the others go on. */
export async function whileThreadHangs(pid: number, name: string, work: () => Promise<unknown>) {
  const tasks = `/proc/${pid}/task`;
  const thread = readdirSync(tasks).find((id) => readFileSync(`${tasks}/${id}/comm`, "utf8").startsWith(name));
  const program = `syscall(${PTRACE}, $_, ${thread}, 0, 0) == 0 or die $! for ${SEIZE}, ${INTERRUPT}; <STDIN>`;
  const holder = spawn("perl", ["-e", program], { stdio: ["pipe", "inherit", "inherit"] });
  try {
    await until(
      `${name} to stop`,
      () => readFileSync(`${tasks}/${thread}/status`, "utf8").includes("tracing stop"),
      10,
    );
    await work();
  } finally {
    holder.stdin.end();
  }
}
