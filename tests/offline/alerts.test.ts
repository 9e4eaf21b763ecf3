import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WATCH_SECONDS, workSeconds } from "../../components/common/contract/repair";
import { alerts } from "../../components/pulumi-program/manifests/alerts";
import { DASHBOARD } from "../../components/pulumi-program/manifests/dashboard";
import { prometheusRule } from "../../components/pulumi-program/manifests/monitoring";
import { parse } from "../../components/pulumi-program/spec/parse";
import { run } from "../support/shell";

/** Each series' values, one a minute, in promtool's notation. */
type Series = Record<string, string>;

const { spec } = parse({ backup: { schedule: "0 */6 * * *" }, metrics: { prometheusRule: true } });
assert.ok(spec);

const steady = (value: number) => `${value}+0x200`;
const on = (pod: string, metric: string, more = "") => `${metric}{namespace="hadoop",pod="${pod}"${more}}`;
const cronJob = (metric: string, name = "backup") =>
  `kube_cronjob_${metric}{namespace="hadoop",cronjob="zookeeper-${name}"}`;
const deadline = 'kube_job_spec_active_deadline_seconds{namespace="hadoop",job_name="zookeeper-repair-29000000"}';
const repairs = (succeeded: string): Series => ({
  [cronJob("status_last_schedule_time", "repair")]: "0+60x200",
  [cronJob("status_last_successful_time", "repair")]: succeeded,
  [deadline]: steady(WATCH_SECONDS),
});

function leader(voters: number, followers: number, nonVoting = 0): Series {
  return {
    [on("zookeeper-1", "leader_uptime")]: "1+60000x200",
    [on("zookeeper-1", "quorum_size")]: steady(voters),
    [on("zookeeper-1", "synced_followers")]: steady(followers),
    [on("zookeeper-1", "synced_non_voting_followers")]: steady(nonVoting),
  };
}

function disk(claim: string, percentFree: number): Series {
  const labels = `{namespace="hadoop",persistentvolumeclaim="${claim}"}`;
  return {
    [`kubelet_volume_stats_available_bytes${labels}`]: steady(percentFree),
    [`kubelet_volume_stats_capacity_bytes${labels}`]: steady(100),
  };
}

const fsync = (milliseconds: number): Series => ({
  [on("zookeeper-0", "fsynctime_count")]: "0+10x200",
  [on("zookeeper-0", "fsynctime_sum")]: `0+${10 * milliseconds}x200`,
});
const heap = (used: string): Series => ({
  [on("zookeeper-0", "jvm_memory_bytes_used", ',area="heap"')]: used,
  [on("zookeeper-0", "jvm_memory_bytes_max", ',area="heap"')]: steady(100),
});
const quota = (unit: string, used: number, limit: number): Series => ({
  [on("zookeeper-0", `quota_${unit}_usage_per_namespace`, ',key="yarn"')]: steady(used),
  [on("zookeeper-0", `quota_${unit}_limit_per_namespace`, ',key="yarn"')]: steady(limit),
});
const refusals = (values: string) => ({
  [on("zookeeper-1", "quota_exceeded_error_per_namespace", ',key="yarn"')]: values,
});
const commits = (values: string, waiting: number): Series => ({
  [on("zookeeper-1", "commit_count")]: values,
  [on("zookeeper-0", "outstanding_requests")]: steady(waiting),
});
const DUE = { [cronJob("created")]: steady(0), [cronJob("status_last_schedule_time")]: steady(600) };
const HEALTHY = leader(3, 2);

