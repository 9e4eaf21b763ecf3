// What runs after backup.sh and before restore.sh: `node catalog.js prune [REASON [SPARED]] | choose NAME`.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ARCHIVE, listBackups, type Listed, MANIFEST, type Taken } from "../contract/backups";
import { pushedOut, toRestore } from "./policy";

const onVolume = (...path: string[]): string => join("/backups", ...path);
const DELETING = ".deleting-";

function backups(): Listed[] {
  const folders = fs.readdirSync(onVolume()).filter((name) => fs.existsSync(onVolume(name, MANIFEST)));
  return listBackups(folders.map((name) => [name, fs.readFileSync(onVolume(name, MANIFEST), "utf8")]));
}

/** A backup is renamed first, so that half of one is never listed. Two pods may prune at once. */
async function prune(spared?: string): Promise<void> {
  const taken: Taken = { name: fs.readFileSync("/scratch/taken", "utf8") };
  const retention = {
    keep: Number(process.env.KEEP),
    keepSafetyCopies: Number(process.env.KEEP_SAFETY_COPIES),
    spared,
  };
  for (const name of pushedOut(backups(), taken.name, retention)) {
    await fs.promises.rename(onVolume(name), onVolume(DELETING + name)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") throw error;
    });
  }
  for (const name of fs.readdirSync(onVolume()).filter((one) => one.startsWith(DELETING)))
    fs.rmSync(onVolume(name), { recursive: true, force: true });
  console.log(`Took the backup ${taken.name}.`);
  fs.writeFileSync("/dev/termination-log", JSON.stringify(taken));
}

async function choose(wanted: string): Promise<void> {
  const { name, sha256 } = toRestore(backups(), wanted);
  const hash = createHash("sha256");
  await pipeline(fs.createReadStream(onVolume(name, ARCHIVE)), hash);
  if (hash.digest("hex") !== sha256) throw new Error(`The backup ${name} is damaged: its checksum is wrong.`);
  fs.writeFileSync("/scratch/chosen", name);
}

const [verb, first = "", second] = process.argv.slice(2);
(verb === "prune" ? prune(second) : choose(first)).catch(({ message }: Error) => {
  console.error(message);
  process.exit(1);
});
