// npm run soak. SOAK_SEED picks the faults and updates, and SOAK_MINUTES says for how long.
import assert from "node:assert/strict";
import { rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { withClient } from "../support/client";
import { Counter } from "../support/counter";
import { type Config, STORAGE } from "../support/ensemble";
import { damage, serverPid, whileStopped } from "../support/faults";
import { uncordonAll } from "../support/nodes";
import { kubectl, run, sandbox, until } from "../support/shell";
import { Stack } from "../support/stack";
import type { Writer } from "../support/writer";

const [SEED, MINUTES] = [Number(process.env.SOAK_SEED ?? 1), Number(process.env.SOAK_MINUTES ?? 30)];
const CLIENT = { sessionTimeout: 60_000 };
const CLIENTS = 3;
const ROLLOUT = { timeoutSeconds: 90 };

/** Each returns once its cause has passed. What it has broken by then is left to the ensemble and the repair. */
const FAULTS: Record<string, (zk: Stack, member: number, lasting: () => Promise<void>) => Promise<unknown>> = {
  "a deleted pod": (zk, member) => zk.deletePods(member),
  "three pods deleted": (zk) => zk.deletePods(0, 1, 2),
  "a deleted claim": (zk, member) => zk.kubectl(`delete pvc zookeeper-data-zookeeper-${member} --wait=false`),
  "a damaged snapshot": (zk, member) => whileStopped(zk, member, (disk) => damage(disk, "snapshot")),
  "a killed server": (zk, member) => until("a server", () => process.kill(serverPid(zk, member), "SIGKILL")),
  async "a cut node"(zk, member, lasting) {
    const node = await nodeOf(zk, member);
    await sandbox("cut", node);
    await lasting();
    await sandbox("heal", node);
  },
  async "a full disk"(zk, member, lasting) {
    const disk = await zk.disk(member);
    const { bavail, bsize } = statfsSync(disk);
    await run("fallocate", ["--length", `${bavail * bsize - 2 ** 20}`, join(disk, "filler")]);
    await run("bash", ["-c", 'cat /dev/zero >>"$0" || true', join(disk, "filler")]);
    await lasting();
    rmSync(join(disk, "filler"), { force: true });
  },
  async "a drain"(zk, member, lasting) {
    await kubectl(`drain ${await nodeOf(zk, member)} --delete-emptydir-data --force --timeout=3m`);
    await lasting();
    await uncordonAll();
  },
};

const UPDATES: Record<string, (zk: Stack, round: number) => Config> = {
  "a roll": (_, round) => ({ rollout: { ...ROLLOUT, restartedAt: `${round}` } }),
  "a resize": (zk) => ({ replicas: zk.addresses.length === 3 ? 5 : 3 }),
  "a new tenant": (zk, round) => ({ tenants: { ...(zk.config.tenants as object), [`t${round}`]: {} } }),
};

const nodeOf = (zk: Stack, member: number) => until("a node", async () => (await zk.pod(member)).spec?.nodeName);

/** Every fault comes once in each lap, alone or in the middle of an update. */
function rounds() {
  const names = Object.keys(FAULTS);
  const details = fc.record({
    member: fc.nat(2),
    seconds: fc.integer({ min: 5, max: 25 }),
    update: fc.option(fc.constantFrom(...Object.keys(UPDATES)), { freq: 2, nil: undefined }),
    delay: fc.integer({ min: 3, max: 20 }),
  });
  const options = { seed: SEED, numRuns: 1000, unbiased: true };
  const faults = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), options).flat();
  return fc.sample(details, options).map((round, index) => ({ ...round, fault: faults[index]! }));
}

