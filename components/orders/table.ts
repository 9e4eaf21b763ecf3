// Every kind of recovery order. To add one, write its file, list it here and run `npm run generate`.
import { type Order, orderKey } from "../common/contract/orders";
import { BACKUP_HELPERS } from "../in-cluster/steward/plan/helpers";
import { adopt } from "./adopt";
import { fromEnsemble } from "./from-ensemble";
import { fromMember } from "./from-member";
import type { OrderKind } from "./kind";
import { replaceDisk } from "./replace-disk";
import { restore } from "./restore";
import { undo } from "./undo";

export const ORDER_KINDS = { replaceDisk, restore, fromMember, fromEnsemble, adopt, undo };

type Kinds = typeof ORDER_KINDS;
type ConfigOf<Kind> = Kind extends { fields(config: infer Config): unknown } ? Config : never;

/** The `recovery` section of the config. */
export type Recovery = { readonly [Name in keyof Kinds]?: ConfigOf<Kinds[Name]> & { readonly id: string } };

/** The table, for code that treats every kind alike. */
export const KINDS: Readonly<Record<keyof Kinds, OrderKind>> = ORDER_KINDS;
export const KIND_NAMES = Object.keys(KINDS) as (keyof Kinds)[];

export const kindOf = ({ kind }: Order): OrderKind => KINDS[kind as keyof Kinds];

/** The helper pods that orders have of their own. */
export const ORDER_HELPERS = Object.values(KINDS).flatMap(({ helper }) => helper ?? []);
export const ALL_HELPERS = [...BACKUP_HELPERS, ...ORDER_HELPERS];

export interface GivenOrder {
  readonly kind: OrderKind;
  readonly config: object;
  readonly order: Order;
}

export function ordersIn(recovery: Recovery): GivenOrder[] {
  return KIND_NAMES.flatMap((name) => {
    const [kind, config] = [KINDS[name], recovery[name]];
    return config
      ? { kind, config, order: { kind: name, key: orderKey(name, config.id), ...kind.fields(config) } }
      : [];
  });
}
