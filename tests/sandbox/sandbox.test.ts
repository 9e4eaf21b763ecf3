// Runs on the host, not under `sandbox.sh exec`, with an instance of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync, type SpawnSyncReturns } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { after, before, describe, it } from "mocha";

const FOLDER = join(__dirname, "../../sandbox");
const SCRIPT = join(FOLDER, "sandbox.sh");
const NAME = "self-test";
const NOBODY = 65534;
const CURL_TIMED_OUT = 28;
const env = { ...process.env, SANDBOX_NAME: NAME };

function sandbox(...args: string[]): string {
  return execFileSync("bash", [SCRIPT, ...args], { env, encoding: "utf8", stdio: "pipe" }).trim();
}

function attempt(...args: string[]): SpawnSyncReturns<string> {
  return spawnSync("bash", [SCRIPT, ...args], { env, encoding: "utf8" });
}

function kubectl(command: string, ...rest: string[]): string {
  return sandbox("exec", "kubectl", ...command.split(" "), ...rest);
}

function shell(command: string): string {
  return execFileSync("bash", ["-c", command], { encoding: "utf8" });
}

function clusterId(): string {
  return kubectl("get namespace kube-system -o jsonpath={.metadata.uid}");
}

/** What the sandbox must leave alone. Counters and lifetimes, which move by themselves, are left out. */
function hostState(): Record<string, string> {
  const kube = join(homedir(), ".kube");
  return {
    addresses: shell("ip -brief address"),
    routes: shell("ip route show table all"),
    firewall: shell("iptables-save 2>/dev/null | grep '^-' || true"),
    settings: shell("cd /proc/sys; cat net/ipv4/ip_forward vm/overcommit_memory kernel/panic kernel/hostname"),
    resolver: readFileSync("/etc/resolv.conf", "utf8"),
    mounts: readFileSync("/proc/self/mounts", "utf8"),
    kube: existsSync(kube) ? execFileSync("find", [kube, "-printf", "%p %s %T@\n"], { encoding: "utf8" }) : "",
  };
}

function cgroups(): string[] {
  // Another sandbox's pods may end while `find` walks, which makes it complain.
  const found = spawnSync("find", ["/sys/fs/cgroup", "-name", `sandbox-${NAME}-*`, "-prune"], { encoding: "utf8" });
  return found.stdout.split("\n").filter(Boolean);
}

/** Reads something about each process, passing over those that end meanwhile. */
function processesWhere(matches: (procFolder: string) => boolean): string[] {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d+$/.test(pid) && matches(`/proc/${pid}`);
    } catch {
      return false;
    }
  });
}

function hubPid(): number {
  return Number(sandbox("exec", "sh", "-c", 'cat "$SANDBOX_VOLUMES/../hub.pid"'));
}

/** The hub's processes, and those of the nodes and their pods. */
function processes(): string[] {
  const hub = readlinkSync(`/proc/${hubPid()}/ns/pid`);
  return processesWhere(
    (proc) =>
      readlinkSync(`${proc}/ns/pid`) === hub || readFileSync(`${proc}/cgroup`, "utf8").includes(`/sandbox-${NAME}-`),
  );
}

async function eventually(what: string, check: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 30_000;
  while (!(await check())) {
    assert.ok(Date.now() < deadline, `timed out waiting until ${what}`);
    await setTimeout(200);
  }
}

function greetingAt(port: string): Promise<string> {
  return text(connect(Number(port), "127.0.0.1")).catch(() => "");
}

/** Starts a pod that greets whoever connects, and returns the loopback port that leads to it. */
async function startGreeter(): Promise<string> {
  const server = 'require("net").createServer((client) => client.end("hello")).listen(8000)';
  kubectl("run greeter --image node:24-slim -- node -e", server);
  const nodePort = kubectl("expose pod greeter --type NodePort --port 8000 -o jsonpath={.spec.ports[0].nodePort}");
  const port = sandbox("forward", nodePort);
  await eventually("the pod greets", async () => (await greetingAt(port)) === "hello");
  return port;
}

function create(object: object): void {
  execFileSync("bash", [SCRIPT, "exec", "kubectl", "create", "-f", "-"], { env, input: JSON.stringify(object) });
}

function claim(name: string, storageClassName: string): void {
  const spec = { storageClassName, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "300Mi" } } };
  create({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name }, spec });
}

