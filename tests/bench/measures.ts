import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { type Client, withClient } from "../support/client";
import { createMany } from "../support/faults";
import { kubectl, ROOT, run, sandbox, until } from "../support/shell";
import { POD_FACING, Store } from "../support/store";
import { Writer } from "../support/writer";
import { type Subject, thisProject, watchModes } from "./subjects";

export type Figures = Record<string, number>;
/** Seconds into the roll, and the length of the gap that ended then. */
export type Trace = { seconds: number; gaps: [number, number][]; summed: number };

const WRITE_INTERVAL_MS = 25;
/** A gap above this is one in which writes had to wait. */
const STALL_SECONDS = 0.1;
const LOAD = { writers: 16, warmUpSeconds: 25, seconds: 10 };
/** It leaves a dead address at once, so that the gaps are the ensemble's and not its own. */
const CLIENT = { sessionTimeout: 30_000, dialTimeout: 50 };
const IDLE_SECONDS = 10;
const ZNODE_BYTES = 100_000;

async function timed(work: () => Promise<unknown>) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export async function underWrites(addresses: string[], work: (writer: Writer) => Promise<unknown>) {
  const writer = await Writer.start(addresses.join(), CLIENT, [], WRITE_INTERVAL_MS);
  const started = performance.now();
  const seconds = await timed(() => work(writer));
  await writer.nextWrite();
  await writer.stop();
  const gaps = writer
    .gaps()
    .map((gap, index): [number, number] => [(writer.acknowledged[index + 1]!.time - started) / 1000, gap]);
  const stalls = gaps.filter(([, gap]) => gap > STALL_SECONDS);
  return {
    seconds,
    gaps: stalls,
    longest: Math.max(...writer.gaps()),
    summed: stalls.reduce((sum, [, gap]) => sum + gap, 0),
  };
}

async function load(address: string): Promise<Figures> {
  const latencies: number[] = [];
  await withClient(address, {}, async (client) => {
    const path = await client.create("/load");
    const from = performance.now() + LOAD.warmUpSeconds * 1000;
    const write = async () => {
      for (let now = performance.now(); now < from + LOAD.seconds * 1000; now = performance.now()) {
        await client.write(path, "x".repeat(100));
        if (now > from) latencies.push(performance.now() - now);
      }
    };
    await Promise.all(Array.from({ length: LOAD.writers }, write));
  });
  latencies.sort((a, b) => a - b);
  return {
    "Writes per second": latencies.length / LOAD.seconds,
    "p99 write latency, ms": latencies[Math.floor(latencies.length * 0.99)]!,
  };
}

/** An exec probe runs as a child of its pod's shim, which the kernel credits with the child's time, in hundredths. */
function execProbeSeconds() {
  const ticks = readdirSync("/proc").flatMap((pid) => {
    try {
      const fields = /\(containerd-shim\) (.*)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"))?.[1]?.split(" ");
      return fields ? [Number(fields[13]) + Number(fields[14])] : [];
    } catch {
      return [];
    }
  });
  return ticks.reduce((sum, count) => sum + count, 0) / 100;
}

function firstWrite(addresses: string[]) {
  const write = (client: Client) => client.create("/first-", "", "EPHEMERAL_SEQUENTIAL");
  return until("a write", () => withClient(addresses.join(), CLIENT, write), 600);
}

/** What both subjects can do, in three parts that are run in order. The subject is left running. */
export function trial(subject: Subject) {
  const { namespace, addresses } = subject;
  const { modes, stop } = watchModes(namespace);
  const allServe = () => until("all to serve", async () => (await modes()).every(Boolean), 600);
  const settle = async () => {
    await allServe();
    await kubectl(`-n ${namespace} wait pods -l app=zookeeper --for=condition=Ready --timeout=10m`);
    await Promise.all(addresses.map((address) => firstWrite([address])));
  };
  const result = { figures: {} as Figures, trace: { seconds: 0, gaps: [], summed: 0 } as Trace };
  const note = (figures: Figures) => Object.assign(result.figures, figures);

  async function deploy() {
    const [ended, serving] = await Promise.all([timed(() => subject.deploy()), timed(allServe)]);
    note({ "Deploy to all serving, s": serving, "Deploy to the command's end, s": ended });
  }

  async function disturb() {
    await settle();
    const { seconds, gaps, summed, longest } = await underWrites(addresses, () => subject.roll());
    result.trace = { seconds, gaps, summed };
    note({
      "Rolling restart, s": seconds,
      "Time without writes in a roll, summed, s": summed,
      "Longest gap in a roll, s": longest,
    });
    await settle();
    note(await load(addresses[(await modes()).indexOf("follower")]!));

    const leader = (await modes()).indexOf("leader");
    const node = await kubectl(`-n ${namespace} get pod zookeeper-${leader} -o jsonpath={.spec.nodeName}`);
    const cut = await underWrites(addresses.toSpliced(leader, 1), async (cutOff) => {
      await sandbox("cut", node);
      await cutOff.nextWrite();
    });
    await sandbox("heal", node);
    note({ "Leader's node cut off, to first write, s": cut.longest });
  }

  async function deleteAll() {
    await settle();
    const writer = await Writer.start(addresses.join(), CLIENT, [], WRITE_INTERVAL_MS);
    await until("some writes", () => writer.acknowledged.length >= 100);
    await writer.stop();
    const back = await timed(async () => {
      await kubectl(`-n ${namespace} delete pods -l app=zookeeper`);
      await firstWrite(addresses);
    });
    const lost = await until("a session", () => writer.lostWrites(addresses.join()));
    stop();
    note({
      "All pods deleted, to first write, s": back,
      "Acknowledged writes lost then, %": (100 * lost.length) / writer.acknowledged.length,
    });
  }

  return { deploy, disturb, deleteAll, result };
}

