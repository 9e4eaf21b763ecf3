// ZooKeeper's ACLs, as values.
import { createHash } from "node:crypto";
import type { Acl } from "./session";

export const [READ, ALL] = [1, 31];
export const ANYONE = { scheme: "world", id: "anyone" };
export const OPEN: Acl[] = [{ ...ANYONE, perms: ALL }];

/** The id that stands for this user and password in an ACL. */
export function digestId(user: string, password: string): string {
  return `${user}:${createHash("sha1").update(`${user}:${password}`).digest("base64")}`;
}

export const sameId = (a: Acl, b: Acl): boolean => a.scheme === b.scheme && a.id === b.id;

/** The same text for any two ACLs that have the same entries. */
export const aclText = (acl: readonly Acl[]): string =>
  acl
    .map(({ scheme, id, perms }) => `${scheme}:${id}:${perms}`)
    .sort()
    .join();

/**
 * Replaces the owners' entries with those of `to`, with the same rights. Other entries stay, such as those of YARN's
 * fencing.
 */
export function handedOver(acl: readonly Acl[], isOwner: (entry: Acl) => boolean, to: readonly Acl[]): readonly Acl[] {
  if (!acl.some(isOwner)) return acl;
  const isOurs = (entry: Acl): boolean => isOwner(entry) || to.some((owner) => sameId(owner, entry));
  const perms = acl.filter(isOurs).reduce((all, entry) => all | entry.perms, 0);
  return [...to.map((owner) => ({ ...owner, perms })), ...acl.filter((entry) => !isOurs(entry))];
}

export const isPasswordOf = (name: string, { scheme, id }: Acl): boolean =>
  scheme === "digest" && id.startsWith(`${name}:`);
