// Merges `podSpec` into a member's pod. Unlike a strategic merge, it adds to our affinity and never replaces it.
import type { Affinity, Container, NodeAffinity, PodSpec } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import { ONE_SHOT_LABEL } from "../../common/contract/names";
import { isMap } from "../spec/values";

/** Our items come first in each list. The only item of ours that `podSpec` may name is the member's container. */
function merge<Value>(ours: Value, theirs: Partial<Value> | undefined): Value {
  if (Array.isArray(ours) && Array.isArray(theirs)) return [...(ours as unknown[]), ...theirs] as Value;
  if (!isMap(ours) || !isMap(theirs)) return (theirs ?? ours) as Value;
  const merged = Object.entries(theirs).map(([key, value]) => [key, merge(ours[key], value ?? undefined)]);
  return { ...ours, ...Object.fromEntries(merged) } as Value;
}

/** A node has to match only one term, so our zones are added to each of the user's terms. */
function nodeAffinity(ours?: NodeAffinity, theirs?: NodeAffinity): NodeAffinity | undefined {
  const [zones] = ours?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const terms = theirs?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!zones || !terms?.length) return merge(ours, theirs);
  const nodeSelectorTerms = terms.map((term) => merge(zones, term));
  return { ...theirs, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}

/**
 * Makes the user's rule ignore our Jobs, which share most of the members' labels. Otherwise the rule would keep the
 * Jobs off every member's node. No steward could then be scheduled, not even to take the rule back.
 */
function blindToJobs<Rule extends { labelSelector?: LabelSelector }>(rule: Rule): Rule {
  const matchExpressions = [{ key: ONE_SHOT_LABEL, operator: "DoesNotExist" }];
  return rule.labelSelector ? { ...rule, labelSelector: merge(rule.labelSelector, { matchExpressions }) } : rule;
}

function leavingRoomForJobs(overlay: Partial<PodSpec>): Partial<PodSpec> {
  const { affinity, topologySpreadConstraints: spread } = overlay;
  const apart = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.map(blindToJobs);
  const podAntiAffinity = { ...affinity?.podAntiAffinity, requiredDuringSchedulingIgnoredDuringExecution: apart };
  return {
    ...overlay,
    ...(apart && { affinity: { ...affinity, podAntiAffinity } }),
    ...(spread && { topologySpreadConstraints: spread.map(blindToJobs) }),
  };
}

export function overlaid(pod: PodSpec, podSpec: Partial<PodSpec>): PodSpec {
  const { containers = [], ...overlay } = leavingRoomForJobs(podSpec);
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
