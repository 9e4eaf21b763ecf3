// The alerts. They select by namespace and pod name, so they work with any scrape config that sets those labels.
import { manyWatches, NEARLY_FULL } from "../../common/contract/heap";
import { DEFAULT_MAX_BUFFER } from "../../common/contract/member";
import { backupName, DATA_VOLUME, repairName } from "../../common/contract/names";
import { WATCH_SECONDS } from "../../common/contract/repair";
import { MiB } from "../../common/values/quantity";
import { heapMiB } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { DEFAULT_SETTINGS } from "../spec/settings";
import type { Strings } from "./common";

export interface Alert {
  readonly alert: string;
  readonly expr: string;
  readonly for: string;
  readonly labels: Strings;
  readonly annotations: Strings;
}

interface Draft extends Pick<Alert, "alert" | "expr" | "for"> {
  readonly severity?: "critical";
  readonly summary: string;
  /** A heading in docs/runbook.md. */
  readonly topic: string;
}

const membersOf = ({ name, namespace }: Spec): string => `namespace="${namespace}",pod=~"${name}-[0-9]"`;

function memberAlerts(spec: Spec): Draft[] {
  const [members, { replicas }] = [membersOf(spec), spec];
  const of = (metric: string): string => `${metric}{${members}}`;
  const heap = (metric: string): string => `jvm_memory_bytes_${metric}{${members},area="heap"}`;
  // Only a leader has this gauge, and the gauges about its followers.
  const leads = `${of("leader_uptime")} > 0`;
  // synced_followers also counts a member without a vote, and a backup's server.
  const synced = `1 + ${of("synced_followers")} - ${of("synced_non_voting_followers")}`;
  return [
    {
      alert: "ZooKeeperNoQuorum",
      expr: `absent(${leads})`,
      for: "1m",
      severity: "critical",
      summary: "No member leads, or none can be scraped.",
      topic: "no-quorum",
    },
    {
      alert: "ZooKeeperNoSpareMember",
      expr: `max(${synced} <= floor(${of("quorum_size")} / 2) + 1 and ${of("quorum_size")} >= ${replicas < 3 ? 3 : 1} and ${leads})`,
      for: "10m",
      summary: "The loss of one more member would end the quorum.",
      topic: "no-spare-member",
    },
    {
      alert: "ZooKeeperMemberDiffers",
      // The count rises at each write. It also jumps once when a member replays its log, but that has left the window
      // before the alert fires.
      expr: `max by (pod) (increase(${of("digest_mismatches_count")}[5m])) > 0`,
      for: "6m",
      severity: "critical",
      summary: "{{ $labels.pod }} holds other data than the leader.",
      topic: "a-member-differs",
    },
    {
      alert: "ZooKeeperFrequentElections",
      expr: `max by (pod) (increase(${of("election_time_count")}[15m])) > 5`,
      for: "1m",
      summary: "{{ $labels.pod }} has been through more than 5 elections in 15 minutes.",
      topic: "frequent-elections",
    },
    {
      alert: "ZooKeeperSlowFsync",
      expr: `max by (pod) (rate(${of("fsynctime_sum")}[5m]) / rate(${of("fsynctime_count")}[5m])) > 100`,
      for: "10m",
      summary: "{{ $labels.pod }} takes more than 100 ms to sync a write to its disk.",
      topic: "slow-fsync",
    },
    {
      alert: "ZooKeeperHeapNearlyFull",
      // The lowest use over some minutes is what garbage collection cannot free.
      expr: `max by (pod) (min_over_time(${heap("used")}[10m]) / ${heap("max")}) > 0.8`,
      for: "10m",
      summary: "{{ $labels.pod }} cannot free a fifth of its heap.",
      topic: "the-heap-is-nearly-full",
    },
    {
      alert: "ZooKeeperCommitsNothing",
      expr: `max by (pod) (${leads} and rate(${of("commit_count")}[2m]) == 0) and on () max(min_over_time(${of("outstanding_requests")}[2m])) > 0`,
      for: "1m",
      severity: "critical",
      summary: "The leader {{ $labels.pod }} commits nothing, while requests wait.",
      topic: "the-leader-commits-nothing",
    },
    {
      alert: "ZooKeeperMemberRestarted",
      expr: `max by (pod) (increase(kube_pod_container_status_restarts_total{${members},container="zookeeper"}[1h])) > 0`,
      for: "1m",
      summary: "{{ $labels.pod }} has crashed or been killed in the last hour. pulumi-zookeeper status says why.",
      topic: "a-member-crashes",
    },
  ];
}