/** A story, its series, the minute at which it is judged, and the one alert that then fires, with its own labels. */
const STORIES: [string, Series, number, string?, Record<string, string>?][] = [
  ["a healthy ensemble", { ...HEALTHY, ...fsync(5), ...disk("zookeeper-data-zookeeper-0", 50) }, 30],
  ["no leader", {}, 3, "NoQuorum"],
  ["a leader that has stepped down", { [on("zookeeper-1", "leader_uptime")]: steady(0) }, 3, "NoQuorum"],
  ["a leader of another ensemble only", { [on("zookeeper-two-1", "leader_uptime")]: steady(9) }, 3, "NoQuorum"],
  ["one of three down", leader(3, 1), 15, "NoSpareMember"],
  ["one of three down for as long as a restart takes", leader(3, 1), 5],
  ["one of three down while a backup follows the leader", leader(3, 2, 1), 15, "NoSpareMember"],
  ["one of five down", leader(5, 3), 15],
  ["two of five down", leader(5, 2), 15, "NoSpareMember"],
  ["two voters of three members", leader(2, 1), 15, "NoSpareMember"],
  [
    "a member that differs",
    { ...HEALTHY, [on("zookeeper-0", "digest_mismatches_count")]: "0+3x200" },
    10,
    "MemberDiffers",
    { pod: "zookeeper-0" },
  ],
  [
    "mismatches in a log that was replayed",
    { ...HEALTHY, [on("zookeeper-0", "digest_mismatches_count")]: "0 0 90+0x30" },
    8,
  ],
  [
    "an election every minute",
    { ...HEALTHY, [on("zookeeper-0", "election_time_count")]: "1+1x30" },
    15,
    "FrequentElections",
    { pod: "zookeeper-0" },
  ],
  ["the elections of a roll", { ...HEALTHY, [on("zookeeper-0", "election_time_count")]: "40+0x5 1 2 3+0x20" }, 15],
  ["a slow disk", { ...HEALTHY, ...fsync(150) }, 20, "SlowFsync", { pod: "zookeeper-0" }],
  ["a heap that stays full", { ...HEALTHY, ...heap(steady(90)) }, 25, "HeapNearlyFull", { pod: "zookeeper-0" }],
  ["a heap that collections empty", { ...HEALTHY, ...heap("95+0x7 30 ".repeat(4).trim()) }, 25],
  ...["zookeeper-data-zookeeper-2", "zookeeper-backup"].map((claim): (typeof STORIES)[number] => [
    `a full ${claim}`,
    { ...HEALTHY, ...disk(claim, 15), ...disk("namenode-0", 1) },
    10,
    "DiskFilling",
    { persistentvolumeclaim: claim },
  ]),
  ["a tenant at 80% of its quota", { ...HEALTHY, ...quota("count", 80, 100), ...quota("bytes", 9, -1) }, 10],
  ["a tenant with many znodes", { ...HEALTHY, ...quota("count", 81, 100) }, 10, "QuotaNearlyFull", { key: "yarn" }],
  ["a tenant with much data", { ...HEALTHY, ...quota("bytes", 81, 100) }, 10, "QuotaNearlyFull", { key: "yarn" }],
  ["a tenant's first refusal", { ...HEALTHY, ...refusals("_x30 1+0x30") }, 35, "QuotaExceeded", { key: "yarn" }],
  ["refusals that go on", { ...HEALTHY, ...refusals("1+1x60") }, 35, "QuotaExceeded", { key: "yarn" }],
  ["refusals long ago", { ...HEALTHY, ...refusals(steady(9)) }, 35],
  ["a leader that commits", { ...HEALTHY, ...commits("0+9x60", 5) }, 10],
  ["an idle leader", { ...HEALTHY, ...commits(steady(9), 0) }, 10],
  ["a stuck leader", { ...HEALTHY, ...commits(steady(9), 5) }, 10, "CommitsNothing", { pod: "zookeeper-1" }],
  [
    "a member that has crashed",
    {
      ...HEALTHY,
      [on("zookeeper-0", "kube_pod_container_status_restarts_total", ',container="zookeeper"')]: "0x5 1x30",
    },
    15,
    "MemberRestarted",
    { pod: "zookeeper-0" },
  ],
  ...(
    [
      ["max_client_response_size", 838_860, "LargeResponse"],
      ["num_alive_connections", 1600, "ManyConnections"],
      ["watch_count", 49_152, "ManyWatches"],
    ] as const
  ).flatMap(([metric, most, alert]): typeof STORIES => [
    [`${metric} at ${most}`, { ...HEALTHY, [on("zookeeper-0", metric)]: steady(most) }, 15],
    [
      `${metric} past ${most}`,
      { ...HEALTHY, [on("zookeeper-0", metric)]: steady(most + 1) },
      15,
      alert,
      { pod: "zookeeper-0" },
    ],
  ]),
  ["a backup taken when due", { ...HEALTHY, ...DUE, [cronJob("status_last_successful_time")]: steady(630) }, 150],
  [
    "a backup that failed",
    { ...HEALTHY, ...DUE, [cronJob("status_last_successful_time")]: steady(30) },
    150,
    "BackupStale",
  ],
  ["a backup that has never worked", { ...HEALTHY, ...DUE }, 150, "BackupStale"],
  ["a backup that was never started", { ...HEALTHY, [cronJob("next_schedule_time")]: steady(600) }, 150, "BackupStale"],
  ["a suspended CronJob", { ...HEALTHY, [cronJob("spec_suspend")]: steady(1) }, 70, "BackupStale"],
  ["repairs that find nothing", { ...HEALTHY, ...repairs("2+60x200") }, 60],
  ["repairs that have failed for a few minutes", { ...HEALTHY, ...repairs("2+60x50 3002+0x100") }, 60],
  ["repairs that keep failing", { ...HEALTHY, ...repairs(steady(2)) }, 35, "RepairFails"],
  ["a repair half an hour ago", { ...HEALTHY, [deadline]: `${workSeconds(10)}+0x5 stale` }, 35, "MemberRepaired"],
  ["a repair two hours ago", { ...HEALTHY, [deadline]: `${workSeconds(10)}+0x5 stale` }, 125],
];

