// Reads a ZooKeeper file record by record, so that its size does not matter.
import { Reader } from "../jute";

export class DamagedFile extends Error {}

const MODULUS = 65521;
/** The most bytes that can be added up before the sums could pass 2^31. */
const RUN = 3800;

/** Node has no Adler-32, which is ZooKeeper's checksum. */
export function adler32(bytes: Uint8Array, before = 1): number {
  let [low, high] = [before & 0xffff, before >>> 16];
  for (let index = 0; index < bytes.length; low %= MODULUS, high %= MODULUS) {
    for (const end = Math.min(index + RUN, bytes.length); index < end; index++) high += low += bytes[index] ?? 0;
  }
  return high * 0x10000 + low;
}

export class RecordStream {
  private readonly chunks: AsyncIterator<Buffer>;
  private rest: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Buffer>) {
    this.chunks = source[Symbol.asyncIterator]();
  }

  /** Returns fewer than `length` bytes only at the file's end. */
  async upTo(length: number): Promise<Buffer> {
    const parts = [this.rest];
    for (let held = this.rest.length; held < length;) {
      const next = await this.chunks.next();
      if (next.done) break;
      held += next.value.length;
      parts.push(next.value);
    }
    const all = parts.length > 1 ? Buffer.concat(parts) : this.rest;
    this.rest = all.subarray(length);
    return all.subarray(0, length);
  }

  async close(): Promise<void> {
    await this.chunks.return?.();
  }
}

/** A stream for a snapshot, which must be complete, and whose checksum covers all bytes before it. */
export class CheckedStream extends RecordStream {
  checksum = 1;

  async take(length: number): Promise<Buffer> {
    const bytes = await this.upTo(length);
    if (bytes.length < length) throw new DamagedFile("it is cut short");
    this.checksum = adler32(bytes, this.checksum);
    return bytes;
  }

  async fields(length: number): Promise<Reader> {
    return new Reader(await this.take(length));
  }

  async int(): Promise<number> {
    return (await this.take(4)).readInt32BE();
  }

  async buffer(): Promise<Buffer | null> {
    const length = await this.int();
    return length < 0 ? null : this.take(length);
  }

  async string(): Promise<string> {
    return (await this.buffer())?.toString() ?? "";
  }
}
