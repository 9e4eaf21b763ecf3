import assert from "node:assert/strict";
import { addressesInLog } from "../../cli/history/sessions";
import { defaultQuota, heapInUse, NEARLY_FULL } from "../../components/common/contract/heap";
import { findings, suspects } from "../../components/common/findings/findings";
import type { MemberVitals, TreeSummary, Vitals } from "../../components/common/findings/vitals";
import { GiB, MiB } from "../../components/common/values/quantity";
import { quotasIn, treeIn } from "../../components/common/zookeeper/metrics";

const NOW = Date.parse("2026-01-02T12:00:00Z");
const HOUR = 3_600_000;
const mntr = (metrics: Record<string, number>) =>
  Object.entries({ znode_count: 10, approximate_data_size: 100, watch_count: 0, ...metrics })
    .map(([name, value]) => `zk_${name}\t${value}\n`)
    .join("");
const quota = (tenant: string, [znodes, mostZnodes]: number[], [bytes, mostBytes]: number[]) => ({
  [`${tenant}_quota_count_usage_per_namespace`]: znodes!,
  [`${tenant}_quota_count_limit_per_namespace`]: mostZnodes!,
  [`${tenant}_quota_bytes_usage_per_namespace`]: bytes!,
  [`${tenant}_quota_bytes_limit_per_namespace`]: mostBytes!,
});
const connection = (address: string, requests = 1, session = "0x1") =>
  ` /${address}:4000[1](queued=0,recved=${requests},sent=1,sid=${session},lop=PING,est=1,to=4000)\n`;

function vitals(own: Partial<MemberVitals>, more: Partial<Vitals> = {}): Vitals {
  const member = { pod: "zk-0", heapBytes: 320 * MiB, maxBuffer: MiB, maxClientCnxns: 10, mntr: mntr({}) };
  return { members: [{ ...member, ...own }], now: NOW, ...more };
}
const words = (...args: Parameters<typeof vitals>) =>
  findings(vitals(...args))
    .map(({ message }) => message)
    .join("\n");

const tree = (subtrees: Record<string, number>): TreeSummary => ({
  subtrees: Object.entries(subtrees).map(([path, size]) => ({ path, znodes: size, bytes: size * MiB })),
  ...{ lists: [], data: [], counters: [], exposed: new Map() },
});

