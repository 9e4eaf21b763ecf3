// Gives each tenant its subtree, and keeps strangers from creating anywhere else.
import { existsSync, readFileSync } from "node:fs";
import { digestId } from "../../contract/digest";
import { Failure } from "../../contract/failure";
import type { Goal } from "../../contract/goal";
import { type Acl, CODES, type Session, unless } from "../wire/session";
import { applyQuotas } from "./quotas";

type Tenant = Goal["tenants"][number];

const [READ, ALL] = [1, 31];
const ANYONE = { scheme: "world", id: "anyone" };
export const OPEN: Acl[] = [{ ...ANYONE, perms: ALL }];
/** No password has this digest. It marks a lock as ours, so that one set by hand is never lifted. */
const OUR_MARK = { scheme: "digest", id: "steward:locked", perms: READ };
const LOCKED: Acl[] = [{ ...ANYONE, perms: READ }, OUR_MARK];
const SHARED_PATHS = ["/", "/zookeeper", "/zookeeper/quota"];
/** Requests in flight at once. Each may carry a megabyte. */
const BATCH = 32;

const sameId = (a: Acl, b: Acl): boolean => a.scheme === b.scheme && a.id === b.id;
export const spell = (acl: readonly Acl[]): string =>
  acl
    .map(({ scheme, id, perms }) => `${scheme}:${id}:${perms}`)
    .sort()
    .join();

function aclOf({ name, auth, principals }: Tenant): Acl[] {
  if (auth === "open") return OPEN;
  if (auth === "sasl") return principals.map((id) => ({ scheme: "sasl", id, perms: ALL }));
  const files = ["password", "previous-password"].map((file) => `/tenants/${name}/${file}`).filter(existsSync);
  return files.map((file) => ({ scheme: "digest", id: digestId(name, readFileSync(file, "utf8")), perms: ALL }));
}

/** The entries of owners become those of `to`, with the same rights. Others stay, such as YARN's fencing. */
export function handedOver(acl: readonly Acl[], isOwner: (entry: Acl) => boolean, to: readonly Acl[]): readonly Acl[] {
  if (!acl.some(isOwner)) return acl;
  const isOurs = (entry: Acl): boolean => isOwner(entry) || to.some((owner) => sameId(owner, entry));
  const perms = acl.filter(isOurs).reduce((all, entry) => all | entry.perms, 0);
  return [...to.map((owner) => ({ ...owner, perms })), ...acl.filter((entry) => !isOurs(entry))];
}

/** Visits each path and then the children that the visit returns. Clients may delete znodes meanwhile. */
async function walk(paths: readonly string[], visit: (path: string) => Promise<string[]>): Promise<void> {
  const childrenOf = async (path: string): Promise<string[]> =>
    ((await visit(path).catch(unless(CODES.NoNode))) ?? []).map((child) => `${path}/${child}`);
  for (let start = 0; start < paths.length; start += BATCH) {
    await walk((await Promise.all(paths.slice(start, start + BATCH).map(childrenOf))).flat(), visit);
  }
}

async function copyIn(session: Session, { name, copyFrom }: Tenant, acl: readonly Acl[]): Promise<void> {
  const create = (path: string, data: Buffer = Buffer.alloc(0)): Promise<unknown> =>
    session.create(`/${name}${path}`, data, acl).catch(unless(CODES.NodeExists));
  for (const source of [...copyFrom].sort()) {
    for (const { index } of source.matchAll(/(?!^)\//g)) await create(source.slice(0, index));
    await walk([source], async (path) => {
      const { data, ephemeral } = await session.read(path);
      if (!ephemeral) await create(path, data);
      return session.children(path);
    });
  }
}

/** Made under our mark, so that nobody uses it before the copy is whole. */
async function createTop(session: Session, { name, copyFrom }: Tenant): Promise<readonly Acl[]> {
  for (const path of copyFrom) {
    if (await session.acl(path).catch(unless(CODES.NoNode))) continue;
    throw new Failure("a-change-is-refused", `tenants.${name}.copyFrom: ${path} does not exist. Correct or remove it.`);
  }
  await session.create(`/${name}`, Buffer.alloc(0), [OUR_MARK]);
  return [OUR_MARK];
}

/**
 * After a rotation, clients go on naming the old password in new znodes until they get their new settings. So the next
 * update sweeps the subtree again, and so does each new `occasion`. This names the last sweep of each such tenant.
 */
export type Sweeps = Readonly<Record<string, string>>;

/** The top changes last, so an interrupted run starts again. Resolves to the name of the sweep that it now has. */
async function applyTenant(
  session: Session,
  tenant: Tenant,
  occasion: string,
  swept?: string,
): Promise<string | undefined> {
  const [top, wanted] = [`/${tenant.name}`, aclOf(tenant)];
  const found = await session.acl(top).catch(unless(CODES.NoNode));
  const current = found?.acl ?? (await createTop(session, tenant));
  // The first change of its ACL gave the top to the tenant.
  const sweep = tenant.auth === "digest" && found && found.version > 1 ? `${found.version} ${occasion}` : undefined;
  const hasChanged = spell(current) !== spell(wanted);
  const isOwner = (entry: Acl): boolean =>
    current.some((owner) => sameId(owner, entry)) ||
    (entry.scheme === "digest" && entry.id.startsWith(`${tenant.name}:`));
  if (spell(current) === spell([OUR_MARK])) await copyIn(session, tenant, wanted);
  else if (hasChanged || (sweep && sweep !== swept)) {
    await walk([top], async (path) => {
      const { acl, version } = await session.acl(path);
      const next = handedOver(acl, isOwner, wanted);
      if (path !== top && spell(next) !== spell(acl)) await session.setAcl(path, next, version);
      return session.children(path);
    });
  }
  if (hasChanged) await session.setAcl(top, wanted);
  return sweep;
}

export async function applyTenants(
  session: Session,
  tenants: Goal["tenants"],
  occasion: string,
  before: Sweeps = {},
): Promise<Sweeps> {
  const sweeps: Record<string, string> = {};
  for (const tenant of tenants) {
    const sweep = await applyTenant(session, tenant, occasion, before[tenant.name]);
    if (sweep) sweeps[tenant.name] = sweep;
  }
  await applyQuotas(session, tenants, LOCKED);
  for (const path of SHARED_PATHS) {
    const isLocked = spell((await session.acl(path)).acl) === spell(LOCKED);
    if (isLocked !== tenants.length > 0) await session.setAcl(path, isLocked ? OPEN : LOCKED);
  }
  return sweeps;
}
