import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import { fourLetters } from "../support/client";
import { repair, status } from "../support/commands";
import { Direct } from "../support/direct";
import { Authority, type KeyPair, putTlsSecret } from "../support/pki";
import { failure, kubectl, until } from "../support/shell";

const [CLIENT_PORT, ELECTION_PORT] = [2181, 3888];

// On 3.9.5, since 3.9.6 changed how peers' names are checked, and the other TLS tests run that.
describe("TLS on a live ensemble", () => {
  const tls = { secretName: "members", allowPlaintext: true };
  const ensemble = new Direct("tls", { image: "zookeeper:3.9.5", createNamespace: false });
  let authority: Authority, pair: KeyPair;
  const hosts = () => ensemble.outputs.members.map(({ host }) => host);
  const install = (keyPair: KeyPair) => putTlsSecret(ensemble.namespace, tls.secretName, keyPair);

  async function fingerprintAt(host: string, port: number) {
    const socket = connect({ host, port, ...pair, rejectUnauthorized: false });
    await once(socket, "secureConnect");
    const { fingerprint256 } = socket.getPeerCertificate();
    socket.destroy();
    return fingerprint256;
  }

  async function renewWith(keyPair: KeyPair) {
    await install(keyPair);
    // Any change to a pod makes its kubelet refresh the volume now, and not within a minute.
    await ensemble.kubectl("annotate pods -l app=zookeeper --overwrite", `refreshed=${Date.now()}`);
    const expected = new X509Certificate(keyPair.cert).fingerprint256;
    for (const host of hosts()) {
      for (const port of [CLIENT_PORT, ELECTION_PORT]) {
        await until(`${host}:${port} to renew`, async () => (await fingerprintAt(host, port)) === expected);
      }
    }
  }

  before(async () => {
    await kubectl("create namespace tls");
    authority = await Authority.create();
    pair = await authority.issue(["*.tls.svc.cluster.local"]);
    await install(pair);
  });

  it("refuses an expired certificate that lacks a name and has another's key, before any member restarts", async () => {
    await ensemble.deployed();
    const lives = await ensemble.lives();
    const expired = await authority.issue(hosts().slice(0, 2), { notAfter: new Date(Date.now() - 60_000) });
    await install({ ...expired, key: pair.key });
    const message = await failure(ensemble.up({ tls }));
    assert.match(message, /tls.secretName: the Secret members has a key that does not match its certificate/);
    assert.match(message, /expired on .*lacks the names zookeeper-2\.tls\.svc\.cluster\.local\./);
    assert.deepEqual(await ensemble.lives(), lives);
  });

  it("turns on in one update, while a plaintext client keeps its session and every write", async () => {
    const writer = await ensemble.given();
    pair = await authority.issue(ensemble.outputs.certificateNames);
    await install(pair);
    await ensemble.up({ tls });
    await writer.assertIntact(ensemble.outputs.connectString, { elections: 3 });
  });

  it("serves the same data over TLS 1.2, which is all that Hadoop speaks", async () => {
    const writer = await ensemble.given({ tls });
    const options = { ...ensemble.clientOptions, tls: { ca: authority.cert, maxVersion: "TLSv1.2" as const } };
    await writer.assertIntact(ensemble.outputs.connectString, {}, options);
  });

  it("names a certificate that expires within 14 days, in status and in the repair", async () => {
    await ensemble.deployed({ tls });
    const notAfter = new Date(Date.now() + 13 * 86_400_000);
    await renewWith(await authority.issue(ensemble.outputs.certificateNames, { notAfter }));
    const expiry = new RegExp(`A certificate in the Secret members expires at ${notAfter.toISOString().slice(0, 19)}`);
    assert.match((await status(ensemble)).output, expiry);
    assert.match(await repair(ensemble), expiry);
  });

  it("refuses a peer with no certificate, or with another CA's", async () => {
    await ensemble.deployed({ tls });
    const stranger = await (await Authority.create()).issue(hosts());
    for (const identity of [{}, stranger]) {
      const join = () => fourLetters(`${hosts()[0]}:${ELECTION_PORT}`, "", { ...identity, ca: authority.cert });
      await until("a TLS alert", async () => /alert .*certificate/.test(await failure(join())));
    }
  });

  it("takes up a renewed certificate with no update and no restart, and outlives the old one", async () => {
    const writer = await ensemble.given({ tls });
    const lives = await ensemble.lives();
    const notAfter = new Date(Date.now() + 15_000);
    await renewWith(await authority.issue(hosts(), { notAfter }));
    await renewWith(pair);
    assert.deepEqual(await ensemble.lives(), lives);

    await until("the old certificate to expire", () => Date.now() > notAfter.getTime());
    await ensemble.deletePods((await ensemble.leader()).ordinal);
    await ensemble.untilReady();
    await ensemble.withClient((client) => client.create("/new"), { tls: { ca: authority.cert } });
    await writer.assertIntact(ensemble.outputs.connectString, { elections: 1 });
  });

  it("turns off in one update, again with every write", async () => {
    const writer = await ensemble.given({ tls });
    await ensemble.up({ tls: { ...tls, enabled: false } });
    await writer.assertIntact(ensemble.outputs.connectString, { elections: 3 });
    for (const host of hosts()) {
      for (const port of [CLIENT_PORT, ELECTION_PORT]) await assert.rejects(fingerprintAt(host, port));
    }
  });
});
