import assert from "node:assert/strict";
import { INPUTS_KEY } from "../../../components/common/contract/names";
import type { Found } from "../../../components/pulumi-program/engine/existing";
import { isDryRunFalse } from "../../../components/pulumi-program/engine/first-update";
import { fingerprint, withAnnotations } from "../../../components/pulumi-program/manifests/common";
import { externalService } from "../../../components/pulumi-program/manifests/services";
import { statefulSet } from "../../../components/pulumi-program/manifests/stateful-set";
import { specOf } from "../../support/spec";

const BUILDERS = { Service: externalService, StatefulSet: statefulSet };
const CREATOR = { manager: "pulumi-kubernetes", operation: "Update" };
const BALANCER = { external: { type: "LoadBalancer", sourceRanges: "10.0.0.0/8" } };

function isSkipped(kind: keyof typeof BUILDERS, from: object, to: object, owner = CREATOR) {
  const [live, wanted] = [from, to].map((config) => {
    const manifest = BUILDERS[kind](specOf(config));
    return withAnnotations(manifest, { [INPUTS_KEY]: fingerprint(manifest) }) as Found;
  }) as [Found, Found];
  return isDryRunFalse(kind, wanted, { ...live, metadata: { ...live.metadata, managedFields: [owner] } });
}

describe("the dry run of an object's first update", () => {
  it("is skipped if it would keep source ranges on a NodePort, or a limit that is removed", () => {
    assert.equal(isSkipped("Service", BALANCER, {}), true);
    assert.equal(
      isSkipped("StatefulSet", { resources: { limits: { cpu: 1 } } }, { resources: { requests: { cpu: 2 } } }),
      true,
    );
  });

  it("runs for any other change, and once the provider has handed the fields over", () => {
    assert.equal(isSkipped("Service", {}, BALANCER), false);
    assert.equal(isSkipped("StatefulSet", {}, { logLevel: "warn" }), false);
    assert.equal(isSkipped("Service", BALANCER, {}, { manager: "pulumi-kubernetes-1a2b", operation: "Apply" }), false);
  });
});
