// A client's side of SASL's DIGEST-MD5 (RFC 2831), as far as ZooKeeper uses it.
import { createHash, randomBytes } from "node:crypto";

export interface PasswordLogin {
  readonly username: string;
  readonly password: string;
}

/** Every ZooKeeper server uses this realm. */
const REALM = "zk-sasl-md5";
const URI = `zookeeper/${REALM}`;

const md5 = (...parts: (string | Buffer)[]): Buffer =>
  parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest();

export function digestResponse({ username, password }: PasswordLogin, challenge: Buffer): Buffer {
  const nonce = /nonce="([^"]*)"/.exec(challenge.toString())?.[1] ?? "";
  const cnonce = randomBytes(16).toString("hex");
  const secret = md5(md5(`${username}:${REALM}:${password}`), `:${nonce}:${cnonce}`).toString("hex");
  const target = md5(`AUTHENTICATE:${URI}`).toString("hex");
  const response = md5(`${secret}:${nonce}:00000001:${cnonce}:auth:${target}`).toString("hex");
  const quoted = Object.entries({ username, realm: REALM, nonce, cnonce, "digest-uri": URI });
  return Buffer.from(
    `${quoted.map(([key, value]) => `${key}="${value}"`).join()},nc=00000001,qop=auth,response=${response}`,
  );
}
