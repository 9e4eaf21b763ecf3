import assert from "node:assert/strict";
import { requiredPrincipal } from "../../../components/common/contract/member";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { specOf } from "../../support/spec";

const template = (config: object) => memberTemplate(specOf(config));

describe("a member's pod", () => {
  it("tells whom its clients need a ticket for", () => {
    for (const required of [true, false]) {
      const pod = template({
        kerberos: { principal: "zk/all@A.TEST", keytabSecretName: "keytab", krb5Conf: "[libdefaults]", required },
      });
      assert.equal(requiredPrincipal(pod), required ? "zk/all@A.TEST" : undefined);
    }
  });
});
