// The sending half of aes128- and aes256-cts-hmac-sha1-96 (RFC 3961 and 3962).
import { createCipheriv, createHmac, randomBytes } from "node:crypto";

/** Kerberos's numbers for the two encryption types, by key length. */
export const AES_TYPES: Record<number, number> = { 16: 17, 32: 18 };

const BLOCK = 16;
const PURPOSE = { checksum: 0x99, encryption: 0xaa, integrity: 0x55 };

/** Stretches `input` to one block: copies of it, each rotated 13 bits further, summed in ones' complement. */
export function fold(input: Buffer): Buffer {
  const bits = [...input].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  let copies = "";
  for (let turn = 0; turn === 0 || copies.length % 128 !== 0; turn++) {
    const cut = bits.length - ((13 * turn) % bits.length);
    copies += bits.slice(cut) + bits.slice(0, cut);
  }
  let sum = (copies.match(/.{128}/g) ?? []).reduce((total, block) => total + BigInt(`0b${block}`), 0n);
  while (sum >> 128n) sum = BigInt.asUintN(128, sum) + (sum >> 128n);
  return Buffer.from(sum.toString(16).padStart(32, "0"), "hex");
}

function cbc(key: Buffer, blocks: Buffer): Buffer {
  return createCipheriv(`aes-${key.length * 8}-cbc`, key, Buffer.alloc(BLOCK)).update(blocks);
}

/** CBC with ciphertext stealing, for more than one block. */
export function cts(key: Buffer, plain: Buffer): Buffer {
  const whole = cbc(key, Buffer.concat([plain], Math.ceil(plain.length / BLOCK) * BLOCK));
  const swapped = [whole.subarray(0, -2 * BLOCK), whole.subarray(-BLOCK), whole.subarray(-2 * BLOCK, -BLOCK)];
  return Buffer.concat(swapped, plain.length);
}

/** Each block is the encryption of the one before, which is what CBC makes of trailing zeros. */
export function derive(key: Buffer, constant: Buffer): Buffer {
  return cbc(key, Buffer.concat([fold(constant)], key.length));
}

function keyFor(key: Buffer, usage: number, purpose: keyof typeof PURPOSE): Buffer {
  return derive(key, Buffer.of(0, 0, 0, usage, PURPOSE[purpose]));
}

const hmac = (key: Buffer, data: Buffer): Buffer => createHmac("sha1", key).update(data).digest().subarray(0, 12);

export function checksum(key: Buffer, usage: number, data: Buffer): Buffer {
  return hmac(keyFor(key, usage, "checksum"), data);
}

export function encrypt(key: Buffer, usage: number, data: Buffer): Buffer {
  const plain = Buffer.concat([randomBytes(BLOCK), data]);
  return Buffer.concat([cts(keyFor(key, usage, "encryption"), plain), hmac(keyFor(key, usage, "integrity"), plain)]);
}
