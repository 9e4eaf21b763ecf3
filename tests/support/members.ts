// Three members with the real scripts and the real ZooKeeper, and no Kubernetes. The test plays the kubelet and the steward.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Pod } from "kubernetes-types/core/v1";
import { memberHost, podName, serverLine } from "../../components/contract/names";
import { bootFile, EMPTY_RECORD, type EnsembleRecord } from "../../components/contract/record";
import { memberTemplate } from "../../components/manifests/stateful-set";
import { memberFiles } from "../../components/member/files";
import { Session } from "../../components/steward/wire/session";
import { fourLetters } from "./client";
import { goalOf } from "./fake-kube";
import { CACHE } from "./fetched";
import { scratchFolder } from "./project";
import { run, until } from "./shell";
import { specOf } from "./spec";

const ORDINALS = [0, 1, 2];
const PASSWORD = "secret";
/** With this factor a leader sends a snapshot, and never its log, to a member that is far behind. */
const CONFIG = { resources: { requests: { memory: "384Mi" } }, settings: { snapshotSizeFactor: -1 } };
export const GOAL = goalOf(CONFIG);

const shell = (script: string, ...args: string[]) => run("bash", ["-euc", script, "bash", ...args]);

/** The layers of the sandbox's default image: ZooKeeper's, and below it the one that has Java. */
async function imageLayers() {
  const script = `top=$(ls -d "$1"/parts/images-*/store/*/snapshots/*/fs/apache-zookeeper-3.9.6-bin | head -n 1)
    base=$(ls -d "\${top%/snapshots/*}"/snapshots/*/fs/usr/lib/jvm) && echo "\${top%/*}:\${base%/usr/lib/jvm}"`;
  return shell(script, CACHE);
}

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
    const script = `cd "$1" && mkdir -p root {mount-points/,}{config,record,admin,data,tmp} mount-points/etc && chmod 777 tmp
      touch net mount-points/etc/hosts && mount -t tmpfs -o size=1g,mode=777 tmpfs data && unshare --net=net true
      ip link add "member$2" master members up type veth peer name eth0 netns "$PWD/net"
      nsenter --net=net sh -c "ip address add $3/24 dev eth0 && ip link set eth0 up && ip link set lo up"`;
    fs.mkdirSync(this.folder);
    await shell(script, this.folder, `${this.ordinal}`, this.ip);
    for (const [name, text] of Object.entries(memberFiles(specOf(CONFIG))))
      fs.writeFileSync(join(this.folder, "config", name), text);
    fs.writeFileSync(join(this.folder, "admin/password"), PASSWORD);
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
      PATH: "/usr/sbin:/usr/bin",
    };
    const namespaces = [`--net=${this.folder}/net`, "unshare", "--mount", "--pid", "--fork"];
    const script = ["bash", join(__dirname, "member.sh"), this.folder, this.layers];
    this.container = spawn("nsenter", [...namespaces, ...script], { env });
    this.output = "";
    this.lives++;
    for (const stream of [this.container.stdout!, this.container.stderr!])
      stream.on("data", (chunk) => (this.output += String(chunk)));
  }

  /** SIGTERM is how Kubernetes stops a container. SIGKILL leaves it no time, as when its node loses power. */
  async stop(signal: "SIGTERM" | "SIGKILL" = "SIGTERM") {
    if (!this.container || this.hasEnded) return;
    const { pid } = this.container;
    const ended = once(this.container, "exit");
    process.kill(
      Number(await until("its shell", () => fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"))),
      signal,
    );
    await ended;
  }

  private get hasEnded() {
    return (this.container?.exitCode ?? this.container?.signalCode ?? null) !== null;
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
    const { pid } = this.container!;
    const first = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
    return run("nsenter", [
      `--target=${first}`,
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

export class Members {
  private record = EMPTY_RECORD;

  private constructor(readonly all: Member[]) {}

  /** Founds an ensemble as the steward does. */
  static async found() {
    if (!process.env.OWN_NETWORK) throw new Error("These tests need a network of their own. Run: npm test -- FILE");
    const [folder, layers] = [scratchFolder("members"), await imageLayers()];
    const members = new Members(ORDINALS.map((ordinal) => new Member(ordinal, join(folder, `${ordinal}`), layers)));
    const hosts = members.all.map(({ ip, ordinal }) => `${ip} ${memberHost(GOAL, ordinal)}\n`);
    fs.writeFileSync(join(folder, "hosts"), `127.0.0.1 localhost\n${hosts.join("")}`);
    await shell(
      `ip link set lo up && ip link add members up type bridge && ip address add 10.79.0.1/24 dev members
      mount --bind "$1" /etc/hosts`,
      join(folder, "hosts"),
    );
    for (const member of members.all) await member.provide();
    members.tell({ epoch: 1000, voters: [0], founding: { founder: 0, announced: true } });
    await members.start(...members.all);
    for (const voters of [[0, 1], ORDINALS]) {
      const lines = voters.map((voter) => serverLine(GOAL, voter));
      await until("a vote", () => members.asAdmin((session) => session.reconfig(lines, -1n).then(() => true)));
    }
    members.tell({ voters: ORDINALS, founding: undefined, green: "now" });
    return members;
  }

  private async asAdmin<Result>(work: (session: Session) => Promise<Result>) {
    const session = new Session({ host: (await this.leader()).ip, port: 2181 });
    await session.logIn("super", PASSWORD);
    return work(session).finally(() => session.close());
  }

  async remove() {
    for (const member of this.all) await member.remove();
    await shell("ip link delete members && umount /etc/hosts");
  }

  get connectString() {
    return this.all.map(({ address }) => address).join();
  }

  /** Changes the record. */
  tell(change: Partial<EnsembleRecord>, repair = GOAL.repair) {
    this.record = { ...this.record, ...change };
    for (const member of this.all) member.mountRecord(bootFile({ ...GOAL, repair }, this.record));
  }

  async start(...some: Member[]) {
    for (const member of some) member.start();
    await this.untilServing(...some);
  }

  async untilServing(...some: Member[]) {
    for (const member of some) {
      await until(`member ${member.ordinal} to serve`, () => member.role(), 60).catch((error: Error) => {
        throw new Error(`${error.message}\n${member.output.slice(-3000)}`);
      });
    }
  }

  leader() {
    return until("a leader", async () => {
      const roles = await Promise.all(this.all.map((member) => member.role()));
      return this.all[roles.indexOf("leader")];
    });
  }

  async followers() {
    const leader = await this.leader();
    return this.all.filter((member) => member !== leader) as [Member, Member];
  }

  /** The follower misses what `fill` writes and an election, and is then sent a snapshot, so its logs have a gap. */
  async makeGap(follower: Member, fill: () => Promise<unknown>) {
    await follower.stop();
    await fill();
    const leader = await this.leader();
    await leader.stop();
    await this.start(leader);
    await this.start(follower);
  }
}
