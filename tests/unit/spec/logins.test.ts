import assert from "node:assert/strict";
import { memberConfig } from "../../../components/pulumi-program/member-files/zoo-cfg";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { specOf } from "../../support/spec";

const kerberos = (more = {}) => ({ kerberos: { principal: "zk/zk@A", keytabSecretName: "k", krb5Conf: "x", ...more } });
const SASL = "org.apache.zookeeper.server.auth.SASLAuthenticationProvider";

describe("the keys for logins", () => {
  const closed: [object, boolean][] = [
    [{}, true],
    [{ allowAnonymous: "no" }, true],
    [{ allowAnonymous: "true" }, false],
    [kerberos(), true],
    [{ ...kerberos(), allowAnonymous: true }, false],
    [kerberos({ required: false }), false],
    [{ ...kerberos({ required: true }), allowAnonymous: true }, true],
    [{ tls: { secretName: "tls", requireClientCertificate: true } }, true],
  ];
  for (const [config, isClosed] of closed) {
    it(`${isClosed ? "require" : "do not require"} a login under ${JSON.stringify(config)}`, () => {
      assert.equal(memberConfig(specOf(config)).includes("sessionRequireClientSASLAuth=true"), isClosed);
    });
  }

  const refused: [object, RegExp][] = [
    [{ acceptPreviousLogin: true }, /^acceptPreviousLogin: true has no effect/],
    [{ loginVersion: 0 }, /^loginVersion: 0 /],
    [{ ...kerberos(), loginVersion: 2 }, /^loginVersion: 2 has no effect/],
    [{ ...kerberos({ required: false }), allowAnonymous: false }, /^kerberos.required: false lets in/],
    [{ loginVersion: 2, acceptPreviousLogin: true, rollout: { canary: 1 } }, /^rollout.canary: 1 would publish/],
    [{ settings: { "fips-mode": true } }, /^settings.fips-mode: true would change how clients and members log in/],
    [{ settings: { "sasl.serverconfig": "Other" } }, /^settings.sasl.serverconfig: /],
    [{ jvmFlags: [`-Dzookeeper.authProvider.1=${SASL}`] }, /^jvmFlags: .* would replace the members' own logins/],
  ];
  for (const [config, message] of refused) {
    it(`refuse ${JSON.stringify(config)}`, () => {
      assert.match(
        parse(config)
          .problems?.map((one) => `${one.key}: ${one.message}`)
          .join() ?? "",
        message,
      );
    });
  }

  it("drop the usual zoo.cfg's provider for SASL, which would give every client the same identity in ACLs", () => {
    assert.deepEqual(specOf({ settings: { "authProvider.1": SASL, "fips-mode": false } }).settings, {});
  });
});
