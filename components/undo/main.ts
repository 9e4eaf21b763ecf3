// What the undo pod runs: `node undo.js BACKUP_OR_MOMENT ORDINAL...`, with the members that are synced.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import type { Pod } from "kubernetes-types/core/v1";
import { ARCHIVE } from "../contract/backups";
import { type Goal, GOAL_FILE } from "../contract/goal";
import { podName } from "../contract/names";
import { momentOf, ORDER_VARIABLE, type UndoOrder, type Undone } from "../contract/undo";
import { loadAccess } from "../steward/cluster/credentials";
import { Kube } from "../steward/cluster/kube";
import { status } from "../steward/wire/connection";
import { CODES, type Session, unless, ZooKeeperError } from "../steward/wire/session";
import { foldersIn, savedAt, savePresent, type Shell } from "./folders";
import { localShell } from "./local-shell";
import { handOverFor } from "./owners";
import { countersIn, type Past, subtreeAt, topOf } from "./past";
import { obstacle, Rewind } from "./rewind";
import type { Moment } from "./timeline";

const DATA = "/data";
const TRIES = 20;
const goal = JSON.parse(readFileSync(`/steward/${GOAL_FILE}`, "utf8")) as Goal;
const members = process.argv.slice(3).map((ordinal) => podName(goal, Number(ordinal)));
const kube = new Kube(goal.namespace);
const access = loadAccess(kube, goal);

const shellOf =
  (member: string): Shell =>
  (script, ...args) =>
    kube.output(member, ["bash", "-c", script, "bash", ...args]);

async function endpointOf(member = ""): Promise<Parameters<typeof status>[0]> {
  const pods = await kube.list<Pod>("pods", { fieldSelector: `metadata.name=${member}` });
  return (await access).endpoint(pods[0]);
}

/** An election cuts every session, so it goes on at the next member. */
async function asAdmin(work: (session: Session, zxid: bigint) => Promise<unknown>): Promise<void> {
  for (let tries = 0; ; await pause(1000)) {
    try {
      const endpoint = await endpointOf(members[tries++ % members.length]);
      return await (await access).asAdmin(endpoint, async (session) => work(session, (await status(endpoint)).zxid));
    } catch (error) {
      if (tries === TRIES || (error instanceof ZooKeeperError && error.code !== CODES.ConnectionLoss)) throw error;
    }
  }
}

/** Members' logs reach back unequally far, so each is asked. */
async function fromLogs(path: string, moment: Moment): Promise<Past> {
  const [times, errors] = [[] as number[], [] as string[]];
  for (const member of members) {
    try {
      const { zxid } = await status(await endpointOf(member));
      for (const [index, folder] of (await foldersIn(shellOf(member), DATA)).entries()) {
        const { past, earliest } = await subtreeAt(folder, path, moment, index === 0 ? zxid : undefined);
        if (past) return past;
        if (earliest && index === 0) times.push(earliest);
      }
    } catch (error) {
      errors.push(`${member} could not be read: ${(error as Error).message}`);
    }
  }
  const earliest =
    times.length > 0 && `The earliest moment that they can is ${new Date(Math.min(...times)).toISOString()}.`;
  const advice = "Use a moment that pulumi-zookeeper history lists, or a backup's name. Nothing has changed.";
  throw new Error(
    ["The members' logs cannot show that moment exactly.", earliest || [], advice, errors].flat().join(" "),
  );
}

/** Sequential names have been handed out since the backup, and only the members know how many. */
async function fromBackup(path: string, name: string): Promise<Past> {
  await text(localShell('tar -xzf "$1" -C /scratch version-2', `/backups/${name}/${ARCHIVE}`));
  const { past } = await subtreeAt((await foldersIn(localShell, "/scratch"))[0], path, Infinity, 0n);
  if (!past) throw new Error(`The backup ${name} cannot be read. Nothing has changed.`);
  for (const member of members.slice(0, 1)) {
    const { counters, numbered, topAcls } = await countersIn((await foldersIn(shellOf(member), DATA))[0], path);
    for (const [parent, counter] of counters)
      past.counters.set(parent, Math.max(counter, past.counters.get(parent) ?? 0));
    past.topAcls.push(...topAcls);
    for (const parent of numbered) past.numbered.add(parent);
  }
  return past;
}

/** Resolves to the zxid at which the order's first try saved it. */
async function saveOnMembers(order: UndoOrder, now: bigint): Promise<bigint> {
  const tag = createHash("sha256").update(JSON.stringify(order)).digest("hex").slice(0, 8);
  const folders = await Promise.all(members.map((member) => foldersIn(shellOf(member), DATA)));
  const before = savedAt(folders.flat(), tag) ?? now;
  await Promise.all(members.map((member) => savePresent(shellOf(member), DATA, tag, before)));
  return before;
}

async function handOver(
  session: Session,
  { znodes, topAcls }: Past,
  { path, auth }: UndoOrder,
): Promise<string | undefined> {
  const top = topOf(path);
  const present = await session.acl(top).catch(unless(CODES.NoNode));
  const aclFor = handOverFor({ name: top.slice(1), auth, acls: [...topAcls, ...(present ? [present.acl] : [])] });
  if (!aclFor)
    return `The ACL of ${top} is not the one that its tenant's config gives. Run pulumi up without recovery.undo, which sets that ACL, and then add it again.`;
  for (const [one, znode] of znodes) znodes.set(one, { ...znode, acl: znode.acl && aclFor(one, znode.acl) });
  return undefined;
}

async function undo(order: UndoOrder): Promise<Undone> {
  const [{ path, to }, moment] = [order, momentOf(order.to)];
  if (typeof moment === "number" && moment > Date.now())
    throw new Error(`${to} is in the future. Check its zone. Nothing has changed.`);
  const past = await (moment === undefined ? fromBackup(path, to) : fromLogs(path, moment));
  const tally = { made: 0, changed: 0, deleted: 0, spared: 0 };
  let [problem, before] = [undefined as string | undefined, 0n];
  await asAdmin(
    async (session, zxid) =>
      ([problem, before] = [(await obstacle(session, past, path)) ?? (await handOver(session, past, order)), zxid]),
  );
  if (problem) throw new Error(`${problem} Nothing has changed.`);
  const saved = `0x${(await saveOnMembers(order, before)).toString(16)}`;
  await asAdmin((session) => new Rewind(session, past, Object.assign(tally, { spared: 0 })).run(path)).catch(
    (error: Error) => {
      const isFull = error instanceof ZooKeeperError && error.code === CODES.QuotaExceeded;
      const cure = isFull
        ? "Raise the tenant's quota in an update without the order, and then put it back"
        : "Run pulumi up again to finish";
      throw new Error(`It stopped half way: ${error.message}. ${cure}, or go back with a new order to "${saved}".`);
    },
  );
  return { ...tally, before: saved };
}

function end(message: string, exitCode: number): never {
  writeFileSync("/dev/termination-log", message);
  process.exit(exitCode);
}

process.on("SIGTERM", () => end("It was stopped. Run pulumi up again to finish.", 143));
undo(JSON.parse(process.env[ORDER_VARIABLE] ?? "") as UndoOrder).then(
  (undone) => end(JSON.stringify(undone), 0),
  ({ message }: Error) => end(message, 1),
);
