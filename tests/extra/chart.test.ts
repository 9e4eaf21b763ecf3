import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { command } from "../support/commands";
import { Ensemble } from "../support/ensemble";
import { ADOPT, CHART, deployHandWritten, goBack, objectsOf, podNames, untilServing } from "../support/hand-written";
import { failure, until } from "../support/shell";
import { Writer } from "../support/writer";

const NAMESPACE = "chart";

describe("an ensemble of 3.8 that is laid out as a chart's, and clients of both its Services", function () {
  this.bail(true);
  let zk: Ensemble, writers: Writer[];

  before(async () => {
    [zk] = await Promise.all([
      Ensemble.create(NAMESPACE, { createNamespace: false, backup: {} }),
      deployHandWritten(NAMESPACE, CHART),
    ]);
    const addresses = [podNames(NAMESPACE, "zookeeper-headless"), `zookeeper.${NAMESPACE}.svc.cluster.local:2181`];
    writers = await Promise.all(addresses.map((address) => until("a session", () => Writer.start(address))));
  });

  it("is not taken for ours by its labels, and keeps its pods' names", async () => {
    const before = await objectsOf(zk);
    assert.match(await failure(zk.up()), /set recovery.adopt: /);
    assert.match(await failure(zk.up({ recovery: ADOPT })), /serviceName: .* Set zookeeper-headless/);
    assert.deepEqual(await objectsOf(zk), before);
    const zones = await Promise.all([0, 1, 2].map((ordinal) => zk.zoneOf(ordinal)));
    zk.config = { ...zk.config, zones, serviceName: "zookeeper-headless" };
  });

  it("goes back from half way", async () => {
    const update = failure(zk.up({ rollout: { minReadySeconds: 600 } }));
    await zk.untilStep(/^Taking over/, 0);
    await command(zk, "halt", "--namespace", NAMESPACE);
    assert.match(await update, /The update is halted/);
    await goBack(zk);
    await zk.automation.destroy();
    assert.equal(await zk.kubectl("get pods -l app.kubernetes.io/component=member -o name"), "");
    for (const writer of writers) {
      await writer.nextWrite();
      for (const member of await untilServing(NAMESPACE)) assert.deepEqual(await writer.lostWrites(member), []);
    }
  });

  it("is taken over onto new claims, and the old ones keep its data", async () => {
    // With no cache of its own, a client has only CoreDNS's 30 s to wait out.
    await zk.up({ rollout: { minReadySeconds: 35 } });
    for (const writer of writers) await writer.assertIntact(zk.outputs.connectString, { elections: 1 });
    const volumes = await zk.kubectl("get pvc -l app.kubernetes.io/component=zookeeper -o jsonpath={..volumeName}");
    const files = volumes
      .split(" ")
      .map((volume) => readdirSync(join(process.env.SANDBOX_VOLUMES!, volume, "data/version-2")));
    assert.deepEqual(
      files.map((names) => names.some((name) => name.startsWith("log."))),
      [true, true, true],
    );
    const selected = await zk.kubectl(
      "get endpointslices -l kubernetes.io/service-name=zookeeper -o jsonpath={..targetRef.name}",
    );
    assert.deepEqual(selected.split(" ").sort(), ["zookeeper-0", "zookeeper-1", "zookeeper-2"]);
  });

  it("restarts nothing when the order is removed, refuses another serviceName, and leaves only the chart's own on destroy", async () => {
    const lives = await zk.lives();
    await zk.up({ recovery: undefined, rollout: undefined });
    assert.deepEqual(await zk.lives(), lives);
    assert.match(await failure(zk.preview({ serviceName: undefined })), /serviceName: .* Keep zookeeper-headless/);
    zk.writeConfig();
    await zk.automation.destroy();
    assert.equal(await zk.kubectl("get sts,svc,pdb -o name"), "service/zookeeper");
  });
});
