import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { type Client, withClient } from "../support/client";
import { repair } from "../support/commands";
import { deletePods } from "../support/ensemble";
import { knockDuring } from "../support/knocker";
import { kubectl, sandbox, until } from "../support/shell";
import { Writer } from "../support/writer";
import { measured, rows, timed } from "./cpu";
import { LOGGED_IN, type Subject, type thisProject, watchModes } from "./subjects";

export type Figures = Record<string, number>;
/** Seconds into the roll, and the length of the gap that ended then. */
export type Trace = { seconds: number; gaps: [number, number][]; summed: number };

const WRITE_INTERVAL_MS = 25;
/** A gap above this is one in which writes had to wait. */
const STALL_SECONDS = 0.1;
const LOAD = { writers: 16, warmUpSeconds: 25, seconds: 10 };
/** It leaves a dead address at once, so that the gaps are the ensemble's and not its own. */
const CLIENT = { ...LOGGED_IN, sessionTimeout: 30_000, dialTimeout: 50 };
const IDLE_SECONDS = 10;

/** An expired session is an error, unless `mayExpire` makes it a result. The gaps are then those before it expired. */
export async function underWrites(addresses: string[], work: (writer: Writer) => Promise<unknown>, mayExpire = false) {
  const writer = await Writer.start(addresses.join(), CLIENT, [], WRITE_INTERVAL_MS);
  const started = performance.now();
  const { seconds, cpu } = await measured(() => work(writer));
  await writer.nextWrite().catch((error: unknown) => {
    if (!mayExpire || !writer.client.expired) throw error;
  });
  const expired = Number(writer.client.expired);
  await writer.stop();
  const gaps = writer
    .gaps()
    .map((gap, index): [number, number] => [(writer.acknowledged[index + 1]!.time - started) / 1000, gap]);
  const stalls = gaps.filter(([, gap]) => gap > STALL_SECONDS);
  return {
    seconds,
    cpu,
    expired,
    gaps: stalls,
    longest: Math.max(...writer.gaps()),
    summed: stalls.reduce((sum, [, gap]) => sum + gap, 0),
  };
}

async function load(address: string): Promise<Figures> {
  const latencies: number[] = [];
  const counting = pause(LOAD.warmUpSeconds * 1000).then(() => measured(() => pause(LOAD.seconds * 1000)));
  await withClient(address, LOGGED_IN, async (client) => {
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
    "CPU per write, µs": (1e6 * (await counting).cpu) / latencies.length,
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

/** What every subject can do, in parts that are run in order. The subject is left running. */
export function trial(subject: Subject) {
  const { namespace, addresses } = subject;
  const { modes, stop } = watchModes(namespace);
  const allServe = () => until("all to serve", async () => (await modes()).every(Boolean), 600);
  const settle = async (chroot = "") => {
    await allServe();
    await kubectl(`-n ${namespace} wait pods -l app=zookeeper --for=condition=Ready --timeout=10m`);
    await Promise.all(addresses.map((address) => firstWrite([address + chroot])));
  };
  const result = { figures: {} as Figures, trace: { seconds: 0, gaps: [], summed: 0 } as Trace };
  const note = (figures: Figures) => {
    Object.assign(result.figures, figures);
    return figures;
  };

  async function deploy() {
    const [ended, serving] = await Promise.all([measured(() => subject.deploy()), timed(allServe)]);
    note({ "Deploy to all serving, s": serving, ...rows("Deploy to the command's end", ended) });
  }

  async function roll(chroot = "") {
    await settle(chroot);
    const measures = await underWrites([addresses.join() + chroot], () => subject.roll(), subject.losesSessions);
    const { seconds, cpu, gaps, summed, longest, expired } = measures;
    result.trace = { seconds, gaps, summed };
    return note({
      ...rows("Rolling restart", { seconds, cpu }),
      "Time without writes in a roll, summed, s": summed,
      "Longest gap in a roll, s": longest,
      ...(subject.losesSessions && { "Sessions that expired in a roll": expired }),
    });
  }

  async function write() {
    await settle();
    note(await load(addresses[(await modes()).indexOf("follower")]!));
  }

  async function cutOff() {
    await settle();
    const leader = (await modes()).indexOf("leader");
    const node = await kubectl(`-n ${namespace} get pod zookeeper-${leader} -o jsonpath={.spec.nodeName}`);
    const cut = await underWrites(addresses.toSpliced(leader, 1), async (writer) => {
      await sandbox("cut", node);
      await writer.nextWrite();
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
      await deletePods(namespace, ["zookeeper-0", "zookeeper-1", "zookeeper-2"]);
      await firstWrite(addresses);
    });
    const lost = await until("a session", () => writer.lostWrites(addresses.join()));
    note({
      "All pods deleted, to first write, s": back,
      "Acknowledged writes lost then, %": (100 * lost.length) / writer.acknowledged.length,
    });
  }

  async function knock() {
    const hung = async (work: () => Promise<unknown>) => {
      await settle();
      return (await knockDuring(namespace, [0, 1, 2], work)).hung;
    };
    const evictLeader = async () => {
      await deletePods(namespace, [`zookeeper-${(await modes()).indexOf("leader")}`]);
      await allServe();
    };
    note({
      "Connections that hang in a roll, of 30 a second": await hung(() => subject.roll()),
      "Those that hang when the leader's pod is deleted": await hung(evictLeader),
    });
  }

  async function remove() {
    stop();
    await subject.remove();
  }

  return { deploy, settle, roll, write, knock, cutOff, deleteAll, remove, result };
}

export type Project = Awaited<ReturnType<typeof thisProject>>;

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
  const looked = await measured(() => repair(project.stack));
  const grow = await underWrites(project.addresses, () => project.up({ replicas: 5 }));
  const grown = await stewardMemory(project);
  const shrink = await underWrites(project.addresses, () => project.up({ replicas: 3 }));
  return {
    ...rows("Resize 3 → 5", grow),
    "Longest gap in it, s": grow.longest,
    ...rows("Resize 5 → 3", shrink),
    "Longest gap in that, s": shrink.longest,
    "Probes' CPU per member, millicores": probes,
    "Steward's peak memory, MiB": Math.max(rolled, grown),
    ...rows("A repair that finds nothing, with its Job", looked),
    ...rows("pulumi preview", await measured(project.preview)),
    ...rows("A new tenant", await measured(() => project.up({ tenants: { hdfs: {} } }))),
  };
}
