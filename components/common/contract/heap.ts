// How much heap ZooKeeper's data takes, and the default quota that follows from it. docs/benchmark.md has the
// measurements.
import { defaultHeapMiB, MiB } from "../values/quantity";

/** A tenant's quota, or its use of one. `bytes` counts the znodes' data, and not their names. */
export interface Amounts {
  readonly znodes: number;
  readonly bytes: number;
}

/** Anything that is fuller than this is reported. */
export const NEARLY_FULL = 0.8;

/** The heap that a server needs with no data. */
const BASE_BYTES = 32 * MiB;
/** The heap that a znode takes, beside its path and its data. */
const ZNODE_BYTES = 340;
/** A quota cannot limit the length of paths, so the default quota assumes this length. */
const PATH_BYTES = 110;
const WATCH_BYTES = 400;
/** A tenant may fill this share of the heap with data, and the same share again with the znodes themselves. */
const SHARE = 0.3;

/** `bytes` includes the paths here, as ZooKeeper's `approximate_data_size` does. */
export const heapTakenBy = ({ znodes, bytes }: Amounts): number => znodes * ZNODE_BYTES + bytes;

export const heapInUse = (tree: Amounts, watches: number): number =>
  BASE_BYTES + heapTakenBy(tree) + watches * WATCH_BYTES;

/**
 * How many watches are a risk. A watch holds its path, and this many with paths of 8 KiB would fill a quarter of the
 * heap.
 */
export const manyWatches = (heapBytes: number): number => Math.floor(heapBytes / 4 / 8192);

export function defaultQuota(heapBytes: number): Amounts {
  const share = Math.max(MiB, (heapBytes - BASE_BYTES) * SHARE);
  return {
    znodes: Math.floor(share / (ZNODE_BYTES + PATH_BYTES) / 1000) * 1000,
    bytes: Math.floor(share / MiB) * MiB,
  };
}

/** The smallest memory limit whose default heap is enough, in bytes and in steps of 256Mi. */
export function memoryWhere(isEnough: (heapBytes: number) => boolean): number {
  let memory = 512 * MiB;
  while (!isEnough(defaultHeapMiB(memory) * MiB)) memory += 256 * MiB;
  return memory;
}
