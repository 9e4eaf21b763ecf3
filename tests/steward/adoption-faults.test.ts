import assert from "node:assert/strict";
import { fourLetters } from "../support/client";
import { command } from "../support/commands";
import { Direct } from "../support/direct";
import { blocksOf } from "../support/docs";
import { ADOPT, adopting, deployHandWritten } from "../support/hand-written";
import { failure, kubectl, run } from "../support/shell";
import { Writer } from "../support/writer";

async function start(namespace: string) {
  const zk = new Direct(namespace, { recovery: ADOPT }, adopting(namespace));
  const addresses = await deployHandWritten(namespace);
  const answers = await Promise.all(addresses.map((address) => fourLetters(address, "srvr")));
  const address = `zookeeper-external.${namespace}.svc.cluster.local:2181`;
  const writer = await Writer.start(address, { sessionTimeout: 40_000 });
  return { zk, writer, leader: answers.findIndex((answer) => answer.includes("Mode: leader")) };
}

describe("an adoption that meets a fault", () => {
  it("carries on when the old leader is lost half way, and the record with it", async () => {
    const { zk, writer, leader } = await start("lost-leader");
    const update = failure(zk.up({ rollout: { minReadySeconds: 600 } }));
    await zk.untilStep(/^Taking over/, 0);
    await command(zk, "halt");
    await update;
    await zk.deletePods(leader);
    await writer.nextWrite();
    await zk.kubectl("delete configmap zookeeper-record");
    await zk.up({ rollout: { minReadySeconds: 0 } }, { refresh: true });
    await writer.assertRecovered(zk.outputs.connectString);
    await writer.stop();
    await kubectl(`delete namespace ${zk.namespace} --wait=false`);
  });

  it("stops no member without its backup, nor the last old one when two are lost, and the runbook brings it back", async () => {
    const { zk, writer, leader } = await start("two-lost");
    const lives = await zk.lives();
    const rollout = { minReadySeconds: 0, timeoutSeconds: 30 };
    assert.match(
      await failure(zk.up({ rollout, backup: { storage: { existingClaim: "missing" } } })),
      /The backup before this update/,
    );
    assert.deepEqual(await zk.lives(), lives);

    await writer.stop();
    const lost = [0, 1, 2].filter((ordinal) => ordinal !== leader);
    await zk.deletePods(...lost);
    assert.match(await failure(zk.up({ backup: undefined })), /an election[^]*runbook.md#an-adoption-stalls/);
    assert.equal((await zk.lives())[leader], lives[leader]);

    const command = blocksOf("docs/runbook.md", "An adoption stalls", "sh").at(-1)!;
    await run("bash", ["-c", command.replaceAll("-n hadoop", `-n ${zk.namespace}`).replaceAll("-N", `-${lost[0]}`)]);
    await zk.up();
    await writer.assertWritesOn(zk.addresses);
  });
});
