// How long the steward waits before it looks again or draws a conclusion. The tests of the steward pass other times.
export interface Timers {
  /** Between two looks, while it waits. */
  readonly pollMs: number;
  /** After this long with no change, the members are no longer just starting. */
  readonly settleSeconds: number;
  /** For an election. A new leader writes a snapshot before it serves, and its followers wait 60 s by default. */
  readonly longElectionSeconds: number;
  /** For a pod that does not start: time for an autoscaler's next scan, and for a first retry to clear an error. */
  readonly graceSeconds: number;
  /** How long a pod's network stays up after its Service has let go of it. By default kube-proxy takes up a change once a second. */
  readonly lingerSeconds: number;
}

export const TIMERS: Timers = {
  pollMs: 200,
  settleSeconds: 10,
  longElectionSeconds: 60,
  graceSeconds: 15,
  lingerSeconds: 1.2,
};

/** The variable of a steward's container that holds other times, as JSON. No config sets it. */
export const TIMERS_VARIABLE = "STEWARD_TIMERS";
