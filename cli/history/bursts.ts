// Groups the consecutive changes of each session into one line.
import { isWithin, parentOf } from "../../components/common/undo/past";
import type { Change, Transaction } from "../../components/common/zookeeper/files/log";

export interface Burst {
  /** The time of the burst's first change. An undo to this time, or to `before`, takes the whole burst back. */
  readonly time: string;
  /** The zxid before the burst's first change. */
  readonly before: string;
  readonly session: string;
  readonly operations: Partial<Record<Change["op"], number>>;
  /** The deepest path that contains all of the burst's changes. */
  path: string;
}

const PAUSE_MS = 2000;
const MOST_LINES = 1000;
const hex = (number: bigint): string => `0x${BigInt.asUintN(64, number).toString(16)}`;

export class Bursts {
  private readonly all: Burst[] = [];
  private omitted = 0;
  private readonly open = new Map<bigint, { burst: Burst; time: number }>();

  constructor(private readonly top: string) {}

  /** A burst ends when its session pauses. */
  readonly add = (
    { session, time, changes }: Pick<Transaction, "session" | "time" | "changes">,
    before: bigint,
  ): void => {
    const own = changes.filter(({ path }) => isWithin(path, this.top));
    if (!own[0]) return;
    const last = this.open.get(session);
    const goesOn = last && time - last.time <= PAUSE_MS;
    const fields = {
      time: new Date(time).toISOString(),
      before: hex(before > 0n ? before : 0n),
      session: hex(session),
    };
    const burst: Burst = goesOn ? last.burst : { ...fields, operations: {}, path: own[0].path };
    if (!goesOn && this.all.push(burst) > MOST_LINES) this.omitted += this.all.splice(0, 1).length;
    for (const { op, path } of own) {
      burst.operations[op] = (burst.operations[op] ?? 0) + 1;
      while (!isWithin(path, burst.path)) burst.path = parentOf(burst.path);
    }
    this.open.set(session, { burst, time });
  };

  /** The bursts after this zxid, which an undo can take back. */
  after(zxid: bigint): { bursts: Burst[]; omitted: number } {
    const bursts = this.all.filter(({ before }) => BigInt(before) >= zxid);
    return { bursts, omitted: bursts.length < this.all.length ? 0 : this.omitted };
  }
}
