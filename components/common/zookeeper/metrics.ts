// A member's answer to `mntr`. With the Prometheus provider, numbers look like 1.2E8, and a top znode's name is a
// label.
import type { Amounts } from "../contract/heap";

export function metricIn(mntr: string, name: string): number | undefined {
  const value = new RegExp(`^zk_${name}\\t(.*)`, "m").exec(mntr)?.[1];
  return value === undefined ? undefined : Number(value);
}

/** All of a member's znodes. `bytes` includes their paths. */
export const treeIn = (mntr: string): Amounts => ({
  znodes: metricIn(mntr, "znode_count") ?? 0,
  bytes: metricIn(mntr, "approximate_data_size") ?? 0,
});

export interface Use {
  readonly used: number;
  /** Absent if there is none. */
  readonly limit?: number;
}

export interface QuotaUse extends Record<keyof Amounts, Use> {
  /** The top znode's name. ZooKeeper adds up all quotas below one. */
  readonly tenant: string;
}

const QUOTA_LINE = /^zk_(?:(.+)_)?quota_((?:count|bytes)_(?:usage|limit))_per_namespace(?:\{key="(.*)"\})?\t(.*)/gm;

export function quotasIn(mntr = ""): QuotaUse[] {
  const tenants = new Map<string, Record<string, number>>();
  for (const [, prefix, metric = "", label, value] of mntr.matchAll(QUOTA_LINE)) {
    const tenant = label ?? prefix ?? "";
    tenants.set(tenant, { ...tenants.get(tenant), [metric]: Number(value) });
  }
  const use = (used = 0, limit = -1): Use => ({ used, limit: limit < 0 ? undefined : limit });
  return [...tenants]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([tenant, all]) => ({
      tenant,
      znodes: use(all.count_usage, all.count_limit),
      bytes: use(all.bytes_usage, all.bytes_limit),
    }));
}
