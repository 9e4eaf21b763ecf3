// Reads a member's newest snapshot and the logs after it. The server itself is asked nothing.
import type { TenantGoal } from "../../components/common/contract/goal";
import type { TreeSummary } from "../../components/common/findings/vitals";
import type { DataFile, Folder } from "../../components/common/undo/folders";
import { unlessDamaged } from "../../components/common/undo/past";
import { transactionsAfter } from "../../components/common/undo/timeline";
import { readSnapshot } from "../../components/common/zookeeper/files/snapshot";
import { Census } from "./census";

async function fromSnapshot(folder: Folder, snapshot: DataFile, tenants: readonly TenantGoal[]): Promise<TreeSummary> {
  const census = new Census(tenants);
  // A snapshot also holds some znodes that were created while it was being written. The log has those too, so they are
  // skipped here.
  await readSnapshot(snapshot.open(), (path, znode, counter) => {
    if (znode.born <= snapshot.zxid) census.add(path, znode, counter);
  });
  for await (const { changes } of transactionsAfter(folder, snapshot.zxid))
    for (const change of changes) census.apply(change);
  return census.summary();
}

export async function readTree(folder: Folder, tenants: readonly TenantGoal[]): Promise<TreeSummary> {
  // The newest snapshot may still be being written, so the one before it is tried next.
  for (const snapshot of folder.snapshots.slice(-2).reverse()) {
    const summary = await fromSnapshot(folder, snapshot, tenants).catch(unlessDamaged);
    if (summary) return summary;
  }
  throw new Error("it has no snapshot that can be read. If settings.snapshot.compression.method is snappy, use gz");
}
