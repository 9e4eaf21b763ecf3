// Runs the recipes of docs/clients.md as they stand there, against a closed ensemble.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Secret } from "kubernetes-types/core/v1";
import { parse } from "yaml";
import { withClient } from "../support/client";
import { Direct } from "../support/direct";
import { blocksOf } from "../support/docs";
import type { Config } from "../support/ensemble";
import { fetched } from "../support/fetched";
import { failure, ROOT, run, scratchFolder, until } from "../support/shell";

const PAGE = "docs/clients.md";

describe("the recipes for other clients", () => {
  const { "zookeeper:tenants": tenants } = parse(blocksOf(PAGE, "What every client needs", "yaml")[0]) as Config;
  // The page's addresses are those of the default namespace.
  const zk = new Direct("hadoop", { tenants });
  before(() => zk.up());

  /** Plays a pod that mounts the login's Secret and the tenant's. */
  async function podOf(tenant: string, heading: string) {
    const cwd = scratchFolder(tenant);
    const { secretName, connectString } = zk.outputs.tenants[tenant]!;
    for (const [mount, name] of Object.entries({ login: zk.outputs.login!.secretName, tenant: secretName })) {
      mkdirSync(join(cwd, mount));
      const { data = {} } = name ? await zk.get<Secret>(`secret ${name}`) : {};
      for (const [key, value] of Object.entries(data)) writeFileSync(join(cwd, mount, key), atob(value));
    }
    const recipe = (language: string) => blocksOf(PAGE, heading, language)[0].replaceAll("/etc/zookeeper", cwd);
    const options = {
      cwd,
      env: { ZOOKEEPER: connectString, CLASSPATH: fetched("clients", heading.toLowerCase(), "*") },
    };
    return { cwd, recipe, options, bash: (script: string) => run("bash", ["-ec", script], options) };
  }

  const asTenant = (tenant: string, path: string) => withClient(...zk.tenant(tenant), (client) => client.read(path));

  async function assertPrivate(path: string) {
    assert.match(await failure(zk.withClient((client) => client.read(path))), /NO_AUTH/);
  }

  it("let Curator take a lock and write a znode that only its tenant can read", async () => {
    const { cwd, recipe, bash } = await podOf("app", "Curator");
    writeFileSync(join(cwd, "Example.java"), recipe("java"));
    await bash(recipe("sh"));
    assert.equal(await asTenant("app", "/from-curator"), "hello");
    await assertPrivate("/app/from-curator");
  });

  it("let kazoo do the same", async () => {
    const { recipe, options } = await podOf("app", "kazoo");
    const env = { ...options.env, PYTHONPATH: fetched("clients", "kazoo") };
    await run("python3", ["-c", recipe("python")], { env });
    assert.equal(await asTenant("app", "/from-kazoo"), "hello");
    await assertPrivate("/app/from-kazoo");
  });

  const solr = (collection: string) => `${join(ROOT, "tests/support/clients/UseSolr.java")} ${collection}`;

  it("let Solr create a collection, whose state only its tenant can read", async () => {
    const { recipe, bash } = await podOf("solr", "Solr");
    // Solr's start script makes these flags of the recipe's variables.
    const printed = await bash(`${recipe("sh")}\njava -DzkHost="$ZK_HOST" $SOLR_OPTS ${solr("books")}`);
    assert.match(printed, /^Found 1$/m);
    assert.match(await asTenant("solr", "/collections/books/state.json"), /"books"/);
    await assertPrivate("/solr/collections/books/state.json");
  });

  it("let a Kafka broker start and create a topic", async () => {
    const { cwd, recipe, options, bash } = await podOf("kafka", "Kafka");
    writeFileSync(join(cwd, "server.properties"), recipe("properties"));
    const own = [`log.dirs=${cwd}/logs`, "listeners=PLAINTEXT://127.0.0.1:9092"];
    appendFileSync(join(cwd, "server.properties"), own.join("\n"));
    const start = `${recipe("sh")}\nexec java $KAFKA_OPTS kafka.Kafka server.properties`;
    const broker = spawn("bash", ["-ec", start], { cwd, env: { ...process.env, ...options.env }, stdio: "ignore" });
    try {
      const children = (path: string) => zk.withClient((client) => client.children(`/kafka/brokers/${path}`));
      await until("the broker to register", async () => (await children("ids")).length === 1);
      await bash("java org.apache.kafka.tools.TopicCommand --bootstrap-server 127.0.0.1:9092 --create --topic orders");
      assert.deepEqual(await children("topics"), ["orders"]);
    } finally {
      broker.kill("SIGKILL");
    }
  });

  it("let Solr work with the flags that its operator makes of the SolrCloud, which has no login", async () => {
    type Info = { internalConnectionString: string; chroot: string; acl: Record<string, string> };
    const [config, cloud] = blocksOf(PAGE, "Solr's operator", "yaml").map((text) => parse(text) as Config);
    await zk.up({ allowAnonymous: config!["zookeeper:allowAnonymous"] });
    const { connectionInfo } = (cloud as { spec: { zookeeperRef: { connectionInfo: Info } } }).spec.zookeeperRef;
    const { internalConnectionString, chroot, acl } = connectionInfo;
    const { data = {} } = await zk.get<Secret>(`secret ${acl.secret}`);
    const flags = [
      `-DzkHost=${internalConnectionString}${chroot}`,
      "-DzkACLProvider=org.apache.solr.common.cloud.VMParamsAllAndReadonlyDigestZkACLProvider",
      "-DzkCredentialsProvider=org.apache.solr.common.cloud.VMParamsSingleSetCredentialsDigestZkCredentialsProvider",
      `-DzkDigestUsername=${atob(data[acl.usernameKey!]!)} -DzkDigestPassword=${atob(data[acl.passwordKey!]!)}`,
    ];
    const { bash } = await podOf("solr", "Solr");
    assert.match(await bash(`java ${flags.join(" ")} ${solr("films")}`), /^Found 1$/m);
    await assertPrivate("/solr/collections/films/state.json");
  });
});
