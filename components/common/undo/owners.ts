// Works out the ACLs that an undo writes. A tenant's znodes come back with the tenant's current password or principals,
// and never with retired ones.
import type { TenantGoal } from "../contract/goal";
import { aclText, ALL, handedOver, isPasswordOf, OPEN, sameId } from "../zookeeper/acl";
import { closed, isClosed, reopened } from "../zookeeper/closed-acl";
import type { Acl } from "../zookeeper/session";

type List = readonly Acl[];

/** What is known of the top znode: the child of the root that contains the subtree. */
export interface Top {
  readonly name: string;
  /** Absent unless the config has a tenant of that name. */
  readonly auth?: TenantGoal["auth"];
  /**
   * Every ACL that the top znode has had since the moment, oldest first. The last is its current one, if it still
   * exists.
   */
  readonly acls: readonly List[];
}

/** Gives the ACL to write for a znode, from its path and the ACL that it had at the moment. */
export type HandOver = (path: string, acl: List) => List;

const names = (acl: List, entry: Acl): boolean => acl.some((one) => sameId(one, entry));

function toPresentOwner({ name, auth, acls }: Top): HandOver | undefined {
  const isPassword = (entry: Acl): boolean => isPasswordOf(name, entry);
  /** How the tenant logs in, if the steward could have written this ACL. */
  const authOf = (acl: List = []): Top["auth"] => {
    if (acl.length === 0 || acl.some(({ perms }) => perms !== ALL)) return undefined;
    if (acl.every(isPassword)) return "digest";
    if (acl.every(({ scheme }) => scheme === "sasl")) return "sasl";
    return aclText(acl) === aclText(OPEN) ? "open" : undefined;
  };
  // A tenant that has left the config is still known by its password.
  if (!auth && authOf(acls.at(-1)) !== "digest") return (_, acl) => acl;
  const [then = [], now] = [acls[0], acls.findLast((acl) => authOf(acl))];
  // The config's `auth` may be new in this update, and is then applied after the undo.
  if (!now || ![auth ?? "digest", authOf(then)].includes(authOf(now))) return undefined;

  const owners = acls.filter((acl) => acl === then || authOf(acl));
  const hasChanged = owners.some((acl) => aclText(acl) !== aclText(now));
  return (path, acl) => {
    if (path === `/${name}`) return now;
    // A rotation changes the top znode last. So at the moment, a znode may already have named the next owner, and no
    // longer the top's.
    const isAhead = !acl.some((entry) => names(then, entry));
    const wasOwner = (entry: Acl): boolean =>
      entry.scheme === "world" && !isAhead ? names(then, entry) : owners.some((owner) => names(owner, entry));
    if (hasChanged) return handedOver(acl, (entry) => isPassword(entry) || wasOwner(entry), now);
    return authOf(now) === "digest" ? handedOver(acl, isPassword, now) : acl;
  };
}

/**
 * Returns nothing if the tenant's current owner is unknown, because someone has changed the top znode's ACL by hand.
 * The znodes of a removed tenant come back closed. Those of a tenant that has been added again come back open to it.
 */
export function handOverFor(top: Top): HandOver | undefined {
  const handOver = toPresentOwner({ ...top, acls: top.acls.map(reopened) });
  const isRemoved = isClosed(top.acls.at(-1));
  return handOver && ((path, acl) => (isRemoved ? closed : reopened)(handOver(path, reopened(acl))));
}
