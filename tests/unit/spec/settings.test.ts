import assert from "node:assert/strict";
import { sizeProblems } from "../../../components/pulumi-program/manifests/limits";
import { memberFiles } from "../../../components/pulumi-program/member-files/files";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { DEFAULT_SETTINGS, isReserved, METRICS_SETTINGS } from "../../../components/pulumi-program/spec/settings";
import { specWarnings } from "../../../components/pulumi-program/spec/warnings";
import { KEYS, MISNAMED } from "../../../components/pulumi-program/spec/zookeeper-keys";
import { specOf } from "../../support/spec";

const warnings = (settings: object) => specWarnings(specOf({ settings })).join("\n");
const files = (settings: object, more = {}) => memberFiles(specOf({ settings, ...more }));

describe("settings as people bring them", () => {
  const warned: [object, RegExp][] = [
    [{ tickTime: 2000 }, /^settings.tickTime: tickTime 2000 ms × syncLimit 6 .* for 12 s, .* after 10 s\. Remove/],
    [{ tickTime: 2000, initLimit: 10, syncLimit: 5 }, /^settings.tickTime: .* stop writes for 10 s[^\n]*$/],
    [{ initLimit: 10, syncLimit: 5 }, /^settings.initLimit: .* gives a member 5 s to copy the data[^\n]*$/],
    [{ syncLimit: 1 }, /^settings.syncLimit: .* any pause of 0\.5 s/],
    [{ maxSessionTimeout: 5000 }, /cuts every session to 5 s/],
    [{ maxClientCnxn: 5 }, /^settings.maxClientCnxn: 5 does nothing, .* The nearest is "maxClientCnxns"\.$/],
    [{ TICKTIME: 5 }, /The nearest is "tickTime"/],
    [{ requestThrottleLimit: 5 }, /The nearest is "request_throttle_max_requests"/],
    [{ "fsync.warningthresholdms": "1s" }, /1s is not a whole number of milliseconds/],
    [{ tcpKeepAlive: 1 }, /1 is not true or false/],
    [{ "digest.enabled": false }, /hides a member that holds other data/],
    [{ "autopurge.purgeInterval": 0 }, /until the disks are full/],
    [{ localSessionsEnabled: true, localSessionsUpgradingEnabled: false }, /false is ignored/],
  ];
  for (const [settings, expected] of warned)
    it(`get a warning for ${JSON.stringify(settings)}`, () => assert.match(warnings(settings), expected));

  it("get none for the defaults, or for a provider under any name", () => {
    assert.equal(warnings({ ...DEFAULT_SETTINGS, "authProvider.1": "a.B", snapshotSizeFactor: 0.5 }), "");
  });

  it("change nothing when they are our own values, however spelt", () => {
    const own = { forceSync: "yes", clientPort: 2181, admin: { enableServer: false }, skipACL: "no", dataDir: "/data" };
    assert.deepEqual(files(own), files({}));
    assert.deepEqual(files(METRICS_SETTINGS, { metrics: true }), files({}, { metrics: true }));
    for (const settings of [{ clientPort: 2182 }, { "admin.enableServer": true }, METRICS_SETTINGS])
      assert.ok(parse({ settings }).problems);
  });

  it("may be in hex, or say yes, where ZooKeeper would not read that", () => {
    assert.deepEqual(
      files({ "jute.maxbuffer": "0x9fffff", tickTime: "0X1F4", tcpKeepAlive: "Yes" }),
      files({ "jute.maxbuffer": 10485759, tcpKeepAlive: true }),
    );
  });

  it("become JVM flags where the server reads nothing else, and never more than one", () => {
    const made = files({ "znode.container.checkIntervalMs": 1000, "znode.container.maxPerMinute": "1 -Xmx1m" });
    assert.deepEqual(made["jvm.args"]!.match(/.*znode.*/g), ["-Dznode.container.checkIntervalMs=1000"]);
    assert.doesNotMatch(made["zoo.cfg"]!, /znode/);
  });

  it("let a local session make an ephemeral znode", () => {
    assert.match(files({ localSessionsEnabled: true })["zoo.cfg"]!, /^localSessionsUpgradingEnabled=true$/m);
  });

  it("are never led to a key that is refused or unknown", () => {
    assert.deepEqual([...KEYS.keys()].filter(isReserved), []);
    assert.deepEqual(
      [...MISNAMED.values()].filter((key) => !KEYS.has(key)),
      [],
    );
  });
});

describe("the limits of what Kubernetes stores", () => {
  const tenants = (count: number, tenant = {}) =>
    Object.fromEntries(Array.from({ length: count }, (_, index) => [`t${index}`, tenant]));
  const oversized = (config: object) =>
    sizeProblems(specOf(config))
      .map(({ key, message }) => `${key}: ${message}`)
      .join();

  it("allow 1,000 tenants, and no more", () => {
    assert.equal(oversized({ tenants: tenants(1000), backup: {} }), "");
    assert.match(parse({ tenants: tenants(1001) }).problems?.[0]?.message ?? "", /^1001 are more .* at most 1000/);
  });

  it("name the key that fills a member's annotations, or the steward's ConfigMap", () => {
    assert.match(oversized({ settings: { a: "x".repeat(130_000) } }), /^settings: 127 KiB .* Kubernetes stores 254/);
    assert.match(oversized({ podAnnotations: { a: "é".repeat(130_000) } }), /^podAnnotations: /);
    assert.match(oversized({ tenants: tenants(1000, { copyFrom: `/${"x".repeat(1000)}` }) }), /^tenants: .* ConfigMap/);
  });
});
