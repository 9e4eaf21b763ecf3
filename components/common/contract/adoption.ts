// Taking over an ensemble that another StatefulSet runs.
import type { Service } from "kubernetes-types/core/v1";

/** Nothing is founded, so the epoch is the lowest. A new member's first lead gives the membership a version above it. */
export const ADOPTED_EPOCH = 1;

/** `recovery.adopt`, and what of the config the old ensemble is checked against. */
export interface Adoption {
  readonly key: string;
  readonly services: readonly Service[];
  readonly topologyKey: string;
  /** The x of 3.x, if the image's tag says it. */
  readonly minorVersion?: number;
  readonly settings: Readonly<Record<string, string | undefined>>;
  /** Whether the config itself says `external.enabled: true`. Only then is a new outside Service made. */
  readonly mayExpose?: boolean;
  /** Those of our pods, against which other objects' selectors are judged. */
  readonly labels?: Readonly<Record<"member" | "steward" | "backup", Record<string, string> | undefined>>;
}

/** The NetworkPolicy that a refusal offers the user, for old and new members alike. */
export const membersPolicyName = ({ name }: { name: string }): string => `${name}-members`;

export const suggestAdoption = (name: string): string =>
  `To take over the ZooKeeper that it runs, set recovery.adopt: {id: <any text>, statefulSet: ${name}}. ` +
  "See docs/migration.md. Or give this ensemble another name or namespace.";

export const ADOPTION_REMOVED = {
  key: "recovery.adopt",
  message: "has begun, and has not ended. Put it back. To undo it, see docs/migration.md#the-way-back.",
};
