// The steward holds the members' service key, so it issues its own ticket to them and needs no KDC.
import { randomBytes } from "node:crypto";
import { checksum, encrypt } from "./aes";
import { application, fields, integer, NO_FLAGS, octets, sequence, text, time } from "./der";
import type { ServiceKey } from "./keytab";

const VERSION = integer(5);
const USAGE = { ticket: 2, authenticator: 11, wrap: 24 };
const LIFETIME_MS = 300_000;
/** Kerberos's object identifier, then the token id of an AP-REQ. */
const GSS_PREFIX = Buffer.from("06092a864886f7120102020100", "hex");
/** No channel bindings and no flags (RFC 4121, 4.1.1). */
const GSS_CHECKSUM = fields({ 0: integer(0x8003), 1: octets(Buffer.concat([Buffer.of(16)], 24)) });

/** An AP-REQ from the service to itself (RFC 4120, 5.3 and 5.5.1). */
function request({ principal, version, type, key }: ServiceKey, sessionKey: Buffer): Buffer {
  const [service = "", realmName = ""] = principal.split("@");
  const [realm, name] = [text(realmName), fields({ 0: integer(1), 1: sequence(service.split("/").map(text)) })];
  const now = new Date();
  const grant = fields({
    0: NO_FLAGS,
    1: fields({ 0: integer(type), 1: octets(sessionKey) }),
    2: realm,
    3: name,
    4: fields({ 0: integer(1), 1: octets(Buffer.alloc(0)) }),
    5: time(now),
    7: time(new Date(now.getTime() + LIFETIME_MS)),
  });
  const sealedGrant = octets(encrypt(key, USAGE.ticket, application(3, grant)));
  const ticket = fields({
    0: VERSION,
    1: realm,
    2: name,
    3: fields({ 0: integer(type), 1: integer(version), 2: sealedGrant }),
  });
  const microseconds = integer(now.getMilliseconds() * 1000);
  const proof = fields({
    0: VERSION,
    1: realm,
    2: name,
    3: GSS_CHECKSUM,
    4: microseconds,
    5: time(now),
    7: integer(0),
  });
  const sealedProof = octets(encrypt(sessionKey, USAGE.authenticator, application(2, proof)));
  return application(
    14,
    fields({
      0: VERSION,
      1: integer(14),
      2: NO_FLAGS,
      3: application(1, ticket),
      4: fields({ 0: integer(type), 2: sealedProof }),
    }),
  );
}

/** A signed, unencrypted Wrap token (RFC 4121, 4.2.6.2). */
function wrap(sessionKey: Buffer, data: Buffer): Buffer {
  const header = (signatureLength: number): Buffer => Buffer.concat([Buffer.of(5, 4, 0, 255, 0, signatureLength)], 16);
  const signature = checksum(sessionKey, USAGE.wrap, Buffer.concat([data, header(0)]));
  return Buffer.concat([header(signature.length), data, signature]);
}

/** The client's two messages of a GSSAPI login (RFC 4752): the ticket, then the choice of no security layer. */
export function saslTokens(serviceKey: ServiceKey): Buffer[] {
  const sessionKey = randomBytes(serviceKey.key.length);
  return [application(0, GSS_PREFIX, request(serviceKey, sessionKey)), wrap(sessionKey, Buffer.of(1, 0, 0, 0))];
}
