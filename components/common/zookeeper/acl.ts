import { createHash } from "node:crypto";

/** How a password stands in an ACL. */
export function digestId(user: string, password: string): string {
  return `${user}:${createHash("sha1").update(`${user}:${password}`).digest("base64")}`;
}
