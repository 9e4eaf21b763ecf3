import { oneSpelling } from "./spelling";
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

export function ordersIn({ replaceDisk, restore, fromMember, fromEnsemble, adopt, undo }: Recovery): Orders {
  const servers = Object.entries(fromEnsemble?.servers ?? {}).map((server) => server.join("="));
  return {
    ...(replaceDisk && { [orderKey("replaceDisk", replaceDisk.id)]: `member ${replaceDisk.members.join(", ")}` }),
    ...(restore && {
      [orderKey("restore", restore.id)]: `backup ${restore.backup}${restore.from ? ` from ${restore.from}` : ""}`,
    }),
    ...(fromMember && { [orderKey("fromMember", fromMember.id)]: `member ${fromMember.member}` }),
    ...(fromEnsemble && { [orderKey("fromEnsemble", fromEnsemble.id)]: `servers ${servers.join(", ")}` }),
    ...(adopt && { [orderKey("adopt", adopt.id)]: `StatefulSet ${adopt.statefulSet}` }),
    ...(undo && { [orderKey("undo", undo.id)]: `${undonePath(undo)} to ${inUtc(undo.to)}` }),
  };
}
