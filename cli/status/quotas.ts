// Each tenant's use of its quota, from what a member counts.

interface Use {
  readonly used: number;
  /** Absent if there is none. */
  readonly limit?: number;
}

export interface QuotaUse {
  readonly tenant: string;
  readonly znodes: Use;
  readonly bytes: Use;
}

export function quotasIn(mntr = ""): QuotaUse[] {
  const lines = [...mntr.matchAll(/^zk_(.+_quota_\w+)_per_namespace\t(.*)/gm)];
  const metrics = new Map(lines.map(([, name, value]) => [name, Number(value)]));
  const use = (tenant: string, unit: string): Use => {
    const limit = metrics.get(`${tenant}_quota_${unit}_limit`) ?? -1;
    return { used: metrics.get(`${tenant}_quota_${unit}_usage`) ?? 0, limit: limit < 0 ? undefined : limit };
  };
  return lines
    .flatMap(([, name = ""]) => /^.+(?=_quota_count_usage$)/.exec(name) ?? [])
    .sort()
    .map((tenant) => ({ tenant, znodes: use(tenant, "count"), bytes: use(tenant, "bytes") }));
}