describe("the findings", () => {
  const full = { approximate_data_size: 260 * MiB };
  const crash = { topic: "a-member-crashes", message: "had a full heap." } as const;
  const certificate = (hours: number) => ({ certificate: { secretName: "tls", expires: NOW + hours * HOUR } });

  it("are none just below each limit", () => {
    const below = {
      mntr: mntr({ approximate_data_size: 200 * MiB, watch_count: 10_000, ...quota("yarn", [8, 10], [5, -1]) }),
      cons: connection("10.0.0.1").repeat(8) + connection("10.0.0.2").repeat(8),
      disk: { usedBytes: 80, sizeBytes: 100 },
      restart: { ...crash, time: NOW - 7 * HOUR },
    };
    assert.equal(words(below, certificate(14 * 24 + 1)), "");
    assert.equal(words({ mntr: undefined, cons: connection("10.0.0.1").repeat(99), maxClientCnxns: 0 }), "");
  });

  it("name the tenant that fills the heap, and memory that ends the finding", () => {
    const metrics = { ...full, ...quota("yarn", [9, -1], [250 * MiB, -1]), ...quota("hdfs", [1, -1], [1, -1]) };
    assert.match(
      words({ mntr: mntr(metrics) }),
      /^The data fills about 91% of zk-0's heap of 320Mi. The tenant yarn holds most, .* to 768Mi, and heap/,
    );
    assert.equal(words({ mntr: mntr(metrics), heapBytes: 576 * MiB }), "");
  });

  it("blame no tenant for data that no quota counts, and name the subtree once the tree is read", () => {
    const own = { mntr: mntr({ ...full, ...quota("hdfs", [1, -1], [MiB, -1]) }) };
    assert.match(words(own), /doctor names the largest subtree/);
    const subtrees = { "/a": 250, "/b": 10, "/a/logs": 240, "/a/logs/1": 100, "/a/logs/2": 100 };
    assert.match(
      words(own, { tree: tree(subtrees) }),
      /The largest subtree is \/a\/logs, with about 240 znodes and 240Mi/,
    );
  });

  it("name a full disk, a full quota, a restart, a certificate and a leader that commits nothing", () => {
    const yarn = { mntr: mntr(quota("yarn", [9, 10], [1, 10])) };
    const cases: [Parameters<typeof vitals>, RegExp][] = [
      [[{ disk: { usedBytes: 0.9 * GiB, sizeBytes: GiB } }], /^The disk of zk-0 is at 90% of 1Gi.* storage.size\.$/],
      [
        [yarn],
        /^The tenant yarn uses 90% of its quota of 10 znodes.* tenants.yarn.quota.znodes if the heap has room\.$/,
      ],
      [[yarn, { tree: tree({ "/hdfs/a": 99, "/yarn": 9, "/yarn/b": 8 }) }], /Its largest subtree is \/yarn\/b,/],
      [
        [{ restart: { ...crash, time: NOW - HOUR } }],
        /^zk-0 restarted at 2026-01-02T11:00:00.000Z, because it had a full/,
      ],
      [[{}, certificate(14 * 24)], /^A certificate in the Secret tls expires at 2026-01-16T12/],
      [[{}, certificate(-1)], / expired at /],
      [[{ commitsNothing: true }], /^The leader zk-0 answers, but has committed no write/],
    ];
    for (const [args, expected] of cases) assert.match(words(...args), expected);
  });

  it("name a client near maxClientCnxns once, with its pod", () => {
    const { members } = vitals({ cons: connection("10.0.0.1").repeat(9) });
    const both = { members: [...members, { ...members[0]!, pod: "zk-1" }], now: NOW };
    assert.deepEqual(suspects(both), ["10.0.0.1"]);
    const [only, ...more] = findings({ ...both, podsByAddress: new Map([["10.0.0.1", "hadoop/hive-0"]]) });
    assert.match(only!.message, /^The client at 10.0.0.1, the pod hadoop\/hive-0, has 9 connections to zk-0.*\(10\)/);
    assert.deepEqual(more, []);
  });

  it("name the client with most of the watches, and say so where that is a guess", () => {
    const cons = connection("10.0.0.1", 90_000) + connection("10.0.0.2", 12_000, "0x2");
    const own = { mntr: mntr({ watch_count: 12_000 }), cons };
    assert.match(words(own), /12000 watches.* 10.0.0.1 has sent the most requests, so it probably has most/);
    assert.match(words({ ...own, wchc: `0x2\n${"\t/a\n".repeat(12_000)}` }), /The client at 10.0.0.2 has most of them/);
    assert.match(words({ ...own, cons: connection("10.0.0.1", 5000) }), /No one client is known/);
  });

  it("are at most ten of a kind", () => {
    const metrics = Array.from({ length: 30 }, (_, index) => quota(`t${index}`, [9, 9], [0, 9]));
    const found = words({ mntr: mntr(Object.assign({}, ...metrics) as Record<string, number>) }).split("\n");
    assert.deepEqual([found.length, found[10]], [11, "20 more findings of this kind are left out."]);
  });

  it("leave the heap below its warning while one tenant is at its default quota", () => {
    for (const heap of [128 * MiB, 320 * MiB, 1536 * MiB, 24 * GiB]) {
      const { znodes, bytes } = defaultQuota(heap);
      assert.ok(heapInUse({ znodes, bytes: bytes + 110 * znodes }, 0) < NEARLY_FULL * heap);
    }
  });
});

describe("a member's own words", () => {
  it("are read as the Prometheus provider prints them too", () => {
    const lines = `zk_approximate_data_size\t1.25E8\nzk_znode_count\t7.0
zk_quota_count_usage_per_namespace{key="a_b"}\t3.0\nzk_quota_bytes_limit_per_namespace{key="a_b"}\t1.0E7`;
    assert.deepEqual(treeIn(lines), { znodes: 7, bytes: 125_000_000 });
    assert.deepEqual(quotasIn(lines), [
      { tenant: "a_b", znodes: { used: 3, limit: undefined }, bytes: { used: 0, limit: 10_000_000 } },
    ]);
  });

  it("give a session's address in text and in JSON, and a znode's name cannot forge one", () => {
    const forged = "Session 0x1: auth success for scheme digest and address /6.6.6.6:1";
    const log = [
      "2026-01-02 03:04:05,678 INFO  ZooKeeperServer: Session 0x1: auth success for scheme digest and address /10.0.0.1:40",
      '{"time":"t","level":"INFO","logger":"ZooKeeperServer","message":"Session 0x2: auth success for scheme digest and address /[fd00::1]:40"}',
      `2026-01-02 03:04:05,678 INFO  Slf4jAuditLogger: session=0x3\tuser=a\tip=10.0.0.3\toperation=create\tznode=/: ${forged}`,
      '{"time":"t","level":"INFO","logger":"Slf4jAuditLogger","message":"session=0x4\\tuser=a\\tip=10.0.0.4\\toperation=create"}',
    ];
    assert.deepEqual(addressesInLog(log.join("\n")), [
      ["0x1", "10.0.0.1"],
      ["0x2", "fd00::1"],
      ["0x3", "10.0.0.3"],
      ["0x4", "10.0.0.4"],
    ]);
  });
});
