// Applies the tenants to the znodes.
//
// 1. Check every tenant, before the first is changed.
// 2. Create each tenant's subtree, or give an existing one to the tenant's current password or principals.
// 3. Set the quotas.
// 4. Lock the root while there are tenants, so that no client can create a znode elsewhere.
//
// `closeTenant` ends the access of a tenant that has left the config.
import { existsSync, readFileSync } from "node:fs";
import type { Goal } from "../../../common/contract/goal";
import type { EnsembleRecord } from "../../../common/contract/record";
import {
  aclText,
  ALL,
  ANYONE,
  digestId,
  handedOver,
  isPasswordOf,
  OPEN,
  READ,
  sameId,
} from "../../../common/zookeeper/acl";
import { closed, isClosed, reopened } from "../../../common/zookeeper/closed-acl";
import { type Acl, CODES, type Session, unless } from "../../../common/zookeeper/session";
import type { RemovedTenant } from "../plan/tenants";
import { checkCopy, checkSkippedCopy, copyIn } from "./copy-from";
import { applyQuotas, type QuotaSetting } from "./quotas";
import { walk } from "./subtree";

type Tenant = Goal["tenants"][number];

/** This entry marks a lock as ours, so that a lock set by hand is never lifted. No password has this digest. */
const OUR_MARK = { scheme: "digest", id: "steward:locked", perms: READ };
const LOCKED: Acl[] = [{ ...ANYONE, perms: READ }, OUR_MARK];
/** A new top znode has this ACL until its `copyFrom` is complete, so that no client uses it earlier. */
const UNFINISHED: Acl[] = [OUR_MARK];
const SHARED_PATHS = ["/", "/zookeeper", "/zookeeper/quota"];
/** The report is an annotation, which has no room for a warning from each of 1,000 tenants. */
const MOST_WARNINGS = 10;

function aclOf({ name, auth, principals }: Tenant): Acl[] {
  if (auth === "open") return OPEN;
  if (auth === "sasl") return principals.map((id) => ({ scheme: "sasl", id, perms: ALL }));
  const files = ["password", "previous-password"].map((file) => `/tenants/${name}/${file}`).filter(existsSync);
  return files.map((file) => ({ scheme: "digest", id: digestId(name, readFileSync(file, "utf8")), perms: ALL }));
}

const isUnfinished = (acl: readonly Acl[]): boolean => aclText(acl) === aclText(UNFINISHED);

/** HBase and Hive are open by default, but a default never opens a subtree that already exists. */
const staysPrivate = ({ auth, mayOpen }: Tenant, top: readonly Acl[]): boolean =>
  auth === "open" && !mayOpen && !isUnfinished(top) && aclText(reopened(top)) !== aclText(OPEN);

/** Throws a refusal, or resolves to the tenant's warnings. It changes nothing. */
async function checkTenant(session: Session, tenant: Tenant): Promise<string[]> {
  const { name } = tenant;
  const top = await session.acl(`/${name}`).catch(unless(CODES.NoNode));
  if (!top || isUnfinished(top.acl)) return checkCopy(session, tenant).then(() => []);
  // A steward changes the ACL of every top znode that it creates. So one at version 0 is not ours.
  const warnings = await checkSkippedCopy(session, tenant, top.version > 0);
  if (!staysPrivate(tenant, top.acl)) return warnings;
  const kept =
    `tenants.${name}.auth: the tenant is open by default, but /${name} exists and is not open, so its ACLs are left as they are. ` +
    "Set principals to give it to Kerberos principals. Set auth: open to let every client read and change it.";
  return [...warnings, kept];
}

/**
 * The last sweep of each tenant whose password has been rotated. A sweep removes the old password from the subtree's
 * ACLs. Clients go on putting it into new znodes until they get their new settings. So the next update sweeps again,
 * and so does each new `sweepTrigger`.
 */
export type Sweeps = Readonly<Record<string, string>>;

/**
 * The top znode changes last, so that an interrupted run is repeated. Resolves to the name of the tenant's latest
 * sweep.
 */
