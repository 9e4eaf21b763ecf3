// `backups`: takes and lists backups, and copies them out of the cluster and in.
import { createReadStream, createWriteStream, existsSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ARCHIVE, inBothPlaces, type Listed, MANIFEST, type Manifest } from "../components/common/contract/backups";
import { backupTable, parseListing, type Placed, verify } from "./backups/manifest";
import { withProgress } from "./backups/progress";
import { type Bucket, takeBackup, type Volume, withVolume } from "./backups/volume";
import type { Kubectl } from "./kubectl";

export const BACKUPS_HELP = `
  take             takes a backup now, and prints its name
  list             lists the backups on the volume and in the bucket, oldest first
  export NAME DIR  copies a backup's two files into DIR
  import DIR       copies such a folder to the backup volume`;

interface Outcome {
  readonly words: string;
  readonly json: Listed | Listed[];
}

/** If the bucket cannot be read, the volume's backups are still listed. */
async function everyBackup(volume: Volume, bucket?: Bucket): Promise<Placed[]> {
  const unreadable = ({ message }: Error): Listed[] => {
    console.error(`The bucket cannot be read, so only the volume is shown. ${message}`);
    return [];
  };
  const [local, stored] = await Promise.all([volume(["list"]).then(parseListing), bucket?.list().catch(unreadable)]);
  if (!stored) return local;
  return inBothPlaces(local, stored).map((backup) => {
    const places = Object.entries({ volume: local, bucket: stored });
    return {
      ...backup,
      places: places.flatMap(([place, held]) => (held.some(({ name }) => name === backup.name) ? [place] : [])),
    };
  });
}

async function list(kubectl: Kubectl): Promise<Outcome> {
  const backups = await withVolume(kubectl, everyBackup);
  return { words: backupTable(backups), json: backups };
}

async function take(kubectl: Kubectl): Promise<Outcome> {
  console.error("Copying the data, and proving that the copy loads.");
  const name = await takeBackup(kubectl);
  return { words: `Took the backup ${name}.`, json: { name } };
}

function copyOut(kubectl: Kubectl, name: string, path: string): Promise<Outcome> {
  const folder = resolve(path);
  const files = [ARCHIVE, MANIFEST];
  const taken = files.find((file) => existsSync(join(folder, file)));
  if (taken) throw new Error(`${folder} already has a ${taken}. Name a new folder.`);
  return withVolume(kubectl, async (volume, bucket) => {
    const held = await everyBackup(volume, bucket);
    const backup = held.find((one) => one.name === name);
    if (!backup) {
      throw new Error(
        `There is no backup "${name}". The volume ${bucket ? "and the bucket hold" : "holds"}: ${held.map((one) => one.name).join(" ") || "nothing"}.`,
      );
    }
    mkdirSync(folder, { recursive: true });
    try {
      for (const file of files) {
        // Only the owner may read the file, because it holds every znode whatever its ACL.
        const output = withProgress(createWriteStream(join(folder, file), { mode: 0o600 }), backup.bytes);
        if (bucket && !backup.places?.includes("volume")) await bucket.read(name, file, output);
        else await volume(["read", name, file], { output });
      }
      return { words: `Copied the backup ${name} to ${folder}.`, json: await verify(folder) };
    } catch (error) {
      for (const file of files) rmSync(join(folder, file), { force: true });
      throw error;
    }
  });
}

async function copyIn(kubectl: Kubectl, path: string): Promise<Outcome> {
  const folder = resolve(path);
  const manifest = await verify(folder);
  const imported: Manifest = { ...manifest, imported: true };
  const args = ["write", manifest.name, `${JSON.stringify(imported, undefined, 2)}\n`, manifest.sha256];
  await withVolume(kubectl, (volume) =>
    volume(args, { input: withProgress(createReadStream(join(folder, ARCHIVE)), manifest.bytes) }),
  );
  const order = `recovery.restore: {id: <new id>, backup: ${manifest.name}}`;
  return { words: `Copied the backup ${manifest.name} in. Restore it with ${order}.`, json: manifest };
}

type Verb = (kubectl: Kubectl, ...args: string[]) => Promise<Outcome>;
const VERBS = new Map<string | undefined, Verb>(Object.entries({ list, take, export: copyOut, import: copyIn }));

interface Request {
  readonly verb: Verb;
  readonly args: string[];
}

export function splitWords(words: string[]): Request & { stack?: string } {
  const hasStack = !VERBS.has(words[0]) || VERBS.has(words[1]);
  const [word, ...args] = words.slice(Number(hasStack));
  const verb = VERBS.get(word);
  if (!verb) throw new Error(`${word ? `"${word}" is not a command` : "Name a command"}. Use one of:${BACKUPS_HELP}`);
  if (args.length !== verb.length - 1) throw new Error(`${word} has too many or too few arguments.${BACKUPS_HELP}`);
  return { stack: hasStack ? words[0] : undefined, verb, args };
}

export async function backups(kubectl: Kubectl, { verb, args }: Request, { json }: { json?: boolean }): Promise<void> {
  const outcome = await verb(kubectl, ...args);
  console.log(json ? JSON.stringify(outcome.json, undefined, 2) : outcome.words);
}
