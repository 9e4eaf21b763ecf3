// ZooKeeper's wire encoding: big-endian numbers, and a length before anything of variable size.

/** A number is 32 bits and a bigint 64. An array is a vector of records. */
export type Field = number | bigint | boolean | string | Buffer | null | Field[][];

function encodeField(field: Field): Buffer {
  if (field === null) return encodeField(-1);
  if (typeof field === "boolean") return Buffer.of(Number(field));
  if (typeof field === "string") return encodeField(Buffer.from(field));
  if (Array.isArray(field)) return Buffer.concat([encodeField(field.length), ...field.flat().map(encodeField)]);
  if (Buffer.isBuffer(field)) return Buffer.concat([encodeField(field.length), field]);
  const bytes = Buffer.alloc(typeof field === "bigint" ? 8 : 4);
  if (typeof field === "bigint") bytes.writeBigInt64BE(field);
  else bytes.writeInt32BE(field);
  return bytes;
}

export function frame(...fields: Field[]): Buffer {
  return encodeField(Buffer.concat(fields.map(encodeField)));
}

export class Reader {
  private offset = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    this.offset += length;
    return this.bytes.subarray(this.offset - length, this.offset);
  }

  int(): number {
    return this.take(4).readInt32BE();
  }

  long(): bigint {
    return this.take(8).readBigInt64BE();
  }

  get left(): number {
    return this.bytes.length - this.offset;
  }

  nullable(): Buffer | null {
    const length = this.int();
    return length < 0 ? null : this.take(length);
  }

  buffer(): Buffer {
    return this.nullable() ?? Buffer.alloc(0);
  }

  string(): string {
    return this.buffer().toString();
  }

  vector<Item>(read: () => Item): Item[] {
    return Array.from({ length: Math.max(0, this.int()) }, read);
  }
}
