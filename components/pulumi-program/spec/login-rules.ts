// Rules for the keys that say how clients log in.
import { type Problem, when } from "../../common/values/problems";
import type { Spec } from "./schema";

export function loginProblems(spec: Spec): (Problem | false)[] {
  const { kerberos, allowAnonymous, loginVersion, acceptPreviousLogin, replicas } = spec;
  const { canary = replicas } = spec.rollout;
  return [
    when(
      allowAnonymous === false && kerberos?.required === false,
      "kerberos.required",
      "false lets in the clients that allowAnonymous: false shuts out. Remove one of the two keys.",
    ),
    when(
      kerberos && loginVersion > 1,
      "loginVersion",
      `${loginVersion} has no effect, because clients log in with Kerberos. Remove it.`,
    ),
    when(
      acceptPreviousLogin && loginVersion === 1,
      "acceptPreviousLogin",
      "true has no effect at loginVersion 1. Raise that to 2, or remove this key.",
      "loginVersion",
    ),
    when(
      acceptPreviousLogin && canary < replicas,
      "rollout.canary",
      `${canary} would publish the new login while some members still refuse it. Remove it while acceptPreviousLogin is true.`,
      "replicas",
    ),
  ];
}
