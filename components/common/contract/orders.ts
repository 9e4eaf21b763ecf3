// A recovery order as the goal and the record hold it. Each kind adds its own fields: see orders/table.ts.
import { oneSpelling } from "../values/yaml-spelling";

export interface Order {
  /** The order's key under `recovery`, such as "restore". */
  readonly kind: string;
  /** The kind and the id. The record lists the keys of the orders that have run. */
  readonly key: string;
}

export const orderKey = (kind: string, id: string): string => `${kind}:${oneSpelling(id)}`;

/** What each order asks for, in a few words, by the order's key. */
export type OrderSummaries = Readonly<Record<string, string>>;

/** The environment variable in which a helper's Node program finds its order, as JSON. */
export const ORDER_VARIABLE = "ORDER";

/** The key of the record's ConfigMap under which a helper pod reports its progress. */
export const progressKey = (helper: string): string => `${helper}-progress`;
