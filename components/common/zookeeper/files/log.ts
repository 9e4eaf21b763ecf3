// Reads ZooKeeper's transaction logs.
import { Reader } from "../jute";
import { type Acl, type Mode, readAcl } from "../session";
import { adler32, RecordStream } from "./stream";

export type Change = { readonly path: string } & (
  | {
      readonly op: "create";
      readonly data: Buffer | null;
      readonly acl: Acl[];
      readonly mode: Mode;
      /** The parent's sequence counter after this create. */
      readonly counter: number;
    }
  | { readonly op: "set"; readonly data: Buffer | null }
  | { readonly op: "setAcl"; readonly acl: Acl[]; readonly version: number }
  /** An ephemeral znode expires with its session. */
  | { readonly op: "delete" | "expire" }
);

export interface Transaction {
  readonly zxid: bigint;
  /** The transaction's time in milliseconds, by the leader's clock. */
  readonly time: number;
  readonly session: bigint;
  readonly changes: readonly Change[];
  /** The transaction's last bytes. Unless digests are turned off, they are the digest of the leader's tree after it. */
  readonly tail: Buffer;
  /**
   * Whether the transaction has a digest and changes no znode. `tail` is then also the digest of the tree before it.
   */
  readonly keepsDigest: boolean;
}

const TYPES = {
  ...{ closeSession: -11, error: -1, create: 1, delete: 2, setData: 5, setAcl: 7, multi: 14, create2: 15 },
  ...{ createSession: -10, createContainer: 19, deleteContainer: 20, createTtl: 21 },
};
const FILE_HEADER = 16;
const DIGEST = 12;

function creation(type: number, body: Reader): Change {
  const fields = { op: "create", path: body.string(), data: body.nullable(), acl: readAcl(body) } as const;
  if (type === TYPES.createContainer) return { ...fields, counter: body.int(), mode: "container" };
  if (type === TYPES.createTtl) return { ...fields, counter: body.int(), mode: { ttl: body.long() } };
  return { ...fields, mode: body.take(1)[0] ? "ephemeral" : "persistent", counter: body.int() };
}

function changesIn(type: number, body: Reader): Change[] {
  switch (type) {
    case TYPES.create:
    case TYPES.create2:
    case TYPES.createContainer:
    case TYPES.createTtl:
      return [creation(type, body)];
    case TYPES.delete:
    case TYPES.deleteContainer:
      return [{ op: "delete", path: body.string() }];
    case TYPES.setData:
      return [{ op: "set", path: body.string(), data: body.nullable() }];
    case TYPES.setAcl:
      return [{ op: "setAcl", path: body.string(), acl: readAcl(body), version: body.int() }];
    case TYPES.closeSession:
      // A server can be set to leave out the list of the session's ephemeral znodes. At most a digest follows then.
      return body.left > 0 && body.left !== DIGEST ? body.vector(() => ({ op: "expire", path: body.string() })) : [];
    case TYPES.multi: {
      const parts = body.vector(() => [body.int(), new Reader(body.buffer())] as const);
      // A multi that failed changes nothing, although the parts before the failure are logged as if they had worked.
      return parts.some(([part]) => part === TYPES.error) ? [] : parts.flatMap((part) => changesIn(...part));
    }
    default:
      return [];
  }
}

/**
 * Stops at the zeros that pad the file, or at an incomplete record. The caller must find out whether transactions are
 * missing.
 */
export async function* transactionsIn(source: AsyncIterable<Buffer>): AsyncGenerator<Transaction> {
  const stream = new RecordStream(source);
  try {
    await stream.upTo(FILE_HEADER);
    for (let head; (head = await stream.upTo(12)).length === 12 && head.readInt32BE(8) > 0;) {
      const bytes = (await stream.upTo(head.readInt32BE(8) + 1)).subarray(0, -1);
      if (adler32(bytes) !== head.readUInt32BE(4)) return;
      const body = new Reader(bytes);
      const [session, , zxid, time] = [body.long(), body.int(), body.long(), Number(body.long())];
      const type = body.int();
      // The start or end of a session holds only one number: a timeout, or the length of an empty list.
      const isBare = (type === TYPES.createSession || type === TYPES.closeSession) && body.left === 4 + DIGEST;
      const changes = changesIn(type, body);
      yield { session, zxid, time, changes, tail: bytes.subarray(-DIGEST), keepsDigest: isBare && !changes[0] };
    }
  } finally {
    await stream.close();
  }
}
