export const MiB = 2 ** 20;
export const GiB = 2 ** 30;

const BINARY_UNITS = { Ti: 2 ** 40, Gi: GiB, Mi: MiB, Ki: 2 ** 10 };
const DECIMAL_UNITS = { T: 1e12, G: 1e9, M: 1e6, k: 1e3 };
const UNITS: Record<string, number> = { ...BINARY_UNITS, ...DECIMAL_UNITS };

/** The bytes in a Kubernetes quantity, or NaN. */
export function toBytes(quantity: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([KMGT]i|[kMGT])?$/.exec(quantity) ?? [];
  return Math.ceil(Number(amount) * (UNITS[unit ?? ""] ?? 1));
}

/** Spells a size as the API server would, so that equal sizes restart nothing and show no drift. */
export function fromBytes(bytes: number): string {
  const exact = Object.entries(UNITS).filter(([, size]) => bytes % size === 0);
  const [unit, size] = exact.sort((a, b) => b[1] - a[1])[0] ?? ["", 1];
  return `${bytes / size}${unit}`;
}

/** A size for people to read, with at most one decimal. */
export function aboutBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))}${["B", "Ki", "Mi", "Gi", "Ti"][power]}`;
}

/** The Kubernetes quantity that someone meant by `2g`, `2GB` or `512m`. */
export function respell(size: string): string | undefined {
  const [, amount, prefix] = /^(\d+(?:\.\d+)?) ?([kmgt])i?b?$/i.exec(size) ?? [];
  return prefix && `${amount}${prefix.toUpperCase()}i`;
}

/** The thousandths of a core in a CPU quantity, or NaN. */
export function toMillicores(quantity: string): number {
  const [, cores, milli] = /^(?:(\d*\.?\d{1,3})|(\d+) ?m)$/.exec(quantity) ?? [];
  return milli ? Number(milli) : Math.round(Number(cores) * 1000);
}

export function fromMillicores(milli: number): string {
  return milli % 1000 === 0 ? `${milli / 1000}` : `${milli}m`;
}

/** Beside its heap, the JVM needs room for classes, compiled code, thread stacks and buffers. */
export const defaultHeapMiB = (limit: number): number => Math.floor(Math.min(limit * 0.75, limit - 192 * MiB) / MiB);
