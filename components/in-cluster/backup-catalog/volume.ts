// The backup volume.
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ARCHIVE, listBackups, type Listed, MANIFEST } from "../../common/contract/backups";

const DELETING = ".deleting-";
const OWNER_STAMP = ".owner-stamp";

export async function isIntact(folder: string, { sha256 }: Listed): Promise<boolean> {
  if (!fs.existsSync(join(folder, ARCHIVE))) return false;
  const hash = createHash("sha256");
  await pipeline(fs.createReadStream(join(folder, ARCHIVE)), hash);
  return hash.digest("hex") === sha256;
}

export class Volume {
  constructor(private readonly root: string) {}

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  backups(): Listed[] {
    const folders = fs.readdirSync(this.root).filter((name) => fs.existsSync(this.path(name, MANIFEST)));
    return listBackups(folders.map((name) => [name, fs.readFileSync(this.path(name, MANIFEST), "utf8")]));
  }

  /** A backup is renamed before it is deleted, so that half of one is never listed. Two pods may prune at once. */
  async delete(names: readonly string[]): Promise<void> {
    for (const name of names) {
      await fs.promises.rename(this.path(name), this.path(DELETING + name)).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOENT") throw error;
      });
    }
    for (const name of fs.readdirSync(this.root).filter((one) => one.startsWith(DELETING)))
      fs.rmSync(this.path(name), { recursive: true, force: true });
  }

  /**
   * The id by which a bucket knows this ensemble. It is stored on the volume, because that outlives the stack and is
   * not copied along with a config.
   */
  id(): string {
    const file = this.path(".id");
    if (!fs.existsSync(file) || fs.statSync(file).size === 0)
      fs.writeFileSync(file, `zk-${randomBytes(6).toString("hex")}`, { flush: true });
    return fs.readFileSync(file, "utf8");
  }

  /**
   * The version of the bucket's owner.json that last named this ensemble. It is needed once that file can no longer be
   * read.
   */
  ownerStamp(): string | undefined {
    return fs.existsSync(this.path(OWNER_STAMP)) ? fs.readFileSync(this.path(OWNER_STAMP), "utf8") : undefined;
  }

  keepOwnerStamp(stamp: string): void {
    if (stamp !== this.ownerStamp()) fs.writeFileSync(this.path(OWNER_STAMP), stamp, { flush: true });
  }
}
