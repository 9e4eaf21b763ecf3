// The manifest that backup.sh writes beside each archive.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import {
  ARCHIVE,
  BACKUP_FORMAT,
  listBackups,
  type Listed,
  MANIFEST,
  type Manifest,
} from "../../components/common/contract/backups";
import { aboutBytes } from "../../components/common/values/quantity";
import { table } from "../table";

const schema = z.object({
  format: z.literal(BACKUP_FORMAT),
  name: z.string().regex(/^(?!latest$)\w[-\w.]*$/),
  time: z.iso.datetime(),
  zxid: z.string(),
  znodes: z.number(),
  zookeeperVersion: z.string(),
  bytes: z.number(),
  sha256: z.string(),
});

function parseManifest(text: string): Manifest | string {
  try {
    const { data, error } = schema.safeParse(JSON.parse(text));
    return data ?? error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ");
  } catch {
    return "it is not JSON";
  }
}

/** Reads what `volume.sh list` prints. */
export function parseListing(listing: string): Listed[] {
  return listBackups([...listing.matchAll(/^(.+)\t(.*)$/gm)].map(([, name = "", text = ""]) => [name, text]));
}

/** `places` is absent while there is no bucket. */
export type Placed = Listed & { readonly places?: readonly string[] };

export function backupTable(backups: readonly Placed[]): string {
  if (backups.length === 0) return "There are no backups yet.";
  return table(
    ["NAME", "TIME", "ZXID", "ZNODES", "SIZE", "ZOOKEEPER", ...(backups[0]?.places ? ["WHERE"] : [])],
    backups.map(({ name, time, zxid, znodes, bytes, zookeeperVersion, places }) => {
      return [
        name,
        time ?? "unreadable",
        zxid,
        znodes,
        bytes && aboutBytes(bytes),
        zookeeperVersion,
        ...(places ? [places.join(", ")] : []),
      ];
    }),
  );
}

/** The manifest of the backup in a local folder, if its archive matches it. */
export async function verify(folder: string): Promise<Manifest> {
  const missing = [MANIFEST, ARCHIVE].find((file) => !existsSync(join(folder, file)));
  if (missing) throw new Error(`${folder} has no ${missing}. Name a folder that export wrote.`);
  const manifest = parseManifest(readFileSync(join(folder, MANIFEST), "utf8"));
  if (typeof manifest === "string") throw new Error(`${join(folder, MANIFEST)} cannot be read: ${manifest}.`);
  const hash = createHash("sha256");
  await pipeline(createReadStream(join(folder, ARCHIVE)), hash);
  if (hash.digest("hex") === manifest.sha256) return manifest;
  throw new Error(`The backup in ${folder} is damaged: its checksum is wrong. Use another copy.`);
}
