// What the Pulumi program and the steward agree on for an adoption: taking over an ensemble that another StatefulSet
// runs.
import type { Service } from "kubernetes-types/core/v1";

/**
 * An adoption founds nothing, so it has the lowest epoch. The first new leader gives the membership a version above it.
 */
export const ADOPTED_EPOCH = 1;

/** The parts of the config that the old ensemble is checked against. */
export interface Adoption {
  readonly key: string;
  readonly services: readonly Service[];
  readonly topologyKey: string;
  /** The minor version of ZooKeeper, such as 9 for 3.9, if the image's tag shows it. */
  readonly minorVersion?: number;
  readonly settings: Readonly<Record<string, string | undefined>>;
  /** Whether the config itself says `external.enabled: true`. Only then is a new outside Service made. */
  readonly mayExpose?: boolean;
  /** The labels of our pods. The selectors of other objects are checked against them. */
  readonly labels?: Readonly<Record<"member" | "steward" | "backup", Record<string, string> | undefined>>;
}

/** The name of the NetworkPolicy that a refusal suggests to the user. It covers old and new members alike. */
export const membersPolicyName = ({ name }: { name: string }): string => `${name}-members`;

export const suggestAdoption = (name: string): string =>
  `To take over the ZooKeeper that it runs, set recovery.adopt: {id: <any text>, statefulSet: ${name}}. ` +
  "See docs/migration.md. Or give this ensemble another name or namespace.";

export const ADOPTION_REMOVED = {
  key: "recovery.adopt",
  message: "has begun, and has not ended. Put it back into the config. To undo it, see docs/migration.md#the-way-back.",
};
