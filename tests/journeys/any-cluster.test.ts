// This journey uses only kubectl, Pulumi and NodePorts, so `npm run test:context` can run it on kind too.
import assert from "node:assert/strict";
import { withClient } from "../support/client";
import { takeBackupWithNpm } from "../support/commands";
import { failure, kubectl, until } from "../support/shell";
import { committed, Stack } from "../support/stack";
import { Writer } from "../support/writer";

const NAMESPACE = "pulumi-zookeeper-test";

describe("the dev stack with backups, seen only from outside the cluster", function () {
  this.bail(true);
  let stack: Stack, writer: Writer, backup: string;

  const members = () => stack.outputs.externalConnectString;
  const podUids = async () => (await stack.list("pods -l app=zookeeper")).map(({ metadata }) => metadata.uid);

  before(async () => {
    const config = { namespace: NAMESPACE, external: { perMember: true }, backup: { beforeUpdates: false } };
    stack = await Stack.create("any-cluster", config, committed("dev"));
  });

  after(() => writer?.stop());

  it("deploys, and refuses a client that has no login", async () => {
    await stack.up();
    writer = await Writer.start(members(), stack.clientOptions);
    assert.match(await failure(withClient(members(), {}, (client) => client.children("/"))), /LOGIN_REQUIRED/);
  });

  it("restarts every member, and keeps every write and the session", async () => {
    const before = await podUids();
    await stack.up({ rollout: { restartedAt: "now" } });
    assert.equal(new Set([...before, ...(await podUids())]).size, 6);
    await writer.assertIntact(members(), { elections: 1 });
  });

  it("takes a backup", async () => {
    await writer.stop();
    backup = await takeBackupWithNpm(stack);
    assert.match(backup, /^\d{8}T\d{6}Z$/);
  });

  it("restores it, with every write from before it and none from after", async () => {
    await withClient(members(), stack.clientOptions, (client) => client.create("/too-late"));
    await stack.up({ recovery: { restore: { id: "test", backup } } });
    await writer.assertWritesOn(members().split(","));
    const read = withClient(members(), stack.clientOptions, (client) => client.read("/too-late"));
    assert.match(await failure(read), /NO_NODE/);
  });

  it("is destroyed", async () => {
    await stack.automation.destroy();
    await until("the namespace to go", async () => !(await kubectl(`get namespace ${NAMESPACE} --ignore-not-found`)));
  });
});
