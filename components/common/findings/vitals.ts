// What findings are made from, and what a finding is.
import type { Topic } from "../contract/failure";
import type { Amounts } from "../contract/heap";

export interface MemberVitals {
  readonly pod: string;
  /** The limits that the member runs with. A `maxClientCnxns` of 0 means no limit. */
  readonly heapBytes: number;
  readonly maxBuffer: number;
  readonly maxClientCnxns: number;
  /** The member's answers to these four-letter words, if it gave any. */
  readonly mntr?: string;
  readonly cons?: string;
  readonly wchc?: string;
  readonly disk?: { readonly usedBytes: number; readonly sizeBytes: number };
  /** The last time that the member's container ended and was started again in the same pod. */
  readonly restart?: { readonly time: number; readonly message: string; readonly topic: Topic };
  /** Set on a leader that was sent a transaction, and had committed nothing some seconds later. */
  readonly commitsNothing?: boolean;
}

export interface Measured {
  readonly path: string;
  readonly amount: number;
}

/** What only a reading of the whole tree can show. Each list has the largest entry first. */
export interface TreeSummary {
  /** The largest subtrees. `bytes` includes the paths. */
  readonly subtrees: readonly (Amounts & { readonly path: string })[];
  /** The bytes that it takes to list a znode's children. */
  readonly lists: readonly Measured[];
  /** The bytes of a znode's data. */
  readonly data: readonly Measured[];
  /** The number of a znode's next sequential child. */
  readonly counters: readonly Measured[];
  /** For each tenant, some of its znodes that other tenants can write to. */
  readonly exposed: ReadonlyMap<string, readonly string[]>;
}

export interface Vitals {
  readonly members: readonly MemberVitals[];
  readonly certificate?: { readonly secretName: string; readonly expires: number };
  /** The pods at those addresses that `suspects` names, as NAMESPACE/NAME. */
  readonly podsByAddress?: ReadonlyMap<string, string | undefined>;
  /** Only `doctor` reads the tree. */
  readonly tree?: TreeSummary;
  readonly now: number;
}

export interface Finding {
  /** The finding's heading in docs/runbook.md. */
  readonly topic: Topic;
  /** It names the culprit, the limit and the fix. */
  readonly message: string;
}

export const withRunbook = ({ message, topic }: Finding): string => `${message} See docs/runbook.md#${topic}`;
