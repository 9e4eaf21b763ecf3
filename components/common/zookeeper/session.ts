// A ZooKeeper client with the few requests that the steward and the command send. No Node library supports reconfig or
// TLS.
import type { Socket } from "node:net";
import { dial, type Endpoint } from "./connection";
import { digestResponse } from "./digest-md5";
import { type Field, frame, Reader } from "./jute";
import { saslTokens } from "./kerberos/ticket";

const OP = {
  create: 1,
  delete: 2,
  exists: 3,
  getData: 4,
  setData: 5,
  getAcl: 6,
  setAcl: 7,
  getChildren: 8,
  multi: 14,
  reconfig: 16,
  createContainer: 19,
  createTtl: 21,
  auth: 100,
  countDescendants: 104,
  sasl: 102,
  close: -11,
};
/** The timeout of one call. */
export const CALL_MS = 10_000;
const AUTH_XID = -4;
const ANY_VERSION = -1;

export const CODES = {
  SystemError: -1,
  RuntimeInconsistency: -2,
  DataInconsistency: -3,
  ConnectionLoss: -4,
  MarshallingError: -5,
  Unimplemented: -6,
  OperationTimeout: -7,
  BadArguments: -8,
  UnknownSession: -12,
  NewConfigNoQuorum: -13,
  ReconfigInProgress: -14,
  ApiError: -100,
  NoNode: -101,
  NoAuth: -102,
  BadVersion: -103,
  NoChildrenForEphemerals: -108,
  NodeExists: -110,
  NotEmpty: -111,
  SessionExpired: -112,
  InvalidCallback: -113,
  InvalidAcl: -114,
  AuthFailed: -115,
  SessionMoved: -118,
  NotReadOnly: -119,
  EphemeralOnLocalSession: -120,
  NoWatcher: -121,
  RequestTimeout: -122,
  ReconfigDisabled: -123,
  SessionClosedRequireSaslAuth: -124,
  QuotaExceeded: -125,
  Throttled: -127,
};

export class ZooKeeperError extends Error {
  constructor(readonly code: number) {
    super(`ZooKeeper answered ${Object.entries(CODES).find(([, known]) => known === code)?.[0] ?? code}`);
  }
}

/** For `.catch`: turns an expected error into `undefined`. */
export const unless =
  (...codes: number[]) =>
  (error: unknown): undefined => {
    if (error instanceof ZooKeeperError && codes.includes(error.code)) return undefined;
    throw error;
  };

export interface Acl {
  readonly perms: number;
  readonly scheme: string;
  readonly id: string;
}

export type Mode = "persistent" | "ephemeral" | "container" | { readonly ttl: bigint };
const FLAGS = { persistent: 0, ephemeral: 1, container: 4, ttl: 5 };

export interface Stat {
  /** The zxid that created the znode. */
  readonly born: bigint;
  /** The version of the znode's data. */
  readonly version: number;
  readonly bytes: number;
  readonly ephemeral: boolean;
  readonly children: number;
  /** How many children the znode has ever had. The next sequential child gets this number. */
  readonly counter: number;
}

function readStat(reply: Reader): Stat {
  const stat = reply.take(60);
  const children = stat.readInt32BE(56);
  // The `cversion` that a client gets counts both creates and deletes.
  return {
    born: stat.readBigInt64BE(0),
    version: stat.readInt32BE(32),
    bytes: stat.readInt32BE(52),
    ephemeral: stat.readBigInt64BE(44) !== 0n,
    children,
    counter: ((stat.readInt32BE(36) + children) >>> 0) / 2,
  };
}

export const readAcl = (from: Reader): Acl[] =>
  from.vector(() => ({ perms: from.int(), scheme: from.string(), id: from.string() }));

const aclFields = (acl: readonly Acl[]): Field[][] => acl.map(({ perms, scheme, id }) => [perms, scheme, id]);

export class Session {
  private readonly socket: Socket;
  /** A server answers in the order of the requests. */
  private readonly waiting: { resolve: (reply: Reader) => void; reject: (error: Error) => void }[] = [];
  private received = Buffer.alloc(0);
  private xid = 0;
  private lost?: Error;

  /** `beforeCall` is awaited before each request. */
  constructor(
    private readonly endpoint: Endpoint,
    private readonly beforeCall?: () => Promise<void>,
  ) {
    this.socket = dial(endpoint, CALL_MS)
      .on("data", (chunk: Buffer) => this.receive(chunk))
      .on("error", (error) => (this.lost = error))
      .on("close", () => {
        this.lost ??= new Error(`${endpoint.host} closed the connection`);
        for (const { reject } of this.waiting.splice(0)) reject(this.lost);
      });
  }

