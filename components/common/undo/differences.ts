// Compares the live subtree with its past, and lists the writes that would make them equal. It changes nothing.
import { aclText, OPEN } from "../zookeeper/acl";
import type { StoredZnode } from "../zookeeper/files/snapshot";
import { type Acl, CODES, type Mode, type Session, type Stat, unless } from "../zookeeper/session";
import { parentOf, type Past } from "./past";

/** `bytes` is what the write adds to the subtree's data. A `version` is the one that the comparison saw. */
export type Write = { readonly path: string; readonly bytes: number } & (
  | { readonly op: "delete"; readonly version: number }
  | { readonly op: "create"; readonly data: Buffer | null; readonly acl: readonly Acl[]; readonly mode: Mode }
  | {
      readonly op: "change";
      readonly data?: { readonly to: Buffer | null; readonly version: number };
      readonly acl?: { readonly to: readonly Acl[]; readonly version: number };
    }
  /** Raises the counter that numbers sequential children, so that no name is handed out twice. */
  | { readonly op: "count"; readonly counter: number; readonly missing: number }
);
type Change = Extract<Write, { op: "change" }>;

export interface Differences {
  /** The writes, in the order in which they are to be made. */
  readonly writes: readonly Write[];
  /** How many ephemeral znodes are left alone. */
  readonly spared: number;
}

/** How many requests are in flight at once. Other clients' requests queue behind them. */
export const BATCH = 32;
/**
 * A sequence counter can only be raised by creating znodes. More creates than this are spent only on a parent that had
 * sequential children.
 */
const CHEAP_COUNT = 100_000;

export const isSameData = (now: Buffer, then: Buffer | null): boolean => now.equals(then ?? Buffer.alloc(0));

class Comparison {
  /** The live znodes. Each parent comes before its children. */
  readonly live = new Map<string, Stat>();
  readonly changes: Change[] = [];

  constructor(
    private readonly session: Session,
    private readonly past: Past,
    private readonly onProgress: (znodes: number) => void,
  ) {}

  private async compare(path: string, { data, acl = OPEN }: StoredZnode): Promise<Stat> {
    const [{ data: dataNow, ...stat }, now] = await Promise.all([this.session.read(path), this.session.acl(path)]);
    const change = {
      data: isSameData(dataNow, data) ? undefined : { to: data, version: stat.version },
      acl: aclText(now.acl) === aclText(acl) ? undefined : { to: acl, version: now.version },
    };
    if (!stat.ephemeral && (change.data ?? change.acl))
      this.changes.push({ op: "change", path, bytes: (data?.length ?? 0) - stat.bytes, ...change });
    return stat;
  }

  private async visit(path: string): Promise<string[]> {
    const then = this.past.znodes.get(path);
    const stat = await (then ? this.compare(path, then) : this.session.stat(path));
    this.onProgress(this.live.set(path, stat).size);
    return stat.children > 0 ? (await this.session.children(path)).map((child) => `${path}/${child}`) : [];
  }

  async walk(paths: readonly string[]): Promise<void> {
    for (let start = 0; start < paths.length; start += BATCH) {
      const visits = paths.slice(start, start + BATCH).map((path) => this.visit(path).catch(unless(CODES.NoNode)));
      await this.walk((await Promise.all(visits)).flatMap((children) => children ?? []));
    }
  }
}

/** The deletes, children first. An ephemeral znode is not deleted, and neither are its parents. */
function deletes(live: ReadonlyMap<string, Stat>, { znodes }: Past): Write[] {
  const needed = new Set<string>();
  return [...live].reverse().flatMap(([path, { ephemeral, version, bytes }]): Write[] => {
    if (ephemeral || needed.has(path)) needed.add(path).add(parentOf(path));
    return needed.has(path) || znodes.has(path) ? [] : [{ op: "delete", path, version, bytes: -bytes }];
  });
}

/** The creates, parents first. Nothing can be created below a path that an ephemeral znode now has. */
function creates(live: ReadonlyMap<string, Stat>, { znodes }: Past): Write[] {
  const taken = new Set([...live].flatMap(([path, { ephemeral }]) => (ephemeral ? [path] : [])));
  return [...znodes]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, { data, acl = OPEN, mode }]): Write[] => {
      if (taken.has(parentOf(path))) taken.add(path);
      return live.has(path) || taken.has(path)
        ? []
        : [{ op: "create", path, data, acl, mode, bytes: data?.length ?? 0 }];
    });
}

function counts(live: ReadonlyMap<string, Stat>, past: Past, made: readonly Write[]): Write[] {
  const reached = new Map([...live].flatMap(([path, stat]) => (stat.ephemeral ? [] : [[path, stat.counter]])));
  for (const { path } of made) reached.set(path, 0).set(parentOf(path), (reached.get(parentOf(path)) ?? 0) + 1);
  return [...past.counters].flatMap(([path, counter]): Write[] => {
    const missing = counter - (reached.get(path) ?? counter);
    const isWorthIt = missing > 0 && past.znodes.has(path) && (missing <= CHEAP_COUNT || past.numbered.has(path));
    return isWorthIt ? [{ op: "count", path, counter, missing, bytes: 0 }] : [];
  });
}

/**
 * Lists the writes. Those that free space come first, so that a quota is not exceeded. Changes of ACLs come last, so
 * that an undo which stops before them has taken no right from any client.
 */
export async function differences(
  session: Session,
  past: Past,
  top: string,
  onProgress: (znodes: number) => void,
): Promise<Differences> {
  const comparison = new Comparison(session, past, onProgress);
  await comparison.walk([top]);
  const { live } = comparison;
  const changes = comparison.changes.toSorted((a, b) => a.bytes - b.bytes);
  const made = creates(live, past);
  const writes = [
    ...deletes(live, past),
    ...changes.filter(({ acl }) => !acl),
    ...made,
    ...counts(live, past, made),
    ...changes.filter(({ acl }) => acl),
  ];
  return { writes, spared: [...live.values()].filter(({ ephemeral }) => ephemeral).length };
}
