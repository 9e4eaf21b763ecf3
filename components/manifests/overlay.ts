// Lays `podSpec` over a member's pod. Unlike a strategic merge, it adds to our affinity and never replaces it.
import type { Affinity, Container, NodeAffinity, PodSpec } from "kubernetes-types/core/v1";
import { isMap } from "../spec/values";

/** Ours come first in each list. `podSpec` may name none of our items but the member's container. */
function merge<Value>(ours: Value, theirs: Partial<Value> | undefined): Value {
  if (Array.isArray(ours) && Array.isArray(theirs)) return [...(ours as unknown[]), ...theirs] as Value;
  if (!isMap(ours) || !isMap(theirs)) return (theirs ?? ours) as Value;
  const merged = Object.entries(theirs).map(([key, value]) => [key, merge(ours[key], value ?? undefined)]);
  return { ...ours, ...Object.fromEntries(merged) } as Value;
}

/** A node need meet only one term, so each of theirs gets our zones. */
function nodeAffinity(ours?: NodeAffinity, theirs?: NodeAffinity): NodeAffinity | undefined {
  const [zones] = ours?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const terms = theirs?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!zones || !terms?.length) return merge(ours, theirs);
  const nodeSelectorTerms = terms.map((term) => merge(zones, term));
  return { ...theirs, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}

export function overlaid(pod: PodSpec, { containers = [], ...overlay }: Partial<PodSpec>): PodSpec {
  const given = (own: Container): Container | undefined => containers.find(({ name }) => name === own.name);
  const merged = merge(pod, overlay);
  const affinity: Affinity = {
    ...merged.affinity,
    nodeAffinity: nodeAffinity(pod.affinity?.nodeAffinity, overlay.affinity?.nodeAffinity),
  };
  return {
    ...merged,
    affinity,
    containers: [
      ...pod.containers.map((own) => merge(own, given(own))),
      ...containers.filter(({ name }) => !pod.containers.some((own) => own.name === name)),
    ],
  };
}
