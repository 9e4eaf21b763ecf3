// Changes that preview refuses, and that the steward refuses in the same words if preview was skipped.
import type { Disk } from "../contract/goal";
import type { OrderSummaries } from "../contract/orders";
import type { Problem } from "../values/problems";
import { toBytes } from "../values/quantity";

/** Why a member cannot keep the disk it has. */
export function moveProblem(ordinal: number, has: Disk, wanted: Disk): Problem | undefined {
  const wayForward = `Keep it, or give the member a fresh disk with recovery.replaceDisk: {id: <new id>, member: ${ordinal}}.`;
  if (wanted.zone && wanted.zone !== has.zone) {
    const message = `member ${ordinal} would move to ${wanted.zone}, but its disk is in ${has.zone ?? "a zone that was not pinned"}.`;
    return { key: "zones", message: `${message} ${wayForward}` };
  }
  if (wanted.storageClass && wanted.storageClass !== has.storageClass) {
    const message = `member ${ordinal} would use the class ${wanted.storageClass}, but its disk is of ${has.storageClass ?? "the default class"}.`;
    return { key: "storage", message: `${message} ${wayForward}` };
  }
  return undefined;
}

export function shrinkProblem(size: string, wanted: string): Problem | undefined {
  const message =
    `${wanted} is smaller than the current ${size}, and Kubernetes cannot shrink a volume. ` +
    `Keep ${size} or more, or list every member in recovery.replaceDisk.members.`;
  return toBytes(wanted) < toBytes(size) ? { key: "storage.size", message } : undefined;
}

export const serviceNameProblem = (has = "the default", wanted = "the default"): Problem => ({
  key: "serviceName",
  message: `${wanted} would replace the StatefulSet, and so stop every member. Keep ${has}.`,
});

/** An order whose id has been used would be skipped. So it is refused unless it is the very order that ran. */
export function reusedIds(ran: OrderSummaries, given: OrderSummaries): Problem[] {
  return Object.entries(given)
    .filter(([key, order]) => ran[key] && ran[key] !== order)
    .map(([key, order]) => ({
      key: `recovery.${key.replace(/:.*/, "")}.id`,
      message: `${key.replace(/^\w+:/, "")} has run already, for a different request (${ran[key]}). Give this one (${order}) a new id.`,
    }));
}

export const TLS_REMOVED: Problem = {
  key: "tls",
  message:
    "the members need their certificate to leave TLS safely. Set tls.enabled: false, and remove the section afterwards.",
};

export const conflictProblem = (key: string, kind: string): Problem => ({
  key,
  message: `cannot share an update with recovery.${kind}. Set it once that has ended.`,
});
