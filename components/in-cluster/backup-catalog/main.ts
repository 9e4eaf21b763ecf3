// The backup catalog decides which backups are kept, uploaded and restored. It runs after backup.sh, before restore.sh,
// and for the steward and the command:
// `node catalog.js prune [REASON] | choose NAME [URL] | claim [restoring] | list | read NAME FILE`.
import * as fs from "node:fs";
import { join } from "node:path";
import { type Checked, type Pin, type Remote, REMOTE_VARIABLE, type Taken } from "../../common/contract/backups";
import { Bucket } from "./bucket";
import { ownerOf, ownerStamp, refusal } from "./owner";
import { readPins } from "./pins";
import * as policy from "./policy";
import { isIntact, Volume } from "./volume";

const { env } = process;
const inPod = (path: string): string => join(env.POD_ROOT ?? "/", path);
const [volume, scratch] = [new Volume(inPod("backups")), inPod("scratch")];
const remote = JSON.parse(env[REMOTE_VARIABLE] ?? "null") as Remote | null;

function bucket(url = remote?.url, signal?: AbortSignal): Bucket {
  if (!remote || !url) throw new Error("There is no bucket to read from. Set backup.remote.");
  return new Bucket({ ...remote, url }, scratch, signal);
}

const pins = (): Pin[] => readPins(inPod("record"), env);

/** The pins are read again for each use, since an order may be given during a long upload. */
function retention(keep = Number(env.KEEP)): policy.Retention {
  return { keep, keepSafetyCopies: Number(env.KEEP_SAFETY_COPIES), pins: pins() };
}

const self = (): policy.Owner => ({ id: volume.id(), ensemble: env.ENSEMBLE ?? "" });

const report = (outcome: Taken | Checked): void =>
  fs.writeFileSync(inPod("dev/termination-log"), JSON.stringify(outcome));

/** The prefix's contents, and its owner as far as that is known. */
async function survey(store: Bucket): Promise<policy.Contents & { isOwnerReadable: boolean }> {
  const contents = await store.contents();
  const owner = ownerOf(store.url, contents, self(), volume.ownerStamp());
  const stamp = ownerStamp(store.url, contents);
  if (stamp && owner?.id === self().id) volume.keepOwnerStamp(stamp);
  return { ...contents, owner, isOwnerReadable: Boolean(contents.owner) };
}

/** Claims the prefix. A restore only reads, so it may go on even if another ensemble owns the prefix. */
async function claim(isRestoring?: string): Promise<void> {
  const store = bucket();
  const warning = refusal(store.url, (await survey(store)).owner, self(), remote?.takeOver);
  if (warning && !isRestoring) throw new Error(warning);
  if (!warning) await store.claim(self()).then(() => survey(store));
  report({ warning });
}

/**
 * Uploads the new backup, and any that an earlier pod failed to upload. Nothing is deleted from the bucket unless all
 * of them have arrived.
 */
async function send(store: Bucket, taken: string): Promise<void> {
  const before = await survey(store);
  const refused = refusal(store.url, before.owner, self());
  if (refused) throw new Error(refused);
  if (!before.isOwnerReadable) await store.claim(self());
  for (const backup of policy.toUpload(volume.backups(), before.backups, self(), retention(remote?.keep))) {
    const folder = volume.path(backup.name);
    if (await isIntact(folder, backup)) await store.upload(backup.name, folder, self());
  }
  const after = await survey(store);
  const sent = after.backups.find(({ name }) => name === taken);
  if (!sent?.time) throw new Error(sent?.unreadable ?? `${store.url} does not list it.`);
  for (const path of policy.toDelete(after, self(), retention(remote?.keep), Date.now())) await store.delete(path);
}

async function prune(reason?: string): Promise<void> {
  const name = fs.readFileSync(join(scratch, "taken"), "utf8");
  await volume.delete(policy.pushedOut(volume.backups(), name, retention()));
  console.log(`Took the backup ${name}.`);
  let warning: string | undefined;
  if (remote) {
    // An update is waiting for this safety copy, and the copy on the volume is enough for it. So the upload gets a
    // quarter of the timeout.
    const signal = reason ? AbortSignal.timeout(250 * Number(env.TIMEOUT_SECONDS)) : undefined;
    try {
      await send(bucket(remote.url, signal), name);
    } catch (error) {
      warning = `The backup ${name} is on the volume, but the bucket is not up to date. ${(error as Error).message}`;
    }
  }
  if (warning && !reason) throw new Error(warning);
  report({ name, warning });
}

/**
 * Chooses the backup to restore. A URL among the arguments names another ensemble's prefix, and only that prefix is
 * then searched. An undo's pod passes other arguments, which are ignored.
 */
async function choose(wanted = "", ...rest: string[]): Promise<void> {
  const from = rest.find((word) => word.includes("://"));
  const local = from ? [] : volume.backups();
  const isUsable = async (name: string): Promise<boolean> => {
    const backup = local.find((one) => one.name === name);
    return Boolean(backup && (await isIntact(volume.path(name), backup)));
  };
  const isAtHand = await isUsable(wanted);
  // The bucket is not asked if the named backup is intact on the volume.
  const asksStore = !isAtHand && (from ?? remote);
  const unreadable = ({ message }: Error): never => {
    const held = local.map(({ name }) => name).join(" ");
    throw new Error(`The bucket cannot be read. ${message}${held && `\nWithout it, name one on the volume: ${held}.`}`);
  };
  const stored = asksStore ? (await bucket(from).contents().catch(unreadable)).backups : undefined;
  const at = pins().find(({ backup }) => backup === wanted)?.at;
  const { name } = policy.toRestore(local, { backup: wanted, at, self: stored && volume.id() }, stored);
  if (!isAtHand && !(await isUsable(name))) {
    const [copy, folder] = [stored?.find((one) => one.name === name), join(scratch, "fetched")];
    if (copy) await bucket(from).download(name, folder);
    if (!copy || !(await isIntact(folder, copy)))
      throw new Error(`The backup ${name} is damaged: its checksum is wrong.`);
  }
  fs.writeFileSync(join(scratch, "chosen"), name);
}

const VERBS: Record<string, (...args: string[]) => Promise<void>> = {
  prune,
  choose,
  claim,
  list: async () => console.log(JSON.stringify((await bucket().contents()).backups)),
  read: async (name = "", file = "") => await bucket().print(name, file),
};

const [verb = "", ...args] = process.argv.slice(2);
VERBS[verb]?.(...args).catch(({ message }: Error) => {
  console.error(message);
  process.exit(1);
});
