// Sets the tenants' quotas. For znodes and for bytes alike, the limit is the first of these that there is:
// 1. The config's.
// 2. One that was set by hand with `setquota`.
// 3. The default, which follows from the heap. A tenant that is already near it, or past it, keeps room to write. A
//    tenant with `quota: none`, or one that was removed, keeps a quota with no limits. Its use is then still counted,
//    and Prometheus sees the change: ZooKeeper would go on exporting the last figures of a quota that is deleted.
import type { TenantGoal } from "../../../common/contract/goal";
import { type Amounts, defaultQuota, memoryWhere, NEARLY_FULL } from "../../../common/contract/heap";
import { aboutBytes, fromBytes } from "../../../common/values/quantity";
import { FIELDS, type Fields, LIMITS, QUOTAS, readFields, STATS } from "../../../common/zookeeper/quota-znodes";
import { type Acl, CODES, type Session, unless } from "../../../common/zookeeper/session";

const NO_LIMIT = -1;

const UNITS = ["znodes", "bytes"] as const;

/** Formats the fields as `setquota` does. `count` and `bytes` are soft limits, which only warn. */
function spell({ count = NO_LIMIT, bytes = NO_LIMIT, ...rest }: Fields): Buffer {
  const hard = Object.entries(rest).map(([key, value]) => `;${key}=${value}`);
  return Buffer.from(`count=${count},bytes=${bytes}${hard[0] ? "=" : ""}${hard.sort().join("")}`);
}

/**
 * The default limit, or more if the tenant is already near it. It never rises above the previous limit, so a flooding
 * tenant gains nothing from an update.
 */
function defaultWithRoom(usual: number, used: number, before: number): number {
  return Math.max(usual, Math.min(Math.ceil(used / NEARLY_FULL), before === NO_LIMIT ? Infinity : before));
}

function tooLargeForDefault(name: string, used: Amounts, limits: Amounts, usual: Amounts): string {
  const inWords = ({ znodes, bytes }: Amounts): string => `${znodes} znodes and ${aboutBytes(bytes)} of data`;
  const memory = memoryWhere((heap) => UNITS.every((unit) => defaultQuota(heap)[unit] * NEARLY_FULL >= used[unit]));
  return (
    `tenants.${name}.quota: the tenant holds ${inWords(used)}, and the default quota for this heap is ${inWords(usual)}. ` +
    `So that it can still write, it may hold ${inWords(limits)}, which is not safe with this heap. ` +
    `Set resources.limits.memory to ${fromBytes(memory)} or more and remove any heap key, or delete znodes, or set the quota yourself.`
  );
}

export interface QuotaSetting {
  /** The smallest heap of any member. */
  readonly heapBytes: number;
  readonly warn: (warning: string) => void;
}

class Quotas {
  /** `ours` is the ACL of the quota folders that the steward has created. */
  constructor(
    private readonly session: Session,
    private readonly ours: readonly Acl[],
    private readonly setting: QuotaSetting,
  ) {}

  /** Creates whatever the quota's folder lacks, and resolves to the subtree's use. */
  private async count(folder: string): Promise<Amounts> {
    const { session, ours } = this;
    if (((await session.countChildren(folder).catch(unless(CODES.NoNode))) ?? 0) < 2) {
      // Creating the last of these znodes makes the server count the subtree.
      const znodes = { "": "", [`/${LIMITS}`]: "count=-1,bytes=-1", [`/${STATS}`]: "count=0,bytes=0" };
      for (const [leaf, data] of Object.entries(znodes))
        await session.create(folder + leaf, Buffer.from(data), ours).catch(unless(CODES.NodeExists));
    }
    const { count = 0, bytes = 0 } = (await readFields(session, `${folder}/${STATS}`)) ?? {};
    return { znodes: count, bytes };
  }

  /** Resolves to the limits that the steward has set. It resolves to nothing if the whole quota was made by hand. */
  async apply(name: string, quota: TenantGoal["quota"] = {}): Promise<Amounts | undefined> {
    const { session, ours, setting } = this;
    const folder = `${QUOTAS}/${name}`;
    const found = await session.acl(folder).catch(unless(CODES.NoNode));
    const isOurs = !found || ours.every(({ id }) => found.acl.some((entry) => entry.id === id));
    const configured = quota === "none" ? {} : quota;
    if (!isOurs && (configured.znodes ?? configured.bytes) === undefined) return undefined;

    const stored = (await readFields(session, `${folder}/${LIMITS}`)) ?? {};
    const before = (unit: keyof Amounts): number => stored[FIELDS[unit].limit] ?? NO_LIMIT;
    // A limit with no note counts as ours if the steward has created the folder.
    const isByHand = (unit: keyof Amounts): boolean =>
      before(unit) !== NO_LIMIT && before(unit) !== (stored[FIELDS[unit].note] ?? (isOurs ? before(unit) : NO_LIMIT));

    const [used, usual] = [await this.count(folder), defaultQuota(setting.heapBytes)];
    const [fields, limits, own] = [{ ...stored }, { ...usual }, { ...usual }];
    let isAboveDefault = false;
    for (const unit of UNITS) {
      const isDefault = configured[unit] === undefined && !isByHand(unit) && quota !== "none";
      own[unit] = isDefault ? defaultWithRoom(usual[unit], used[unit], before(unit)) : (configured[unit] ?? NO_LIMIT);
      limits[unit] = own[unit] === NO_LIMIT && isByHand(unit) ? before(unit) : own[unit];
      Object.assign(fields, { [FIELDS[unit].limit]: limits[unit], [FIELDS[unit].note]: own[unit] });
      isAboveDefault ||= isDefault && own[unit] > usual[unit];
    }
    if (isAboveDefault) setting.warn(tooLargeForDefault(name, used, limits, usual));
    if (!spell(fields).equals(spell(stored))) await session.write(`${folder}/${LIMITS}`, spell(fields));
    if (!isOurs)
      for (const path of [`${folder}/${LIMITS}`, `${folder}/${STATS}`, folder]) await session.setAcl(path, ours);
    return own;
  }
}

/** Resolves to the limits that the steward has set, by tenant. -1 stands for a limit that it has not set. */
export async function applyQuotas(
  session: Session,
  tenants: readonly TenantGoal[],
  ours: readonly Acl[],
  setting: QuotaSetting,
): Promise<Record<string, Amounts>> {
  const quotas = new Quotas(session, ours, setting);
  const wanted = new Map<string, TenantGoal["quota"]>((await session.children(QUOTAS)).map((name) => [name, "none"]));
  for (const { name, quota } of tenants) wanted.set(name, quota);
  const set: Record<string, Amounts> = {};
  for (const [name, quota] of wanted) {
    const limits = await quotas.apply(name, quota);
    if (limits) set[name] = limits;
  }
  return set;
}
