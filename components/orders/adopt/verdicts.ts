// How the checks before an adoption give their answer.
import { type Problem, when } from "../../common/values/problems";

/** `isUnfit` marks a trait of the old ensemble that only an adoption minds, and that a copy would get around. */
export type Verdict = (Problem & { readonly isUnfit?: boolean }) | false;

/** For something that the user must change outside the config. */
export const obstacle = (broken: unknown, message: string): Verdict => when(broken, "recovery.adopt", message);

export const unfit = (broken: unknown, message: string): Verdict =>
  Boolean(broken) && { key: "recovery.adopt", message, isUnfit: true };
