// One ensemble without tenants, from the package's git URL, serves all of these.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ConfigMap } from "kubernetes-types/core/v1";
import { sizeProblems } from "../../components/pulumi-program/manifests/limits";
import { program } from "../../components/pulumi-program/manifests/programs";
import { statefulSet } from "../../components/pulumi-program/manifests/stateful-set";
import { stewardFiles, stewardJob, tenantsFile } from "../../components/pulumi-program/manifests/steward-job";
import { fourLetters } from "../support/client";
import { comment } from "../support/commands";
import { readPage } from "../support/docs";
import { small, STORAGE, ZONES } from "../support/ensemble";
import { Installation, platformProperties, RESOURCE_MANAGER, ZKFC } from "../support/hadoop/daemons";
import { Project } from "../support/project";
import { failure, kubectl, run, scratchFolder } from "../support/shell";
import { specOf } from "../support/spec";

const NAME = "previews";
const folder = scratchFolder(NAME);

/** The built-in `view` role, and no more. */
async function readOnlyKubeconfig() {
  await kubectl(`-n ${NAME} create serviceaccount reviewer`);
  await kubectl(`-n ${NAME} create rolebinding reviewer --clusterrole=view --serviceaccount=${NAME}:reviewer`);
  const config = JSON.parse(await kubectl("config view --raw --minify -o json")) as { users: [{ user: object }] };
  config.users[0].user = { token: await kubectl(`-n ${NAME} create token reviewer`) };
  const file = join(folder, "read-only");
  writeFileSync(file, JSON.stringify(config));
  return file;
}

