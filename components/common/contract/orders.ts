import { oneSpelling } from "../values/yaml-spelling";
import type { FoundingOrder } from "./goal";
import { inUtc } from "./undo";

/** How an order is known, once it has run. */
export const orderKey = (kind: string, id: string): string => `${kind}:${oneSpelling(id)}`;

/** What each order asks for, by its kind and id. */
export type Orders = Readonly<Record<string, string>>;

export interface Recovery {
  readonly replaceDisk?: { readonly id: string; readonly members: readonly number[] };
  readonly restore?: { readonly id: string; readonly backup: string; readonly from?: string };
  readonly fromMember?: { readonly id: string; readonly member: number };
  readonly fromEnsemble?: { readonly id: string; readonly servers: Readonly<Record<string, string>> };
  readonly adopt?: { readonly id: string; readonly statefulSet: string };
  readonly undo?: { readonly id: string; readonly path?: string; readonly tenant?: string; readonly to: string };
}

export const undonePath = ({ path, tenant }: NonNullable<Recovery["undo"]>): string => path ?? `/${tenant}`;

/** The order that replaces the data. A config has at most one. */
export function foundingIn({
  restore,
  fromMember,
  fromEnsemble,
}: Pick<Recovery, FoundingOrder["kind"]>): FoundingOrder | undefined {
  if (restore)
    return { kind: "restore", key: orderKey("restore", restore.id), backup: restore.backup, from: restore.from };
  if (fromMember) return { kind: "fromMember", key: orderKey("fromMember", fromMember.id), member: fromMember.member };
  return (
    fromEnsemble && {
      kind: "fromEnsemble",
      key: orderKey("fromEnsemble", fromEnsemble.id),
      servers: fromEnsemble.servers,
    }
  );
}

/** What the order asks for, as the record keeps it. */
export function askedBy(order: FoundingOrder): string {
  if (order.kind === "restore") return `backup ${order.backup}${order.from ? ` from ${order.from}` : ""}`;
  if (order.kind === "fromMember") return `member ${order.member}`;
  const servers = Object.entries(order.servers).map((server) => server.join("="));
  return `servers ${servers.join(", ")}`;
}

export function ordersIn(recovery: Recovery): Orders {
  const { replaceDisk, adopt, undo } = recovery;
  const founding = foundingIn(recovery);
  return {
    ...(replaceDisk && { [orderKey("replaceDisk", replaceDisk.id)]: `member ${replaceDisk.members.join(", ")}` }),
    ...(founding && { [founding.key]: askedBy(founding) }),
    ...(adopt && { [orderKey("adopt", adopt.id)]: `StatefulSet ${adopt.statefulSet}` }),
    ...(undo && { [orderKey("undo", undo.id)]: `${undonePath(undo)} to ${inUtc(undo.to)}` }),
  };
}