describe("the alerts, under promtool", () => {
  let cwd: string;
  const write = (file: string, content: object) => writeFileSync(join(cwd, file), JSON.stringify(content));

  before(() => {
    cwd = mkdtempSync(join(tmpdir(), "alerts-"));
    write("rules.json", prometheusRule(spec).spec);
  });
  after(() => rmSync(cwd, { recursive: true }));

  for (const [story, series, minute, alert, labels] of STORIES) {
    it(`${alert ? `raise ${alert}` : "stay quiet"} for ${story}`, async () => {
      const firing = { alertname: `ZooKeeper${alert}`, namespace: "hadoop", ensemble: "zookeeper", ...labels };
      const pairs = Object.entries(firing).map(([key, value]) => `${key}="${value}"`);
      const check = {
        expr: 'sum without (severity, alertstate) (ALERTS{alertstate="firing"})',
        eval_time: `${minute}m`,
        exp_samples: alert ? [{ labels: `{${pairs.join()}}`, value: 1 }] : [],
      };
      const input_series = Object.entries(series).map(([name, values]) => ({ series: name, values }));
      write("test.json", {
        rule_files: ["rules.json"],
        tests: [{ interval: "1m", input_series, promql_expr_test: [check] }],
      });
      assert.match(await run("promtool", ["test", "rules", "test.json"], { cwd }), /SUCCESS/);
    });
  }

  it("say for how long no backup has reached the bucket", async () => {
    const { spec: remote } = parse({
      backup: { schedule: "@daily", remote: { url: "s3://b/p" } },
      metrics: { runbookUrl: "https://example.com/run.md" },
    });
    write("remote.json", prometheusRule(remote!).spec);
    const series = { ...DUE, [cronJob("status_last_successful_time")]: steady(0) };
    const summary = "No scheduled backup has reached s3://b/p for 2h 30m 0s.";
    const expected = {
      exp_labels: { severity: "warning", namespace: "hadoop", ensemble: "zookeeper" },
      exp_annotations: { summary, runbook_url: "https://example.com/run.md#a-backup-fails" },
    };
    const alert_rule_test = [
      { alertname: "ZooKeeperBackupStale", eval_time: "30m", exp_alerts: [] },
      { alertname: "ZooKeeperBackupStale", eval_time: "150m", exp_alerts: [expected] },
    ];
    const input_series = Object.entries(series).map(([name, values]) => ({ series: name, values }));
    write("test.json", { rule_files: ["remote.json"], tests: [{ interval: "1m", input_series, alert_rule_test }] });
    assert.match(await run("promtool", ["test", "rules", "test.json"], { cwd }), /SUCCESS/);
  });

  it("ask for no spare of an ensemble that was made too small to have one", () => {
    const noSpare = alerts({ ...spec, replicas: 2 }).find(({ alert }) => alert === "ZooKeeperNoSpareMember");
    assert.match(noSpare!.expr, /quorum_size\S+ >= 3/);
  });

  it("follow the configured limits", () => {
    const settings = { "jute.maxbuffer": 5_000_000, maxClientCnxns: 100 };
    const rules = JSON.stringify(alerts(parse({ heap: "1Gi", settings }).spec!));
    for (const limit of [4_000_000, 80, 32_768]) assert.ok(rules.includes(`> ${limit}"`), `${limit}`);
  });

  it("are each raised by one of those stories", () => {
    const raised = new Set(STORIES.flatMap(([, , , alert]) => (alert ? `ZooKeeper${alert}` : [])));
    assert.deepEqual(new Set(alerts(spec).map(({ alert }) => alert)), raised);
  });

  it("come with a dashboard whose queries are valid", async () => {
    const rules = DASHBOARD.panels.flatMap(({ id, targets }) =>
      targets.map(({ expr }) => ({ record: `panel_${id}`, expr: expr.replaceAll("$__rate_interval", "5m") })),
    );
    write("panels.json", { groups: [{ name: "panels", rules }] });
    assert.match(await run("promtool", ["check", "rules", "panels.json"], { cwd }), /SUCCESS: 12 rules/);
  });
});
