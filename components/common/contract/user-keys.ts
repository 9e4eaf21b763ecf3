// An annotation that lists which labels, annotations and variables of a pod or a claim come from the user's config.
// Nothing else tells them from ours, or from those of a transform.
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { KEY_PREFIX } from "./names";

/** The annotation is absent if the config has none of these. */
export const GIVEN_KEY = `${KEY_PREFIX}given`;

export interface Given {
  readonly labels?: readonly string[];
  readonly annotations?: readonly string[];
  readonly env?: readonly string[];
  /** A fingerprint of `podSpec`. */
  readonly podSpec?: string;
}

export const givenIn = (metadata?: ObjectMeta): Given =>
  JSON.parse(metadata?.annotations?.[GIVEN_KEY] ?? "{}") as Given;
