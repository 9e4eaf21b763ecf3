import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";

/** The least that XFS takes. ext4 would take less, but to grow it in use root needs CAP_SYS_RESOURCE. */
export const SMALLEST_BLOCK_DISK = "300Mi";

/** Where a volume's data is: a folder, and for a block volume a file system that is mounted on it. */
export class Disk {
  readonly folder: string;
  /** Holds the image, and the notes of block-driver.sh. */
  private readonly blockFolder: string;
  private readonly image: string;

  constructor(state: string, volumeName: string) {
    this.folder = join(state, "volumes", volumeName);
    this.blockFolder = join(state, "blocks", volumeName);
    this.image = join(this.blockFolder, "image");
  }

  makeFolder(): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o755 });
    mkdirSync(join(this.folder, "lost+found"), { recursive: true, mode: 0o700 });
  }

  /** The kernel frees a loop device that `mount` set up with its last mount, so not even a crash leaks one. */
  makeBlock(size: number): void {
    if (this.device()) return;
    for (const folder of [this.folder, this.blockFolder]) mkdirSync(folder, { recursive: true, mode: 0o755 });
    writeFileSync(this.image, "");
    truncateSync(this.image, size);
    execFileSync("mkfs.xfs", ["-q", this.image]);
    execFileSync("mount", ["-o", "loop", this.image, this.folder]);
  }

  /** The file system is the kubelet's to grow. */
  growBlock(size: number): void {
    truncateSync(this.image, size);
    execFileSync("losetup", ["--set-capacity", this.device()]);
  }

  async remove(): Promise<void> {
    spawnSync("umount", ["--lazy", this.folder]); // A test may have mounted something on a plain folder too.
    for (const folder of [this.folder, this.blockFolder]) await rm(folder, { recursive: true, force: true });
  }

  private device(): string {
    if (!existsSync(this.image)) return "";
    const flags = ["--noheadings", "--output", "NAME", "--associated", this.image];
    return execFileSync("losetup", flags, { encoding: "utf8" }).trim();
  }
}
