// The objects around an old ensemble, as the steward observes and judges them. The layout is that of Bitnami's release "zk".
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type Server } from "node:net";
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Pod } from "kubernetes-types/core/v1";
import type { NetworkPolicy } from "kubernetes-types/networking/v1";
import { ADOPT_KEY, PROTOCOL_KEY } from "../../../components/common/contract/names";
import { EMPTY_RECORD } from "../../../components/common/contract/record";
import { Predecessor } from "../../../components/in-cluster/steward/kubernetes/adoption/predecessor";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import type { Member } from "../../../components/in-cluster/steward/plan/observation";
import { FakeKube, goalOf } from "../../support/fake-kube";
import { suitedServer } from "./simulation/old-ensemble";

const NAME = "zk-zookeeper";
const CONFIG = {
  name: NAME,
  external: false,
  allowAnonymous: true,
  backup: {},
  recovery: { adopt: { id: 1, statefulSet: NAME } },
};
const RELEASE = { "app.kubernetes.io/name": "zookeeper", "app.kubernetes.io/instance": "zk" };
const LABELS = { ...RELEASE, "app.kubernetes.io/component": "zookeeper" };
const PASSES = `${NAME} can be taken over`;
const MARKED = { annotations: { [ADOPT_KEY]: "hadoop/adoption" } };

interface Scene {
  objects?: Record<string, object[]>;
  config?: object;
  podIP?: string;
  /** A destroy has left our StatefulSet, with this many old members. */
  oldMembersLeft?: number;
  hasStatefulSet?: boolean;
  /** An earlier try has passed the checks. */
  hasBegun?: boolean;
}

async function firstStep({ objects, config, podIP, oldMembersLeft, hasStatefulSet = true, hasBegun }: Scene) {
  const goal = { ...goalOf({ ...CONFIG, ...config }), phase: "prepare" as const };
  const isTheirs = oldMembersLeft === undefined;
  const ours = { annotations: { [PROTOCOL_KEY]: "plaintext" } };
  const pods = [0, 1, 2].map((ordinal): Pod => {
    const name = `${NAME}-${ordinal}`;
    const labels = { ...LABELS, "statefulset.kubernetes.io/pod-name": name, ...(hasBegun && { app: NAME }) };
    const containers = [{ name: "server", ports: [{ name: "follower", containerPort: 2888 }] }];
    return {
      metadata: { name, uid: name, labels, ...(ordinal >= (oldMembersLeft ?? 3) && ours) },
      spec: { containers },
      status: { podIP },
    };
  });
  const statefulSet: StatefulSet = {
    metadata: { uid: "old", ...(!isTheirs && MARKED) },
    spec: { selector: { matchLabels: LABELS }, template: { metadata: isTheirs ? {} : ours } },
  };
  const kube = new FakeKube();
  Object.assign(kube.objects, objects, { pods: [...pods, ...(objects?.pods ?? [])] });
  const record = hasBegun ? { ...EMPTY_RECORD, epoch: 1, voters: [0, 1, 2], adopting: "old" } : EMPTY_RECORD;
  const seen = await new Predecessor(goal, kube.client).observe(record, {
    statefulSet: hasStatefulSet ? statefulSet : undefined,
    pods: new Map(pods.map((pod) => [pod.metadata?.name, pod])),
    claims: new Map(),
  });
  const recordCopy = oldMembersLeft === 0 ? { ...EMPTY_RECORD, epoch: 1, voters: [0, 1, 2] } : undefined;
  const members = [0, 1, 2].map((ordinal): Member => ({
    ...{ ordinal, synced: true, addressable: true, role: ordinal === 0 ? "leader" : "follower" },
    pod: { isForeign: ordinal < (oldMembersLeft ?? 3) } as Member["pod"],
    claim: isTheirs ? undefined : ({ disk: { size: "10Gi" }, capacity: "10Gi", recordCopy } as Member["claim"]),
  }));
  const step = nextStep(
    {
      ...{ record, members, quietSeconds: 11, clock: 1 },
      leader: { ordinal: 0, epoch: 1, voters: [0, 1, 2], configVersion: 0n },
      statefulSet: hasStatefulSet
        ? { replicas: 3, deletesClaims: false, isForeign: isTheirs, serviceName: NAME }
        : undefined,
      old: { ...seen, servers: members.map(({ ordinal }) => suitedServer(ordinal, { replicas: 3, isChart: true })) },
    },
    goal,
  );
  if (step.do === "finish") return `finish ${step.existing?.join()}`;
  return step.do === "fail" ? step.message : (step.why ?? step.do);
}

