// What the steward does for every kind of order.
//
// 1. Refuse an order that cannot be carried out, or whose id has been used for a different order.
// 2. Delete a helper pod whose order has changed, ended or left the config.
// 3. When an order ends, note its key and its summary in the record, so that it never runs again.
import { conflictProblem, reusedIds } from "../../../common/changes/refusals";
import type { Order, OrderSummaries } from "../../../common/contract/orders";
import type { EnsembleRecord } from "../../../common/contract/record";
import type { Problem } from "../../../common/values/problems";
import { removeUnwanted, taskOf } from "./helpers";
import { activeFounding, pendingFounding, pendingOrders } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { type Helper, remember, type Step } from "./step";

const summariesOf = ({ kindOf }: PlanContext, orders: readonly Order[]): OrderSummaries =>
  Object.fromEntries(orders.map((order) => [order.key, kindOf(order).summary(order)]));

export function pendingOfKind<Own extends Order>(context: PlanContext, kind: Own["kind"]): Own | undefined {
  return pendingOrders(context).find((order): order is Own => order.kind === kind);
}

/** The keys and orders in the config that cannot share an update with this order. */
export function conflictsOf({ goal, kindOf }: PlanContext, order: Order): Problem[] {
  const others = kindOf(order).rules.alone ? goal.orders.filter((other) => other !== order) : [];
  const keys = [...(goal.conflictingKeys?.[order.key] ?? []), ...others.map(({ kind }) => `recovery.${kind}`)];
  return keys.map((key) => conflictProblem(key, order.kind));
}

/** An order that has run may stay in the config, so only its id is checked. */
export function orderProblems(context: PlanContext): Problem[] {
  const { goal, record, kindOf } = context;
  const founding = activeFounding(context);
  const toRun = [...new Set([...pendingOrders(context), ...(founding ? [founding] : [])])];
  const replacesAllData = Boolean(pendingFounding(context));
  const situation = { replicas: goal.disks.length, hasBackups: Boolean(goal.backup), replacesAllData };
  return [
    ...reusedIds(record.orders, summariesOf(context, goal.orders)),
    ...toRun.flatMap((order) => kindOf(order).problems(order, situation)).filter((problem) => problem !== false),
    // An order that runs alone reports its conflicts together with its own checks.
    ...toRun.flatMap((order) => (kindOf(order).rules.alone ? [] : conflictsOf(context, order))),
  ];
}

export function removeOldOrderPod(context: PlanContext, helper: Helper): Step | undefined {
  const order = pendingOrders(context).find((one) => context.kindOf(one).helper === helper);
  return removeUnwanted(context, helper, taskOf(order));
}

/** The record's fields once these orders have run. */
export function withDone(context: PlanContext, ...keys: string[]): Pick<EnsembleRecord, "done" | "orders"> {
  const { record, goal } = context;
  const done = [...new Set([...record.done, ...keys])];
  // An order that is replacing the data may have left the config by now.
  const known = [...goal.orders, ...(record.founding?.order ? [record.founding.order] : [])];
  const ended = known.filter(({ key }) => done.includes(key));
  return { done, orders: { ...summariesOf(context, ended), ...record.orders } };
}

/**
 * If the record has an order's key but no summary, the order that the config has under that key is the one that ran.
 */
export const fillInSummaries: Rule = (context) => {
  const { record, goal } = context;
  const isMissing = goal.orders.some(({ key }) => record.done.includes(key) && !record.orders[key]);
  return isMissing ? remember(withDone(context)) : undefined;
};
