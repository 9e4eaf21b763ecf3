// One member with its real scripts and the real ZooKeeper, in a container that the test runs in place of the kubelet.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Pod } from "kubernetes-types/core/v1";
import { podName } from "../../components/common/contract/names";
import { memberTemplate } from "../../components/pulumi-program/manifests/stateful-set";
import { memberFiles } from "../../components/pulumi-program/member-files/files";
import { fourLetters } from "./client";
import { goalOf } from "./fake-kube";
import { run, until } from "./shell";
import { specOf } from "./spec";

export const PASSWORD = "secret";
export const LOGIN = { username: "client-v1", password: "for-clients" };
export const LOGGED_IN = { login: () => LOGIN };
/** With this factor a leader sends a snapshot, and never its log, to a member that is far behind. */
const CONFIG = { resources: { requests: { memory: "384Mi" } }, settings: { snapshotSizeFactor: -1 } };
export const GOAL = goalOf(CONFIG);

export const shell = (script: string, ...args: string[]) => run("bash", ["-euc", script, "bash", ...args]);

export class Member {
  readonly ip: string;
  readonly address: string;
  readonly disk: string;
  /** Of its present or last life. */
  output = "";
  lives = 0;
  private container?: ChildProcess;

  constructor(
    readonly ordinal: number,
    private readonly folder: string,
    private readonly layers: string,
  ) {
    this.ip = `10.79.0.1${ordinal}`;
    this.address = `${this.ip}:2181`;
    this.disk = join(folder, "data");
  }

  async provide() {
    const script = `cd "$1" && mkdir -p root {mount-points/,}{config,record,admin,peer-login,client-logins,data,tmp} mount-points/etc && chmod 777 tmp
      touch net mount-points/etc/hosts && mount -t tmpfs -o size=1g,mode=777 tmpfs data && unshare --net=net true
      ip link add "member$2" master members up type veth peer name eth0 netns "$PWD/net"
      nsenter --net=net sh -c "ip address add $3/24 dev eth0 && ip link set eth0 up && ip link set lo up"`;
    fs.mkdirSync(this.folder);
    await shell(script, this.folder, `${this.ordinal}`, this.ip);
    for (const [name, text] of Object.entries(memberFiles(specOf(CONFIG)))) this.mountFile(`config/${name}`, text);
    this.mountFile("admin/password", PASSWORD);
    this.mountFile("peer-login/password", "for-members");
    this.mountFile(`client-logins/${LOGIN.username}`, LOGIN.password);
  }

  /** Returns a function that puts back what the file held. */
  mountFile(name: string, text: string) {
    const path = join(this.folder, name);
    const old = fs.existsSync(path) ? fs.readFileSync(path) : "";
    fs.writeFileSync(path, text);
    return () => fs.writeFileSync(path, old);
  }

  async remove() {
    await this.stop("SIGKILL");
    await shell(`ip link delete "member$2" && cd "$1" && umount data net`, this.folder, `${this.ordinal}`);
  }

  mountRecord(text: string) {
    fs.writeFileSync(join(this.folder, "record/new"), text);
    fs.renameSync(join(this.folder, "record/new"), join(this.folder, "record/boot"));
  }

  start() {
    if (this.container && !this.hasEnded) throw new Error(`Member ${this.ordinal} runs already.`);
    const variables = memberTemplate(specOf(CONFIG)).spec!.containers[0]!.env!.map(({ name, value }) => [name, value]);
    const env = {
      ...(Object.fromEntries(variables) as object),
      POD_NAME: podName(GOAL, this.ordinal),
      PATH: "/usr/local/bin:/usr/sbin:/usr/bin",
      USE_CLASS_ARCHIVE: "true",
    };
    const namespaces = [`--net=${this.folder}/net`, "unshare", "--mount", "--pid", "--fork"];
    const script = ["bash", join(__dirname, "member.sh"), this.folder, this.layers];
    fs.writeFileSync(join(this.folder, "last-words"), "");
    fs.chmodSync(join(this.folder, "last-words"), 0o666);
    this.container = spawn("nsenter", [...namespaces, ...script], { env });
    this.output = "";
    this.lives++;
    for (const stream of [this.container.stdout!, this.container.stderr!])
      stream.on("data", (chunk) => (this.output += String(chunk)));
  }

  /** SIGTERM is how Kubernetes stops a container. SIGKILL leaves it no time, as when its node loses power. */
  async stop(signal: "SIGTERM" | "SIGKILL" = "SIGTERM") {
    if (!this.container || this.hasEnded) return;
    const ended = once(this.container, "exit");
    process.kill(Number(await until("its shell", () => this.firstProcess)), signal);
    await ended;
  }

  /** The id of the container's first process, or "" until that has started. */
  private get firstProcess() {
    const { pid } = this.container!;
    return fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
  }

  private get hasEnded() {
    return (this.container?.exitCode ?? this.container?.signalCode ?? null) !== null;
  }

  /** The termination log of its last life. */
  get lastWords() {
    return fs.readFileSync(join(this.folder, "last-words"), "utf8");
  }

  ask(word: string) {
    return fourLetters(this.address, word).catch(() => "");
  }

  async role() {
    return /^Mode: (\w+)/m.exec(await this.ask("srvr"))?.[1];
  }

  /** Starts it, and resolves to "loaded" once ZooKeeper answers, or to the exit code if it ends before that. */
  outcomeOfStart() {
    this.start();
    return until("it to answer or end", async () =>
      this.hasEnded ? `exit ${this.container!.exitCode}` : (await this.ask("ruok")) ? "loaded" : undefined,
    );
  }

  /** Runs a script in the container, as `kubectl exec` does. */
  exec(script: string, ...args: string[]) {
    return run("nsenter", [
      `--target=${this.firstProcess}`,
      "--net",
      "--mount",
      "--pid",
      "--root",
      "--wd",
      "bash",
      "-c",
      script,
      "bash",
      ...args,
    ]);
  }

  get pod(): Pod {
    return {
      metadata: { ...memberTemplate(specOf(CONFIG)).metadata, uid: `${this.ordinal} ${this.lives}` },
      status: { phase: "Running", podIP: this.ip },
    };
  }

  setLink(state: "up" | "down") {
    return run("ip", ["link", "set", `member${this.ordinal}`, state]);
  }

  resizeDisk(bytes: number) {
    return run("mount", ["-o", `remount,size=${bytes}`, this.disk]);
  }

  get usedBytes() {
    const { blocks, bfree, bsize } = fs.statfsSync(this.disk);
    return (blocks - bfree) * bsize;
  }

  get setAside() {
    return fs.readdirSync(this.disk).filter((name) => name.startsWith("set-aside-"));
  }

  /** Copies the disk of a stopped member, and returns a function that puts the copy back. */
  async saveDisk() {
    const copy = join(this.folder, "copy");
    await shell(`rm -rf "$2" && cp -a "$1" "$2"`, this.disk, copy);
    return () => shell(`find "$1" -mindepth 1 -delete && cp -a "$2/." "$1"`, this.disk, copy);
  }
}
