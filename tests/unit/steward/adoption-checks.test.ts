import assert from "node:assert/strict";
import type { Pod, Service } from "kubernetes-types/core/v1";
import { newCause } from "../../../components/common/contract/failure";
import { EMPTY_RECORD } from "../../../components/common/contract/record";
import { settingsIn } from "../../../components/in-cluster/steward/kubernetes/adoption/inspect";
import { redirection } from "../../../components/in-cluster/steward/kubernetes/adoption/selectors";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import { BACKUP_POD } from "../../../components/in-cluster/steward/plan/helpers";
import type { Member, Observation } from "../../../components/in-cluster/steward/plan/observation";
import type { OldServer } from "../../../components/in-cluster/steward/plan/old-ensemble";
import { selects } from "../../../components/orders/adopt/labels";
import { goal } from "../../../components/pulumi-program/manifests/steward-goal";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { goalOf } from "../../support/fake-kube";
import { specOf } from "../../support/spec";
import { suitedServer } from "./simulation/old-ensemble";

const ORDER = {
  allowAnonymous: true,
  name: "zk",
  storage: { size: "1Gi" },
  external: true,
  recovery: { adopt: { id: 1, statefulSet: "zk" } },
};
const THEIRS = { uid: "old", terminating: false };
const STATEFUL_SET = { replicas: 3, deletesClaims: false, isForeign: true, serviceName: "zk" };

interface Case {
  config?: object;
  settings?: OldServer["settings"];
  server?: Partial<OldServer> | string;
  claim?: Partial<OldServer["claim"]>;
  member?: Partial<Member>;
  twin?: Service;
  seen?: Partial<Observation>;
  phase?: "converge";
}

/** The first step for three old members that suit the config, but for this. */
function firstStep({ config, settings, server, claim, member, twin, seen, phase }: Case) {
  const pod = { uid: "", terminating: false, scheduled: true, running: true, backingOff: false, predatesJob: true };
  const members = [0, 1, 2].map((ordinal): Member => ({
    ...{ ordinal, pod: { ...pod, isForeign: true, readySeconds: 100 }, synced: true, addressable: true },
    claim: phase && ({ uid: "", disk: { size: "1Gi" }, capacity: "1Gi" } as Member["claim"]),
    role: ordinal === 0 ? "leader" : "follower",
    ...(ordinal === 2 && member),
  }));
  const servers = members.map(({ ordinal }) => {
    const suited = suitedServer(ordinal, { replicas: 3, isChart: false });
    const own = { settings: { ...suited.settings, ...settings }, claim: { ...suited.claim!, ...claim } };
    return typeof server === "string" ? server : { ...suited, ...own, ...server };
  });
  const old = {
    statefulSet: THEIRS,
    servers,
    sameNamedServices: twin ? [twin] : [],
    unlabelled: [],
    services: [],
    budgets: [],
  };
  const leader = { ordinal: 0, epoch: 1, voters: [0, 1, 2], configVersion: 0n };
  const observation = {
    record: EMPTY_RECORD,
    members,
    leader,
    statefulSet: STATEFUL_SET,
    old,
    helpers: {},
    quietSeconds: 11,
    clock: 1,
  };
  return nextStep(
    { ...observation, ...seen },
    { ...goalOf({ ...ORDER, ...config }), phase: phase ?? "prepare", update: "" },
  );
}

const outside = (spec: Service["spec"], annotations = {}): Service => ({
  metadata: { name: "zk-external", annotations },
  spec: { type: "NodePort", ports: [{ port: 2181, nodePort: 31000 }], ...spec },
});
const BALANCER = { external: { type: "LoadBalancer" } };
const KERBEROS = { principal: "zk/all@A.TEST", keytabSecretName: "keytab", krb5Conf: "[libdefaults]" };
const SASL = { "authProvider.1": "org.apache.zookeeper.server.auth.SASLAuthenticationProvider" };

