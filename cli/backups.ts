// `npm run backups`: takes and lists backups, and copies them out of the cluster and in.
import { createReadStream, createWriteStream, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ARCHIVE, backupTable, type Listed, MANIFEST, parseListing, verify } from "./backups/manifest";
import { takeBackup, withVolume } from "./backups/pods";
import { fromCurrentFolder, runCommand, UsageError } from "./command";
import { Kubectl } from "./kubectl";
import { findTarget } from "./target";

const USAGE = "Usage: npm run backups -- STACK list | take | export NAME DIR | import DIR";

interface Outcome {
  readonly words: string;
  readonly json: Listed | Listed[];
}

async function list(kubectl: Kubectl): Promise<Outcome> {
  const backups = parseListing(await withVolume(kubectl, (volume) => volume(["list"])));
  return { words: backupTable(backups), json: backups };
}

async function take(kubectl: Kubectl): Promise<Outcome> {
  const name = await takeBackup(kubectl);
  return { words: `Took the backup ${name}.`, json: { name } };
}

function copyOut(kubectl: Kubectl, name: string, path: string): Promise<Outcome> {
  const folder = fromCurrentFolder(path);
  const files = [ARCHIVE, MANIFEST];
  const taken = files.find((file) => existsSync(join(folder, file)));
  if (taken) throw new Error(`${folder} already has a ${taken}. Name a new folder.`);
  return withVolume(kubectl, async (volume) => {
    const names = parseListing(await volume(["list"])).map((backup) => backup.name);
    if (!names.includes(name)) {
      throw new Error(`There is no backup "${name}". The volume holds: ${names.join(" ") || "nothing"}.`);
    }
    mkdirSync(folder, { recursive: true });
    try {
      for (const file of files) {
        // ACLs do not guard a copy.
        await volume(["read", name, file], { output: createWriteStream(join(folder, file), { mode: 0o600 }) });
      }
      return { words: `Copied the backup ${name} to ${folder}.`, json: await verify(folder) };
    } catch (error) {
      for (const file of files) rmSync(join(folder, file), { force: true });
      throw error;
    }
  });
}

async function copyIn(kubectl: Kubectl, path: string): Promise<Outcome> {
  const folder = fromCurrentFolder(path);
  const manifest = await verify(folder);
  // archive.sh reads one key from each line.
  const args = ["write", manifest.name, `${JSON.stringify(manifest, undefined, 2)}\n`];
  await withVolume(kubectl, (volume) => volume(args, { input: createReadStream(join(folder, ARCHIVE)) }));
  const order = `recovery.restore: {id: <new id>, backup: ${manifest.name}}`;
  return { words: `Copied the backup ${manifest.name} in. Restore it with ${order}.`, json: manifest };
}

type Verb = (kubectl: Kubectl, ...args: string[]) => Promise<Outcome>;
const VERBS = new Map<string | undefined, Verb>(Object.entries({ list, take, export: copyOut, import: copyIn }));

void runCommand(USAGE, async (words, flags) => {
  const hasStack = !VERBS.has(words[0]) || VERBS.has(words[1]);
  const [word, ...args] = words.slice(Number(hasStack));
  const verb = VERBS.get(word);
  if (!verb) throw new UsageError(word ? `"${word}" is not a command.` : "Name a stack and a command.");
  if (args.length !== verb.length - 1) throw new UsageError(`${word} has too many or too few arguments.`);
  const target = findTarget(fromCurrentFolder("."), hasStack ? words[0] : undefined, flags);
  const outcome = await verb(new Kubectl(target), ...args);
  console.log(flags.json ? JSON.stringify(outcome.json, undefined, 2) : outcome.words);
  return 0;
});
