// Tells whether a volume is lost for good. Only the PersistentVolume and the Nodes can tell that from a drain or a lack
// of capacity.
import type { Node, NodeSelectorTerm, PersistentVolume, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import type { Kube } from "../../access/kube";

/**
 * Matches the label keys by which Kubernetes and the drivers of local disks name one host. Any other key may name a
 * zone, a rack or a pool. Those can get new nodes, and their volumes then work again.
 */
const IS_HOST = /(^|\/)(host|node)([-_]?(name|id))?$/i;

async function hasNoNode(kube: Kube, { matchExpressions = [] }: NodeSelectorTerm): Promise<boolean> {
  const ofHost = matchExpressions.filter(({ key, operator }) => operator === "In" && IS_HOST.test(key));
  if (!ofHost[0]) return false;
  const labelSelector = ofHost.map(({ key, values = [] }) => `${key} in (${values.join()})`).join();
  return (await kube.list<Node>("nodes", { labelSelector })).length === 0;
}

export async function isLost(kube: Kube, claim: PersistentVolumeClaim | undefined): Promise<boolean> {
  if (!claim?.spec?.volumeName || claim.metadata?.deletionTimestamp) return false;
  if (claim.status?.phase === "Lost") return true;
  const volume = await kube.get<PersistentVolume>("persistentvolumes", claim.spec.volumeName);
  const terms = volume?.spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  return terms.length > 0 && (await Promise.all(terms.map((term) => hasNoNode(kube, term)))).every(Boolean);
}
