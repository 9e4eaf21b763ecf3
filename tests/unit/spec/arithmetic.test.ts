import assert from "node:assert/strict";
import fc from "fast-check";
import { criticalZone, majority } from "../../../components/common/contract/quorum";
import { fromBytes, fromMillicores, toBytes, toMillicores } from "../../../components/common/values/quantity";
import { disks, heapMiB, resources } from "../../../components/pulumi-program/spec/derived";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { SEED, specOf } from "../../support/spec";

const holds = <Values>(property: fc.IProperty<Values>) => fc.assert(property, { seed: SEED, numRuns: 300 });
const replicas = fc.integer({ min: 1, max: 9 });
const zones = fc.array(fc.constantFrom("a", "b", "c", "d"), { minLength: 1, maxLength: 9 });
const storage = { provisioner: "csi.example.com" };
const limited = (mebibytes: number) => ({ resources: { limits: { memory: `${mebibytes}Mi` } } });

describe("quorum", () => {
  it("is the smallest count of which any two sets overlap", () => {
    holds(fc.property(replicas, (voters) => 2 * majority(voters) > voters && 2 * (majority(voters) - 1) <= voters));
  });

  it("rests on one zone exactly when that zone holds half the members or more", () => {
    holds(
      fc.property(zones, (placed) => {
        const largest = Math.max(...placed.map((zone) => placed.filter((other) => other === zone).length));
        return (criticalZone(placed) !== undefined) === largest * 2 >= placed.length;
      }),
    );
  });
});

describe("zones", () => {
  it("are dealt out in turn, each with its own class", () => {
    holds(
      fc.property(replicas, zones, (count, names) => {
        const dealt = Array.from({ length: 9 }, () => names)
          .flat()
          .slice(0, count);
        const expected = dealt.map((zone) => ({ size: "10Gi", zone, storageClass: `zookeeper.hadoop.${zone}` }));
        assert.deepEqual(disks(specOf({ replicas: count, zones: names, storage })), expected);
      }),
    );
  });

  it("stay as they are for the members that a resize keeps", () => {
    holds(
      fc.property(replicas, replicas, zones, (from, to, names) => {
        const kept = (count: number) =>
          disks(specOf({ replicas: count, zones: names, storage })).slice(0, Math.min(from, to));
        assert.deepEqual(kept(from), kept(to));
      }),
    );
  });
});

describe("the heap", () => {
  const limit = fc.integer({ min: 256, max: 65_536 });

  it("is 1536Mi of the default 2Gi, and follows a request that has no limit", () => {
    assert.equal(heapMiB(specOf({})), 1536);
    assert.equal(heapMiB(specOf({ resources: { requests: { memory: "4Gi" } } })), 3072);
  });

  it("leaves the JVM room, grows with the limit, and would be accepted if it were typed", () => {
    holds(
      fc.property(limit, (size) => {
        const heap = heapMiB(specOf(limited(size)));
        assert.ok(heap >= 64 && heap <= size - 192 && heap <= heapMiB(specOf(limited(size + 1))));
        assert.equal(heapMiB(specOf({ ...limited(size), heap: `${heap}m` })), heap);
      }),
    );
  });

  it("is refused at or above the limit", () => {
    holds(
      fc.property(
        limit,
        fc.nat(1000),
        (size, extra) => parse({ ...limited(size), heap: `${size + extra}Mi` }).problems?.[0]?.key === "heap",
      ),
    );
  });
});

describe("resources", () => {
  it("default to requests that fit a lower limit", () => {
    const { requests } = resources(specOf({ resources: { limits: { cpu: "200m", memory: "1Gi" } } }));
    assert.deepEqual(requests, { cpu: "200m", memory: "1Gi" });
  });

  it("keep their value through a change of spelling", () => {
    holds(
      fc.property(
        fc.integer({ min: 1 }),
        fc.constantFrom(1, 1000, 1024, 2 ** 20),
        (count, unit) => toBytes(fromBytes(count * unit)) === count * unit,
      ),
    );
    holds(fc.property(fc.integer({ min: 1, max: 256_000 }), (milli) => toMillicores(fromMillicores(milli)) === milli));
  });
});
