// As much of ASN.1's DER encoding as a Kerberos ticket needs.

function bigEndian(value: number): number[] {
  return value < 256 ? [value] : [...bigEndian(Math.floor(value / 256)), value % 256];
}

function tagged(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const length = bigEndian(content.length);
  return Buffer.concat([Buffer.of(tag, ...(content.length < 128 ? [] : [128 + length.length]), ...length), content]);
}

export function integer(value: number): Buffer {
  const bytes = bigEndian(value);
  return tagged(0x02, Buffer.of(...((bytes[0] ?? 0) < 128 ? [] : [0]), ...bytes));
}

export const NO_FLAGS = tagged(0x03, Buffer.alloc(5));
export const octets = (bytes: Buffer): Buffer => tagged(0x04, bytes);
export const text = (value: string): Buffer => tagged(0x1b, Buffer.from(value));
export const time = (date: Date): Buffer => tagged(0x18, Buffer.from(date.toISOString().replace(/[-:T]|\.\d+/g, "")));
export const sequence = (items: Buffer[]): Buffer => tagged(0x30, ...items);
export const application = (number: number, ...parts: Buffer[]): Buffer => tagged(0x60 + number, ...parts);

/** A sequence whose fields are tagged with their numbers. */
export function fields(byNumber: Record<number, Buffer>): Buffer {
  return sequence(Object.entries(byNumber).map(([number, value]) => tagged(0xa0 + Number(number), value)));
}
