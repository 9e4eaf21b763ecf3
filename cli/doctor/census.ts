// Computes a tree's totals from a snapshot's znodes and the changes after it. Each table keeps only its largest
// entries, so memory does not grow with the tree, and the totals are close but not exact.
import type { TenantGoal } from "../../components/common/contract/goal";
import { type Amounts, heapTakenBy } from "../../components/common/contract/heap";
import type { Measured, TreeSummary } from "../../components/common/findings/vitals";
import { parentOf } from "../../components/common/undo/past";
import { READ } from "../../components/common/zookeeper/acl";
import type { Change } from "../../components/common/zookeeper/files/log";
import type { Acl } from "../../components/common/zookeeper/session";

const KEPT = 5000;
const DEEPEST_SUBTREE = 5;
const MOST_EXPOSED = 1000;
/** In a list of children, each name comes after its length. */
const LENGTH_BYTES = 4;

/** A map that forgets its smaller half when it is full. */
class Largest<Value> extends Map<string, Value> {
  /** The mean size of the entries that the map has dropped. */
  typical = 0;
  private forgotten = 0;

  constructor(private readonly sizeOf: (value: Value) => number) {
    super();
  }

  sorted(): [string, Value][] {
    return [...this].sort(([, a], [, b]) => this.sizeOf(b) - this.sizeOf(a));
  }

  override set(path: string, value: Value): this {
    if (this.size >= 2 * KEPT) {
      for (const [small, one] of this.sorted().slice(KEPT)) {
        this.delete(small);
        this.typical += (this.sizeOf(one) - this.typical) / ++this.forgotten;
      }
    }
    return super.set(path, value);
  }
}

const measured = (amounts: Largest<number>): Measured[] => amounts.sorted().map(([path, amount]) => ({ path, amount }));

export class Census {
  private readonly subtrees = new Largest<Amounts>(heapTakenBy);
  private readonly lists = new Largest<number>(Number);
  private readonly data = new Largest<number>(Number);
  private readonly counters = new Largest<number>(Number);
  private readonly exposed = new Map<string, Set<string>>();
  private readonly tenants: ReadonlyMap<string, TenantGoal>;

  constructor(tenants: readonly TenantGoal[]) {
    this.tenants = new Map(tenants.map((tenant) => [tenant.name, tenant]));
  }

  /**
   * Whether this ACL entry lets another tenant write. All clients share one login, so only the tenant's own password or
   * principal keeps the others out.
   */
  private admitsOthers(owner: TenantGoal, { scheme, id, perms }: Acl): boolean {
    if ((perms & ~READ) === 0) return false;
    if (scheme === "digest") return id.split(":")[0] !== owner.name && this.tenants.has(id.split(":")[0] ?? "");
    if (scheme !== "sasl") return scheme === "world";
    const isAnothers = [...this.tenants.values()].some(
      ({ auth, principals }) => auth === "sasl" && principals.includes(id),
    );
    return !owner.principals.includes(id) && (isAnothers || /^client-v\d+$/.test(id));
  }

  /** Notes whether other tenants can write to this znode. An open tenant is skipped, since its config asks for that. */
  private noteAcl(path: string, acl: readonly Acl[] = []): void {
    const owner = this.tenants.get(path.split("/", 2)[1] ?? "");
    if (!owner || owner.auth === "open") return;
    const paths = this.exposed.get(owner.name) ?? new Set();
    if (!acl.some((entry) => this.admitsOthers(owner, entry))) paths.delete(path);
    else if (paths.size < MOST_EXPOSED) this.exposed.set(owner.name, paths.add(path));
  }

  private addToSubtrees(path: string, znodes: number, bytes: number): void {
    for (let end = 0, depth = 0; depth < DEEPEST_SUBTREE && (end = path.indexOf("/", end + 1)) > 0; depth++) {
      const top = path.slice(0, end);
      const before = this.subtrees.get(top) ?? { znodes: 1, bytes: 0 };
      this.subtrees.set(top, { znodes: before.znodes + znodes, bytes: before.bytes + bytes });
    }
  }

  private addToList(path: string, sign: 1 | -1): void {
    const parent = parentOf(path);
    const bytes = LENGTH_BYTES + Buffer.byteLength(path.slice(path.lastIndexOf("/") + 1));
    this.lists.set(parent, (this.lists.get(parent) ?? 0) + sign * bytes);
  }

  private bytesOf(path: string): number {
    return this.data.get(path) ?? Math.round(this.data.typical);
  }

  /** A counter that has overflowed is negative. */
  private noteCounter(path: string, counter: number): void {
    if (counter !== 0) this.counters.set(path, counter >>> 0);
  }

  add(path: string, { data, acl }: { data: Buffer | null; acl?: readonly Acl[] }, counter = 0): void {
    // In a snapshot, the root's path is the empty string.
    if (path === "") return this.noteCounter("/", counter);
    this.addToSubtrees(path, 1, path.length + (data?.length ?? 0));
    this.addToList(path, 1);
    this.data.set(path, data?.length ?? 0);
    this.noteCounter(path, counter);
    this.noteAcl(path, acl);
  }

  apply(change: Change): void {
    const { path } = change;
    if (change.op === "create") {
      this.add(path, change);
      this.noteCounter(parentOf(path), change.counter);
    } else if (change.op === "set") {
      this.addToSubtrees(path, 0, (change.data?.length ?? 0) - this.bytesOf(path));
      this.data.set(path, change.data?.length ?? 0);
    } else if (change.op === "setAcl") this.noteAcl(path, change.acl);
    else {
      this.addToSubtrees(path, -1, -path.length - this.bytesOf(path));
      this.addToList(path, -1);
      for (const table of [this.subtrees, this.lists, this.data, this.counters]) table.delete(path);
      this.noteAcl(path);
    }
  }

  summary(): TreeSummary {
    return {
      subtrees: this.subtrees
        .sorted()
        .map(([path, { znodes, bytes }]) => ({ path, znodes, bytes: Math.max(0, bytes) })),
      lists: measured(this.lists),
      data: measured(this.data),
      counters: measured(this.counters),
      exposed: new Map(
        [...this.exposed].flatMap(([tenant, paths]) => (paths.size > 0 ? [[tenant, [...paths].sort()]] : [])),
      ),
    };
  }
}
