// A prefix in a bucket, through rclone. It holds owner.json, and a folder for each backup, as the volume does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ARCHIVE, listBackups, MANIFEST, type Remote } from "../contract/backups";
import { type Contents, type Owner, type StoredFile, whole } from "./policy";
import { rcloneSettings, withoutSecrets } from "./rclone";

const OWNER = "owner.json";
const DIRECTORY_NOT_FOUND = 3;

export class Bucket {
  readonly url: string;
  private readonly root: string;
  private readonly env: NodeJS.ProcessEnv;

  /** `tools` holds rclone. Every call ends at `signal`. */
  constructor(
    remote: Remote,
    private readonly tools: string,
    private readonly signal?: AbortSignal,
  ) {
    this.url = remote.url;
    ({ root: this.root, env: this.env } = rcloneSettings(remote, tools, process.env));
  }

  private async rclone(args: string[], output: "pipe" | "inherit" = "pipe"): Promise<string> {
    const { env, signal } = this;
    const child = spawn(join(this.tools, "rclone"), args, { env, signal, stdio: ["ignore", output, "pipe"] });
    const [printed, complaint] = await Promise.all([
      child.stdout ? text(child.stdout) : "",
      child.stderr ? text(child.stderr) : "",
      once(child, "close"),
    ]).catch((error: Error) => {
      throw new Error(`${this.url}: ${signal?.aborted ? "it took too long" : error.message}`);
    });
    if (child.exitCode === 0) return printed;
    const isMissing = child.exitCode === DIRECTORY_NOT_FOUND && args[0] === "lsjson";
    const last = complaint
      .trim()
      .split("\n")
      .at(-1)
      ?.replace(/^.*?(NOTICE|ERROR|CRITICAL) ?: /, "");
    const cause = isMissing ? "there is no such bucket" : last || `rclone ended with ${child.signalCode}`;
    throw new Error(`${this.url}: ${withoutSecrets(cause, env)}`);
  }

  private async write(path: string, content: object): Promise<void> {
    const file = join(this.tools, "outgoing");
    fs.writeFileSync(file, `${JSON.stringify(content, undefined, 2)}\n`);
    await this.rclone(["copyto", "--no-check-dest", file, this.root + path]);
  }

  async contents(): Promise<Contents> {
    const listing = await this.rclone(["lsjson", "-R", "--max-depth=2", "--files-only", "--no-mimetype", this.root]);
    const files = JSON.parse(listing) as StoredFile[];
    const copy = fs.mkdtempSync(join(this.tools, "listed-"));
    const wanted = [`--include=/${OWNER}`, `--include=/*/${MANIFEST}`];
    if (files.length > 0) await this.rclone(["copy", "--max-depth=2", ...wanted, this.root, copy]);
    const read = (...path: string[]): string[] =>
      fs.existsSync(join(copy, ...path)) ? [fs.readFileSync(join(copy, ...path), "utf8")] : [];
    const manifests = fs.readdirSync(copy).flatMap((name) => read(name, MANIFEST).map((one) => [name, one] as const));
    const [owner] = read(OWNER).map((one) => JSON.parse(one) as Owner);
    return { owner, files, backups: whole(listBackups(manifests), files) };
  }

  /** Also proves that this key may write and delete. */
  async claim(owner: Owner): Promise<void> {
    await this.write(".probe", owner);
    await this.rclone(["deletefile", `${this.root}.probe`]);
    await this.write(OWNER, owner);
  }

  /** The manifest goes last, and makes it a backup. */
  async upload(name: string, folder: string, owner: Owner): Promise<void> {
    await this.rclone(["copyto", "--no-check-dest", join(folder, ARCHIVE), `${this.root}${name}/${ARCHIVE}`]);
    const manifest = JSON.parse(fs.readFileSync(join(folder, MANIFEST), "utf8")) as object;
    await this.write(`${name}/${MANIFEST}`, { ...manifest, owner: owner.id });
  }

  async download(name: string, folder: string): Promise<void> {
    await this.rclone(["copyto", "--no-check-dest", `${this.root}${name}/${ARCHIVE}`, join(folder, ARCHIVE)]);
  }

  async print(name: string, file: string): Promise<void> {
    await this.rclone(["cat", `${this.root}${name}/${file}`], "inherit");
  }

  async delete(path: string): Promise<void> {
    await this.rclone(["deletefile", this.root + path]);
  }
}
