import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { certificateProblems } from "../../../components/common/diagnosis/certificate";
import { Authority, type KeyPair } from "../../support/pki";

const NAMES = ["zookeeper-0.hadoop.svc.cluster.local", "zk.example.com", "10.0.0.1", "fd00::1"];
const DAY_MS = 86_400_000;

describe("The certificate check", () => {
  let authority: Authority, good: KeyPair, foreign: KeyPair;
  const problems = (pair: KeyPair, now = Date.now()) => certificateProblems(pair, NAMES, now).join("\n");

  before(async () => {
    authority = await Authority.create();
    [good, foreign] = [await authority.issue(NAMES), await (await Authority.create()).issue(NAMES)];
  });

  it("passes a certificate with every name, a wildcard for the members, or one of two CAs", async () => {
    assert.equal(problems(good), "");
    assert.equal(problems(await authority.issue(["*.hadoop.svc.cluster.local", ...NAMES.slice(1)])), "");
    assert.equal(problems({ ...good, ca: foreign.ca + good.ca }), "");
  });

  it("lists the names and addresses that are missing", async () => {
    const pair = await authority.issue(["*.svc.cluster.local", "zk.example.com", "fd00::1"]);
    assert.equal(
      problems(pair),
      "has a certificate that lacks the names zookeeper-0.hadoop.svc.cluster.local, 10.0.0.1",
    );
  });

  it("refuses a certificate before and after its time, and one that outlives its CA", async () => {
    assert.match(problems(good, Date.now() - DAY_MS), /^has a certificate that is not valid before .*GMT$/);
    assert.match(problems(good, Date.now() + 21 * DAY_MS), /^has a certificate that expired on .*GMT$/);
    const lasting = await authority.issue(NAMES, { notAfter: new Date(Date.now() + 400 * DAY_MS) });
    assert.match(problems(lasting, Date.now() + 300 * DAY_MS), /expired on/);
  });

  it("refuses another certificate's key, and another CA", () => {
    assert.equal(problems({ ...good, key: foreign.key }), "has a key that does not match its certificate");
    assert.equal(problems({ ...good, ca: foreign.ca }), "has a certificate that ca.crt did not sign");
  });

  it("names a chain that begins with its root", () => {
    assert.match(problems({ ...good, cert: good.ca + good.cert }), /^has its chain in the wrong order[^\n]*$/);
    assert.equal(problems({ ...good, cert: good.cert + good.ca }), "");
  });

  it("refuses a certificate for servers only, since members are each other's clients", async () => {
    assert.match(problems(await authority.issue(NAMES, { usages: "serverAuth" })), /does not allow client auth/);
  });

  it("refuses what ZooKeeper cannot read", () => {
    const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
    assert.match(problems({ ...good, key }), /has an ed25519 key, where ZooKeeper needs RSA or ECDSA/);
    assert.match(problems({ ...good, key: "not a key" }), /^needs tls.crt, ca.crt and an unencrypted tls.key/);
    assert.equal(problems({ ...good, ca: "" }), "has no certificate in ca.crt");
  });
});
