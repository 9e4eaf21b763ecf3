// How the checks before an adoption give their answer.
import { type Problem, when } from "../../common/values/problems";

/**
 * A problem, or false. `allowsCopy` marks a problem of the old ensemble that only stops an adoption, so that
 * recovery.fromEnsemble would still work.
 */
export type Verdict = (Problem & { readonly allowsCopy?: boolean }) | false;

/** A problem that the user must fix outside the config. */
export const obstacle = (broken: unknown, message: string): Verdict => when(broken, "recovery.adopt", message);

export const unsupported = (broken: unknown, message: string): Verdict =>
  Boolean(broken) && { key: "recovery.adopt", message, allowsCopy: true };
