// Whether a volume can ever come back. Only the cluster's own objects tell that from a drain or a lack of room.
import type { Node, NodeSelectorTerm, PersistentVolume, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import type { Kube } from "./kube";

/** A zone that has no node at the moment may get one again, and its volumes with it. */
const IS_AREA = /zone|region/i;

async function hasNoNode(kube: Kube, { matchExpressions = [] }: NodeSelectorTerm): Promise<boolean> {
  const ofHost = matchExpressions.filter(({ key, operator }) => operator === "In" && !IS_AREA.test(key));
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