function startHolder(node: string): void {
  const volumeMounts = [{ name: "data", mountPath: "/data" }];
  const spec = {
    nodeSelector: { "kubernetes.io/hostname": node },
    containers: [{ name: "holder", image: "node:24-slim", command: ["sleep", "infinity"], volumeMounts }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
  };
  create({ apiVersion: "v1", kind: "Pod", metadata: { name: `on-${node}` }, spec });
}

/** Returns a check that the claim's loop device is gone, having seen that it is there. */
function watchLoopDevice(claimName: string): () => boolean {
  const volume = kubectl(`get pvc ${claimName} -o jsonpath={.spec.volumeName}`);
  const isGone = () => !shell("losetup --list --output BACK-FILE").includes(`/${volume}/`);
  assert.ok(!isGone(), "the test must see what it expects to vanish");
  return isGone;
}

describe("the sandbox", function () {
  this.timeout(120_000);
  let hostBefore: Record<string, string>;

  before(function () {
    this.timeout(0); // From an empty cache this compiles Pulumi.
    sandbox("down");
    hostBefore = hostState();
    sandbox("up");
  });
  after(() => sandbox("down"));

  it("has five nodes in three zones", () => {
    const zones = kubectl("get nodes -o jsonpath={.items[*].metadata.labels.topology\\.kubernetes\\.io/zone}");
    assert.equal(zones, "us-west-2a us-west-2b us-west-2c us-west-2a us-west-2b");
  });

  it("keeps its cluster through a second up", () => {
    const id = clusterId();
    sandbox("up");
    assert.equal(clusterId(), id);
  });

  it("has no route out", () => {
    for (const family of ["-4", "-6"]) {
      const routes = JSON.parse(sandbox("exec", "ip", "-json", family, "route")) as { dst: string }[];
      for (const { dst } of routes) assert.match(dst, /^(10\.(77|78|96|244)\.|fe80::)/);
    }
    const links = JSON.parse(sandbox("exec", "ip", "-json", "link", "show", "up")) as { ifname?: string }[];
    for (const { ifname = "lo" } of links) assert.match(ifname, /^(lo|hub|node-\d)$/);
  });

  it("passes exit codes and signals through exec", async () => {
    const { status, stderr } = attempt("exec", "sh", "-c", "exit 7");
    assert.deepEqual({ status, stderr }, { status: 7, stderr: "" });

    const child = spawn("bash", [SCRIPT, "exec", "sh", "-c", "trap 'exit 9' TERM; echo; read line"], { env });
    await once(child.stdout, "data");
    child.kill("SIGTERM");
    assert.deepEqual(await once(child, "exit"), [9, null]);
  });

  it("answers bad input with one line", () => {
    for (const args of [[], ["exec"], ["cut", "node-6"], ["forward", "70000"], ["dns", "start", "a b"]]) {
      const { status, stderr } = attempt(...args);
      assert.equal(status, 1);
      assert.match(stderr, /^sandbox: .+\n$/);
    }
  });

  it("refuses in one line without root, and points to --context", () => {
    const copy = mkdtempSync(join(tmpdir(), "sandbox-")); // The checkout may be closed to other users.
    try {
      chmodSync(copy, 0o755);
      cpSync(FOLDER, copy, { recursive: true });
      for (const args of [["sandbox.sh", "up"], ["start.sh"]]) {
        const { status, stderr } = spawnSync("bash", args, {
          cwd: copy,
          env: { PATH: process.env.PATH, HOME: copy },
          uid: NOBODY,
          gid: NOBODY,
          encoding: "utf8",
        });
        assert.equal(status, 1);
        assert.match(stderr, /^sandbox: needs Linux and root.*npm start -- --context NAME\n$/);
      }
    } finally {
      rmSync(copy, { recursive: true });
    }
  });

  it("forwards a NodePort past a node that is cut off, and leaves the host as it was", async () => {
    kubectl("cordon node-1");
    const port = await startGreeter();
    sandbox("cut", "node-1");
    await eventually("another node serves", async () => (await greetingAt(port)) === "hello");
    sandbox("heal", "node-1");
    assert.equal(kubectl("get --raw /api/v1/nodes/node-1/proxy/healthz"), "ok");
    assert.deepEqual(hostState(), hostBefore);
  });

  it("gives load balancers addresses that admit their source ranges, but none to the class example.com/nobody", async () => {
    const expose = (name: string, spec: object) =>
      kubectl(
        `expose pod greeter --type LoadBalancer --port 8000 --name ${name} --overrides`,
        JSON.stringify({ spec }),
      );
    const addressOf = (name: string) => kubectl(`get service ${name} -o jsonpath={.status.loadBalancer.ingress[0].ip}`);
    const dial = (name: string) =>
      attempt("exec", "curl", "--silent", "--max-time", "1", `telnet://${addressOf(name)}:8000`);
    expose("unserved", { loadBalancerClass: "example.com/nobody" });
    expose("closed", { loadBalancerSourceRanges: ["10.77.0.2/32"] });
    expose("open", { loadBalancerClass: "example.com/any", loadBalancerSourceRanges: ["10.77.0.1/32"] });
    await eventually("both have addresses", () => addressOf("closed") !== "" && addressOf("open") !== "");
    await eventually("the open one greets", () => dial("open").stdout === "hello");
    assert.equal(dial("closed").status, CURL_TIMED_OUT);
    assert.equal(addressOf("unserved"), "");
  });

  it("has block volumes that attach to one node at a time, fill up and grow in use", async () => {
    const fill = () => attempt("exec", "kubectl", ..."exec on-node-2 -- fallocate -l 400M /data/filler".split(" "));
    claim("data", "block");
    startHolder("node-2");
    kubectl("wait pod on-node-2 --for condition=Ready --timeout 60s");
    startHolder("node-5");
    await eventually("the second pod is refused", () => /on-node-5 +Multi-Attach error/.test(kubectl("get events")));
    assert.match(fill().stderr, /No space left on device/);

    kubectl("patch pvc data -p", JSON.stringify({ spec: { resources: { requests: { storage: "1Gi" } } } }));
    // The kubelet looks at a quiet pod's volumes only once a minute.
    await eventually("the claim has grown", () => {
      kubectl(`annotate --overwrite pod on-node-2 seen=${Date.now()}`);
      return kubectl("get pvc data -o jsonpath={.status.capacity.storage}") === "1Gi";
    });
    assert.equal(fill().status, 0);
  });

  it("starts afresh after a crash, which leaks no loop device", async () => {
    const id = clusterId();
    const isLoopDeviceGone = watchLoopDevice("data");
    process.kill(hubPid(), "SIGKILL");
    await eventually("exec says so", () => attempt("exec", "true").stderr.includes("is not running"));
    await eventually("the loop device is free", isLoopDeviceGone);
    sandbox("up");
    assert.notEqual(clusterId(), id);
  });

  it("takes as long over a volume as its class says, and frees the loop device of one that is deleted", async () => {
    const [apiVersion, parameters] = ["storage.k8s.io/v1", { type: "block", provisionSeconds: "2" }];
    create({
      apiVersion,
      kind: "StorageClass",
      metadata: { name: "slow" },
      provisioner: "ebs.csi.aws.com",
      parameters,
    });
    const asked = Date.now();
    for (const name of ["kept", "deleted"]) claim(name, "slow");
    kubectl("wait pvc kept deleted --for jsonpath={.status.phase}=Bound");
    assert.ok(Date.now() - asked >= 2000);
    const isLoopDeviceGone = watchLoopDevice("deleted");
    kubectl("delete pvc deleted");
    await eventually("the loop device is free", isLoopDeviceGone);
  });

  it("leaves no process, mount, loop device, cgroup or file after down", async () => {
    const port = await startGreeter();
    const isLoopDeviceGone = watchLoopDevice("kept");
    const volumes = sandbox("exec", "printenv", "SANDBOX_VOLUMES");
    const running = processes();
    assert.ok(running.length > 20 && cgroups().length > 0, "the test must see what it expects to vanish");

    sandbox("down");

    const survivors = running.filter((pid) => existsSync(`/proc/${pid}`));
    const mounters = processesWhere((proc) => readFileSync(`${proc}/mountinfo`, "utf8").includes(`/${NAME}/`));
    assert.deepEqual({ survivors, mounters, cgroups: cgroups() }, { survivors: [], mounters: [], cgroups: [] });
    assert.equal(existsSync(volumes), false);
    await eventually("the loop device is free", isLoopDeviceGone);
    assert.equal(await greetingAt(port), "");
    assert.deepEqual(hostState(), hostBefore);
  });
});
