import { CODES, unless } from "../../../common/zookeeper/session";

/** How many requests are in flight at once. Each may carry a megabyte. */
const BATCH = 32;

/** Visits each path and then the children that the visit returns. Clients may delete znodes meanwhile. */
export async function walk(paths: readonly string[], visit: (path: string) => Promise<string[]>): Promise<void> {
  const childrenOf = async (path: string): Promise<string[]> =>
    ((await visit(path).catch(unless(CODES.NoNode))) ?? []).map((child) => `${path}/${child}`);
  for (let start = 0; start < paths.length; start += BATCH) {
    await walk((await Promise.all(paths.slice(start, start + BATCH).map(childrenOf))).flat(), visit);
  }
}
