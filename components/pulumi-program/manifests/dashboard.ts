// One Grafana dashboard serves every ensemble: its variables pick one.

const MEMBERS = 'namespace="$namespace",pod=~"$ensemble-[0-9]"';
const of = (metric: string): string => `${metric}{${MEMBERS}}`;
const mean = (summary: string): string =>
  `rate(${of(`${summary}_sum`)}[$__rate_interval]) / rate(${of(`${summary}_count`)}[$__rate_interval])`;
const CLAIMS = '{namespace="$namespace",persistentvolumeclaim=~"zookeeper-data-$ensemble-[0-9]|$ensemble-backup"}';

const PANELS: [title: string, unit: string, expr: string][] = [
  ["Synced voters, by leader", "none", `1 + ${of("synced_followers")} - ${of("synced_non_voting_followers")}`],
  ["Elections in 15 minutes", "none", `increase(${of("election_time_count")}[15m])`],
  ["Clients", "none", of("num_alive_connections")],
  ["Read latency", "ms", mean("readlatency")],
  ["Write latency", "ms", mean("updatelatency")],
  ["Fsync time", "ms", mean("fsynctime")],
  ["Waiting requests", "none", of("outstanding_requests")],
  ["Znodes", "short", of("znode_count")],
  ["Watches", "short", of("watch_count")],
  ["Data", "bytes", of("approximate_data_size")],
  ["Heap", "bytes", `jvm_memory_bytes_used{${MEMBERS},area="heap"}`],
  [
    "Free disk",
    "percentunit",
    `kubelet_volume_stats_available_bytes${CLAIMS} / kubelet_volume_stats_capacity_bytes${CLAIMS}`,
  ],
];

const datasource = { type: "prometheus", uid: "${datasource}" };
const choice = (name: string, query: string, regex = ""): object => {
  return { type: "query", name, datasource, query, regex, refresh: 2 };
};

export const DASHBOARD = {
  uid: "pulumi-zookeeper",
  title: "ZooKeeper",
  schemaVersion: 39,
  time: { from: "now-6h", to: "now" },
  templating: {
    list: [
      { type: "datasource", name: "datasource", query: "prometheus" },
      choice("namespace", "label_values(znode_count, namespace)"),
      choice("ensemble", 'label_values(znode_count{namespace="$namespace"}, pod)', "/(.*)-[0-9]$/"),
    ],
  },
  panels: PANELS.map(([title, unit, expr], index) => ({
    id: index + 1,
    type: "timeseries",
    title,
    datasource,
    gridPos: { x: 8 * (index % 3), y: 8 * Math.floor(index / 3), w: 8, h: 8 },
    fieldConfig: { defaults: { unit, min: 0 }, overrides: [] },
    targets: [{ refId: "A", expr, legendFormat: expr.includes(CLAIMS) ? "{{persistentvolumeclaim}}" : "{{pod}}" }],
  })),
};
