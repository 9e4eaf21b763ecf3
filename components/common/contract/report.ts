// What the steward tells the program and the command.
import { REPORT_KEY } from "./names";
import type { OrderSummaries } from "./orders";

/** Of the Events for each step of an update, for each of its long waits, for all that a repair does, and for each finding. */
export const EVENT_REASONS = { step: "Steward", wait: "StewardWaits", repair: "Repair", finding: "Finding" };

/** Where `rollout.canary` has stopped a roll. */
export interface Pause {
  /** The members that are still on an older template, the keys in which that differs, and its image. */
  readonly behind: readonly number[];
  readonly keys: readonly string[];
  readonly image?: string;
  /** Whether TLS between members has stages left, each of which restarts them all. */
  readonly turnsTls?: boolean;
  /** The same for their login to each other. */
  readonly startsPeerLogin?: boolean;
}

/** A Job that ends green leaves this in an annotation on itself. */
export interface Report {
  readonly nodeAddresses: readonly string[];
  /** The addresses of each of the goal's balancers. */
  readonly balancers?: readonly (readonly string[])[];
  readonly notes: readonly string[];
  /** Every order that has run. Absent from the first release's reports, as `steps` is. */
  readonly ran?: OrderSummaries;
  readonly paused?: Pause;
  /** From prepare, while an adoption is under way: the ids of the Services and the Secret that exist under our names. */
  readonly existing?: readonly string[];
  /** In order, by their Events' names. */
  readonly steps?: Readonly<Record<string, string>>;
}

export function reportOf(metadata: { annotations?: Record<string, string> } | undefined): Report {
  const text = metadata?.annotations?.[REPORT_KEY];
  return text ? (JSON.parse(text) as Report) : { nodeAddresses: [], notes: [] };
}