const pod = (name: string, labels: object) => ({ metadata: { name, labels } });

describe("the budgets and Services around an old ensemble", () => {
  const budget = (matchLabels: object, name = "shared") => ({
    metadata: { name },
    spec: { selector: { matchLabels } },
  });
  const service = (name: string, selector: object) => ({
    metadata: { name },
    spec: { clusterIP: "None", selector, ports: [{ port: 2181, targetPort: 2181 }] },
  });
  const INSTANCE = { "app.kubernetes.io/instance": "zk" };
  const kafka = pod("kafka-0", INSTANCE);

  it("pass if they are the ensemble's alone, or have nothing to do with it", async () => {
    const poddisruptionbudgets = [budget(LABELS), budget({ app: "hdfs" }, "hdfs")];
    const services = [service(NAME, RELEASE), service("kafka", { app: "kafka" })];
    const ended = { ...pod("job", LABELS), status: { phase: "Succeeded" } };
    assert.equal(await firstStep({ objects: { poddisruptionbudgets, services, pods: [kafka, ended] } }), PASSES);
  });

  const refused: Record<string, [Scene["objects"], RegExp]> = {
    "a budget that covers another pod": [
      { poddisruptionbudgets: [budget(LABELS)], pods: [pod("client", LABELS)] },
      /shared .* not deleted/,
    ],
    "a wider budget, whose other pods may be scaled to zero": [
      { poddisruptionbudgets: [budget(INSTANCE)] },
      /shared .* not deleted/,
    ],
    "a budget for the whole namespace": [{ poddisruptionbudgets: [budget({})] }, /shared .* two PodDisruptionBudgets/],
    "a budget that would cover new members": [
      { poddisruptionbudgets: [budget({ app: NAME })] },
      /shared .* two PodDisruptionBudgets/,
    ],
    "another's budget under our name": [
      { poddisruptionbudgets: [budget({ app: "hdfs" }, `${NAME}-pdb`)] },
      /has the name of ours/,
    ],
    "a Service that also leads to another pod": [
      { services: [service("all", INSTANCE)], pods: [kafka] },
      /all also selects the pod kafka-0/,
    ],
    "another's Service under our name": [{ services: [service(NAME, { app: "hdfs" })] }, /does not select the members/],
    "a pod that our Services would select": [{ pods: [pod("exporter", { app: NAME })] }, /exporter is no member/],
  };
  for (const [what, [objects, advice]] of Object.entries(refused)) {
    it(`refuse ${what}, in a later try too`, async () => {
      for (const hasBegun of [false, true]) assert.match(await firstStep({ objects, hasBegun }), advice);
    });
  }

  it("get no NodePort from a config that has lost its external.enabled between two tries", async () => {
    assert.match(await firstStep({ config: { external: {} }, hasBegun: true }), /^external.enabled: /);
  });
});

