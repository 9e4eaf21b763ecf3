// Which parts of a member's pod, or of a claim, are the user's. Nothing else tells them from ours or a transform's.
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { KEY_PREFIX } from "./names";

/** Absent while the user has given nothing. */
export const GIVEN_KEY = `${KEY_PREFIX}given`;

export interface Given {
  readonly labels?: readonly string[];
  readonly annotations?: readonly string[];
  readonly env?: readonly string[];
  /** A fingerprint. */
  readonly podSpec?: string;
}

export const givenIn = (metadata?: ObjectMeta): Given =>
  JSON.parse(metadata?.annotations?.[GIVEN_KEY] ?? "{}") as Given;