/** Each threshold follows the limit in the config. The label `key` is the name of a top znode, and so of a tenant. */
function clientAlerts(spec: Spec): Draft[] {
  const of = (metric: string): string => `${metric}{${membersOf(spec)}}`;
  const share = (unit: string): string =>
    `max by (key) (${of(`quota_${unit}_usage_per_namespace`)} / (${of(`quota_${unit}_limit_per_namespace`)} >= 0))`;
  const maxBuffer = Number(spec.settings["jute.maxbuffer"] ?? DEFAULT_MAX_BUFFER);
  const [connections, watches] = [
    { ...DEFAULT_SETTINGS, ...spec.settings }.maxClientCnxns,
    manyWatches(heapMiB(spec) * MiB),
  ];
  const topic = "a-client-has-too-many-connections-or-watches";
  const manyConnections = {
    alert: "ZooKeeperManyConnections",
    // The limit is for each client address, but the metric is not. So this fires if one client could be near the limit.
    expr: `max by (pod) (${of("num_alive_connections")}) > ${Math.floor(NEARLY_FULL * Number(connections))}`,
    for: "5m",
    summary: `{{ $labels.pod }} has {{ $value }} connections, and refuses a client more than ${connections}.`,
    topic,
  };
  return [
    {
      alert: "ZooKeeperQuotaNearlyFull",
      expr: `${share("count")} > ${NEARLY_FULL} or ${share("bytes")} > ${NEARLY_FULL}`,
      for: "5m",
      summary: "The tenant {{ $labels.key }} uses {{ $value | humanizePercentage }} of its quota.",
      topic: "a-client-floods",
    },
    {
      alert: "ZooKeeperQuotaExceeded",
      // The series appears only with the first refusal, which `increase` does not see. The second term covers that.
      expr: `max by (key) (increase(${of("quota_exceeded_error_per_namespace")}[10m]) > 0 or (${of("quota_exceeded_error_per_namespace")} unless ${of("quota_exceeded_error_per_namespace")} offset 10m))`,
      for: "1m",
      severity: "critical",
      summary: "The tenant {{ $labels.key }} is at its quota, so it can neither write nor fail over.",
      topic: "a-client-floods",
    },
    {
      alert: "ZooKeeperLargeResponse",
      expr: `max by (pod) (${of("max_client_response_size")}) > ${Math.floor(NEARLY_FULL * maxBuffer)}`,
      for: "1m",
      summary:
        "{{ $labels.pod }} has sent a znode or a list of children that is near jute.maxbuffer. pulumi-zookeeper doctor names it.",
      topic: "a-znode-is-too-large",
    },
    ...(connections === "0" ? [] : [manyConnections]),
    {
      alert: "ZooKeeperManyWatches",
      expr: `max by (pod) (${of("watch_count")}) > ${watches}`,
      for: "10m",
      summary: `{{ $labels.pod }} holds {{ $value }} watches, and more than ${watches} are a risk to its heap.`,
      topic,
    },
  ];
}

function diskAlert(spec: Spec): Draft {
  const backups = spec.backup?.storage.existingClaim ?? backupName(spec);
  const claims = `{namespace="${spec.namespace}",persistentvolumeclaim=~"${DATA_VOLUME}-${spec.name}-[0-9]|${backups}"}`;
  const free = `kubelet_volume_stats_available_bytes${claims} / kubelet_volume_stats_capacity_bytes${claims}`;
  return {
    alert: "ZooKeeperDiskFilling",
    expr: `min by (persistentvolumeclaim) (${free}) < 0.2`,
    for: "5m",
    summary: "{{ $labels.persistentvolumeclaim }} is more than 80% full.",
    topic: "a-disk-is-filling",
  };
}

/** A CronJob is stale if its last due run has not succeeded. So one rule fits any schedule. */
function staleness({ namespace }: Spec, cronJob: string, seconds: number): { last: string; isStale: string } {
  const of = (metric: string): string => `max(kube_cronjob_${metric}{namespace="${namespace}",cronjob="${cronJob}"})`;
  const last = `(${of("status_last_successful_time")} or ${of("created")})`;
  const failed = `(${of("status_last_schedule_time")} > ${last} and time() - ${last} > ${seconds})`;
  return {
    last,
    isStale: `${failed} or ${of("next_schedule_time")} < time() - ${seconds} or ${of("spec_suspend")} == 1`,
  };
}

function repairAlerts(spec: Spec): Draft[] {
  const jobs = `{namespace="${spec.namespace}",job_name=~"${repairName(spec)}-[0-9]+"}`;
  return [
    {
      alert: "ZooKeeperMemberRepaired",
      expr: `max(max_over_time(kube_job_spec_active_deadline_seconds${jobs}[1h])) > ${WATCH_SECONDS}`,
      for: "1m",
      summary: "A repair has worked on a member in the last hour.",
      topic: "a-member-was-repaired",
    },
    {
      alert: "ZooKeeperRepairFails",
      expr: staleness(spec, repairName(spec), WATCH_SECONDS).isStale,
      for: "15m",
      summary: "The repair cannot fix a member, or does not run.",
      topic: "a-repair-holds-back",
    },
  ];
}

function backupAlert(spec: Spec): Draft {
  const { last, isStale } = staleness(spec, backupName(spec), 3600);
  // With a bucket, a Job succeeds only once its backup is there.
  const url = spec.backup?.remote?.url;
  return {
    alert: "ZooKeeperBackupStale",
    expr: url ? `(time() - ${last}) and (${isStale})` : isStale,
    for: "1h",
    summary: url
      ? `No scheduled backup has reached ${url} for {{ $value | humanizeDuration }}.`
      : "The backup that was last due has not been taken.",
    topic: "a-backup-fails",
  };
}

export function alerts(spec: Spec): Alert[] {
  const drafts = [
    ...memberAlerts(spec),
    ...clientAlerts(spec),
    diskAlert(spec),
    ...(spec.backup?.schedule ? [backupAlert(spec)] : []),
    ...(spec.repair.enabled ? repairAlerts(spec) : []),
  ];
  return drafts.map(({ severity = "warning", summary, topic, ...rule }) => ({
    ...rule,
    labels: { severity, namespace: spec.namespace, ensemble: spec.name },
    annotations: { summary, runbook_url: `${spec.metrics.runbookUrl ?? "docs/runbook.md"}#${topic}` },
  }));
}
