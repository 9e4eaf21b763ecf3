// Writes the difference between a subtree and its past, as any client could. It can be cut off and run again.
import type { Undone } from "../contract/undo";
import { OPEN, spell } from "../steward/ensemble/tenants";
import type { StoredZnode } from "../steward/wire/files/snapshot";
import { type Acl, CODES, type Session, unless } from "../steward/wire/session";
import { parentOf, type Past } from "./past";

export type Tally = { -readonly [Key in "made" | "changed" | "deleted" | "spared"]: Undone[Key] };

/** Requests in flight at once, which other clients' writes queue behind. */
const BATCH = 32;
const CREATE = 4;
const FILLER = "undo-counts";
/** Only a create raises a counter. Past this many, it is worth it only where sequential names were seen. */
const CHEAP_COUNT = 100_000;
const FILLER_BYTES = 64_000;

async function inBatches<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += BATCH)
    await Promise.all(items.slice(start, start + BATCH).map(work));
}

/** Whether the call was carried out, or failed in one of these ways. */
function succeeds(call: Promise<unknown>, ...codes: number[]): Promise<boolean> {
  return call.then(() => true, unless(...codes)).then(Boolean);
}

const withoutCreate = (acl: readonly Acl[]): Acl[] => acl.map((entry) => ({ ...entry, perms: entry.perms & ~CREATE }));

export class Rewind {
  private readonly present = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly past: Past,
    private readonly tally: Tally,
  ) {}

  /** So that no sequential name is handed out twice. */
  private async raiseCounter(path: string, now: number): Promise<void> {
    let missing = (this.past.counters.get(path) ?? 0) - now;
    if (missing > CHEAP_COUNT && !this.past.numbered.has(path)) return;
    for (const most = Math.ceil(FILLER_BYTES / (2 * path.length + 100)); missing > 0; missing -= most)
      await this.session.createAndDelete(`${path}/${FILLER}`, OPEN, Math.min(missing, most));
  }

  /** Top down, and returns the paths that should not be there, children first. */
  private async findLater(paths: readonly string[], later: string[] = []): Promise<string[]> {
    for (let start = 0; start < paths.length; start += BATCH) {
      const batch = paths.slice(start, start + BATCH);
      const below = await Promise.all(batch.map((path) => this.look(path).catch(unless(CODES.NoNode))));
      await this.findLater(
        below.flatMap((children) => children ?? []),
        later,
      );
      later.push(...batch.filter((path, index) => below[index] && !this.past.znodes.has(path)));
    }
    return later;
  }

  /** A znode's children, unless it is ephemeral. */
  private async look(path: string): Promise<string[] | undefined> {
    const { ephemeral, children } = await this.session.stat(path);
    if (ephemeral) return void this.tally.spared++;
    if (this.past.znodes.has(path)) this.present.add(path);
    return children > 0 ? (await this.session.children(path)).map((child) => `${path}/${child}`) : [];
  }

  private async putBack(path: string, { data, acl = OPEN }: StoredZnode): Promise<void> {
    const [now, { acl: aclNow }] = await Promise.all([this.session.read(path), this.session.acl(path)]);
    if (now.ephemeral) return;
    await this.raiseCounter(path, now.counter);
    const [isOtherData, isOtherAcl] = [!now.data.equals(data ?? Buffer.alloc(0)), spell(aclNow) !== spell(acl)];
    if (isOtherData) await this.session.write(path, data);
    if (isOtherAcl) await this.session.setAcl(path, acl);
    if (this.present.has(path) && (isOtherData || isOtherAcl)) this.tally.changed++;
  }

  async run(top: string): Promise<void> {
    const { session, past, tally, present } = this;
    // Deleting comes first, to make room under a quota. The parent of an ephemeral znode stays.
    await inBatches(await this.findLater([top]), async (path) => {
      if (await succeeds(session.delete(path), CODES.NoNode, CODES.NotEmpty)) tally.deleted++;
    });
    // A parent sorts before its children, and a session's requests keep their order.
    const znodes = [...past.znodes].sort(([a], [b]) => (a < b ? -1 : 1));
    const missing = znodes.filter(([path]) => !present.has(path));
    await inBatches(missing, async ([path, { data, acl = OPEN, mode }]) => {
      // No client may make a child until the counter is back.
      const creation = session.create(path, data, past.counters.has(path) ? withoutCreate(acl) : acl, mode);
      if (await succeeds(creation, CODES.NoNode, CODES.NoChildrenForEphemerals, CODES.NodeExists)) tally.made++;
    });
    const unsettled = znodes.filter(([path]) => present.has(path) || past.counters.has(path));
    await inBatches(unsettled, ([path, znode]) => this.putBack(path, znode).catch(unless(CODES.NoNode)));
  }
}

/** Why the subtree cannot be put back. */
export async function obstacle(session: Session, { znodes }: Past, top: string): Promise<string | undefined> {
  const exists = (path: string): Promise<boolean> => succeeds(session.stat(path), CODES.NoNode);
  if (!znodes.has(top))
    return (await exists(top)) ? undefined : `${top} did not exist then, and does not now. Correct it.`;
  return (await exists(parentOf(top))) ? undefined : `${top} has no parent now. Undo ${parentOf(top)}, or create it.`;
}
