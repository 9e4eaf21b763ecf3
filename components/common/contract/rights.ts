// Rules for the steward's Role.
import type { PolicyRule } from "kubernetes-types/rbac/v1";
import { type Identity, podName } from "./names";
import { MOST_MEMBERS, ordinals } from "./quorum";

export function allow(resource: string, verbs: string[], resourceNames?: string[], group = ""): PolicyRule {
  return { apiGroups: [group], resources: [resource], verbs, resourceNames };
}

/** Kubernetes 1.35 demands both verbs for a WebSocket. */
export const allowExec = (pods: string[]): PolicyRule => allow("pods/exec", ["get", "create"], pods);

/** The pods of the largest ensemble, so that the Role also covers members that are leaving. */
export const memberPodNames = (ensemble: Identity): string[] =>
  ordinals(MOST_MEMBERS).map((ordinal) => podName(ensemble, ordinal));
