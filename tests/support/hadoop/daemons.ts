// Real Hadoop daemons on the sandbox's loopback: two NameNodes with their ZKFCs, and two ResourceManagers.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Properties, SiteFiles } from "../../../components";
import { fetched } from "../fetched";
import type { KeyPair } from "../pki";
import { run, until } from "../shell";

export const IDS = [1, 2] as const;
export type Id = (typeof IDS)[number];
export const other = (id: Id): Id => (id === 1 ? 2 : 1);

export const NAME_NODE = "org.apache.hadoop.hdfs.server.namenode.NameNode";
export const ZKFC = "org.apache.hadoop.hdfs.tools.DFSZKFailoverController";
const YARN = "org.apache.hadoop.yarn.server.resourcemanager";
export const RESOURCE_MANAGER = `${YARN}.ResourceManager`;
const STORE_PASSWORD = "store-password";
const JVM_FLAGS = [
  ..."-Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1".split(" "),
  // Most of Hadoop's code runs once, at its start, and is not worth compiling.
  ..."-XX:Tier3InvocationThreshold=2000 -XX:Tier3MinInvocationThreshold=1000 -XX:Tier3CompileThreshold=10000".split(
    " ",
  ),
  ..."java.lang java.net java.nio sun.nio.ch".split(" ").map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
];

const nameNodeWeb = (id: Id) => `127.0.0.1:1${id}870`;
const managerWeb = (id: Id) => `127.0.0.1:1${id}088`;
const forBoth = (properties: (id: Id) => Properties) => ({ ...properties(1), ...properties(2) });

/** What a platform sets itself. None of it says where ZooKeeper is. `${id}` is each daemon's -Did. */
export function platformProperties(folder: string): SiteFiles {
  return {
    "core-site": { "fs.defaultFS": "hdfs://ns", "hadoop.tmp.dir": join(folder, "tmp${id}") },
    "hdfs-site": {
      "dfs.nameservices": "ns",
      "dfs.ha.namenodes.ns": "nn1,nn2",
      "dfs.ha.namenode.id": "nn${id}",
      "dfs.namenode.shared.edits.dir": `file://${folder}/edits`,
      "dfs.ha.fencing.methods": "shell(/bin/true)",
      ...forBoth((id) => ({
        [`dfs.namenode.rpc-address.ns.nn${id}`]: `127.0.0.1:1${id}020`,
        [`dfs.namenode.http-address.ns.nn${id}`]: nameNodeWeb(id),
        [`dfs.ha.zkfc.port.ns.nn${id}`]: `1${id}019`,
      })),
    },
    "yarn-site": {
      "yarn.resourcemanager.ha.enabled": "true",
      "yarn.resourcemanager.ha.rm-ids": "rm1,rm2",
      "yarn.resourcemanager.ha.id": "rm${id}",
      "yarn.resourcemanager.cluster-id": "yarn",
      "yarn.resourcemanager.scheduler.class": `${YARN}.scheduler.fifo.FifoScheduler`,
      ...forBoth((id) => ({
        [`yarn.resourcemanager.hostname.rm${id}`]: "127.0.0.1",
        [`yarn.resourcemanager.webapp.address.rm${id}`]: managerWeb(id),
        [`yarn.resourcemanager.scheduler.address.rm${id}`]: `127.0.0.1:1${id}030`,
        [`yarn.resourcemanager.resource-tracker.address.rm${id}`]: `127.0.0.1:1${id}031`,
        [`yarn.resourcemanager.address.rm${id}`]: `127.0.0.1:1${id}032`,
        [`yarn.resourcemanager.admin.address.rm${id}`]: `127.0.0.1:1${id}033`,
      })),
    },
  };
}

/** Writes a client's key store and trust store, and returns the properties that name them to each product. */
export async function keyStores(cwd: string, pair: KeyPair) {
  for (const name of ["key", "cert", "ca"] as const) writeFileSync(join(cwd, name), pair[name]);
  const command = (program: string, args: string) => run(program, args.split(" "), { cwd });
  await command("openssl", `pkcs12 -export -inkey key -in cert -out key.p12 -passout pass:${STORE_PASSWORD}`);
  await command("keytool", `-importcert -noprompt -file ca -keystore trust.p12 -storepass ${STORE_PASSWORD}`);
  const store = (prefix: string, file: string) => ({
    [`${prefix}.location`]: join(cwd, file),
    [`${prefix}.password`]: STORE_PASSWORD,
  });
  return {
    "core-site": { ...store("hadoop.zk.ssl.keystore", "key.p12"), ...store("hadoop.zk.ssl.truststore", "trust.p12") },
    "hbase-site": store("hbase.zookeeper.property.ssl.trustStore", "trust.p12"),
    "hive-site": store("hive.zookeeper.ssl.truststore", "trust.p12"),
  } satisfies SiteFiles;
}

export type Product = "hbase" | "hive";

/** A configuration folder, and the JVMs that run from it. */
export class Installation {
  private readonly running = new Map<string, ChildProcess>();
  readonly logs = new Map<string, string>();

  /** `products` add their jars to Hadoop's. */
  constructor(
    private readonly folder: string,
    files: Record<string, string>,
    private readonly products: Product[] = [],
    private readonly flags: string[] = [],
  ) {
    // A NameNode does not start without this folder, even an empty one.
    mkdirSync(join(folder, "webapps/hdfs"), { recursive: true });
    cpSync(join(__dirname, "log4j.properties"), join(folder, "log4j.properties"));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    process.once("exit", () => this.running.forEach((child) => child.kill("SIGKILL")));
  }