describe("the checks before an adoption", () => {
  const passing: Record<string, Case> = {
    "a plain ensemble": {},
    "a client port in the server's line": {
      settings: {
        clientPort: undefined,
        ...Object.fromEntries([1, 2, 3].map((id) => [`server.${id}`, "[::1]:2888:3888:participant;0.0.0.0:2181"])),
      },
    },
    "a size that is spelt otherwise": { claim: { size: "1024Mi" } },
    "a smaller claim of another name and class": {
      claim: { name: "data-zk", size: "500Mi", freeBytes: 0 },
      config: { storage: { size: "1Gi", storageClassName: "fast" } },
    },
    "a NodePort that the config leaves open": { twin: outside({}), config: { external: {} } },
    "no outside Service, if the config wants none": { config: { external: false } },
    "SASL for clients, with Kerberos": { settings: SASL, config: { kerberos: KERBEROS } },
    "members in the config's zone": { server: { zone: "a" }, config: { zones: ["a"] } },
  };
  for (const [what, given] of Object.entries(passing))
    it(`let ${what} pass`, () => assert.equal((firstStep(given) as { why?: string }).why, "zk can be taken over"));

  const refused: [Case, RegExp][] = [
    [{ seen: { leader: undefined } }, /it has no quorum. Repair/],
    [{ member: { role: "looking", synced: false } }, /zk-2 must be serving and synced/],
    [{ server: "exec is forbidden" }, /zk-0 cannot be read: exec is forbidden/],
    [{ server: { id: "0" } }, /zk-0 has the id 0, and needs 1.*\n(.*\n)*.* copy its data .* recovery.fromEnsemble/],
    [{ settings: { "server.4": "far:2888:3888" } }, /has server.1, server.2, server.3, server.4, and needs/],
    [{ settings: { "server.2": "zk-1:2889:3888" } }, /server.2 is zk-1:2889:3888, and needs .* :2888:3888/],
    [{ settings: { "server.3": "zk-2:2888:3888:observer" } }, /needs to be a participant/],
    [{ settings: { clientPort: "2182" } }, /client port is 2182/],
    [{ settings: { reconfigEnabled: "true" } }, /membership is dynamic/],
    [{ server: { version: "3.4.14" } }, /runs ZooKeeper 3.4.14. Upgrade it to 3.8/],
    [{ config: { image: "zookeeper:3.8.6" } }, /^image: 3.8 is older than the ensemble's 3.9.6/],
    [{ settings: { sslQuorum: "true" } }, /sslQuorum=true.*Turn that off/],
    [
      { settings: { ...SASL, sessionRequireClientSASLAuth: "true" }, config: { kerberos: KERBEROS } },
      /^kerberos.required: /,
    ],
    [{ settings: { "enforce.auth.enabled": "true" } }, /^kerberos.required: .* by enforce.auth.enabled=true/],
    [{ config: { external: {} } }, /^external.enabled: .* new NodePort Service, zk-external. Set it to false/],
    [{ config: BALANCER }, /^external.enabled: .* new LoadBalancer Service/],
    [{ config: { external: { perMember: true } }, twin: outside({}) }, /^external.enabled: .* zk-0-external/],
    [{ settings: { "quorum.auth.enableSasl": "true" } }, /quorum.auth.enableSasl=true/],
    [{ settings: { secureClientPort: "2281" } }, /serves clients over TLS/],
    [{ settings: SASL }, /Set the kerberos section/],
    [{ settings: { skipACL: "yes" } }, /enforce ACLs/],
    [{ settings: { "jute.maxbuffer": "0x400000" } }, /^settings.jute.maxbuffer: .* Set 4194304/],
    [{ settings: { extendedTypesEnabled: "true" } }, /^settings.extendedTypesEnabled: /],
    [{ settings: { tickTime: "6000" } }, /^settings.syncLimit: 6 .* Set 12/],
    [{ server: { claim: undefined } }, /dataDir \/data is not on a PVC/],
    [{ claim: { size: "500Mi" } }, /^storage.size: 1Gi .* Set 500Mi/],
    [{ claim: { name: "data-zk", size: "8Gi" } }, /^storage.size: 1Gi .* Set 8Gi/],
    [{ config: { storage: { size: "1Gi", storageClassName: "fast" } } }, /Set storage.storageClassName: standard/],
    [{ claim: { freeBytes: 2 ** 20 } }, /zk-0 has 1Mi free, and needs 128Mi/],
    [{ server: { zone: "b" }, config: { zones: ["a"] } }, /^zones: .* Set \[b, b, b\]/],
    [{ server: { app: "other" } }, /label app=other, and ours need app=zk/],
    [{ config: { allowAnonymous: undefined } }, /^allowAnonymous: is not set/],
    [{ config: { replicas: 5 } }, /^replicas: 5 .* Set 3/],
    [{ seen: { statefulSet: { ...STATEFUL_SET, replicas: 1 } } }, /Grow it to 3/],
    [{ config: { serviceName: "zk-hs" } }, /^serviceName: zk-hs .* Set zk\./],
    [{ config: { tls: { secretName: "tls" } } }, /^tls: cannot share an update/],
    [{ twin: outside({ type: "LoadBalancer" }) }, /^external.type: NodePort .* Set LoadBalancer/],
    [{ twin: outside({}), config: { external: { nodePort: 30000 } } }, /from 31000 to 30000/],
    [{ twin: outside({ type: "ClusterIP" }) }, /zk-external has one of our names, but another type or port/],
    [{ twin: outside({ type: "LoadBalancer" }, { internal: "true" }), config: BALANCER }, /Add internal/],
    [
      { twin: outside({ type: "LoadBalancer", loadBalancerSourceRanges: ["10.0.0.0/8"] }), config: BALANCER },
      /Set \[10.0.0.0\/8\]/,
    ],
    [{ config: { recovery: {} }, seen: { old: undefined } }, /set recovery.adopt: \{id: <any text>, statefulSet: zk\}/],
  ];
  for (const [given, advice] of refused) {
    it(`refuse ${JSON.stringify(given)}`, () => {
      const step = firstStep(given);
      assert.match(step.do === "fail" ? step.message : step.do, advice);
    });
  }

  it("offer no copy of an operator's ensemble with TLS between its members, and leave the operator alone", () => {
    const servers = [0, 1, 2].map((ordinal) => ({ id: `${ordinal + 1}`, settings: { sslQuorum: "true" } }));
    const statefulSet = { ...THEIRS, owner: "ZookeeperCluster zk" };
    const old = { statefulSet, servers, sameNamedServices: [], unlabelled: [], services: [], budgets: [] };
    const step = firstStep({ seen: { old } });
    assert.match(
      step.do === "fail" ? step.message : step.do,
      /^[^\n]*recovery.fromEnsemble cannot copy it either[^\n]*$/,
    );
  });

  it("offer a copy of an ensemble whose ids start at 0, and the config takes that", () => {
    const servers = { 0: "zk-0.zk:2888:3888", 1: "zk-1.zk:2888:3888" };
    assert.deepEqual(goal(specOf({ recovery: { fromEnsemble: { id: 1, servers } } })).orders[0], {
      kind: "fromEnsemble",
      key: "fromEnsemble:1",
      servers,
    });
  });

  it("give advice that has an effect when the backup fails", () => {
    const pod = { uid: "", terminating: false, scheduled: true, running: true, backingOff: false, predatesJob: false };
    const step = firstStep({
      ...{ config: { backup: { storage: { existingClaim: "mine" } } }, phase: "converge" },
      seen: {
        record: { ...EMPTY_RECORD, epoch: 1, voters: [0, 1, 2], adopting: "old" },
        old: { servers: [], sameNamedServices: [], unlabelled: [], services: [], budgets: [] },
        statefulSet: { ...STATEFUL_SET, isForeign: false, revision: "new" },
        helpers: {
          [BACKUP_POD.name]: {
            ...pod,
            task: "",
            ageSeconds: 1,
            succeeded: false,
            holdsBackups: false,
            cause: newCause("crash", "failed."),
          },
        },
      },
    });
    assert.match(step.do === "fail" ? step.message : JSON.stringify(step), /failed.\n.* remove the backup section/);
  });

  it("found no empty ensemble when there is nothing to take over", () => {
    const old = { servers: [], sameNamedServices: [], unlabelled: [], services: [], budgets: [] };
    const step = firstStep({ seen: { old, statefulSet: undefined, members: [], leader: undefined } });
    assert.match(step.do === "fail" ? step.message : step.do, /there is no StatefulSet zk in hadoop/);
  });

  it("begin with the config, whose name must be the StatefulSet's", () => {
    const { problems } = parse({ recovery: ORDER.recovery });
    assert.match(JSON.stringify(problems), /recovery.adopt.statefulSet.*Set name: zk/);
  });

  it("read a zoo.cfg as ZooKeeper does, and the JVM's properties", () => {
    const zooCfg = "# sslQuorum=true\r\n  tickTime = 2000 \r\nserver.1=a:2888:3888;2181\r\nclientPort:2181\r\n";
    assert.deepEqual(settingsIn(["java", "-Dzookeeper.skipACL=yes", "-Djute.maxbuffer=9"], zooCfg), {
      ...{ skipACL: "yes", "jute.maxbuffer": "9" },
      ...{ tickTime: "2000", "server.1": "a:2888:3888;2181", clientPort: "2181" },
    });
  });
});

describe("the old ensemble's Services and budgets", () => {
  const pod: Pod = {
    metadata: { labels: { app: "zk", release: "r" } },
    spec: { containers: [{ name: "server", ports: [{ name: "tcp", containerPort: 2181 }] }] },
  };
  const patchOf = (service: Service) => (redirection(goal(specOf(ORDER)), service, [pod]) as Service | undefined)?.spec;

  it("get a selector and ports that suit new pods too", () => {
    assert.deepEqual(
      patchOf({ spec: { selector: { release: "r" }, ports: [{ name: "a", port: 1, targetPort: "tcp" }] } }),
      {
        selector: { release: null, app: "zk" },
        ports: [{ name: "a", port: 1, targetPort: 2181 }],
      },
    );
  });

  it("keep their NodePort under our port's name", () => {
    const ports = [{ name: "zk", port: 2181, targetPort: 2181, nodePort: 31000 }];
    assert.equal(patchOf(outside({ selector: { app: "zk" }, ports }))?.ports?.[0]?.name, "client");
  });

  it("are left alone if they suit, are for other pods, or lead to another port", () => {
    const to = (selector: Record<string, string>, targetPort: number) =>
      patchOf({ spec: { selector, ports: [{ port: 1, targetPort }] } });
    assert.deepEqual(
      [to({ app: "zk" }, 2181), to({ release: "s" }, 2181), to({}, 2181), to({ release: "r" }, 9141)].filter(Boolean),
      [],
    );
  });

  it("are matched by expressions too", () => {
    const by = (operator: string, values?: string[]) =>
      selects({ matchExpressions: [{ key: "release", operator, values }] }, pod);
    assert.deepEqual(
      [by("In", ["r"]), by("NotIn", ["s"]), by("Exists"), by("In", ["s"]), by("DoesNotExist")],
      [true, true, true, false, false],
    );
  });
});
