// How much one tenant can hold. It floods up to its quota, which is raised step by step until something breaks.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { defaultQuota } from "../../components/common/contract/heap";
import { defaultHeapMiB, MiB, toBytes } from "../../components/common/values/quantity";
import { withClient } from "../support/client";
import { flood } from "../support/faults";
import { failure, ROOT, run } from "../support/shell";
import { measured } from "./cpu";
import { restartsIn } from "./data";
import { type Figures, underWrites } from "./measures";
import { LOGGED_IN, thisProject } from "./subjects";

const FACTORS = [1, 1.25, 1.5, 2, 2.5, 3];
/** More than the 500 requests that a member keeps in memory, refused or not. */
const REFUSALS = 600;
/** It shows that doctor does not hold the tree in memory. */
const SMALL_HEAP = "--max-old-space-size=64";

export async function withQuota(memory: string, znodeBytes: number): Promise<Figures> {
  const usual = defaultQuota(defaultHeapMiB(toBytes(memory)) * MiB);
  const config = { resources: { limits: { memory } }, backup: { beforeUpdates: false } };
  const project = await thisProject(`quota-${memory}-${znodeBytes}`.toLowerCase(), config);
  const { stack, addresses } = project;
  const command = (...args: string[]) =>
    run("node", [SMALL_HEAP, `${ROOT}/dist/cli/main.js`, ...args, "-n", stack.namespace]);
  const figures: Figures = { "Largest quota that worked, times the default": 0 };

  async function step(factor: number): Promise<Figures> {
    const quota = { znodes: Math.round(usual.znodes * factor), bytes: Math.round(usual.bytes * factor) };
    await project.up({ tenants: { floods: { auth: "open", ...(factor > 1 && { quota }) }, other: { auth: "open" } } });
    const session = { ...LOGGED_IN, sessionTimeout: 60_000 };
    const work = () =>
      withClient(`${addresses.join()}/floods`, session, (client) => flood(client, znodeBytes, REFUSALS));
    const other = [`${addresses.join()}/other`];
    const flooded = await underWrites(other, work);
    const backup = await measured(() => command("backups", "take"));
    const election = await underWrites(other, async () => {
      await stack.deletePods((await stack.leader()).ordinal);
      await stack.untilReady();
    });
    assert.equal(await restartsIn(project), 0, "the kubelet has restarted a member");
    const gaps = {
      "Another tenant's longest gap in the flood, s": flooded.longest,
      "Its gap in an election, s": election.longest,
    };
    if (factor > 1) return gaps;
    const examined = await underWrites(other, async () =>
      assert.match(await failure(command("doctor")), /Its largest subtree is \/floods\/flood-/),
    );
    const idle = await underWrites(other, () => pause(examined.seconds * 1000));
    return {
      ...gaps,
      "Backup, s": backup.seconds,
      "doctor, s": examined.seconds,
      "Longest gap during doctor, s": examined.longest,
      "Longest gap without it, s": idle.longest,
    };
  }

  for (const factor of FACTORS) {
    const found = await step(factor).catch(({ message }: Error) => void console.error(message.slice(0, 300)));
    console.error(stack.namespace, factor, found);
    if (!found) break;
    Object.assign(figures, { "Largest quota that worked, times the default": factor }, factor === 1 && found);
  }
  await project.remove();
  return figures;
}