async function applyTenant(
  session: Session,
  tenant: Tenant,
  sweepTrigger: string,
  swept?: string,
): Promise<string | undefined> {
  const [top, wanted] = [`/${tenant.name}`, aclOf(tenant)];
  const found = await session.acl(top).catch(unless(CODES.NoNode));
  if (!found) await session.create(top, Buffer.alloc(0), UNFINISHED);
  const current = found?.acl ?? UNFINISHED;
  if (staysPrivate(tenant, current)) return undefined;
  // The first change of the top znode's ACL gave it to the tenant. Only a later change is a rotation.
  const sweep = tenant.auth === "digest" && found && found.version > 1 ? `${found.version} ${sweepTrigger}` : undefined;
  const hasChanged = aclText(current) !== aclText(wanted);
  const isOwner = (entry: Acl): boolean =>
    reopened(current).some((owner) => sameId(owner, entry)) || isPasswordOf(tenant.name, entry);
  if (isUnfinished(current)) await copyIn(session, tenant, wanted);
  else if (hasChanged || (sweep && sweep !== swept)) {
    await walk([top], async (path) => {
      const { acl, version } = await session.acl(path);
      const next = handedOver(reopened(acl), isOwner, wanted);
      if (path !== top && aclText(next) !== aclText(acl)) await session.setAcl(path, next, version);
      return session.children(path);
    });
  }
  if (hasChanged) await session.setAcl(top, wanted);
  return sweep;
}

/**
 * Whether the top znode shows that the subtree is this tenant's. It may have stayed with another owner, or have been
 * given to one since.
 */
function belongsTo({ name, auth }: RemovedTenant, top: readonly Acl[]): boolean {
  if (isClosed(top) || top.some((entry) => isPasswordOf(name, entry))) return true;
  return auth === "open"
    ? aclText(top) === aclText(OPEN)
    : auth === "sasl" && top.some(({ scheme }) => scheme === "sasl");
}

/** A znode is closed before its children are listed, so the tenant's clients cannot add one that is missed. */
export async function closeTenant(session: Session, tenant: RemovedTenant): Promise<void> {
  const top = await session.acl(`/${tenant.name}`).catch(unless(CODES.NoNode));
  if (!top || !belongsTo(tenant, top.acl)) return;
  await walk([`/${tenant.name}`], async (path) => {
    const { acl, version } = await session.acl(path);
    if (!isClosed(acl)) await session.setAcl(path, closed(acl), version);
    return session.children(path);
  });
}

/**
 * The ACL for the root and the other shared znodes. Only an open ACL is replaced by our lock, since lifting the lock
 * makes it open. An ACL that was set by hand never gains a right.
 */
function sharedAcl(acl: readonly Acl[], hasTenants: boolean): readonly Acl[] {
  if (!hasTenants) return aclText(acl) === aclText(LOCKED) ? OPEN : acl;
  if (aclText(acl) === aclText(OPEN)) return LOCKED;
  return acl.map((entry) => (entry.scheme === ANYONE.scheme ? { ...entry, perms: entry.perms & READ } : entry));
}

/** What the record keeps of the applied tenants. */
type Applied = Required<Pick<EnsembleRecord, "sweeps" | "quotas">>;

/** Every tenant is checked before the first one is changed. */
export async function applyTenants(
  session: Session,
  tenants: Goal["tenants"],
  sweepTrigger: string,
  before: Sweeps,
  { heapBytes, warn }: QuotaSetting,
): Promise<Applied> {
  const warnings: string[] = [];
  for (const tenant of tenants) warnings.push(...(await checkTenant(session, tenant)));
  const sweeps: Record<string, string> = {};
  for (const tenant of tenants) {
    const sweep = await applyTenant(session, tenant, sweepTrigger, before[tenant.name]);
    if (sweep) sweeps[tenant.name] = sweep;
  }
  const quotas = await applyQuotas(session, tenants, LOCKED, { heapBytes, warn: (one) => warnings.push(one) });
  for (const path of SHARED_PATHS) {
    const { acl } = await session.acl(path);
    const next = sharedAcl(acl, tenants.length > 0);
    if (aclText(next) !== aclText(acl)) await session.setAcl(path, next);
  }
  for (const warning of warnings.slice(0, MOST_WARNINGS)) warn(warning);
  if (warnings.length > MOST_WARNINGS)
    warn(`tenants: ${warnings.length - MOST_WARNINGS} more such warnings are left out.`);
  return { sweeps, quotas };
}
