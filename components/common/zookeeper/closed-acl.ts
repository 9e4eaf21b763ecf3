// A removed tenant's znodes keep each entry of their ACLs, in a form that matches no client. So adding the tenant again
// can restore exactly the rights that it had.
import type { Acl } from "./session";

/** No password has a digest that ends in a dot. */
const CLOSED = /^removed-tenant:([-\w]*)\.$/;

const isClosedEntry = ({ scheme, id }: Acl): boolean => scheme === "digest" && CLOSED.test(id);

export const isClosed = (acl: readonly Acl[] = []): boolean => acl.length > 0 && acl.every(isClosedEntry);

export function closed(acl: readonly Acl[]): readonly Acl[] {
  return acl.map((entry) => {
    const former = Buffer.from(`${entry.scheme}:${entry.id}`).toString("base64url");
    return isClosedEntry(entry) ? entry : { ...entry, scheme: "digest", id: `removed-tenant:${former}.` };
  });
}

export function reopened(acl: readonly Acl[]): readonly Acl[] {
  return acl.map((entry) => {
    if (!isClosedEntry(entry)) return entry;
    const [scheme = "", ...id] = Buffer.from(CLOSED.exec(entry.id)?.[1] ?? "", "base64url")
      .toString()
      .split(":");
    return { ...entry, scheme, id: id.join(":") };
  });
}
