// Finds the largest subtrees with a bounded amount of a member's time.
import { setTimeout as pause } from "node:timers/promises";
import { CODES, type Session, unless } from "../../components/common/zookeeper/session";

export interface Subtree {
  readonly path: string;
  /** The number of znodes, including the top one. */
  readonly znodes: number;
  readonly children: number;
  /** If this is false, `znodes` is a lower bound. */
  readonly isExact: boolean;
}

export type Tree = Pick<Session, "children" | "countChildren" | "countDescendants">;

/** Each count makes the member visit all its znodes. This many visits take it a second or two. */
const MOST_LOOKS = 30_000_000;
const MOST_COUNTS = 300;
const MOST_CHILDREN = 1000;
const MOST_OPENED = 30;

const largestFirst = (a: Subtree, b: Subtree): number => b.znodes - a.znodes || (a.path < b.path ? -1 : 1);

interface Largest {
  readonly subtrees: Subtree[];
  /** The listed subtrees whose children were not examined. */
  readonly unopened: string[];
  /** How many subtrees were seen but not counted, whether they are listed or not. */
  readonly uncounted: number;
}

export async function largestSubtrees(tree: Tree, rows: number): Promise<Largest> {
  const znodes = 1 + (await tree.countDescendants("/"));
  const found: Subtree[] = [{ path: "/", znodes, children: await tree.countChildren("/"), isExact: true }];
  const isOpened = new Map<string, boolean>();
  let counts = Math.min(MOST_COUNTS, Math.floor(MOST_LOOKS / znodes));

  /** Counts one subtree, and then pauses for as long as that took, to leave the member time for its other clients. */
  async function measure({ path, children, ...rest }: Subtree): Promise<Subtree> {
    if (counts-- <= 0) return { path, children, ...rest };
    const started = performance.now();
    const below = (await tree.countDescendants(path).catch(unless(CODES.NoNode))) ?? 0;
    await pause(performance.now() - started);
    return { path, children, znodes: 1 + below, isExact: true };
  }

  async function open(parent: Subtree): Promise<boolean> {
    if (parent.children > MOST_CHILDREN || isOpened.size >= MOST_OPENED) return false;
    const peek = async (name: string): Promise<Subtree> => {
      const path = `${parent.path.replace(/\/$/, "")}/${name}`;
      const children = (await tree.countChildren(path).catch(unless(CODES.NoNode))) ?? 0;
      return { path, children, znodes: 1 + children, isExact: false };
    };
    const names = (await tree.children(parent.path).catch(unless(CODES.NoNode))) ?? [];
    const branches = (await Promise.all(names.map(peek))).filter(({ children }) => children > 0).sort(largestFirst);
    // One wide subtree must not use up the counts that the others need.
    if (parent.path !== "/" && branches.length > counts / 2) return false;
    for (const branch of branches) found.push(await measure(branch));
    return true;
  }

  for (;;) {
    const subtrees = found.sort(largestFirst).slice(0, rows);
    const next = subtrees.find(
      ({ path, znodes, children, isExact }) => !isOpened.has(path) && (!isExact || znodes > 1 + children),
    );
    if (!next) {
      const unopened = subtrees.map(({ path }) => path).filter((path) => isOpened.get(path) === false);
      return { subtrees, unopened, uncounted: found.filter(({ isExact }) => !isExact).length };
    }
    isOpened.set(next.path, await open(next));
  }
}
