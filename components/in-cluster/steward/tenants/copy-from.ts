// Carries out a tenant's `copyFrom`. The copy is made only into a new subtree, so it never overwrites a znode or brings
// back a deleted one.
import { Failure } from "../../../common/contract/failure";
import type { TenantGoal } from "../../../common/contract/goal";
import { READ } from "../../../common/zookeeper/acl";
import { type Acl, CODES, type Session, unless } from "../../../common/zookeeper/session";
import { walk } from "./subtree";

const exists = async (session: Session, path: string): Promise<boolean> =>
  Boolean(await session.acl(path).catch(unless(CODES.NoNode)));

const refusal = ({ name }: TenantGoal, message: string): Failure =>
  new Failure("a-change-is-refused", `tenants.${name}.copyFrom: ${message}`);

/**
 * Checks `copyFrom` for a tenant whose subtree is new. It throws if the copy cannot be made, or would make private data
 * public.
 */
export async function checkCopy(session: Session, tenant: TenantGoal): Promise<void> {
  for (const path of tenant.copyFrom) {
    if (!(await exists(session, path))) throw refusal(tenant, `${path} does not exist. Correct or remove it.`);
  }
  if (tenant.auth !== "open" || tenant.mayOpen) return;
  await walk(tenant.copyFrom, async (path) => {
    const { acl } = await session.acl(path);
    if (acl.some(({ scheme, perms }) => scheme === "world" && perms & READ)) return session.children(path);
    throw refusal(
      tenant,
      `${path} is private, and every client could read and change its copy, because this tenant is open by default. ` +
        "Set principals to keep the copy private. Set auth: open to accept that it is not.",
    );
  });
}

/**
 * Checks `copyFrom` for a tenant whose subtree exists. It throws if a path was certainly never copied, and resolves to
 * a warning for each path that may not have been. `mayBeOurs` is false for a top znode that no steward has created.
 */
export async function checkSkippedCopy(session: Session, tenant: TenantGoal, mayBeOurs: boolean): Promise<string[]> {
  const top = `/${tenant.name}`;
  const warnings: string[] = [];
  for (const path of tenant.copyFrom) {
    const [hasOriginal, hasCopy] = await Promise.all([exists(session, path), exists(session, top + path)]);
    if (hasCopy && !hasOriginal) continue;
    if (hasOriginal && !(hasCopy && mayBeOurs))
      throw refusal(
        tenant,
        `${path} cannot be copied, because ${top} exists already, and a copy is made only into a new subtree. ` +
          `To have the copy, give the tenant a name that no znode has. To use ${top} as it is, remove ${path} from copyFrom.`,
      );
    const advice = hasOriginal
      ? `${top}${path} exists already. If an earlier update made that copy, delete the original or remove the key.`
      : "it does not exist. Remove it from the list.";
    warnings.push(`tenants.${tenant.name}.copyFrom: ${path} is not copied in this update, because ${advice}`);
  }
  return warnings;
}

export async function copyIn(session: Session, { name, copyFrom }: TenantGoal, acl: readonly Acl[]): Promise<void> {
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