describe("an ensemble installed from a git URL", () => {
  const noCluster = { KUBECONFIG: join(folder, "missing") };
  let stack: Project;

  before(async () => {
    const config = { ...small(NAME), external: { perMember: true } };
    stack = await Project.open(NAME, "tests/support/programs/plain", "cloned", config);
    await stack.up();
  });

  it("gives each member an outside address of its own", async () => {
    const addresses = stack.outputs.externalConnectString.split(",");
    const answers = await Promise.all(addresses.map((address) => fourLetters(address, "conf")));
    assert.deepEqual(
      answers.map((answer) => /serverId=(\d)/.exec(answer)?.[1]),
      ["1", "2", "3"],
    );
    const { hadoopConfig, externalHadoopConfig, connectString, externalConnectString } = stack.outputs;
    assert.equal(hadoopConfig["core-site"]?.["ha.zookeeper.quorum"], connectString);
    assert.equal(externalHadoopConfig["core-site"]?.["ha.zookeeper.quorum"], externalConnectString);
  });

  it("leads HDFS and YARN to it through the example's ConfigMap, JAAS file and flags", async () => {
    const consumer = await Project.hadoop(stack, {
      "hadoop:properties": platformProperties(folder),
      "hadoop:folder": join(folder, "hadoop"),
    });
    await consumer.up();
    const { configMapName: name, loginSecretName, jvmFlags } = consumer.outputs as unknown as Record<string, string>;
    const jaas = atob(await kubectl(`-n ${NAME} get secret ${loginSecretName} -o jsonpath={.data.jaas\\.conf}`));
    const { data = {} } = JSON.parse(await kubectl(`-n ${NAME} get configmap ${name} -o json`)) as ConfigMap;
    assert.deepEqual(
      Object.keys(data),
      ["core", "hbase", "hdfs", "hive", "yarn"].map((file) => `${file}-site.xml`),
    );

    const hadoop = new Installation(join(folder, "hadoop"), { ...data, "jaas.conf": jaas }, [], jvmFlags!.split(" "));
    await stack.withClient(async (client) => {
      for (const path of ["/rmstore", "/rmstore/ZKRMStateRoot"]) await client.create(path);
      await Promise.all([hadoop.run(ZKFC, 1, "-formatZK"), hadoop.run(RESOURCE_MANAGER, 1, "-format-state-store")]);
      await client.create("/synced");
      assert.deepEqual(await client.children("/hadoop-ha"), ["ns"]);
      assert.deepEqual(await client.children("/rmstore"), []);
    });
  });

  it("previews no change and no effect when keys are only respelled", async () => {
    const { stdout, changeSummary } = await stack.preview({ replicas: "3", storage: { ...STORAGE, size: "1024Mi" } });
    assert.deepEqual(Object.keys(changeSummary), ["same"]);
    assert.doesNotMatch(stdout, /Effect/);
  });

  it("says the effect once, and shows none of the steward's code even in a full diff", async () => {
    const { stdout, stderr } = await stack.preview({ logLevel: "warn" }, { diff: true });
    assert.deepEqual((stdout + stderr).match(/Effect: .*/g), [
      "Effect: rolling restart of 3 members, because `logLevel` changed",
    ]);
    assert.doesNotMatch(stdout, /require\(/);
  });

  it("refuses a smaller disk and a moved member in preview, with the way forward", async () => {
    const change = { storage: { ...STORAGE, size: "512Mi" }, zones: [ZONES[1], ZONES[0], ZONES[2]] };
    const error = await failure(stack.preview(change));
    assert.match(error, /storage.size: 512Mi is smaller than the current 1Gi/);
    assert.match(
      error,
      /zones: member 0 would move to us-west-2b, but its disk is in us-west-2a.*replaceDisk: \{id: <new id>, member: 0\}/,
    );
  });

  it("refuses a new name, namespace or domain even when preview is skipped", async () => {
    const [config, before] = [stack.config, [await stack.lives(), await stack.uids()]];
    const error = await failure(stack.up({ name: "other", namespace: "elsewhere", clusterDomain: "new.local" }));
    stack.config = config;
    assert.match(
      error,
      /name: other would replace[^]*namespace: elsewhere would replace[^]*clusterDomain: new.local would replace/,
    );
    assert.deepEqual([await stack.lives(), await stack.uids()], before);
  });

  it("says what an order replaces, also one that was set by the runbook's commands", async () => {
    const restore = { backup: {}, recovery: { restore: { id: "back", backup: "latest" } } };
    assert.match((await stack.preview(restore)).stdout, /ALL DATA IS REPLACED by the backup "latest"/);
    stack.writeConfig();
    await stack.pulumi("config", "set", "--path", "recovery.fromMember.id", "2026-01-02T03:04:05");
    await stack.pulumi("config", "set", "--path", "recovery.fromMember.member", "2");
    assert.match(await stack.pulumi("preview"), /ALL DATA IS REPLACED by member 2's, and writes that it lacks/);
  });

  it("warns about an image with known flaws, and names the fixed one", async () => {
    const { stdout } = await stack.preview({ image: "zookeeper:3.9.5" });
    assert.match(stdout, /warning: image: 3\.9\.5 has published flaws.*Use 3\.9\.6 or later/);
  });

  it("comments on a pull request with read-only credentials, leaving out the steward's Jobs", async () => {
    const env = { KUBECONFIG: await readOnlyKubeconfig() };
    assert.match(await failure(run("kubectl", ["-n", NAME, "create", "configmap", "x"], { env })), /cannot create/);
    const text = await comment(stack, { replicas: 5, storage: { ...STORAGE, size: "2Gi" } }, env);
    assert.equal(
      text.split("\n")[0],
      `### ${NAME}: grow 3 → 5, no restart; disks 1Gi → 2Gi, and a rolling restart if their driver needs one`,
    );
    assert.match(text, /^update StatefulSet zookeeper-members$/m);
    const [changes, refresh] = text.split("**The refresh failed");
    assert.doesNotMatch(changes!, /Job|steward|Applied/);
    assert.match(refresh ?? "", /forbidden/);
  });

  it("has put no warning among the Events that the docs say to watch", async () => {
    const [watch = ""] = /(?<=^kubectl -n hadoop ).*(?= --watch)/m.exec(readPage("docs/monitoring.md")) ?? [];
    const events = await kubectl(`-n ${NAME} ${watch}`);
    assert.match(events, /meets its spec/);
    assert.doesNotMatch(events, /Warning/);
  });

  it("can store what the steward and the members need at the limits", async () => {
    const names = Array.from({ length: 1000 }, (_, index) => `t${index}`.padEnd(40, "x"));
    const tenants = Object.fromEntries(names.map((name) => [name, {}]));
    const settings = { filler: "x".repeat(115_000) };
    const spec = specOf({ namespace: NAME, name: "z".repeat(45), tenants, settings, backup: {} });
    assert.deepEqual(sizeProblems(spec), []);
    const job = stewardJob(spec, "converge", {
      files: "files",
      tenants: "tenants",
      trigger: names.map(() => randomUUID()).join(" "),
    });
    const metadata = { name: "largest", namespace: NAME };
    const items = [
      { ...stewardFiles(spec, program("steward")), apiVersion: "v1", kind: "ConfigMap", metadata },
      { ...tenantsFile(spec), apiVersion: "v1", kind: "ConfigMap", metadata: { ...metadata, name: "tenants" } },
      { apiVersion: "batch/v1", kind: "Job", metadata, spec: { ...job.spec, suspend: true } },
      { apiVersion: "apps/v1", kind: "StatefulSet", metadata, spec: { ...statefulSet(spec).spec, replicas: 0 } },
    ];
    const made = await run("kubectl", ["create", "-f", "-"], {
      input: JSON.stringify({ apiVersion: "v1", kind: "List", items }),
    });
    assert.equal(made.match(/largest created/g)?.length, 3);
  });

  it("comments with no cluster, on an effect and on a refusal", async () => {
    const effect = await comment(stack, { logLevel: "warn" }, noCluster);
    assert.equal(effect.split("\n")[0], `### ${NAME}: rolling restart of 3 members, because \`logLevel\` changed`);
    const refusal = await failure(comment(stack, { storage: { ...STORAGE, size: "512Mi" } }, noCluster));
    assert.match(refusal, /refused or failed.*storage\.size: 512Mi is smaller than the current 1Gi/s);
  });

  it("comments on a StatefulSet that was deleted by hand", async () => {
    await kubectl(`-n ${NAME} delete statefulset zookeeper`);
    const text = await comment(stack, {});
    assert.equal(text.split("\n")[0], `### ${NAME}: the StatefulSet is missing, and is recreated`);
    assert.doesNotMatch(text, /refresh failed/);
  });
});
