import assert from "node:assert/strict";
import fc from "fast-check";
import { hasExternal } from "../../../components/pulumi-program/spec/derived";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { specWarnings } from "../../../components/pulumi-program/spec/warnings";
import { SEED, specOf } from "../../support/spec";
import { committed } from "../../support/stack";

const problems = (config: unknown) => (parse(config).problems ?? []).map(({ key, message }) => `${key}: ${message}`);
const zoned = { storage: { provisioner: "ebs.csi.aws.com" } };

describe("the config parser", () => {
  it("gives the documented defaults for no config", () => {
    const { name, namespace, replicas, image, storage, logLevel, backup, networkPolicy } = specOf({});
    assert.deepEqual(
      [
        name,
        namespace,
        replicas,
        image,
        storage.size,
        storage.reclaimPolicy,
        hasExternal(specOf({})),
        logLevel,
        backup,
        networkPolicy.enabled,
      ],
      ["zookeeper", "hadoop", 3, "zookeeper:3.9.6", "10Gi", "Retain", true, "info", undefined, false],
    );
  });

  for (const stack of ["dev", "prod"] as const) {
    it(`takes the ${stack} stack file with no warning`, () => {
      const own = Object.entries(committed(stack)).filter(([key]) => !key.includes(":"));
      assert.deepEqual(specWarnings(specOf(Object.fromEntries(own))), []);
    });
  }

  const typed: [object, object][] = [
    [{ replicas: " 5 " }, { replicas: 5 }],
    [{ resources: { limits: { cpu: 1 } } }, { resources: { limits: { cpu: "1000m" } } }],
    [
      { resources: { requests: { cpu: 0.25, memory: "1.5 Gi" } } },
      { resources: { requests: { cpu: "250m", memory: "1536Mi" } } },
    ],
    [
      { ...zoned, zones: "a, b ,c" },
      { ...zoned, zones: ["a", "b", "c"] },
    ],
    [
      { ...zoned, zones: [1, 2, 3] },
      { ...zoned, zones: ["1", "2", "3"] },
    ],
    [
      { logLevel: "DEBUG", namespace: " data " },
      { logLevel: "debug", namespace: "data" },
    ],
    [
      { protect: "Yes", storage: { reclaimPolicy: "delete" } },
      { protect: true, storage: { reclaimPolicy: "Delete" } },
    ],
    [{ backup: { timeZone: " europe/berlin" } }, { backup: { timeZone: "Europe/Berlin" } }],
    [{ heap: "1g" }, { heap: "1Gi" }],
    [{ heap: "512m" }, { heap: "512Mi" }],
    [
      { external: "false", metrics: true },
      { external: { enabled: false }, metrics: { enabled: true } },
    ],
    [{ external: { hosts: "[FD00::1]" } }, { external: { hosts: ["fd00::1"] } }],
    [{ storage: null, heap: "", tenants: { hdfs: null } }, { tenants: { hdfs: {} } }],
    [{ settings: { autopurge: { purgeInterval: 2 } } }, { settings: { "autopurge.purgeInterval": "2" } }],
    [{ podLabels: { b: 1, a: true } }, { podLabels: { a: "true", b: "1" } }],
  ];
  for (const [loose, clean] of typed) {
    it(`reads ${JSON.stringify(loose)} as the clean form`, () => {
      assert.equal(JSON.stringify(specOf(loose)), JSON.stringify(specOf(clean)));
    });
  }

  const refused: [object, RegExp][] = [
    [{ replica: 3 }, /^replica: unknown key. Did you mean "replicas"\?$/],
    [{ storage: { storageClass: "gp3" } }, /^storage.storageClass: unknown key. Did you mean "storageClassName"\?$/],
    [{ "storage.size": "1Gi" }, /^storage.size: unknown key. Write size indented below storage/],
    [{ wombat: 1 }, /^wombat: unknown key. Use one of: name, namespace/],
    [{ replicas: 10 }, /^replicas: 10 is not a whole number from 1 to 9/],
    [{ replicas: "three" }, /^replicas: three is not a whole number/],
    [{ resources: { limits: { memory: "2g" } } }, /^resources.limits.memory: 2g .* Write 2Gi.$/],
    [{ resources: { requests: { memory: "2GB" } } }, /: 2GB .* Write 2Gi.$/],
    [{ resources: { limits: { memory: "512m" } } }, /: 512m .* Write 512Mi.$/],
    [{ storage: { size: 10 } }, /^storage.size: 10 is not a size of 1Mi or more/],
    [{ resources: { limits: { memory: "100Mi" } } }, /100Mi is too little for a JVM. Use 256Mi/],
    [{ resources: { limits: { cpu: "lots" } } }, /^resources.limits.cpu: lots is not an amount of CPU/],
    [{ resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, /^resources.requests.cpu: 2 is above the limit of 1/],
    [{ heap: "3g" }, /^heap: 3Gi does not fit in the memory limit of 2Gi.* at most 1920Mi/],
    [{ external: { nodePort: 2181 } }, /^external.nodePort: 2181 is not a NodePort from 30000 to 32767/],
    [{ external: { nodePort: 32766, perMember: true } }, /Use at most 32764/],
    [{ external: { hosts: ["zk:2181"] } }, /^external.hosts.0: zk:2181 .* Leave out any scheme or port/],
    [{ name: "z".repeat(46) }, /46 characters.* at most 45/],
    [{ name: "zookeeper-2" }, /also a Service's name in an ensemble called zookeeper/],
    [{ name: "Zoo" }, /^name: Zoo is not a valid name/],
    [{ zones: ["a", "b"] }, /^zones: a, b need one StorageClass each. Set storage.provisioner/],
    [{ storage: { provisioner: "p", storageClassName: "c" } }, /cannot be used together/],
    [{ priorityClass: { create: false } }, /Set priorityClass.name/],
    [{ podLabels: { app: "x" } }, /^podLabels.app: x would replace a label/],
    [{ podLabels: { version: 3.1 } }, /^podLabels.version: 3.1 is not text. Put it in quotes/],
    [{ podLabels: { "a b": "c" } }, /is not a valid key/],
    [{ placement: { tolerations: [{ value: "x" }] } }, /Equal needs a key/],
    [{ settings: { snapCount: "1\nskipACL=yes" } }, /^settings.snapCount: "1\\nskipACL=yes" is not one line/],
    [{ settings: { "a=b": "c" } }, /is not a zoo.cfg key/],
    [{ settings: { note: "ends in \\" } }, /has a backslash/],
    [{ settings: { forceSync: "no" } }, /^settings.forceSync: no could lose acknowledged writes/],
    [{ settings: { "server.4": "x:1:2" } }, /would change the membership/],
    [{ settings: { "zookeeper.forceSync": "no" } }, /Leave the prefix out/],
    [{ settings: { tickTime: "2s" } }, /^settings.tickTime: 2s is not a whole number/],
    [{ settings: { maxSessionTimeout: 60 } }, /below the minSessionTimeout of 4000/],
    [{ backup: { schedule: "0 0 0 * * *" } }, /is not a cron schedule/],
    [
      { backup: { schedule: "CRON_TZ=UTC 0 18 * * *" } },
      /has a time zone.* Write "0 18 \* \* \*", and set backup.timeZone: UTC/,
    ],
    [{ backup: { timeZone: "+05:30" } }, /^backup.timeZone: \+05:30 is not a time zone's name/],
    [{ backup: { timeZone: "Europe/Bonn" } }, /is not a time zone's name/],
    [{ backup: { schedule: "0 24 * * *" } }, /is not a cron schedule/],
    [{ backup: { schedule: "0 0 * * funday" } }, /is not a cron schedule/],
    [{ recovery: { restore: { backup: "latest" } } }, /^recovery.restore.id: is missing/],
    [{ recovery: { restore: { id: 1, backup: "../x" } } }, /is not a backup's name/],
    [{ recovery: { replaceDisk: { id: 1 } } }, /^recovery.replaceDisk.member: is missing/],
    [{ recovery: { restore: { id: 1, backup: "latest" }, fromMember: { id: 1, member: 0 } } }, /Keep only the newest/],
    [{ tenants: { hbase: { auth: "digest" } } }, /digest cannot be sent by hbase/],
    [{ tenants: { hdfs: { principals: "nn" } } }, /sasl needs Kerberos/],
    [{ metrics: { enabled: false, podMonitor: true } }, /Set metrics.enabled: true/],
    [{ tls: {} }, /^tls.secretName: is missing/],
    [{ networkPolicy: { cidrs: "10.0.0.1" } }, /is not an address range/],
  ];
  for (const [config, expected] of refused) {
    it(`refuses ${JSON.stringify(config)}`, () => {
      const [problem = "", ...others] = problems(config);
      assert.match(problem, expected);
      assert.deepEqual(others, []);
    });
  }

  it("takes the schedules that a CronJob takes", () => {
    for (const schedule of ["@daily", "*/15 1-5,23 * JAN-mar sun", "0 3 ? * 6"])
      assert.deepEqual(problems({ backup: { schedule } }), []);
  });

  it("reports unreadable values and broken rules together, but no rule that rests on an unreadable value", () => {
    const keys = (config: object) => problems(config).map((problem) => problem.split(":")[0]);
    assert.deepEqual(keys({ replicas: 0, colour: 1, heap: "4Gi", settings: { skipACL: "yes" } }), [
      "replicas",
      "colour",
      "heap",
      "settings.skipACL",
    ]);
    assert.deepEqual(keys({ heap: "4Gi", resources: { limits: { memory: "8gb" } } }), ["resources.limits.memory"]);
  });

  it("warns of an even count, and of a zone that holds a majority", () => {
    assert.match(specWarnings(specOf({ replicas: 4 })).join(), /4 members survive no more failures than 3/);
    assert.match(specWarnings(specOf({ ...zoned, zones: "a,b" })).join(), /losing a would lose the quorum/);
    assert.deepEqual(specWarnings(specOf({ zones: "a" })), []);
  });

  it("never throws, and accepts again whatever it has accepted", () => {
    const keys = fc.constantFrom(
      ...Object.keys(specOf({})),
      "backup",
      "tls",
      "heap",
      "size",
      "limits",
      "memory",
      "enabled",
      "id",
      "restore",
    );
    const { value } = fc.letrec((again) => ({
      value: fc.oneof(
        fc.jsonValue({ maxDepth: 1 }),
        fc.constantFrom("3", "1Gi", "a", true),
        fc.dictionary(keys, again("value"), { maxKeys: 3 }),
      ),
    }));
    const property = fc.property(fc.dictionary(keys, value, { maxKeys: 3 }), (config) => {
      const { spec, problems } = parse(config);
      if (spec) assert.deepEqual(parse(spec).spec, spec);
      else
        assert.ok(
          problems.length > 0 && problems.every(({ key, message }) => key && !/Invalid|undefined/.test(message)),
          JSON.stringify(problems),
        );
    });
    fc.assert(property, { seed: SEED, numRuns: 1500 });
  });
});
