// Reads and writes a prefix in a bucket, through rclone. The prefix holds owner.json, and a folder for each backup.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { ARCHIVE, inBothPlaces, listBackups, MANIFEST, OWNER_FILE, type Remote } from "../../common/contract/backups";
import { type Complaint, complaintsIn, withAdvice, withoutSecrets } from "./complaints";
import { completeBackups, type Contents, type Owner, type StoredFile } from "./policy";
import { rcloneSettings } from "./rclone";

const DIRECTORY_NOT_FOUND = 3;

class RcloneError extends Error {
  constructor(
    message: string,
    readonly complaints: readonly Complaint[],
  ) {
    super(message);
  }
}

function parseOwner(text: string): Owner | undefined {
  try {
    const { id, ensemble } = JSON.parse(text) as Partial<Owner>;
    return id ? { id, ensemble } : undefined;
  } catch {
    return undefined;
  }
}

export class Bucket {
  readonly url: string;
  private readonly root: string;
  private readonly env: NodeJS.ProcessEnv;

  /** `tools` is the folder that holds rclone. `signal` aborts every call. */
  constructor(
    private readonly remote: Remote,
    private readonly tools: string,
    private readonly signal?: AbortSignal,
  ) {
    this.url = remote.url;
    const { root, env, authority } = rcloneSettings(remote, tools, process.env);
    [this.root, this.env] = [root, env];
    if (!authority) return;
    fs.mkdirSync(dirname(authority.file), { recursive: true });
    fs.writeFileSync(authority.file, authority.pem);
  }

  private explain(cause: string): string {
    return withAdvice(withoutSecrets(cause, this.env), this.remote);
  }

  private async rclone(args: string[], output: "pipe" | "inherit" = "pipe"): Promise<string> {
    const { env, signal } = this;
    const child = spawn(join(this.tools, "rclone"), args, { env, signal, stdio: ["ignore", output, "pipe"] });
    const [printed, log] = await Promise.all([
      child.stdout ? text(child.stdout) : "",
      child.stderr ? text(child.stderr) : "",
      once(child, "close"),
    ]).catch((error: Error) => {
      throw new Error(`${this.url}: ${signal?.aborted ? "it took too long" : error.message}`);
    });
    if (child.exitCode === 0) return printed;
    const isMissing = child.exitCode === DIRECTORY_NOT_FOUND && args[0] === "lsjson";
    const complaints = complaintsIn(log);
    const last = complaints.at(-1)?.msg ?? `rclone ended with ${child.signalCode}`;
    throw new RcloneError(`${this.url}: ${this.explain(isMissing ? "there is no such bucket" : last)}`, complaints);
  }

  private async write(path: string, content: object): Promise<void> {
    const file = join(this.tools, "outgoing");
    fs.writeFileSync(file, `${JSON.stringify(content, undefined, 2)}\n`);
    await this.rclone(["copyto", "--no-check-dest", file, this.root + path]);
  }

  /**
   * Downloads owner.json and the manifests. Resolves to the files that the store lists but refuses to return, each with
   * the reason.
   */
  private async fetchSmallFiles(files: readonly StoredFile[], folder: string): Promise<Map<string, string>> {
    const paths = files.map(({ Path }) => Path).filter((path) => path === OWNER_FILE || path.endsWith(`/${MANIFEST}`));
    const wanted = [`--include=/${OWNER_FILE}`, `--include=/*/${MANIFEST}`];
    try {
      if (paths.length > 0) await this.rclone(["copy", "--max-depth=2", ...wanted, this.root, folder]);
      return new Map();
    } catch (error) {
      const complaints = error instanceof RcloneError ? error.complaints : [];
      const reasons = paths
        .filter((path) => !fs.existsSync(join(folder, path)))
        .map((path) => [path, complaints.findLast(({ object }) => object === path)?.msg] as const);
      // If rclone reports no error about a missing file itself, the whole store has failed.
      if (reasons.some(([, reason]) => !reason)) throw error;
      return new Map(reasons.map(([path, reason = ""]) => [path, this.explain(reason)]));
    }
  }

  async contents(): Promise<Contents> {
    const listing = await this.rclone(["lsjson", "-R", "--max-depth=2", "--files-only", "--no-mimetype", this.root]);
    const files = JSON.parse(listing) as StoredFile[];
    const copy = fs.mkdtempSync(join(this.tools, "listed-"));
    const withheld = await this.fetchSmallFiles(files, copy);
    const read = (...path: string[]): string[] =>
      fs.existsSync(join(copy, ...path)) ? [fs.readFileSync(join(copy, ...path), "utf8")] : [];
    const manifests = fs.readdirSync(copy).flatMap((name) => read(name, MANIFEST).map((one) => [name, one] as const));
    const unreadable = [...withheld].map(([path, reason]) => ({ name: dirname(path), unreadable: reason }));
    const [owner] = read(OWNER_FILE).map(parseOwner);
    return { owner, files, backups: completeBackups(inBothPlaces(listBackups(manifests), unreadable), files) };
  }

  /** Writes owner.json, after proving that the credentials may write, read and delete. */
  async claim(owner: Owner): Promise<void> {
    await this.write(".probe", owner);
    await this.rclone(["cat", `${this.root}.probe`]);
    await this.rclone(["deletefile", `${this.root}.probe`]);
    await this.write(OWNER_FILE, owner);
  }

  /** The manifest is uploaded last, since a folder counts as a backup only once it has one. */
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
