// Checks, before an undo's first write, for what would stop it half way. Each check resolves to the message of a
// refusal, or to nothing.
import { randomUUID } from "node:crypto";
import { plural } from "../values/problems";
import { aclText, OPEN } from "../zookeeper/acl";
import { FIELDS, LIMITS, QUOTAS, readFields, STATS } from "../zookeeper/quota-znodes";
import { type Acl, CODES, type Session, unless, ZooKeeperError } from "../zookeeper/session";
import type { Write } from "./differences";
import { isWithin, parentOf, type Past } from "./past";
import { succeeds } from "./rewind";

type Check = (session: Session, writes: readonly Write[]) => Promise<string | undefined>;

export const THEN_AGAIN = "in an update without recovery.undo, and then add it again.";

/**
 * A path whose parent does not exist. A server checks a request's size, ACL and mode before it looks for the parent, so
 * a write to this path tests those and changes nothing.
 */
const nowhere = (length = 0): string => `/${randomUUID().slice(0, 8)}/x`.padEnd(length, "x");

export async function missingPath(session: Session, { znodes }: Past, top: string): Promise<string | undefined> {
  const exists = (path: string): Promise<boolean> => succeeds(session.stat(path), CODES.NoNode);
  if (!znodes.has(top))
    return (await exists(top)) ? undefined : `${top} did not exist then, and does not now. Correct it.`;
  return (await exists(parentOf(top))) ? undefined : `${top} has no parent now. Undo ${parentOf(top)}, or create it.`;
}

/** The paths that have a quota, whether from the config or set by hand. */
async function pathsWithQuota(session: Session, path = ""): Promise<string[]> {
  const children = (await session.children(QUOTAS + path).catch(unless(CODES.NoNode))) ?? [];
  if (children.includes(LIMITS) && children.includes(STATS)) return [path];
  return (await Promise.all(children.map((child) => pathsWithQuota(session, `${path}/${child}`)))).flat();
}

/**
 * The highest use that the writes reach, which the quota must allow. A server checks each write that changes the use,
 * except for a delete.
 */
function peakUse(used: number, writes: readonly Write[], unit: "znode" | "byte"): number {
  let peak = -Infinity;
  for (const { op, bytes } of writes) {
    const added = unit === "byte" ? bytes : { delete: -1, change: 0, create: 1, count: 1 }[op];
    if (added !== 0 && op !== "delete") peak = Math.max(peak, used + added);
    // The znode that raises a counter is deleted at once.
    if (op !== "count") used += added;
  }
  return peak;
}

const fullQuota: Check = async (session, writes) => {
  for (const path of await pathsWithQuota(session)) {
    const inside = writes.filter((write) => isWithin(write.path, path));
    const [limits, stats] = await Promise.all(
      [LIMITS, STATS].map((leaf) => readFields(session, `${QUOTAS}${path}/${leaf}`)),
    );
    for (const unit of ["znode", "byte"] as const) {
      const { use, limit } = FIELDS[`${unit}s`];
      const [needed, allowed = -1] = [peakUse(stats?.[use] ?? 0, inside, unit), limits?.[limit]];
      if (allowed >= 0 && needed > allowed)
        return `The quota of ${path} allows ${plural(allowed, unit)}, and the undo needs ${needed}. Raise the quota ${THEN_AGAIN}`;
    }
  }
  return undefined;
};

const refusedAcl: Check = async (session, writes) => {
  const distinct = new Map<string, { path: string; acl: readonly Acl[] }>();
  for (const write of writes) {
    const acl = write.op === "create" ? write.acl : write.op === "change" && write.acl?.to;
    if (acl) distinct.set(aclText(acl), { path: write.path, acl });
  }
  for (const { path, acl } of distinct.values()) {
    for (const entry of acl) {
      if (await succeeds(session.create(nowhere(), null, [entry]).catch(unless(CODES.NoNode)), CODES.InvalidAcl))
        continue;
      const key = { sasl: "kerberos", x509: "tls" }[entry.scheme] ?? "the setting for that scheme";
      return `${path} had an ACL of the scheme ${entry.scheme}, which the members no longer accept. Name a path or a moment without it. Or set ${key} ${THEN_AGAIN}`;
    }
  }
  return undefined;
};

const refusedTtl: Check = async (session, writes) => {
  const write = writes.find((one) => one.op === "create" && typeof one.mode === "object");
  const probe = write && session.create(nowhere(), null, OPEN, { ttl: 1n }).catch(unless(CODES.NoNode));
  if (!probe || (await succeeds(probe, CODES.Unimplemented))) return undefined;
  return `${write.path} had a TTL, which the members no longer accept. Set settings.extendedTypesEnabled: true ${THEN_AGAIN}`;
};

const dataOf = (write: Write): Buffer | null | undefined =>
  write.op === "create" ? write.data : write.op === "change" ? write.data?.to : undefined;

/** A server closes the connection on a request that is too large. */
const refusedSize: Check = async (session, writes) => {
  const sizeOf = (write: Write): number => (dataOf(write)?.length ?? -Infinity) + write.path.length;
  const largest = writes.reduce((most, write) => (most && sizeOf(most) >= sizeOf(write) ? most : write), writes[0]);
  const data = largest && dataOf(largest);
  if (!data?.length || !largest) return undefined;
  const path = nowhere(Buffer.byteLength(largest.path));
  try {
    await (largest.op === "create" ? session.create(path, data, largest.acl) : session.write(path, data));
  } catch (error) {
    if (!(error instanceof ZooKeeperError))
      return `${largest.path} held ${plural(data.length, "byte")}, and a member closed the connection on a request of that size. If settings.jute.maxbuffer is too low for it, raise that ${THEN_AGAIN} Otherwise run pulumi up again.`;
  }
  return undefined;
};

export const refusedWrite: Check = async (session, writes) => {
  for (const check of [fullQuota, refusedAcl, refusedTtl, refusedSize]) {
    const refusal = await check(session, writes);
    if (refusal) return refusal;
  }
  return undefined;
};
