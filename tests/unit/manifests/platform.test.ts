import assert from "node:assert/strict";
import { externalAddresses } from "../../../components/pulumi-program/clients/connect";
import { storageClass } from "../../../components/pulumi-program/manifests/cluster";
import { helperPods } from "../../../components/pulumi-program/manifests/helper-pods";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { effects } from "../../../components/pulumi-program/preview/effects";
import { change } from "../../support/preview";
import { specOf } from "../../support/spec";

const pool = { key: "pool", operator: "In", values: ["zk"] };
const term = { topologyKey: "rack", labelSelector: { matchLabels: { app: "namenode" } } };
const affinity = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [pool] }] },
  },
  podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
};

describe("podSpec", () => {
  it("adds to the zones and the anti-affinity, and never replaces them", () => {
    const { nodeAffinity, podAntiAffinity } = memberTemplate(specOf({ zones: "a", podSpec: { affinity } })).spec!
      .affinity!;
    const zone = { key: "topology.kubernetes.io/zone", operator: "In", values: ["a"] };
    assert.deepEqual(nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms, [
      { matchExpressions: [zone, pool] },
    ]);
    assert.deepEqual(
      podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.map(({ topologyKey }) => topologyKey),
      ["kubernetes.io/hostname", "rack"],
    );
  });

  it("merges the member's container by name, and keeps it first", () => {
    const mount = { name: "agent", mountPath: "/agent" };
    const containers = [
      { name: "logs", image: "logs" },
      { name: "zookeeper", volumeMounts: [mount] },
    ];
    const [plain] = memberTemplate(specOf({})).spec!.containers;
    assert.deepEqual(memberTemplate(specOf({ podSpec: { containers } })).spec!.containers, [
      { ...plain, volumeMounts: [...plain!.volumeMounts!, mount] },
      containers[0],
    ]);
  });
});

describe("the Jobs' pods", () => {
  it("follow the members' nodes, and have requests and limits for CPU and memory", () => {
    const spec = specOf({ backup: {}, podSpec: { affinity }, jobs: { resources: { limits: { cpu: "50m" } } } });
    const { backup, restore } = helperPods(spec);
    for (const { spec: pod } of [
      backup!,
      restore!,
      stewardJob(spec, "prepare", { files: "files", tenants: "tenants" }).spec!.template,
    ]) {
      assert.deepEqual(pod?.affinity, { nodeAffinity: affinity.nodeAffinity });
      for (const { resources: { requests, limits } = {} } of [...(pod.initContainers ?? []), ...pod.containers])
        assert.deepEqual(
          [requests?.cpu, limits?.cpu, Boolean(requests?.memory && limits?.memory)],
          ["50m", "50m", true],
        );
    }
  });
});

describe("a zone's StorageClass", () => {
  it("names the zone as its driver does", () => {
    const key = (provisioner: string) =>
      storageClass(specOf({}), provisioner, "a").allowedTopologies?.[0]?.matchLabelExpressions?.[0]?.key;
    assert.deepEqual(["pd.csi.storage.gke.io", "ebs.csi.aws.com"].map(key), [
      "topology.gke.io/zone",
      "topology.kubernetes.io/zone",
    ]);
  });
});

describe("the balancers' addresses", () => {
  const hostsFor = (external: object) =>
    externalAddresses(specOf({ replicas: 2, external: { type: "LoadBalancer", ...external } }), {
      ...{ nodePort: 30000, memberPorts: [], nodeAddresses: ["node"] },
      balancers: [["shared-a", "shared-b"], ["first"], ["second"]],
    }).map(({ host, port }) => `${host}:${port}`);

  it("are the shared one's, the members' own, or the user's hosts", () => {
    assert.deepEqual(hostsFor({}), ["shared-a:2181", "shared-b:2181"]);
    assert.deepEqual(hostsFor({ perMember: true }), ["first:2181", "second:2181"]);
    assert.deepEqual(hostsFor({ perMember: true, hosts: "a, b, c" }), ["a:2181", "b:2181"]);
  });
});

describe("preview, on the keys for a company's cluster", () => {
  const wordsFor = (from: object, to: object) => effects(...change(specOf(from), specOf(to))).join("; ");
  const balancer = (more = {}) => ({ external: { type: "LoadBalancer", ...more } });
  const quota = (given?: object | string) => ({ tenants: { app: { quota: given } } });

  it("names the one key that restarts the members", () => {
    const changes = {
      "labels.a": { labels: { a: "b" } },
      "annotations.a": { annotations: { a: "b" } },
      "env.A": { env: { A: "b" } },
      jvmFlags: { jvmFlags: "-Xss1m" },
      podSpec: { podSpec: { affinity, containers: [{ name: "logs", image: "logs" }] } },
      runAsUser: { runAsUser: "auto" },
      "serviceAccount.name": { serviceAccount: {} },
      logFormat: { logFormat: "json" },
      audit: { audit: true },
    };
    for (const base of [{}, { zones: "a", placement: { allowSharedHosts: true } }]) {
      for (const [key, set] of Object.entries(changes)) {
        const words = `rolling restart of 3 members, because \`${key}\` changed`;
        assert.deepEqual([wordsFor(base, { ...base, ...set }), wordsFor({ ...base, ...set }, base)], [words, words]);
      }
    }
  });

  it("names what a balancer or a quota does to clients", () => {
    const cases: [object, object, RegExp][] = [
      [
        {},
        balancer(),
        /^the external addresses become those of the load balancers; OPENING by `external.type` of a load balancer/,
      ],
      [
        {},
        balancer({ loadBalancerClass: "a/b" }),
        /LOCKOUT by `external.loadBalancerClass` of clients of the NodePort; OPENING by `external.type`/,
      ],
      [balancer(), {}, /^LOCKOUT by `external.type`/],
      [balancer(), balancer({ loadBalancerClass: "a/b" }), /^LOCKOUT by `external.loadBalancerClass`/],
      [
        balancer({ sourceRanges: "10.0.0.0/8, 11.0.0.0/8" }),
        balancer({ sourceRanges: "10.0.0.0/8" }),
        /Ranges` of 11.0.0.0\/8$/,
      ],
      [
        balancer({ sourceRanges: "10.0.0.0/8" }),
        balancer(),
        /^OPENING by `external.sourceRanges` of the balancers to every address$/,
      ],
      [balancer(), balancer({ annotations: { a: "b" } }), /may give the balancers new addresses/],
      [quota(), quota({ znodes: 5, bytes: "1Mi" }), /^`tenants.app.quota` refuses .* past 5 znodes or 1Mi of data$/],
      [quota({ znodes: 5 }), quota(), /^tenant app gets the default quota$/],
      [quota(), quota("none"), /^tenant app's quota is lifted$/],
      [
        quota(),
        { ...quota(), heap: "1Gi" },
        /changed; the default `quota` of a tenant becomes 693000 znodes and 297Mi/,
      ],
      [quota("none"), { ...quota("none"), heap: "1Gi" }, /`heap` changed$/],
    ];
    for (const [from, to, words] of cases) assert.match(wordsFor(from, to), words);
  });
});
