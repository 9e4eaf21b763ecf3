// Makes an undo's writes, as any client could. Each write names the version that the comparison saw. So a znode that a
// client has written since is left alone, because taking the undo back would not bring that write back.
import { aclText, OPEN } from "../zookeeper/acl";
import { CODES, type Session, unless } from "../zookeeper/session";
import { BATCH, isSameData, type Write } from "./differences";

const FILLER = "undo-counts";
const FILLER_BYTES = 64_000;
const OUTCOMES = { create: "made", change: "changed", delete: "deleted" } as const;

/** Resolves to true if the call succeeds, and to false if it fails with one of these codes. */
export function succeeds(call: Promise<unknown>, ...codes: number[]): Promise<boolean> {
  return call.then(() => true, unless(...codes)).then(Boolean);
}

/**
 * Makes one write, and resolves to whether the znode is now as it was. It may already be so, if an earlier try's answer
 * was lost.
 */
async function make(session: Session, write: Exclude<Write, { op: "count" }>): Promise<boolean> {
  const { path } = write;
  const holds = async (data: Buffer | null): Promise<boolean> => isSameData((await session.read(path)).data, data);
  switch (write.op) {
    case "delete":
      return succeeds(
        session.delete(path, write.version).catch(unless(CODES.NoNode)),
        CODES.BadVersion,
        CODES.NotEmpty,
      );
    case "create":
      return (
        (await succeeds(session.create(path, write.data, write.acl, write.mode), CODES.NodeExists)) || holds(write.data)
      );
    case "change": {
      const { data, acl } = write;
      const hasData =
        !data ||
        (await succeeds(session.write(path, data.to, data.version), CODES.BadVersion)) ||
        (await holds(data.to));
      if (!acl || !hasData) return hasData;
      const isSet = await succeeds(session.setAcl(path, acl.to, acl.version), CODES.BadVersion);
      return isSet || aclText((await session.acl(path)).acl) === aclText(acl.to);
    }
  }
}

const weightOf = (write: Write): number => (write.op === "count" ? write.missing : 1);

export class Rewind {
  readonly tally = { made: 0, changed: 0, deleted: 0, skipped: 0 };
  private readonly left: Set<Write>;
  private readonly total: number;
  private done = 0;

  constructor(
    writes: readonly Write[],
    private readonly onProgress: (done: number, total: number) => void,
  ) {
    this.left = new Set(writes);
    this.total = writes.reduce((sum, write) => sum + weightOf(write), 0);
  }

  private async raiseCounter(session: Session, write: Extract<Write, { op: "count" }>): Promise<void> {
    const { path, counter } = write;
    const most = Math.ceil(FILLER_BYTES / (2 * Buffer.byteLength(path) + 100));
    for (let missing = counter - (await session.stat(path)).counter; missing > 0; missing -= most) {
      this.onProgress(this.done + Math.max(0, write.missing - missing), this.total);
      await session.createAndDelete(`${path}/${FILLER}`, OPEN, Math.min(missing, most));
    }
  }

  private async carryOut(session: Session, write: Write): Promise<void> {
    const isGone = unless(CODES.NoNode, CODES.NoChildrenForEphemerals);
    if (write.op === "count") await this.raiseCounter(session, write).catch(isGone);
    else this.tally[(await make(session, write).catch(isGone)) ? OUTCOMES[write.op] : "skipped"]++;
    this.left.delete(write);
    this.onProgress((this.done += weightOf(write)), this.total);
  }

  /**
   * Makes the writes that are left, so that it can be called again after a lost connection. A session's requests keep
   * their order.
   */
  async run(session: Session): Promise<void> {
    const writes = [...this.left];
    for (let start = 0; start < writes.length;) {
      // A batch has only one kind of write, so that none is sent before all writes of the previous kind have worked.
      const next = writes.slice(start, start + BATCH);
      const other = next.findIndex(({ op }, index) => index > 0 && (op !== next[0]?.op || op === "count"));
      const batch = other < 0 ? next : next.slice(0, other);
      const results = await Promise.allSettled(batch.map((write) => this.carryOut(session, write)));
      for (const result of results) if (result.status === "rejected") throw result.reason as Error;
      start += batch.length;
    }
  }
}
