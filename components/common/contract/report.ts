// What the steward tells the Pulumi program and the command.
import { REPORT_KEY } from "./names";
import type { OrderSummaries } from "./orders";

/**
 * The `reason` of the steward's Events: for a step of an update, a long wait, anything that a repair does, and a
 * finding.
 */
export const EVENT_REASONS = { step: "Steward", wait: "StewardWaits", repair: "Repair", finding: "Finding" };

/** Where `rollout.canary` has paused a rolling restart. */
export interface Pause {
  /** The members that still run an older template, the keys in which that template differs, and its image. */
  readonly behind: readonly number[];
  readonly keys: readonly string[];
  readonly image?: string;
  /** Whether TLS between members has stages left. Each stage restarts all members. */
  readonly turnsTls?: boolean;
  /** Whether the login between members has stages left. */
  readonly startsPeerLogin?: boolean;
}

/** A Job that succeeds leaves this in an annotation on itself. */
export interface Report {
  readonly nodeAddresses: readonly string[];
  /** The addresses of each of the goal's balancers. */
  readonly balancers?: readonly (readonly string[])[];
  readonly notes: readonly string[];
  /** Every order that has run. Absent, like `steps`, until the Job has reported. */
  readonly ran?: OrderSummaries;
  readonly paused?: Pause;
  /**
   * The Pulumi ids of the Services and the Secret that already exist under our names. Only prepare reports them, during
   * an adoption.
   */
  readonly existing?: readonly string[];
  /** The steps that the steward took, in order, by the names of their Events. */
  readonly steps?: Readonly<Record<string, string>>;
}

export function reportOf(metadata: { annotations?: Record<string, string> } | undefined): Report {
  const text = metadata?.annotations?.[REPORT_KEY];
  return text ? (JSON.parse(text) as Report) : { nodeAddresses: [], notes: [] };
}
