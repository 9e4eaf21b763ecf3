// That a server takes the steward's ticket is shown in tests/pulumi/secured.test.ts.
import assert from "node:assert/strict";
import { pbkdf2Sync } from "node:crypto";
import { cts, derive, fold } from "../../../components/common/zookeeper/kerberos/aes";
import { integer, octets } from "../../../components/common/zookeeper/kerberos/der";
import { loginKey, readKeytab } from "../../../components/common/zookeeper/kerberos/keytab";
import { checkedKeys, refuseLockout } from "../../../components/in-cluster/access/keytab";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { parse } from "../../../components/pulumi-program/spec/parse";

/** Written by MIT's ktutil. zk/all has aes128 at version 2, then aes256-sha2 and aes256 at 300; new/all has aes256-sha2. */
const KEYTAB = [
  "BQIAAAA0AAIABkEuVEVTVAACemsAA2FsbAAAAAFrLjL+AgARABAy0R7X5I+3YhmGsCM+//7XAAAAAgAAAEQAAgAGQS5URVNU",
  "AAJ6awADYWxsAAAAAWsuMv4sABQAIESbOd0qVwdlVFHUmvJodp/sQaXRh+rgzN2N/yX3xoZ4AAABLAAAAEQAAgAGQS5URVNU",
  "AAJ6awADYWxsAAAAAWsuMv4sABIAINL/UA5o1lOCKV1XdkDtaQ3bejBQhi1kuFY5nt2s37WiAAABLAAAAEUAAgAGQS5URVNU",
  "AANuZXcAA2FsbAAAAAFrLjL+AQAUACC6zbfNiW1TEkR+Ir09dBHzcxhuqimJzUVIiRb3ACP22AAAAAE=",
].join("");
const bytes = () => Buffer.from(KEYTAB, "base64");
const kerberos = { principal: "zk/all@A.TEST", keytabSecretName: "keys", required: true };

describe("Kerberos's AES", () => {
  it("folds as in RFC 3961", () => {
    assert.equal(fold(Buffer.from("kerberos")).toString("hex"), "6b65726265726f737b9b5b2b93132b93");
  });

  it("derives the keys of RFC 3962", () => {
    const keyOf = (length: number) =>
      derive(pbkdf2Sync("password", "ATHENA.MIT.EDUraeburn", 1, length, "sha1"), Buffer.from("kerberos"));
    assert.equal(keyOf(16).toString("hex"), "42263c6e89f4fc28b8df68ee09799f15");
    assert.equal(keyOf(32).toString("hex"), "fe697b52bc0d3ce14432ba036a92e65bbb52280990a2fa27883998d72af30161");
  });

  it("steals ciphertext as in RFC 3962, also from a whole block", () => {
    const encrypted = (length: number) =>
      cts(Buffer.from("chicken teriyaki"), Buffer.from("I would like the General Gau's C".slice(0, length)));
    assert.equal(encrypted(17).toString("hex"), "c6353568f2bf8cb4d8a580362da7ff7f97");
    assert.equal(encrypted(31).toString("hex"), "fc00783e0efdb2c1d445d4c8eff7ed2297687268d6ecccc0c07b25e25ecfe5");
    assert.equal(encrypted(32).toString("hex"), "39312523a78662d5be7fcbcc98ebf5a897687268d6ecccc0c07b25e25ecfe584");
  });
});

describe("DER", () => {
  it("keeps a number with its top bit set positive, and gives long content a long length", () => {
    assert.deepEqual(
      [0, 127, 128, 0x8003].map((value) => integer(value).toString("hex")),
      ["020100", "02017f", "02020080", "0203008003"],
    );
    assert.deepEqual(
      [127, 128, 256].map((length) => octets(Buffer.alloc(length)).toString("hex", 0, 4)),
      ["047f0000", "04818000", "04820100"],
    );
  });
});

describe("A keytab", () => {
  it("gives the steward the newest key of a type that it can use", () => {
    const { version, key } = loginKey(checkedKeys(kerberos, { data: { keytab: KEYTAB } }), kerberos.principal) ?? {};
    assert.equal(version, 300);
    assert.equal(key?.toString("hex"), "d2ff500e68d65382295d577640ed690ddb7a3050862d64b856399eddacdfb5a2");
  });

  it("is read past the hole that a removed key leaves", () => {
    const holed = bytes();
    holed.writeInt32BE(-holed.readInt32BE(2), 2);
    assert.deepEqual(
      readKeytab(holed)?.map(({ version }) => version),
      [300, 300, 1],
    );
  });

  it("is refused if it is missing, under another key, encoded twice or cut short", () => {
    assert.throws(() => checkedKeys(kerberos, undefined), /kerberos.keytabSecretName: the Secret keys does not exist/);
    const cut = bytes().subarray(0, -9).toString("base64");
    for (const [key, value] of [
      ["zk.keytab", KEYTAB],
      ["keytab", btoa(KEYTAB)],
      ["keytab", cut],
    ] as const) {
      assert.throws(() => checkedKeys(kerberos, { data: { [key]: value } }), /has no keytab under the key "keytab"/);
    }
  });

  it("needs a key type that the steward knows only when Kerberos is required", () => {
    const [newer, secret] = [{ ...kerberos, principal: "new/all@A.TEST" }, { data: { keytab: KEYTAB } }];
    assert.throws(() => checkedKeys(newer, secret), /has no aes256-cts-hmac-sha1-96 or aes128 key for new\/all/);
    assert.equal(checkedKeys({ ...newer, required: false }, secret).length, 4);
  });

  it("must keep the principal that running members require", () => {
    const member = (principal: string, required: boolean) =>
      memberTemplate(parse({ kerberos: { ...kerberos, principal, required, krb5Conf: "[libdefaults]" } }).spec!);
    const keys = readKeytab(bytes()) ?? [];
    refuseLockout(keys, [member("zk/all@A.TEST", true), member("old/all@A.TEST", false)]);
    assert.throws(() => refuseLockout(keys, [member("old/all@A.TEST", true)]), /requires a ticket for old\/all@A.TEST/);
  });
});

describe("kerberos.principal", () => {
  it("is refused without a second part, for which ZooKeeper would silently make no SASL server", () => {
    const { problems } = parse({ kerberos: { ...kerberos, principal: "zk@A.TEST", krb5Conf: "[libdefaults]" } });
    assert.match(problems?.[0]?.message ?? "", /zk@A.TEST is not a service principal/);
  });
});
