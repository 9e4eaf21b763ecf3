import assert from "node:assert/strict";
import { autonamingProblems } from "../../../components/pulumi-program/engine/autonaming";
import { sizeProblems } from "../../../components/pulumi-program/manifests/limits";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { specWarnings } from "../../../components/pulumi-program/spec/warnings";
import { specOf } from "../../support/spec";

const problems = (config: object) => (parse(config).problems ?? []).map(({ key, message }) => `${key}: ${message}`);
const member = (fields: object) => ({ podSpec: { containers: [{ name: "zookeeper", ...fields }] } });
const sidecar = (fields: object) => ({ podSpec: { containers: [{ name: "logs", image: "logs", ...fields }] } });
const flag = (text: string) => ({ jvmFlags: [text] });
const balancer = (more: object) => ({ external: { type: "LoadBalancer", ...more } });

const REFUSED: [object, RegExp][] = [
  [{ repair: { schedule: "5m" } }, /^repair.schedule: 5m is not a cron schedule/],
  [{ repair: { schedule: "TZ=Europe/Berlin */5 * * * *" } }, /Write "\*\/5 \* \* \* \*", which is read as UTC/],
  [{ repair: { replaceLostDisksAfterMinutes: 0 } }, /^repair.replaceLostDisksAfterMinutes: 0 /],
  [flag("-Xmx4g"), /^jvmFlags: -Xmx4g sizes the heap. Use heap/],
  ...["-Xms1g", "-mx1g", "-XX:MaxHeapSize=1g", "-XX:MaxRAMPercentage=90"].map((one): [object, RegExp] => [
    flag(one),
    /Use heap/,
  ]),
  [flag("-Xss1m -Xmx4g"), /several flags/],
  [flag("@/tmp/flags"), /is not a JVM flag/],
  [flag("-Da=b\n-Xmx4g"), /is not a JVM flag/],
  [flag("-XX:VMOptionsFile=/x"), /cannot be checked/],
  [flag("-XX:-ExitOnOutOfMemoryError"), /part of its data/],
  [flag("-cp"), /would change the command/],
  [flag("-Dzookeeper.forceSync=no"), /sets forceSync, which settings refuses too/],
  [flag("-Dzookeeper.DigestAuthenticationProvider.superDigest=x"), /settings refuses too/],
  [flag("-Dzookeeper.snapCount=5"), /Use settings.snapCount\./],
  [flag("-Djute.maxbuffer=5"), /Use settings.jute.maxbuffer\./],
  [flag("-Dlogback.configurationFile=/x"), /Use logLevel, logFormat and audit/],
  [{ env: { JAVA_TOOL_OPTIONS: "-Xmx4g" } }, /^env.JAVA_TOOL_OPTIONS: -Xmx4g holds flags. Use jvmFlags/],
  [{ env: { ZOO_TICK_TIME: 2000 } }, /Use settings/],
  [{ env: { BASH_ENV: "/x" } }, /how the member starts/],
  [{ env: { "A B": "c" } }, /not a variable's name/],
  [{ labels: { app: "x" } }, /^labels.app: x would replace a label that selectors rely on/],
  [{ annotations: { "pulumi.com/skipAwait": true } }, /what Pulumi waits for/],
  [{ annotations: { "pulumi-zookeeper/memo": "{}" } }, /this component's prefix/],
  [
    member({ command: ["sh"] }),
    /^podSpec.containers.zookeeper.command: \["sh"\] would change the command. Use jvmFlags/,
  ],
  [member({ livenessProbe: {} }), /would change the probes/],
  [member({ ports: [] }), /would change the ports/],
  [member({ image: "x" }), /Use image/],
  [member({ resources: {} }), /Use resources/],
  [member({ envFrom: [] }), /cannot be checked/],
  [member({ env: [{ name: "_JAVA_OPTIONS", valueFrom: {} }] }), /Use jvmFlags/],
  [{ ...member({ env: [{ name: "A" }] }), env: { A: "b" } }, /is in env too/],
  [member({ volumeMounts: [{ name: "x", mountPath: "/data/version-2" }] }), /cover the member's own files/],
  [member({ securityContext: { runAsUser: 5 } }), /Use runAsUser/],
  [member({ tty: true }), /is not open. Use one of: env,/],
  [sidecar({ volumeMounts: [{ name: "zookeeper-data", mountPath: "/x" }] }), /is the data volume/],
  [sidecar({ ports: [{ containerPort: 2181 }] }), /is a port of the member's/],
  [sidecar({ image: null }), /has no image/],
  [sidecar({ $patch: "replace" }), /merge directive/],
  [{ podSpec: { volumes: [{ name: "config", emptyDir: {} }] } }, /a volume of the member's/],
  [
    { podSpec: { volumes: [{ name: "x", persistentVolumeClaim: { claimName: "zookeeper-data-zookeeper-0" } }] } },
    /a member's disk/,
  ],
  [{ podSpec: { containers: { name: "logs" } } }, /is not a list/],
  [{ podSpec: { affinity: "none" } }, /is not a map/],
  [{ podSpec: { nodeSelector: { a: "b" } } }, /Use the placement section/],
  [{ podSpec: { hostNetwork: true } }, /use the external section/],
  [{ podSpec: { terminationGracePeriodSeconds: 0 } }, /terminationGracePeriodSeconds: 0 would let .* Use 1 or more/],
  [{ podSpec: { terminationGracePeriodSeconds: "0" } }, /Use 1 or more/],
  [{ podSpec: { dnsPolicy: "Default" } }, /hide the other members' names/],
  [{ podSpec: { spec: {} } }, /^podSpec.spec: \{\} is not open. Use one of: affinity,/],
  [{ runAsUser: 0 }, /^runAsUser: 0 is neither auto nor a uid above 0/],
  [{ runAsUser: 2 ** 31 }, /past the largest uid/],
  [{ serviceAccount: { create: false } }, /Set serviceAccount.name/],
  [{ serviceAccount: { name: "zookeeper-steward" } }, /the steward's own account/],
  [{ jobs: { resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } } }, /raise jobs.resources.limits.cpu/],
  [{ jobs: { resources: { limits: { memory: "64Mi" } } } }, /too little for the steward/],
  [{ external: { sourceRanges: "10.0.0.0/8" } }, /Set external.type: LoadBalancer/],
  [balancer({ perMember: true, hosts: "a, b" }), /one host for each member/],
  [{ tenants: { a: { quota: { bytes: "1 gigabyte" } } } }, /^tenants.a.quota.bytes: "1 gigabyte" is not a size/],
  [{ tenants: { a: { quota: "unlimited" } } }, /^tenants.a.quota: unlimited is not a quota. Write none, or/],
  [
    { metrics: { runbookUrl: "docs/runbook.md" } },
    /^metrics.runbookUrl: docs\/runbook.md is not the address of a page/,
  ],
  [{ tenants: { a: { quota: { znodes: 5 } } }, settings: { enforceQuota: false } }, /without effect/],
];

describe("the keys for a company's cluster", () => {
  it("refuse what would undo a promise, and name the key to use", () => {
    for (const [config, message] of REFUSED) {
      const [problem = "", ...others] = problems(config);
      assert.match(problem, message, JSON.stringify(config));
      assert.deepEqual(others, []);
    }
  });

  it("give the same result however they are typed", () => {
    const same: [object, object][] = [
      [{ jvmFlags: " -Xlog:gc,safepoint, -Da=b c " }, { jvmFlags: ["-Xlog:gc,safepoint", "-Da=b c"] }],
      [{ runAsUser: " Auto" }, { runAsUser: "auto" }],
      [{ runAsUser: "1000", env: { A: 1 }, podSpec: { affinity: null } }, { env: { A: "1" } }],
      [
        { podSpec: { os: { name: "linux" }, dnsPolicy: "None" } },
        { podSpec: { dnsPolicy: "None", os: { name: "linux" } } },
      ],
      [{ tenants: { a: { quota: " None" } } }, { tenants: { a: { quota: { enabled: false } } } }],
      [{ tenants: { a: { quota: { bytes: 2048 } } } }, { tenants: { a: { quota: { bytes: "2Ki" } } } }],
    ];
    for (const [typed, clean] of same) assert.equal(JSON.stringify(specOf(typed)), JSON.stringify(specOf(clean)));
  });

  it("warn of a balancer that may be public, and of a sidecar that decides readiness", () => {
    assert.match(specWarnings(specOf(balancer({}))).join(), /may face the internet/);
    assert.deepEqual(specWarnings(specOf(balancer({ sourceRanges: "10.0.0.0/8" }))), []);
    assert.match(specWarnings(specOf(sidecar({ readinessProbe: {} }))).join(), /while logs fails its readinessProbe/);
  });

  it("refuse a variable that Linux could not pass on", () => {
    assert.equal(sizeProblems(specOf({ env: { A: "x".repeat(2 ** 17) } }))[0]?.key, "env");
  });

  it("need auto-naming with a random part, by its most specific entry", () => {
    const isRefused = (config: object) => autonamingProblems(JSON.stringify(config)).length > 0;
    const configs = [
      { mode: "disabled" },
      { pattern: "${project}-${name}" },
      { pattern: "${name}-${alphanum(6)}" },
      { mode: "verbatim", providers: { kubernetes: { mode: "default" } } },
      { providers: { aws: { mode: "verbatim" } } },
    ];
    assert.deepEqual(configs.map(isRefused), [true, true, false, false, false]);
  });
});
