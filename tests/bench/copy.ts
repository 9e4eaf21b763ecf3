// Copying the tuned manifest's ensemble with recovery.fromEnsemble. Its clients are down for that long.
import assert from "node:assert/strict";
import { withClient } from "../support/client";
import { createMany } from "../support/faults";
import { measured, rows } from "./cpu";
import type { Figures } from "./measures";
import { LOGGED_IN, thisProject, tuned } from "./subjects";

const ZNODE_BYTES = 100;

export async function withCopy(znodes: number): Promise<Figures> {
  const old = tuned(`old-${znodes}`);
  await old.deploy();
  await withClient(old.addresses.join(), { sessionTimeout: 60_000 }, async (client) =>
    createMany(client, `${await client.create("/data")}/`, znodes, ZNODE_BYTES),
  );
  const project = await thisProject(`copy-${znodes}`);
  await project.deploy();
  const peers = old.addresses.map((address, ordinal) => [ordinal + 1, address.replace(":2181", ":2888:3888")]);
  const fromEnsemble = { id: 1, servers: Object.fromEntries(peers) as Record<string, string> };
  const copying = await measured(() => project.up({ recovery: { fromEnsemble } }));
  const last = await withClient(project.addresses.join(), LOGGED_IN, (client) => client.read(`/data/${znodes - 1}`));
  assert.equal(last.length, ZNODE_BYTES);
  await Promise.all([project.remove(), old.remove()]);
  return rows("Copying another ensemble", copying);
}
