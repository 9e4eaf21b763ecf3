// This project with large znodes.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { withClient } from "../support/client";
import { POD_FACING } from "../support/shell";
import { Store } from "../support/store";
import { measured, rows } from "./cpu";
import { type Figures, type Project, stewardMemory } from "./measures";
import { LOGGED_IN, thisProject } from "./subjects";

const ZNODE_BYTES = 100_000;

export const restartsIn = async ({ stack }: Project) =>
  (await stack.pods()).filter(({ status }) => status?.containerStatuses?.[0]?.restartCount).length;

/** With random bytes, which no snapshot or backup can compress. */
function fill({ addresses }: Project, znodes: number) {
  return withClient(addresses.join(), { ...LOGGED_IN, sessionTimeout: 30_000 }, async (client) => {
    await client.create("/data");
    for (let count = 0; count < znodes; count++) await client.create(`/data/${count}`, randomBytes(ZNODE_BYTES));
  });
}

async function assertFilled({ addresses }: Project, znodes: number) {
  assert.equal((await withClient(addresses.join(), LOGGED_IN, (client) => client.children("/data"))).length, znodes);
}

export async function backUp({ stack }: Project) {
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
  const backingUp = await measured(() => backUp(first));
  const restore = { id: 1, backup: "latest" };
  const fromVolume = await measured(() => first.up({ recovery: { restore } }));
  await first.remove();
  const second = await stackIn(`new-${megabytes}`, {
    backup: { ...backup, remote: store.remote("new") },
    recovery: { restore: { ...restore, from: backup.remote.url } },
  });
  const fromBucket = await measured(second.deploy);
  const memory = await stewardMemory(second);
  await assertFilled(second, znodes);
  await second.remove();
  await store.stop();
  return {
    ...rows("Backup to the bucket", backingUp),
    ...rows("Restore from the volume", fromVolume),
    ...rows("A new stack from the bucket", fromBucket),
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
  const step = async (name: string, work: () => Promise<unknown>) => {
    const figures = rows(name, await measured(work));
    restarts += await restartsIn(project);
    return figures;
  };
  const figures = {
    ...(await step("Rolling restart", project.roll)),
    ...(await step("Resync onto a fresh disk", async () =>
      project.up({ recovery: { replaceDisk: { id: 1, member: (await stack.followers())[0] } } }),
    )),
    ...(await step("Backup", () => backUp(project))),
    ...(await step("Restore", () => project.up({ recovery: { restore: { id: 1, backup: "latest" } } }))),
  };
  await assertFilled(project, znodes);
  await project.remove();
  return { ...figures, "Containers restarted by the kubelet": restarts };
}
