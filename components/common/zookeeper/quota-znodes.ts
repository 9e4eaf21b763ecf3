// The znodes in which ZooKeeper keeps quotas.
import { CODES, Session, unless } from "./session";

/** ZooKeeper keeps a subtree's limits, and counts its use, in two znodes of a folder here. */
export const QUOTAS = "/zookeeper/quota";
export const [LIMITS, STATS] = ["zookeeper_limits", "zookeeper_stats"];

/** `setquota` keeps a field that it does not know. So a limit that differs from the steward's note was set by hand. */
export const FIELDS = {
  znodes: { use: "count", limit: "countHardLimit", note: "stewardCount" },
  bytes: { use: "bytes", limit: "byteHardLimit", note: "stewardBytes" },
} as const;

export type Fields = Readonly<Partial<Record<string, number>>>;

/** Absent if there is no such znode. */
export async function readFields(session: Session, path: string): Promise<Fields | undefined> {
  const text = (await session.read(path).catch(unless(CODES.NoNode)))?.data.toString();
  const pairs = [...(text ?? "").matchAll(/(\w+)=(-?\d+)/g)].map(
    ([, key = "", value]) => [key, Number(value)] as const,
  );
  return text === undefined ? undefined : Object.fromEntries(pairs);
}
