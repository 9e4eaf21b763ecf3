// How long the steward waits before it looks again or draws a conclusion. The steward's tests use shorter times.
export interface Timers {
  /** The pause between two observations, while the steward waits. */
  readonly pollMs: number;
  /** Once no member has changed for this long, the steward no longer assumes that they are just starting. */
  readonly settleSeconds: number;
  /**
   * How long an election may take. A new leader writes a snapshot before it serves, and its followers wait 60 s for
   * that by default.
   */
  readonly longElectionSeconds: number;
  /** How long a pod may fail to start before that counts. It covers an autoscaler's next scan, and a first retry. */
  readonly graceSeconds: number;
  /**
   * How long a pod's network stays up after its Service has dropped it. By default kube-proxy applies a change once a
   * second.
   */
  readonly lingerSeconds: number;
}

export const TIMERS: Timers = {
  pollMs: 200,
  settleSeconds: 10,
  longElectionSeconds: 60,
  graceSeconds: 15,
  lingerSeconds: 1.2,
};

/** The environment variable by which a test gives the steward other timers, as JSON. No config key sets it. */
export const TIMERS_VARIABLE = "STEWARD_TIMERS";