  private receive(chunk: Buffer): void {
    this.received = Buffer.concat([this.received, chunk]);
    while (this.received.length >= 4 && this.received.length >= 4 + this.received.readInt32BE()) {
      const end = 4 + this.received.readInt32BE();
      this.waiting.shift()?.resolve(new Reader(this.received.subarray(4, end)));
      this.received = this.received.subarray(end);
    }
  }

  private send(...fields: Field[]): Promise<Reader> {
    if (this.lost) return Promise.reject(this.lost);
    this.socket.write(frame(...fields));
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  private async call(op: number, ...fields: Field[]): Promise<Reader> {
    await this.beforeCall?.();
    const reply = await this.send(op === OP.auth ? AUTH_XID : ++this.xid, op, ...fields);
    const code = reply.take(16).readInt32BE(12);
    if (code !== 0) throw new ZooKeeperError(code);
    return reply;
  }

  /** Opens the session, and logs in with the endpoint's ticket or password. */
  async open(): Promise<void> {
    const { serviceKey, login } = this.endpoint;
    await this.send(0, 0n, CALL_MS, 0n, Buffer.alloc(16), false);
    for (const token of serviceKey ? saslTokens(serviceKey) : []) await this.call(OP.sasl, token);
    if (!login) return;
    const challenge = await this.call(OP.sasl, Buffer.alloc(0));
    await this.call(OP.sasl, digestResponse(login, challenge.buffer()));
  }

  /** Opens the session, and adds a digest identity for the ACLs. */
  async logIn(user: string, password: string): Promise<void> {
    await this.open();
    await this.call(OP.auth, 0, "digest", `${user}:${password}`);
  }

  create(path: string, data: Buffer | null, acl: readonly Acl[], mode: Mode = "persistent"): Promise<unknown> {
    const fields = [path, data, aclFields(acl)];
    if (typeof mode === "object") return this.call(OP.createTtl, ...fields, FLAGS.ttl, mode.ttl);
    return this.call(mode === "container" ? OP.createContainer : OP.create, ...fields, FLAGS[mode]);
  }

  /** Creates and deletes the znode many times, in one transaction. */
  async createAndDelete(path: string, acl: readonly Acl[], times: number): Promise<void> {
    const part = (op: number, ...fields: Field[]): Field[] => [op, false, -1, ...fields];
    const pair = [...part(OP.create, path, null, aclFields(acl), 0), ...part(OP.delete, path, ANY_VERSION)];
    const reply = await this.call(OP.multi, ...Array.from({ length: times }, () => pair).flat(), -1, true, -1);
    // If a multi fails, each part's result is an error. The first code other than 0 is that of the part at fault.
    while (reply.int() === -1 && !reply.take(5)[0]) {
      const code = reply.int();
      if (code !== 0) throw new ZooKeeperError(code);
    }
  }

  async read(path: string): Promise<Stat & { data: Buffer }> {
    const reply = await this.call(OP.getData, path, false);
    return { data: reply.buffer(), ...readStat(reply) };
  }

  write(path: string, data: Buffer | null, version = ANY_VERSION): Promise<unknown> {
    return this.call(OP.setData, path, data, version);
  }

  delete(path: string, version = ANY_VERSION): Promise<unknown> {
    return this.call(OP.delete, path, version);
  }

  async children(path: string): Promise<string[]> {
    const reply = await this.call(OP.getChildren, path, false);
    return reply.vector(() => reply.string());
  }

  async stat(path: string): Promise<Stat> {
    return readStat(await this.call(OP.exists, path, false));
  }

  async countChildren(path: string): Promise<number> {
    return (await this.stat(path)).children;
  }

  /** The server visits all of its znodes for this, whatever the path. */
  async countDescendants(path: string): Promise<number> {
    return (await this.call(OP.countDescendants, path)).int();
  }

  async acl(path: string): Promise<{ acl: Acl[]; version: number }> {
    const reply = await this.call(OP.getAcl, path);
    return { acl: readAcl(reply), version: reply.take(44).readInt32BE(40) };
  }

  setAcl(path: string, acl: readonly Acl[], version = ANY_VERSION): Promise<unknown> {
    return this.call(OP.setAcl, path, aclFields(acl), version);
  }

  /** Fails unless the membership is still at `fromVersion`. */
  reconfig(serverLines: readonly string[], fromVersion: bigint): Promise<unknown> {
    return this.call(OP.reconfig, null, null, serverLines.join(","), fromVersion);
  }

  async close(): Promise<void> {
    // If the session cannot be closed, it expires by itself.
    await this.call(OP.close).catch(() => undefined);
    this.socket.destroy();
  }
}
