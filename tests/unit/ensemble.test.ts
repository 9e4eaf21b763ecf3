import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import type { StatefulSet } from "kubernetes-types/apps/v1";
import { ZooKeeperEnsemble } from "../../components";
import type { ZooKeeperEnsembleArgs } from "../../components/pulumi-program/spec/args";
import { mockResources, valueOf } from "../support/mocks";
import { until } from "../support/shell";

describe("the component under a user's mocks", () => {
  it("resolves every output when the mocks only echo their inputs", async () => {
    await mockResources();
    const ensemble = new ZooKeeperEnsemble("echo", { replicas: 1, tenants: { hdfs: {} } });
    assert.equal(await valueOf(ensemble.connectString), "zookeeper-0.hadoop.svc.cluster.local:2181");
    assert.equal(await valueOf(ensemble.externalConnectString), undefined);
    assert.equal((await valueOf(ensemble.tenants)).hdfs?.path, "/hdfs");
  });

  it("lists each member's own port outside, under external.perMember", async () => {
    await mockResources();
    const external = { perMember: true, nodePort: 31000, hosts: ["a.example.com", "2001:db8::1"] };
    assert.equal(
      await valueOf(new ZooKeeperEnsemble("outside", { external }).externalConnectString),
      "a.example.com:31001,[2001:db8::1]:31002,a.example.com:31003",
    );
  });

  it("puts the values of Outputs into the manifests and the outputs", async () => {
    const registered = await mockResources();
    const args = { namespace: pulumi.output("late"), image: Promise.resolve("mirror.example.com/zookeeper:3.9.5") };
    assert.match(await valueOf(new ZooKeeperEnsemble("late", args).connectString), /^zookeeper-0\.late\.svc/);
    const members = registered.find(({ name }) => name === "late-members")?.inputs as StatefulSet;
    assert.equal(members.metadata?.namespace, "late");
    assert.equal(members.spec?.template.spec?.containers[0]?.image, "mirror.example.com/zookeeper:3.9.5");
    assert.doesNotMatch(JSON.stringify(registered), /pulumioutput/);
  });

  it("judges a restart by the values that reach the members, however they were passed", async () => {
    const registered = await mockResources();
    const image = "mirror.example.com/zookeeper:3.9.5";
    const cases = {
      plain: { image },
      wrapped: { image: pulumi.secret(image) },
      changed: { image: pulumi.secret("other") },
    };
    for (const [name, args] of Object.entries(cases)) new ZooKeeperEnsemble(name, args);
    const pods = async (name: string) => {
      const applied = await until(name, () => registered.find((one) => one.name === `${name}-applied`));
      return (applied.inputs as { pods: unknown }).pods;
    };
    assert.equal(await pods("wrapped"), await pods("plain"));
    assert.notEqual(await pods("changed"), await pods("plain"));
  });

  it("puts an address that is an Output among the certificate's addresses", async () => {
    const registered = await mockResources();
    new ZooKeeperEnsemble("lb", {
      replicas: 1,
      tls: { issuer: { name: "ca" } },
      external: { hosts: [pulumi.output("10.0.0.7")] },
    });
    const certificate = await until("the Certificate", () => registered.find(({ name }) => name === "lb-certificate"));
    const { dnsNames, ipAddresses } = (certificate.inputs as { spec: Record<string, string[]> }).spec;
    assert.deepEqual([dnsNames, ipAddresses], [["zookeeper-0.hadoop.svc.cluster.local"], ["10.0.0.7"]]);
  });

  it("refuses an Output where preview needs a plain value, before it registers anything", async () => {
    const registered = await mockResources();
    const args = { replicas: pulumi.output(3) } as unknown as ZooKeeperEnsembleArgs;
    assert.throws(() => new ZooKeeperEnsemble("early", args), /replicas: is an Output/);
    assert.deepEqual(
      registered.filter(({ name }) => name.startsWith("early")),
      [],
    );
  });
});