describe("the network around an old ensemble", () => {
  const policy = (name: string, spec: object) => ({
    metadata: { name },
    spec: { policyTypes: ["Ingress"], podSelector: {}, ...spec },
  });
  const release = { podSelector: { matchLabels: RELEASE } };
  const peers = { ports: [{ port: "follower" }, { port: 3888 }], from: [release] };
  const clients = { ports: [{ port: 2181 }] };
  const chart = (more = {}) =>
    policy(NAME, { ...release, policyTypes: ["Ingress", "Egress"], ingress: [clients, peers], egress: [{}], ...more });
  const onlyHadoop = { ...clients, from: [{ podSelector: { matchLabels: { app: "hdfs" } } }] };
  const withinNamespace = { from: [{ podSelector: {} }] };
  const offeredIn = (message: string) =>
    JSON.parse(/echo '(.*)' \| kubectl apply -f -$/.exec(message)![1]!) as NetworkPolicy;

  const refused: Record<string, [object[], RegExp]> = {
    "the chart's default policy": [
      [chart()],
      /zk-zookeeper keeps a new member from reaching port 2888 of an old member/,
    ],
    "one that lists its clients and limits egress": [
      [chart({ ingress: [onlyHadoop, peers], egress: [{ ports: [{ port: 53 }] }, { to: [release] }] })],
      /keeps a new member from/,
    ],
    "one that lets us in, but would leave new members open": [
      [chart({ ingress: [withinNamespace] })],
      /every port of the new ones would be open/,
    ],
    "one without which clients would be shut out of new members": [
      [chart({ ingress: [clients] }), policy("default", { ingress: [withinNamespace] })],
      /zk-zookeeper lets clients in to the old members, and would not/,
    ],
  };
  for (const [what, [networkpolicies, cause]] of Object.entries(refused)) {
    it(`refuses ${what}, and passes once the advice is followed`, async () => {
      const message = await firstStep({ objects: { networkpolicies } });
      assert.match(message, cause);
      assert.equal(await firstStep({ objects: { networkpolicies: [...networkpolicies, offeredIn(message)] } }), PASSES);
    });
  }

  it("offers a policy that opens the members to nobody new but the ensemble's own pods", async () => {
    const { spec } = offeredIn(
      await firstStep({ objects: { networkpolicies: [chart({ ingress: [onlyHadoop, peers] })] } }),
    );
    const [first, second, ours, ...rest] = spec!.ingress!;
    assert.deepEqual([first, second, rest], [onlyHadoop, { ...peers, ports: [{ port: 2888 }, { port: 3888 }] }, []]);
    assert.deepEqual(
      ours!.from!.map(
        ({ podSelector }) =>
          podSelector?.matchLabels?.["app.kubernetes.io/instance"] ?? podSelector?.matchExpressions?.[0]?.values,
      ),
      [NAME, [0, 1, 2].map((ordinal) => `${NAME}-${ordinal}`)],
    );
  });

  it("offers no policy that would not help", async () => {
    const backup = { matchLabels: { "app.kubernetes.io/component": "backup" } };
    const networkpolicies = [policy("no-egress", { podSelector: backup, policyTypes: ["Egress"] })];
    assert.match(
      await firstStep({ objects: { networkpolicies } }),
      /no-egress keeps the backup pod from [^\n]* allow the ports[^\n]*$/,
    );
  });

  it("passes a policy that treats old and new alike", async () => {
    const networkpolicies = [
      policy("default", { ingress: [withinNamespace, { ports: [{ port: 2000, endPort: 2200 }] }] }),
    ];
    assert.equal(await firstStep({ objects: { networkpolicies } }), PASSES);
  });

  it("dials the peer ports, whatever the policies say", async () => {
    // An address of the loopback that no other run of this test has.
    const podIP = `127.${1 + (process.pid >> 16)}.${(process.pid >> 8) & 255}.${process.pid & 255}`;
    const servers: Server[] = [];
    const listen = (port: number) => once(servers[servers.push(createServer().listen(port, podIP)) - 1]!, "listening");
    try {
      await listen(2181);
      assert.match(
        await firstStep({ podIP }),
        /cannot connect to zk-zookeeper-0 on port 2888, 3888, and zk-zookeeper-1 on port 3888,/,
      );
      await listen(3888);
      assert.match(await firstStep({ podIP }), /cannot connect to zk-zookeeper-0 on port 2888, so/);
      await listen(2888);
      assert.equal(await firstStep({ podIP }), PASSES);
    } finally {
      for (const server of servers) server.close();
    }
  });
});

describe("what a destroy has left of an adoption", () => {
  const headless = { metadata: { name: NAME, ...MARKED }, spec: { selector: { app: NAME } } };
  const poddisruptionbudgets = [
    { metadata: { name: `${NAME}-pdb`, ...MARKED }, spec: { selector: { matchLabels: { app: NAME } } } },
  ];
  const config = { backup: undefined };

  for (const [when, scene] of [
    ["half way", { oldMembersLeft: 2, hasBegun: true, config }],
    ["just after its end", { oldMembersLeft: 0, config }],
  ] as const) {
    it(`is deleted or imported, so that Pulumi creates nothing that exists, ${when}`, async () => {
      const services = [headless];
      assert.match(
        await firstStep({ ...scene, objects: { services, poddisruptionbudgets } }),
        /^Deleting the PodDisruptionBudget/,
      );
      assert.match(
        await firstStep({ ...scene, objects: { services } }),
        /^Deleting the StatefulSet .* leaving its pods/,
      );
      assert.equal(
        await firstStep({ ...scene, objects: { services }, hasStatefulSet: false }),
        `finish hadoop/${NAME}`,
      );
    });

    it(`is not confused with objects that Pulumi still has, ${when}`, async () => {
      const configmaps = [{ metadata: { name: `${NAME}-adoption` } }];
      assert.doesNotMatch(await firstStep({ ...scene, objects: { configmaps, poddisruptionbudgets } }), /Deleting/);
    });
  }

  it("is kept if the config would change the members", async () => {
    for (const oldMembersLeft of [2, 0])
      assert.match(await firstStep({ oldMembersLeft, config: { replicas: 1 } }), /^replicas: 1 .* Set 3/);
  });
});
