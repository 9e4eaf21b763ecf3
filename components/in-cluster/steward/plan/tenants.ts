// Keeps the record's list of tenants. Each tenant is listed before it gets any access, so that a later update can end
// that access.
import type { TenantGoal } from "../../../common/contract/goal";
import type { EnsembleRecord } from "../../../common/contract/record";
import type { Rule } from "./rule";
import { remember } from "./step";

export const noteTenants: Rule = ({ record: { tenants: known = {} }, goal }) => {
  const unlisted = goal.tenants.filter(({ name, auth }) => known[name]?.auth !== auth || known[name].closedIn);
  const added = Object.fromEntries(unlisted.map(({ name, auth }) => [name, { auth }]));
  return unlisted[0] && remember({ tenants: { ...known, ...added } });
};

export type RemovedTenant = Pick<TenantGoal, "name" | "auth">;

/** The tenants that have left the config, and may still have access. */
export function tenantsToClose(
  { tenants = {}, epoch }: EnsembleRecord,
  wanted: readonly TenantGoal[],
): RemovedTenant[] {
  return Object.entries(tenants)
    .filter(([name, { closedIn }]) => closedIn !== epoch && !wanted.some((tenant) => tenant.name === name))
    .map(([name, { auth }]) => ({ name, auth }));
}

/** The record's list of tenants, once the access of these has been ended. */
export function withClosed(
  { tenants, epoch }: EnsembleRecord,
  closed: readonly RemovedTenant[],
): EnsembleRecord["tenants"] {
  return { ...tenants, ...Object.fromEntries(closed.map(({ name, auth }) => [name, { auth, closedIn: epoch }])) };
}