describe(`${MINUTES} minutes of faults and updates, from the seed ${SEED}`, function () {
  this.timeout((MINUTES + 20) * 60_000);
  let zk: Stack, writers: Writer[], counter: Counter;
  const connectString = (count = 3) => `${zk.addresses.slice(0, count).join()}/open`;

  /** As a user would: again. Resolves to how many tries that took. */
  async function finish(error: Error | undefined) {
    let tries = 0;
    for (; error; tries++) {
      console.log(
        `      red: ${/^.*(zookeeper-\d|Waited|steward).*$/m.exec(error.message.split("error:").slice(1).join())?.[0]}`,
      );
      if (tries === 3) throw error;
      error = await zk.up().then(
        () => undefined,
        (red: Error) => red,
      );
    }
    return tries;
  }

  async function untilWhole() {
    const isWhole = async () => {
      const claims = await Promise.all(zk.addresses.map((_, member) => zk.claim(member)));
      const answers = await Promise.all(zk.addresses.map((_, member) => zk.ask(member, "srvr")));
      return (
        claims.every(({ metadata }) => !metadata?.deletionTimestamp) &&
        answers.every((answer) => answer.includes("Mode:")) &&
        (await zk.voters()).length === zk.addresses.length
      );
    };
    await until("the ensemble to be whole", isWhole, 400);
    await zk.untilReady();
  }

  it("lose no acknowledged write, repeat no count, and leave every member with the same data", async () => {
    zk = await Stack.create("soak", {
      repair: { schedule: "* * * * *" },
      rollout: ROLLOUT,
      storage: { ...STORAGE, size: "300Mi", parameters: { type: "block" } },
      settings: { "4lw.commands.whitelist": "hash" },
      tenants: { open: { auth: "open" } },
    });
    await zk.up();
    writers = await Promise.all(Array.from({ length: CLIENTS }, () => zk.startWriter(connectString(), CLIENT)));
    counter = await Counter.start(connectString(), { ...zk.clientOptions, ...CLIENT }, CLIENTS);
    const figures = { faults: 0, updates: 0, redUpdates: 0 };
    const end = Date.now() + MINUTES * 60_000;
    for (const [index, { fault, member, seconds, update, delay }] of rounds().entries()) {
      if (Date.now() > end) break;
      const began = Date.now();
      const updating = update
        ? zk.up(UPDATES[update]!(zk, index)).then(
            () => undefined,
            (red: Error) => red,
          )
        : undefined;
      // The length of a fault, and its place in an update, are part of the story.
      if (update) await pause(delay * 1000);
      await FAULTS[fault]!(zk, member, () => pause(seconds * 1000));
      figures.redUpdates += await finish(await updating);
      await untilWhole();
      await writers[index % CLIENTS]!.assertRecovered(connectString(zk.addresses.length));
      counter.assertSound();
      figures.faults++;
      figures.updates += Number(Boolean(update));
      const took = Math.round((Date.now() - began) / 1000);
      console.log(`      ${fault} at member ${member}${update ? `, in ${update}` : ""}: whole after ${took} s`);
    }

    const highest = await counter.stop();
    counter.assertSound();
    for (const writer of writers) await writer.assertRecovered(connectString(zk.addresses.length));
    for (const address of zk.addresses)
      assert.ok(
        Number(await withClient(`${address}/open`, zk.clientOptions, (client) => client.read("/counter"))) >= highest,
      );
    // A member notes its digest at every 128th transaction.
    const digest = await until("one newest digest on every member", async () => {
      const answers = await Promise.all(zk.addresses.map((_, member) => zk.ask(member, "hash")));
      const newest = new Set(answers.map((answer) => /\w+ ?: -?\d+\s*$/.exec(answer)?.[0]));
      return newest.size === 1 && [...newest][0]?.trim();
    });
    console.log({
      ...figures,
      repairs: (await zk.steps("Repair")).filter((step) => step.endsWith("is repaired")).length,
      writes: writers.reduce((sum, { acknowledged }) => sum + acknowledged.length, 0),
      counts: counter.acknowledged.size,
      longestGapSeconds: Math.max(...writers.flatMap((writer) => writer.gaps().filter((gap) => gap > 1)), 0),
      digest,
    });
  });
});