  private java(main: string, id: Id) {
    const classPath = [this.folder, ...["hadoop", ...this.products].map((part) => fetched("jars", part, "*"))].join(
      ":",
    );
    return [...JVM_FLAGS, ...this.flags, "-cp", classPath, `-Djava.io.tmpdir=${this.folder}`, `-Did=${id}`, main];
  }

  run(main: string, id: Id, ...args: string[]) {
    return run("java", [...this.java(main, id), ...args], { cwd: this.folder });
  }

  /** Runs a Java source file of this folder, which prints one line of JSON. Its libraries' threads may log before and after that. */
  async answer<Answer>(program: string, ...args: string[]) {
    const output = await this.run(join(__dirname, `${program}.java`), 1, ...args);
    const answer = output.split("\n").findLast((line) => line.startsWith("{"));
    if (!answer) throw new Error(`${program} printed no answer:\n${output}`);
    return JSON.parse(answer) as Answer;
  }

  start(main: string, id: Id, ...args: string[]) {
    const name = `${main} ${id}`;
    const child = spawn("java", [...this.java(main, id), ...args], { cwd: this.folder });
    const record = (text: Buffer) => this.logs.set(name, `${this.logs.get(name) ?? ""}${text.toString()}`);
    for (const stream of [child.stdout, child.stderr]) stream.on("data", record);
    this.running.set(name, child);
    child.once("exit", () => this.running.delete(name));
  }

  isRunning(main: string, id: Id) {
    return this.running.has(`${main} ${id}`);
  }

  async kill(main: string, id: Id) {
    const child = this.running.get(`${main} ${id}`);
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }
}

export async function startHdfs(hdfs: Installation) {
  const formatted = hdfs.run(ZKFC, 1, "-formatZK", "-nonInteractive");
  await Promise.all([formatted, hdfs.run(NAME_NODE, 1, "-format", "-nonInteractive")]);
  hdfs.start(NAME_NODE, 1);
  await until("the first NameNode", () => nameNodeRole(1));
  await hdfs.run(NAME_NODE, 2, "-bootstrapStandby", "-nonInteractive");
  hdfs.start(NAME_NODE, 2);
  for (const id of IDS) hdfs.start(ZKFC, id);
  // A ZKFC whose NameNode does not answer yet closes its first session, and joins the election with a second one.
  await until("both ZKFCs to have joined the election", () =>
    IDS.every((id) => hdfs.logs.get(`${ZKFC} ${id}`)?.includes("Successfully transitioned")),
  );
}

async function ask<Answer>(address: string, path: string, body?: object) {
  const response = await fetch(`http://${address}${path}`, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", accept: "application/json" },
    body: JSON.stringify(body),
    redirect: "error",
    signal: AbortSignal.timeout(20_000),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path}: ${response.status} ${text}`);
  return JSON.parse(text || "{}") as Answer;
}

export async function configurationPages() {
  const pages = [nameNodeWeb(1), managerWeb(1)].map(async (address) => (await fetch(`http://${address}/conf`)).text());
  return (await Promise.all(pages)).join();
}

/** `since` changes each time the daemon becomes active. */
export interface Role {
  state: string;
  since: number;
}

export async function nameNodeRole(id: Id): Promise<Role> {
  type Status = { beans: [{ State: string; LastHATransitionTime: number }] };
  const { beans } = await ask<Status>(nameNodeWeb(id), "/jmx?qry=Hadoop:service=NameNode,name=NameNodeStatus");
  return { state: beans[0].State, since: beans[0].LastHATransitionTime };
}

export async function managerRole(id: Id): Promise<Role> {
  type Info = { clusterInfo: { haState: string; startedOn: number } };
  const { clusterInfo } = await ask<Info>(managerWeb(id), "/ws/v1/cluster/info");
  return { state: clusterInfo.haState.toLowerCase(), since: clusterInfo.startedOn };
}

/** Waits until one of the pair is active and the other stands by. */
export function active(role: (id: Id) => Promise<Role>) {
  return until("an active and a standby daemon", async () => {
    const roles = await Promise.all(IDS.map(role));
    const index = roles.findIndex(({ state }) => state === "active");
    const id = IDS[index];
    return id && roles.some(({ state }) => state === "standby") ? { id, since: roles[index]?.since } : undefined;
  });
}

const APPS = "/ws/v1/cluster/apps";

export async function applicationState(id: Id, application: string) {
  return (await ask<{ state: string }>(managerWeb(id), `${APPS}/${application}/state`)).state;
}

/** Returns once the application is stored in ZooKeeper. With no NodeManager it stays ACCEPTED. */
export async function submitApplication(id: Id) {
  const created = await ask<{ "application-id": string }>(managerWeb(id), `${APPS}/new-application`, {});
  const application = created["application-id"];
  await ask(managerWeb(id), APPS, {
    "application-id": application,
    "am-container-spec": { commands: { command: "true" } },
    resource: { memory: 1024, vCores: 1 },
  });
  await until("the application to be stored", async () => (await applicationState(id, application)) === "ACCEPTED");
  return application;
}