type Project = Awaited<ReturnType<typeof thisProject>>;

export async function stewardMemory({ stack }: Project) {
  const logs = await stack.kubectl("logs -l app.kubernetes.io/component=steward --tail=1");
  return Math.max(...[...logs.matchAll(/Peak memory: (\d+)/g)].map(([, size]) => Number(size)));
}

/** What only this project can do. */
export async function ownFigures(project: Project): Promise<Figures> {
  await project.stack.untilReady();
  const before = execProbeSeconds();
  await pause(IDLE_SECONDS * 1000);
  const probes = ((execProbeSeconds() - before) / IDLE_SECONDS / project.addresses.length) * 1000;
  const rolled = await stewardMemory(project);
  const grow = await underWrites(project.addresses, () => project.up({ replicas: 5 }));
  const grown = await stewardMemory(project);
  const shrink = await underWrites(project.addresses, () => project.up({ replicas: 3 }));
  return {
    "Resize 3 → 5, s": grow.seconds,
    "Longest gap in it, s": grow.longest,
    "Resize 5 → 3, s": shrink.seconds,
    "Longest gap in that, s": shrink.longest,
    "Probes' CPU per member, millicores": probes,
    "Steward's peak memory, MiB": Math.max(rolled, grown),
    "pulumi preview, s": await timed(project.preview),
  };
}

/** With random bytes, which no snapshot or backup can compress. */
function fill({ addresses }: Project, znodes: number) {
  return withClient(addresses.join(), { sessionTimeout: 30_000 }, async (client) => {
    await client.create("/data");
    for (let count = 0; count < znodes; count++) await client.create(`/data/${count}`, randomBytes(ZNODE_BYTES));
  });
}

async function assertFilled({ addresses }: Project, znodes: number) {
  assert.equal((await withClient(addresses.join(), {}, (client) => client.children("/data"))).length, znodes);
}

async function backUp({ stack }: Project) {
  await stack.kubectl("create job by-hand --from=cronjob/zookeeper-backup");
  await stack.kubectl("wait job by-hand --for=condition=Complete --timeout=10m");
}

/** The same backup, restored from the volume, and then from the bucket by a new stack in an empty namespace. */
export async function withBucket(megabytes: number): Promise<Figures> {
  const [store, znodes] = [await Store.start(POD_FACING), (megabytes * 1e6) / ZNODE_BYTES];
  const backup = { beforeUpdates: false, remote: store.remote("bench") };
  const stackIn = async (namespace: string, config = {}) => {
    await store.putSecret(namespace);
    return thisProject(namespace, { createNamespace: false, backup, ...config });
  };
  const first = await stackIn(`lost-${megabytes}`);
  await first.deploy();
  await fill(first, znodes);
  const backingUp = await timed(() => backUp(first));
  const restore = { id: 1, backup: "latest" };
  const fromVolume = await timed(() => first.up({ recovery: { restore } }));
  await first.remove();
  const second = await stackIn(`new-${megabytes}`, {
    backup: { ...backup, remote: store.remote("new") },
    recovery: { restore: { ...restore, from: backup.remote.url } },
  });
  const fromBucket = await timed(second.deploy);
  const memory = await stewardMemory(second);
  await assertFilled(second, znodes);
  await second.remove();
  await store.stop();
  return {
    "Backup to the bucket, s": backingUp,
    "Restore from the volume, s": fromVolume,
    "A new stack from the bucket, s": fromBucket,
    "Steward's peak memory in that, MiB": memory,
  };
}

export async function withData(megabytes: number): Promise<Figures> {
  const project = await thisProject(`data-${megabytes}`, { backup: { beforeUpdates: false } });
  const { stack } = project;
  const znodes = (megabytes * 1e6) / ZNODE_BYTES;
  await project.deploy();
  await fill(project, znodes);
  let restarts = 0;
  const step = async (work: () => Promise<unknown>) => {
    const seconds = await timed(work);
    restarts += (await stack.pods()).filter(({ status }) => status?.containerStatuses?.[0]?.restartCount).length;
    return seconds;
  };
  const figures = {
    "Rolling restart, s": await step(project.roll),
    "Resync onto a fresh disk, s": await step(async () =>
      project.up({ recovery: { replaceDisk: { id: 1, member: (await stack.followers())[0] } } }),
    ),
    "Backup, s": await step(() => backUp(project)),
    "Restore, s": await step(() => project.up({ recovery: { restore: { id: 1, backup: "latest" } } })),
  };
  await assertFilled(project, znodes);
  await project.remove();
  return { ...figures, "Containers restarted by the kubelet": restarts };
}

/** What `top` takes, and what it costs a client of the member that it asks. */
export async function withManyZnodes(znodes: number): Promise<Figures> {
  const resources = { requests: { memory: "2Gi" }, limits: { memory: "2Gi" } };
  const project = await thisProject("many-znodes", { resources });
  const { stack, addresses } = project;
  await project.deploy();
  await withClient(addresses.join(), { sessionTimeout: 60_000 }, async (client) => {
    // Few enough parents that `top` opens the root, and enough that it uses every count it allows itself.
    for (let parent = 0; parent < 100; parent++)
      await createMany(client, `${await client.create(`/${parent}`)}/`, znodes / 100);
  });
  const asked = [addresses[(await stack.followers())[0]]!];
  const top = () => run("node", [`${ROOT}/dist/cli/main.js`, "top", "--namespace", stack.namespace]);
  const busy = await underWrites(asked, async () => console.error(await top()));
  const idle = await underWrites(asked, () => pause(busy.seconds * 1000));
  await project.remove();
  return {
    "top, s": busy.seconds,
    "Longest gap during it, s": busy.longest,
    "Longest gap without it, s": idle.longest,
  };
}
