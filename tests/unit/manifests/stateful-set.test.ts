import assert from "node:assert/strict";
import { memberTemplate, statefulSet } from "../../../components/pulumi-program/manifests/stateful-set";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { specOf } from "../../support/spec";

const EVERYTHING_ELSE = {
  replicas: 7,
  stewardImage: "node:26",
  protect: true,
  storage: { size: "1Ti", reclaimPolicy: "Delete", provisioner: "p", parameters: { type: "io2" } },
  external: { perMember: true, type: "LoadBalancer", annotations: { a: "b" } },
  rollout: { canary: 1, minReadySeconds: 9, timeoutSeconds: 99, changeCause: "why", reconciledAt: "now" },
  recovery: { replaceDisk: { id: 1, member: 0 } },
  backup: { schedule: "@daily" },
  tenants: { hdfs: { quota: { znodes: 9 } } },
  networkPolicy: true,
  jobs: { resources: { limits: { cpu: 2 } }, allowSidecars: true },
};

const ROLLING = {
  image: "zookeeper:3.9.5",
  heap: "1g",
  resources: { limits: { cpu: 2 } },
  zones: "a",
  imagePullSecrets: "mirror",
  priorityClass: { name: "high" },
  placement: { nodeSelector: { pool: "zk" } },
  podLabels: { a: "b" },
  podAnnotations: { a: "b" },
  settings: { snapCount: 10 },
  logLevel: "warn",
  rollout: { restartedAt: "now" },
  tls: { secretName: "tls" },
  metrics: true,
  labels: { a: "b" },
  annotations: { a: "b" },
  env: { A: "b" },
  jvmFlags: "-Xss1m",
  podSpec: { runtimeClassName: "gvisor" },
  runAsUser: "auto",
  serviceAccount: {},
  logFormat: "json",
  audit: true,
};

describe("the StatefulSet", () => {
  const template = (config: object) => JSON.stringify(memberTemplate(specOf(config)));

  it("has the same immutable fields for every config, so that it is never replaced", () => {
    for (const config of [{}, EVERYTHING_ELSE, ROLLING]) {
      const { selector, serviceName, podManagementPolicy, revisionHistoryLimit, volumeClaimTemplates } = statefulSet(
        specOf(config),
      ).spec!;
      const claim = {
        accessModes: ["ReadWriteOnce"],
        storageClassName: "made-by-the-zookeeper-steward",
        resources: { requests: { storage: "1Gi" } },
      };
      assert.deepEqual(
        [selector, serviceName, podManagementPolicy, revisionHistoryLimit, volumeClaimTemplates],
        [
          { matchLabels: { app: "zookeeper" } },
          "zookeeper",
          "Parallel",
          undefined,
          [{ metadata: { name: "zookeeper-data" }, spec: claim }],
        ],
      );
    }
  });

  it("keeps its template through the changes that are said to restart nothing", () => {
    assert.equal(template(EVERYTHING_ELSE), template({}));
  });

  it("gets a new template from each change that is said to restart", () => {
    for (const [key, value] of Object.entries(ROLLING)) assert.notEqual(template({ [key]: value }), template({}), key);
  });

  it("keeps its template when keys are reordered", () => {
    const ordered = (map: object) => template({ settings: map, podLabels: map, podAnnotations: map });
    assert.equal(ordered({ a: 1, b: 2 }), ordered({ b: 2, a: 1 }));
  });

  it("insists on one member per host unless hosts may be shared", () => {
    const required = (config: object) =>
      memberTemplate(specOf(config)).spec?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    assert.equal(required({})?.[0]?.topologyKey, "kubernetes.io/hostname");
    assert.equal(required({ placement: { allowSharedHosts: true } }), undefined);
  });
});

describe("the steward's Job", () => {
  const placement = { tolerations: [{ operator: "Exists" }], nodeSelector: { pool: "zk" } };
  const job = stewardJob(specOf({ placement, imagePullSecrets: "mirror" }), "converge", {
    files: "files",
    tenants: "tenants",
  });
  const { metadata, spec: pod } = job.spec!.template;

  it("is not selected as a member, and follows the members' placement but not their affinity", () => {
    assert.deepEqual(
      [metadata?.labels?.app, pod?.nodeSelector, pod?.affinity],
      [undefined, { "kubernetes.io/os": "linux", pool: "zk" }, undefined],
    );
    assert.deepEqual(
      [pod?.tolerations, pod?.imagePullSecrets, pod?.priorityClassName],
      [placement.tolerations, [{ name: "mirror" }], "zookeeper.hadoop"],
    );
  });

  it("gives up before its Job does, and that before Pulumi", () => {
    const own = Number(pod?.containers[0]?.env?.find(({ name }) => name === "DEADLINE_SECONDS")?.value);
    const deadline = job.spec!.activeDeadlineSeconds!;
    assert.ok(own < deadline && deadline < Number(job.metadata?.annotations?.["pulumi.com/timeoutSeconds"]));
  });
});
