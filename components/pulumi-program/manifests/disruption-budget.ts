import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import { budgetName } from "../../common/contract/names";
import type { Spec } from "../spec/schema";
import { memberSelector, metadata } from "./common";

/** `maxUnavailable` stays right all through a resize, which a `minAvailable` would not. */
export function disruptionBudget(spec: Spec): PodDisruptionBudget {
  return {
    metadata: metadata(spec, budgetName(spec)),
    spec: {
      maxUnavailable: 1,
      unhealthyPodEvictionPolicy: "AlwaysAllow",
      selector: { matchLabels: memberSelector(spec) },
    },
  };
}
