// ZooKeeper keeps a subtree's limits, and counts its use, in two znodes under /zookeeper/quota.
import type { TenantGoal } from "../../contract/goal";
import { type Acl, CODES, type Session, unless } from "../wire/session";

const ROOT = "/zookeeper/quota";
const [LIMITS, STATS] = ["zookeeper_limits", "zookeeper_stats"];

/** As `setquota -N -B` writes them. The first two are limits that only warn. */
function limitsOf({ znodes = -1, bytes = -1 }: NonNullable<TenantGoal["quota"]>): Buffer {
  return Buffer.from(`count=-1,bytes=-1=;byteHardLimit=${bytes};countHardLimit=${znodes}`);
}

async function setQuota(session: Session, folder: string, limits: Buffer, acl: readonly Acl[]): Promise<void> {
  const create = (path: string, data = Buffer.alloc(0)): Promise<unknown> =>
    session.create(path, data, acl).catch(unless(CODES.NodeExists));
  const stored = await session.read(`${folder}/${LIMITS}`).catch(unless(CODES.NoNode));
  if (stored?.data.equals(limits) && (await session.countChildren(folder)) >= 2) return;
  await create(folder);
  await (stored ? session.write(`${folder}/${LIMITS}`, limits) : session.create(`${folder}/${LIMITS}`, limits, acl));
  // Making this one has the server count what is there.
  await create(`${folder}/${STATS}`, Buffer.from("count=0,bytes=0"));
  for (const path of [`${folder}/${LIMITS}`, `${folder}/${STATS}`, folder]) await session.setAcl(path, acl);
}

/** `ours` marks the quotas that the config set, so that one set by hand is never lifted. */
export async function applyQuotas(
  session: Session,
  tenants: readonly TenantGoal[],
  ours: readonly Acl[],
): Promise<void> {
  const wanted = new Map(tenants.flatMap(({ name, quota }) => (quota ? [[name, limitsOf(quota)]] : [])));
  for (const [name, limits] of wanted) await setQuota(session, `${ROOT}/${name}`, limits, ours);
  for (const name of await session.children(ROOT)) {
    const folder = `${ROOT}/${name}`;
    if (wanted.has(name)) continue;
    const { acl } = await session.acl(folder);
    if (!ours.every(({ id }) => acl.some((entry) => entry.id === id))) continue;
    for (const leaf of [LIMITS, STATS]) await session.delete(`${folder}/${leaf}`).catch(unless(CODES.NoNode));
    await session.delete(folder).catch(unless(CODES.NotEmpty));
  }
}
