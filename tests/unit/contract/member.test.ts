import assert from "node:assert/strict";
import { requiredPrincipal } from "../../../components/common/contract/member";
import { REQUIRED_PRINCIPAL_KEY } from "../../../components/common/contract/names";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { specOf } from "../../support/spec";

const template = (config: object) => memberTemplate(specOf(config));

describe("a member's pod", () => {
  it("tells whom its clients need a ticket for, also without the field, as the first release's must", () => {
    for (const required of [true, false]) {
      const pod = template({
        kerberos: { principal: "zk/all@A.TEST", keytabSecretName: "keytab", krb5Conf: "[libdefaults]", required },
      });
      const withField = requiredPrincipal(pod);
      delete pod.metadata!.annotations![REQUIRED_PRINCIPAL_KEY];
      assert.deepEqual([withField, requiredPrincipal(pod)], Array(2).fill(required ? "zk/all@A.TEST" : undefined));
    }
  });
});
