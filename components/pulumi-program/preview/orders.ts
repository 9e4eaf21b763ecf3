// The orders that an update brings, as preview sees them. `old` is absent for a new stack.
import { reusedIds } from "../../common/changes/refusals";
import type { OrderSummaries } from "../../common/contract/orders";
import type { Problem } from "../../common/values/problems";
import type { PreviewedUpdate } from "../../orders/kind";
import { type GivenOrder, ordersIn } from "../../orders/table";
import { type Applied, recoveryIn } from "./applied";

function summariesIn(applied: Applied): OrderSummaries {
  return Object.fromEntries(ordersIn(recoveryIn(applied)).map(({ order, kind }) => [order.key, kind.summary(order)]));
}

/** The last update succeeded, so the orders in its config have run too. */
const ordersThatRan = (old: Applied | undefined): OrderSummaries => (old ? { ...summariesIn(old), ...old.ran } : {});

export function newOrders(old: Applied | undefined, next: Applied): GivenOrder[] {
  return ordersIn(recoveryIn(next)).filter(({ order }) => !(order.key in ordersThatRan(old)));
}

/** The members whose disks a new order replaces. */
export const newlyReplaced = (old: Applied | undefined, next: Applied): number[] =>
  newOrders(old, next).flatMap(({ order, kind }) => kind.replacedDisks?.(order) ?? []);

/** Whether a new order brings in znodes that the tenants' ACLs have not been applied to. */
export const bringsData = (old: Applied | undefined, next: Applied): boolean =>
  newOrders(old, next).some(({ kind }) => kind.bringsZnodes);

function updateOf(old: Applied | undefined, { disks, access }: Applied): PreviewedUpdate {
  return { isNewStack: !old, disks, isAccessUndecided: access.isUndecided };
}

/** Preview names the orders that replace disks after the other changes of disks, and all other orders first. */
export function orderEffects(old: Applied | undefined, next: Applied, replacingDisks = false): string[] {
  return newOrders(old, next)
    .filter(({ kind }) => Boolean(kind.replacedDisks) === replacingDisks)
    .flatMap(({ order, kind }) => kind.effects(order, updateOf(old, next)));
}

export function orderProblemsInPreview(old: Applied | undefined, next: Applied): Problem[] {
  const orders = newOrders(old, next);
  const replacesAllData = orders.some(({ kind }) => kind.founding);
  const situation = { replicas: next.disks.length, hasBackups: Boolean(next.backup), replacesAllData };
  return [
    ...reusedIds(ordersThatRan(old), summariesIn(next)),
    ...orders.flatMap(({ order, kind }) => kind.previewProblems(order, updateOf(old, next))),
    // A new stack may find disks on which these orders have run already. Only the steward can tell.
    ...(old ? orders.flatMap(({ order, kind }) => kind.problems(order, situation)) : []),
  ].filter((problem) => problem !== false);
}
