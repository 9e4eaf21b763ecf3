// Reads the keytab format that MIT Kerberos, Heimdal and Active Directory write.
import { AES_TYPES } from "./aes";

export interface ServiceKey {
  readonly principal: string;
  readonly version: number;
  readonly type: number;
  readonly key: Buffer;
}

const FORMAT = 0x0502;

function readEntry(entry: Buffer): ServiceKey {
  let offset = 0;
  const number = (length: number): number => entry.readUIntBE((offset += length) - length, length);
  const counted = (length = number(2)): Buffer => entry.subarray(offset, (offset += length));
  const [realm, ...parts] = Array.from({ length: number(2) + 1 }, () => counted().toString());
  offset += 8; // The name's type, and a timestamp.
  const [shortVersion, type, key] = [number(1), number(2), counted()];
  const longVersion = entry.length - offset >= 4 ? number(4) : 0;
  return { principal: `${parts.join("/")}@${realm}`, version: longVersion || shortVersion, type, key };
}

/** The newest keys first. Absent if the bytes are not a keytab. */
export function readKeytab(bytes: Buffer): ServiceKey[] | undefined {
  const keys: ServiceKey[] = [];
  try {
    if (bytes.readUInt16BE() !== FORMAT) return undefined;
    for (let offset = 2; offset < bytes.length;) {
      // A negative size marks the hole that a removed entry left.
      const size = bytes.readInt32BE(offset);
      const end = offset + 4 + Math.abs(size);
      if (end > bytes.length) return undefined;
      if (size > 0) keys.push(readEntry(bytes.subarray(offset + 4, end)));
      offset = end;
    }
  } catch {
    return undefined;
  }
  return keys.sort((a, b) => b.version - a.version);
}

export function loginKey(keys: readonly ServiceKey[], principal: string | undefined): ServiceKey | undefined {
  return keys.find((one) => one.principal === principal && one.type === AES_TYPES[one.key.length]);
}
