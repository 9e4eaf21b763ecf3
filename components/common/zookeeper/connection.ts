import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { connect as connectTcp, type LookupFunction, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { connect as connectTls, type SecureContext } from "node:tls";
import type { PasswordLogin } from "./digest-md5";
import type { ServiceKey } from "./kerberos/keytab";

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  readonly tls?: SecureContext;
  /** Set if the server requires a Kerberos ticket. */
  readonly serviceKey?: ServiceKey;
  /** Set if the server requires a password. */
  readonly login?: PasswordLogin;
}

const lookUps = new Map<string, Promise<LookupAddress[]>>();

/**
 * Callers share the look-up that is under way. A look-up cannot be cancelled, so while DNS is silent, new ones would
 * queue up without end.
 */
export function lookUp(host: string): Promise<LookupAddress[]> {
  const answer = lookUps.get(host) ?? lookup(host, { all: true }).finally(() => lookUps.delete(host));
  lookUps.set(host, answer);
  return answer;
}

const sharedLookUp: LookupFunction = (host, _options, done) =>
  void lookUp(host).then(
    (addresses) => done(null, addresses),
    (error: Error) => done(error, []),
  );

export function dial({ host, port, tls }: Endpoint, timeoutMs: number): Socket {
  const target = { host, port, lookup: sharedLookUp, autoSelectFamily: true };
  // Members are dialled by pod address, which no certificate names. The chain is still verified.
  const socket = tls
    ? connectTls({ ...target, secureContext: tls, checkServerIdentity: () => undefined })
    : connectTcp(target);
  return socket.setNoDelay().setTimeout(timeoutMs, () => socket.destroy(new Error(`${host} does not answer`)));
}

/** A server's answer to a four-letter word. */
export function ask(endpoint: Endpoint, word: string, timeoutMs = 1500): Promise<string> {
  const socket = dial(endpoint, timeoutMs);
  socket.write(word);
  return text(socket);
}

export interface Status {
  readonly role: "silent" | "looking" | "follower" | "leader";
  readonly zxid: bigint;
  readonly znodes?: number;
  readonly error?: string;
}

export async function status(endpoint: Endpoint): Promise<Status> {
  try {
    const answer = await ask(endpoint, "srvr");
    const mode = /^Mode: (\w+)/m.exec(answer)?.[1];
    const zxid = BigInt(/^Zxid: (0x\w+)/m.exec(answer)?.[1] ?? 0);
    if (mode === "leader" || mode === "follower")
      return { role: mode, zxid, znodes: Number(/^Node count: (\d+)/m.exec(answer)?.[1]) };
    return { role: answer ? "looking" : "silent", zxid };
  } catch (error) {
    return { role: "silent", zxid: 0n, error: (error as Error).message };
  }
}
