import assert from "node:assert/strict";
import { requiredPrincipal } from "../../../components/contract/member";
import { REQUIRED_PRINCIPAL_KEY } from "../../../components/contract/names";
import { memberTemplate } from "../../../components/manifests/stateful-set";
import { changedParts } from "../../../components/steward/cluster/revisions";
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

  it("tells which of its parts a change has touched", () => {
    const changes = [
      { image: "zookeeper:3.8.6" },
      { heap: "1Gi", settings: { syncLimit: 7 } },
      { rollout: { restartedAt: 1 } },
      { replicas: 5 },
    ];
    assert.deepEqual(
      changes.map((config) => changedParts(template({}), template(config))),
      [["image"], ["JVM flags", "settings"], ["restartedAt"], []],
    );
  });
});
