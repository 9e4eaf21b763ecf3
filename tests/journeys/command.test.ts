import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Report } from "../../cli/status/report";
import type { Top } from "../../cli/top";
import type { Listed } from "../../components/common/contract/backups";
import { Client, type ClientOptions } from "../support/client";
import { apartFromHostDisk } from "../support/commands";
import type { Config } from "../support/ensemble";
import { createMany } from "../support/faults";
import { Authority, putTlsSecret } from "../support/pki";
import { Project } from "../support/project";
import { failure, kubectl, run, scratchFolder, until } from "../support/shell";

const DATA = "what-only-hdfs-may-read";

describe("the packed command and the update's steps, in another project, with tenants and TLS", function () {
  this.bail(true);
  let project: Project, client: Client, options: ClientOptions, passwords: string[];

  const bin = () => join(project.folder, "node_modules/.bin/pulumi-zookeeper");
  const command = (...args: string[]) => run(bin(), args, { cwd: project.folder });
  const json = async <Printed>(...args: string[]) => JSON.parse(await command(...args, "--json")) as Printed;

  function start(program: string, ...args: string[]) {
    const child = spawn(program, args, { cwd: project.folder });
    const started = { child, printed: "", said: "", ended: once(child, "close") };
    child.stderr.on("data", (chunk: Buffer) => (started.said += chunk.toString()));
    child.stdout.on("data", (chunk: Buffer) => (started.printed += chunk.toString()));
    return started;
  }

  function assertNoPassword(text: string) {
    assert.deepEqual(
      [...passwords, ...passwords.map(btoa)].filter((password) => text.includes(password)),
      [],
    );
  }

  before(async () => {
    await kubectl("create namespace coded");
    const pair = await (await Authority.create()).issue(["*.coded.svc.cluster.local"]);
    await putTlsSecret("coded", "tls", pair);
    project = await Project.open("coded", "tests/support/programs/coded", "packed");
    await project.up();
    const { connectString, password = "" } = project.outputs.tenants.hdfs!;
    const stored = async (name: string) =>
      atob(await kubectl(`-n coded get secret ${name} -o jsonpath={.data.password}`));
    passwords = [password, project.outputs.login!.password, await stored("zk-admin"), await stored("zk-peer-login")];
    options = { ...project.clientOptions, tls: pair, digest: `hdfs:${password}`, sessionTimeout: 60_000 };
    client = await Client.connect(connectString, options);
    await client.createPrivate("/private", DATA);
  });

  it("finds the ensemble and its cluster in the stack's state, and says so", async () => {
    const { stdout, stderr } = await promisify(execFile)(bin(), ["status", "coded"], { cwd: project.folder });
    assert.equal(stderr, "Using zk in the namespace coded, context prod, from the stack coded.\n");
    assert.match(
      apartFromHostDisk(stdout),
      /State: healthy\n.*Steward: finished .* ago\n.* {2}Making zk-\d a voter\n/s,
    );
    assert.match(await failure(command("status", "codde")), /The stack codde cannot be read.*has files for: coded/s);
  });

  it("previews the restart that a transform causes, a downgrade and a lockout", async () => {
    const effect = async (change: Config) => /Effect: (.*)/.exec((await project.preview(change)).stdout)?.[1];
    assert.equal(
      await effect({ "coded:labels": { team: "data" } }),
      "rolling restart of 3 members, because `podLabels.team` changed outside the config, as by a transform",
    );
    const change = { image: "zookeeper:3.8.6", tenants: { hdfs: { passwordVersion: 2 }, hbase: {} } };
    assert.match(
      (await effect({ "coded:change": change })) ?? "",
      /^rolling restart of 3 members, because `image` changed; a DOWNGRADE .*; LOCKOUT by `tenants.hdfs.passwordVersion`/,
    );
    project.writeConfig();
  });

  it("runs one of ZooKeeper's commands as the super user or a tenant, and ends as that does", async () => {
    assert.equal(await command("shell", "coded", "--", "get", "/hdfs/private"), DATA);
    await command("shell", "--stack", "coded", "--tenant", "hdfs", "--", "set", "/private", `${DATA} $(é) 'two'`);
    assert.equal(await client.read("/private"), `${DATA} $(é) 'two'`);
    const refused = command("shell", "coded", "--tenant", "hdfs", "--", "getAcl", "/nothing");
    assert.match(await failure(refused), /Node does not exist: \/nothing/);
    assert.match(await failure(command("shell", "coded", "--tenant", "yarn")), /The tenants are: hbase, hdfs/);
  });

  it("gives a terminal a prompt, with no password in any argument, and leaves no pod", async () => {
    const terminal = start(
      "script",
      "--quiet",
      "--return",
      "--command",
      `${bin()} shell coded --tenant hdfs`,
      "/dev/null",
    );
    await until("the prompt", () => terminal.printed.includes("hdfs@zk> "));
    terminal.child.stdin.write("ls /\r");
    await until("the answer", () => terminal.printed.includes("[private]"));
    const processes = await run("bash", ["-c", "cat /proc/[0-9]*/cmdline 2>/dev/null; true"]);
    assert.match(processes, /ZooKeeperMain\0-server\0zk-0/);
    terminal.child.stdin.write("quit\r");
    assert.deepEqual(await terminal.ended, [0, null]);
    assertNoPassword(processes + terminal.printed);
    await until("the pod to go", async () => !(await kubectl("-n coded get pods -o name")).includes("shell"));
  });

  it("lists the largest subtrees and the clients, with the default settings", async () => {
    await client.create("/apps");
    await createMany(client, `${await client.create("/apps/large")}/`, 1500);
    await createMany(client, `${await client.create("/apps/small")}/`, 10);
    await promisify(client.raw.exists.bind(client.raw, "/private", () => undefined))();
    const { subtrees, clients, members } = await json<Top>("top", "coded");
    assert.deepEqual(
      subtrees.slice(1, 5).map(({ path, znodes }) => `${path} ${znodes}`),
      ["/hdfs 1515", "/hdfs/apps 1513", "/hdfs/apps/large 1501", "/hdfs/apps/small 11"],
    );
    assert.deepEqual([clients.length, clients[0]?.connections, clients[0]!.requests > 1500], [1, 1, true]);
    assert.deepEqual(members.map(({ watches }) => watches).sort(), [0, 0, 1]);
  });

  it("takes, exports, imports and lists a backup", async () => {
    const { name } = await json<Listed>("backups", "coded", "take");
    await command("backups", "export", name, "copy", "--namespace", "coded", "--name", "zk");
    await run("sed", ["-i", `s/${name}/copied/`, join(project.folder, "copy/manifest.json")]);
    await command("backups", "coded", "import", "copy");
    const listed = await json<Listed[]>("backups", "list", "--stack", "coded");
    assert.deepEqual(
      listed.map((backup) => [backup.name, backup.znodes! > 1500]),
      [
        [name, true],
        ["copied", true],
      ],
    );
  });

  it("shows each step of an update as it happens, with its reason and no warning, and so does status --watch", async () => {
    const watch = start(bin(), "status", "coded", "--watch", "--json");
    const change = { image: "zookeeper:3.8.6", logLevel: "debug", settings: { "4lw.commands.whitelist": "wchc" } };
    let imagesAtFirstStep: Promise<string> | undefined;
    const onOutput = (text: string) => {
      if (text.includes("(1 of 3)"))
        imagesAtFirstStep ??= kubectl("-n coded get pods -l app=zk -o jsonpath={..spec.containers[0].image}");
    };
    const { stdout } = await project.up({ "coded:change": change }, { onOutput }).finally(() => watch.child.kill());
    assert.match((await imagesAtFirstStep) ?? "", /3\.9\.6/);
    assert.match(
      stdout,
      /Restarting zk-\d: `image`, `logLevel` and `settings.4lw.commands.whitelist` changed \(2 of 3\)/,
    );
    assert.deepEqual(stdout.match(/.*kubernetes:.*warning:.*/g), null);
    const reports = watch.printed
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line) as Report);
    assert.ok(reports.some(({ steward }) => steward?.state === "working" && /Restarting/.test(steward.steps.join())));
  });

  it("counts each client's watches once the members allow it", async () => {
    await until("the client's watch", async () => (await json<Top>("top", "coded")).clients[0]?.watches === 1);
  });

  it("bundles objects, Events, logs and the record, with no secret and no znode's data", async () => {
    await client.write("/private", DATA);
    await command("bundle", "coded", "--output", "report.tar.gz");
    const archive = (flags: string) => run("tar", [flags, "report.tar.gz"], { cwd: project.folder });
    const [files, content] = [await archive("-tf"), await archive("-xOf")];
    for (const file of ["objects/statefulsets.json", "events.json", "logs/zk-0.zookeeper.log", "status.json"])
      assert.ok(files.includes(file), `${file} is missing`);
    for (const landmark of ['\\"epoch\\":', '"reason": "Steward"', "Snapshot loaded", "Restarting zk-"])
      assert.ok(content.includes(landmark), `${landmark} is missing`);
    assertNoPassword(content);
    for (const secret of [DATA, Buffer.from(DATA).toString("hex"), "PRIVATE KEY", "Could not be read"])
      assert.equal(content.includes(secret), false, secret);
  });

  it("names what to install for a PodMonitor, once ZooKeeper's part of the update is done", async () => {
    const change = { ...(project.config["coded:change"] as object), metrics: { podMonitor: true } };
    const message = await failure(project.up({ "coded:change": change }));
    assert.match(message, /meets its spec[^]*metrics.podMonitor: true needs the Prometheus Operator/);
    assert.doesNotMatch(message, /Restarting/);
  });

  it("prints the steps at the end where there is no kubectl", async () => {
    const bare = scratchFolder("path");
    symlinkSync(process.execPath, join(bare, "node"));
    const pulumi = dirname(await run("which", ["pulumi"]));
    const { envVars } = project.automation.workspace;
    envVars.PATH = [pulumi, bare].join(delimiter);
    const { stdout } = await project
      .up({ "coded:change": { rollout: { canary: 1 } } })
      .finally(() => delete envVars.PATH);
    assert.match(
      stdout,
      /Restarting zk-\d: `image`, `logLevel` and `settings.4lw.commands.whitelist` changed \(1 of 3\)/,
    );
  });

  const versions = ({ members }: Report) => members.map(({ version }) => version).sort();

  it("says that a canary has paused, and takes a backup meanwhile with the old image", async () => {
    const report = await json<Report>("status", "coded");
    assert.deepEqual([report.state, versions(report)], ["paused", ["3.8.6", "3.8.6", "3.9.6"]]);
    assert.doesNotMatch(report.steward!.steps.join(), /meets its spec/);
    const { name } = await json<Listed>("backups", "coded", "take");
    const listed = await json<Listed[]>("backups", "coded", "list");
    assert.equal(listed.find((backup) => backup.name === name)?.zookeeperVersion, "3.8.6");
    assert.equal(await kubectl("-n coded get cronjob zk-backup -o jsonpath={.spec.timeZone}"), "Asia/Kolkata");
  });

  it("halts a cancelled roll after its current step, and the next update carries on, with a rename in it too", async () => {
    const pods = ["zk-0", "zk-1", "zk-2"];
    const hold = (list: string) =>
      kubectl("-n coded patch pod --type=merge -p", `{"metadata":{"finalizers":${list}}}`, ...pods);
    const lasting = () =>
      kubectl("-n coded get statefulset/zk secret/zk-admin secret/zk-tenant-hdfs -o jsonpath={.items[*].metadata.uid}");
    const [before, abort] = [await lasting(), new AbortController()];
    let printed = "";
    const onOutput = (text: string) => (printed += text);
    await hold('["example.com/hold"]');
    const update = failure(
      project.up({ "coded:change": {}, "coded:renamed": "renamed" }, { onOutput, signal: abort.signal }),
    );
    await until("a restart", () => printed.includes("(2 of 3)"));
    abort.abort();
    await update;

    const [, advice = ""] = /Ctrl-C does not stop .* npx pulumi-zookeeper (halt [-\w ]+)/.exec(printed) ?? [];
    const halt = start(bin(), ...advice.trim().split(" "));
    await until("the request to halt", () => halt.said.includes("finishes its current step"));
    await hold("null");
    assert.deepEqual(await halt.ended, [0, null]);
    assert.match(halt.printed, /The update is halted/);
    const report = await json<Report>("status", "-n", "coded", "--name", "zk");
    assert.deepEqual(
      [report.state, report.steward?.state, versions(report)],
      ["paused", "halted", ["3.8.6", "3.9.6", "3.9.6"]],
    );
    assert.equal(await command("halt", "-n", "coded", "--name", "zk"), "No update is running.");

    assert.match((await project.preview()).stdout, /Effect: .*restart of .*, because `image`/);
    await project.up();
    assert.deepEqual(versions(await json<Report>("status", "coded")), ["3.9.6", "3.9.6", "3.9.6"]);
    assert.deepEqual([await lasting(), await client.read("/private")], [before, DATA]);
  });
});
