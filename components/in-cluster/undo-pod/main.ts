// The undo pod's entry point: `node undo.js BACKUP_OR_MOMENT AUTH ORDINAL...`. The ordinals are those of the synced
// members.
import { readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import type { ConfigMap, Pod } from "kubernetes-types/core/v1";
import { ARCHIVE } from "../../common/contract/backups";
import { type Goal, GOAL_FILE } from "../../common/contract/goal";
import { EXIT_CODES, podName, recordName } from "../../common/contract/names";
import { ORDER_VARIABLE } from "../../common/contract/orders";
import { decode } from "../../common/contract/record-format";
import { begunUndosIn, NO_TENANT, UNDO_KEYS, type Undone, type UndoOrder } from "../../common/contract/undo";
import { localShell } from "../../common/undo/local-shell";
import type { Source } from "../../common/undo/sources";
import { undo } from "../../common/undo/undo";
import { CODES, type Session, ZooKeeperError } from "../../common/zookeeper/session";
import { loadAccess } from "../access/credentials";
import { Kube } from "../access/kube";
import { retry } from "../access/retry";

/** How many sessions one piece of work may lose. */
const SESSIONS = 20;
const MAY_PASS = [CODES.ConnectionLoss, CODES.SessionExpired, CODES.SessionMoved, CODES.Throttled];

const goal = JSON.parse(readFileSync(`/steward/${GOAL_FILE}`, "utf8")) as Goal;
const [auth, ...synced] = process.argv.slice(3);
const members = synced.map((ordinal) => podName(goal, Number(ordinal)));
const kube = new Kube(goal.namespace);
const patiently = <Result>(attempt: () => Promise<Result>): Promise<Result> => retry(goal.timeoutSeconds, attempt);
const access = patiently(() => loadAccess(kube, goal));

const diskOf = (name: string): Source => ({
  name,
  root: "/data",
  shell: (script, ...args) => kube.output(name, ["bash", "-c", script, "bash", ...args]),
});

async function unpack(name: string): Promise<Source> {
  await text(localShell('tar -xzf "$1" -C /scratch version-2', `/backups/${name}/${ARCHIVE}`));
  return { name, root: "/scratch", shell: localShell };
}

/**
 * Runs `work` in a session of the super user. An election cuts the connection, so the work is then tried again at the
 * next member.
 */
async function asAdmin<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
  let [sessions, lastSession] = [0, Date.now()];
  for (let tries = 0; ; await pause(1000)) {
    try {
      const fieldSelector = `metadata.name=${members[tries++ % members.length]}`;
      const [pod] = await kube.list<Pod>("pods", { fieldSelector });
      let result!: Result;
      await (
        await access
      ).asAdmin((await access).withLogin(pod), async (session) => {
        sessions++;
        result = await work(session).finally(() => (lastSession = Date.now()));
      });
      return result;
    } catch (error) {
      const isLasting = error instanceof ZooKeeperError && !MAY_PASS.includes(error.code);
      if (isLasting || sessions === SESSIONS || Date.now() - lastSession > goal.timeoutSeconds * 1000) throw error;
    }
  }
}

const tellSteward = (key: string, value: string): Promise<unknown> =>
  kube.patch("configmaps", recordName(goal), { data: { [key]: value } });

/** Writes the undo's progress into the record. The steward waits for as long as these words keep changing. */
function reportProgress(): (words: string) => void {
  let [latest, told] = ["has started", ""];
  const tell = (words = latest): void => {
    if (words !== told) tellSteward(UNDO_KEYS.progress, words).then(() => (told = words), console.log);
  };
  tell();
  setInterval(tell, Math.min(10, goal.timeoutSeconds / 4) * 1000);
  return (words) => (latest = words);
}

async function main(): Promise<Undone> {
  const onProgress = reportProgress();
  await access;
  const { data } = (await patiently(() => kube.get<ConfigMap>("configmaps", recordName(goal)))) ?? {};
  const { epoch, voters } = decode(data?.state);
  const note = async (begun: unknown): Promise<void> =>
    void (await patiently(() => tellSteward(UNDO_KEYS.begun, JSON.stringify(begun))));
  // The record may not yet have a voter that was just added.
  const ensemble = { sources: members.map(diskOf), voters: Math.max(voters.length, members.length), epoch };
  const order = JSON.parse(process.env[ORDER_VARIABLE] ?? "") as UndoOrder;
  return undo(
    { ...ensemble, begun: begunUndosIn(data), note, asAdmin, unpack, onProgress },
    { ...order, auth: auth === NO_TENANT ? undefined : (auth as UndoOrder["auth"]) },
  );
}

function end(message: string, exitCode: number): never {
  writeFileSync("/dev/termination-log", message);
  process.exit(exitCode);
}

process.on("SIGTERM", () => end("It was stopped. Run pulumi up again to finish.", EXIT_CODES.STOPPED));
main().then(
  (undone) => end(JSON.stringify(undone), 0),
  ({ message }: Error) => end(message, 1),
);
