import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseYaml } from "yaml";
import { ONE_SHOT_LABEL } from "../../../components/common/contract/names";
import { refuseDeepNesting } from "../../../components/pulumi-program/engine/read-args";
import { unquotedProblems } from "../../../components/pulumi-program/engine/unquoted";
import { helperPods } from "../../../components/pulumi-program/manifests/helper-pods";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { stewardJob } from "../../../components/pulumi-program/manifests/steward-job";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { specWarnings } from "../../../components/pulumi-program/spec/warnings";
import { scratchFolder } from "../../support/shell";
import { specOf } from "../../support/spec";

const problems = (config: object) => (parse(config).problems ?? []).map(({ key, message }) => `${key}: ${message}`);
const sidecar = (fields: object) => ({ podSpec: { containers: [{ name: "logs", image: "logs", ...fields }] } });
const schedule = (text: string, more = {}) => ({ backup: { schedule: text, ...more } });
const manyLabels = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, "b"]));

describe("common slips in a config", () => {
  it("are refused with their cause", () => {
    const cases: [object, RegExp][] = [
      [schedule("0 3 * * 7"), /^backup.schedule: .* its day of the week is 7. Use 0 to 6, or sun to sat.$/],
      [schedule("0 3 L * *"), /its day of the month is L. Use 1 to 31.$/],
      [schedule("60 3 * * *"), /its minute is 60/],
      [sidecar({ volumeMount: [] }), /^podSpec.containers.logs.volumeMount: .* Did you mean "volumeMounts"\?$/],
      [sidecar({ ports: [{ containerport: 80 }] }), /ContainerPort does not have. Did you mean "containerPort"/],
      [sidecar({ ports: [{ containerPort: "http" }] }), /containerPort: "http" is not a whole number/],
      [sidecar({ args: "--verbose" }), /args: "--verbose" is not a list/],
      [sidecar({ env: [{ name: "V", value: 3.1 }] }), /env.V.value: 3.1 is not text. Put it in quotes/],
      [sidecar({ tty: "maybe" }), /is neither true nor false/],
      [{ podSpec: { affinity: { podAntiafinity: {} } } }, /Did you mean "podAntiAffinity"/],
      [
        { env: { ZOOKEEPER_TICK_TIME: "2000" } },
        /^env.ZOOKEEPER_TICK_TIME: 2000 is for a start script .* Use settings/,
      ],
      [{ env: { KAFKA_HEAP_OPTS: "-Xmx1g" } }, /Use jvmFlags or heap/],
      [{ env: { ALLOW_ANONYMOUS_LOGIN: "yes" } }, /Use allowAnonymous/],
      [{ labels: manyLabels(10_000) }, /^labels: 10000 labels are too many. Use at most 256/],
    ];
    for (const [config, message] of cases) {
      assert.equal(problems(config).length, 1, `${message}`);
      assert.match(problems(config).join(), message);
    }
    assert.deepEqual(problems({ labels: manyLabels(256) }), []);
  });

  it("give the same result as the clean config", () => {
    const typed = { ports: [{ containerPort: "9100" }], tty: "yes", args: [5], env: [{ name: "A", value: true }] };
    const clean = { ports: [{ containerPort: 9100 }], tty: true, args: ["5"], env: [{ name: "A", value: "true" }] };
    const probe = (port: unknown) =>
      sidecar({ livenessProbe: { httpGet: { port } }, resources: { limits: { cpu: 0.5 } } });
    const kill = "-XX:OnOutOfMemoryError=kill -9 %p";
    const same: [object, object][] = [
      [sidecar(typed), sidecar(clean)],
      [probe("9100"), probe(9100)],
      [{ jvmFlags: "-XX:OnOutOfMemoryError='kill -9 %p'" }, { jvmFlags: [kill] }],
      [
        { jvmFlags: `-Xss1m "${kill}", -Da="b -c" -Dd=it's -De=f'` },
        { jvmFlags: ["-Xss1m", kill, "-Da=b -c", "-Dd=it's", "-De=f'"] },
      ],
    ];
    for (const [one, other] of same) assert.deepEqual(specOf(one), specOf(other));
    assert.match(JSON.stringify(specOf(probe("metrics"))), /"port":"metrics"/);
    assert.deepEqual(specOf({ jvmFlags: ["-Da='b'"] }).jvmFlags, ["-Da='b'"]);
  });

  it("get a warning where they work, but not as they were meant to", () => {
    const warnings = (config: object) => specWarnings(specOf(config)).join();
    assert.match(warnings(schedule("* */6 * * *")), /60 backups in an hour, so the 3 .* write "0 \*\/6 \* \* \*"/);
    assert.match(warnings(schedule("*/5 * * * *")), /takes 12 backups in an hour/);
    assert.match(warnings(schedule("* 3 * * *", { keep: 100 })), /they push older ones out/);
    assert.match(warnings({ settings: { syncLimit: 2 } }), /tickTime 500 ms × syncLimit 2 .* any pause of 1 s/);
    const fine = [schedule("0 */6 * * *"), schedule("@hourly"), schedule("*/5 * * * *", { keep: 24 })];
    assert.deepEqual(fine.map(warnings), ["", "", ""]);
  });

  it("cannot keep the Jobs off the members' nodes", () => {
    const rule = { topologyKey: "rack", labelSelector: { matchLabels: { "app.kubernetes.io/name": "zookeeper" } } };
    const spec = specOf({
      backup: {},
      podSpec: {
        affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [rule] } },
        topologySpreadConstraints: [{ ...rule, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
      },
    });
    const { metadata, spec: pod } = memberTemplate(spec);
    const narrowed = { ...rule.labelSelector, matchExpressions: [{ key: ONE_SHOT_LABEL, operator: "DoesNotExist" }] };
    const apart = pod?.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.at(-1);
    assert.deepEqual([apart?.labelSelector, pod?.topologySpreadConstraints?.[0]?.labelSelector], [narrowed, narrowed]);
    const others = [stewardJob(spec, "prepare", { files: "a" }).spec?.template, helperPods(spec).backup];
    assert.deepEqual(
      [metadata, ...others.map((other) => other?.metadata)].map((one) => ONE_SHOT_LABEL in one!.labels!),
      [false, true, true],
    );
  });

  it("are refused with no stack trace when nested past the limit, or in a circle", () => {
    const deep = JSON.parse(`${'{"a":'.repeat(5000)}1${"}".repeat(5000)}`) as object;
    const circle: Record<string, object> = {};
    circle.a = circle;
    for (const podSpec of [deep, circle])
      assert.throws(() => refuseDeepNesting("zookeeper", { podSpec }), /podSpec: is nested more than 32 deep/);
  });

  describe("without quotes", () => {
    function judged(lines: string) {
      const [file, text] = [join(scratchFolder("stack"), "Pulumi.dev.yaml"), `\uFEFFconfig:\r\n  ${lines}\r\n`];
      writeFileSync(file, text);
      // Pulumi's parser reads numbers as YAML 1.1 does.
      const { config } = parseYaml(text, { version: "1.1" }) as { config: object };
      const args = Object.fromEntries(Object.entries(config).map(([key, value]) => [key.replace("zk:", ""), value]));
      return unquotedProblems(file, "zk", args).map(({ key, message }) => `${key}: ${message}`);
    }

    it("are refused where YAML changes their meaning", () => {
      assert.deepEqual(judged("zk:labels: {cost-center: 004711}"), [
        'labels.cost-center: 004711 has no quotes, so YAML reads it as 2505. Write "004711", or 2505.',
      ]);
      assert.match(judged("zk:env: {VERSION: 2.0}").join(), /^env.VERSION: 2.0 has no quotes/);
      assert.match(judged("imagePullSecrets: [0x1f]").join(), /^imagePullSecrets.0: 0x1f has no quotes/);
      assert.match(judged("zk:rollout: {timeoutSeconds: 0600}").join(), /reads it as 384/);
    });

    it("pass where it does not", () => {
      const fine = [
        'zk:labels: {a: "004711", b: 4711, c: true}',
        "zk:priorityClass: {value: 1_000_000, create: True}",
        "zk:rollout: {restartedAt: 007}",
        "zk:settings: {jute.maxbuffer: 0x400000}",
        "zk:podSpec: {volumes: [{name: a, secret: {secretName: a, defaultMode: 0440}}]}",
      ];
      assert.deepEqual(fine.flatMap(judged), []);
    });
  });
});
