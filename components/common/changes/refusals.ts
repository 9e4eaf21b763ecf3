// Changes that preview refuses, and that the steward refuses in the same words if preview was skipped.
import type { Disk } from "../contract/goal";
import type { Orders } from "../contract/orders";
import { lacksZone, momentOf } from "../contract/undo";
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

/** An order under an id that has run would be skipped, so it must be the order that ran. */
export function reusedIds(ran: Orders, given: Orders): Problem[] {
  return Object.entries(given)
    .filter(([key, order]) => ran[key] && ran[key] !== order)
    .map(([key, order]) => ({
      key: `recovery.${key.replace(/:.*/, "")}.id`,
      message: `${key.replace(/^\w+:/, "")} has run already, as another order (${ran[key]}). Give this one (${order}) a new id.`,
    }));
}

export const TLS_REMOVED: Problem = {
  key: "tls",
  message:
    "the members need their certificate to leave TLS safely. Set tls.enabled: false, and remove the section afterwards.",
};

/** Orders that cannot be carried out. One that has run may stay in the config, so only new ones are judged. */
export function orderProblems(orders: {
  replicas: number;
  hasBackups: boolean;
  replaced?: readonly number[];
  fromMember?: number;
  restore?: string;
  /** The `to` of an undo. */
  undo?: string;
  replacesAllData?: boolean;
}): Problem[] {
  const { replicas, replaced = [], fromMember, restore } = orders;
  const named = [
    ...replaced.map((member) => ({ key: "recovery.replaceDisk.member", member })),
    ...(fromMember === undefined ? [] : [{ key: "recovery.fromMember.member", member: fromMember }]),
  ];
  const problems = named
    .filter(({ member }) => member >= replicas)
    .map(({ key, member }): Problem => ({
      key,
      message: `${member} is not a member. Use an ordinal from 0 to ${replicas - 1}.`,
    }));
  if (replicas === 1 && replaced.includes(0)) {
    problems.push({
      key: "recovery.replaceDisk",
      message: "member 0 holds the only copy of the data. Grow to 3 members first.",
    });
  }
  if (orders.undo && orders.replacesAllData) {
    const message = `${orders.undo} would be looked for in data that another order replaces. Remove one of the two orders.`;
    problems.push({ key: "recovery.undo.to", message });
  }
  if (orders.undo && lacksZone(orders.undo)) {
    const time = orders.undo.replace(/\.000$/, "");
    const message = `${time} has no quotes around it, so its zone cannot be told: YAML reads a time with no zone as UTC. Write "${time}Z" in quotes if it is UTC, or give its offset, as in "${time}+01:00".`;
    problems.push({ key: "recovery.undo.to", message });
  } else if (orders.undo && momentOf(orders.undo) === undefined && !orders.hasBackups) {
    const message = `${orders.undo} is no time or zxid, and as a backup it has no volume to come from. Correct it, or set the backup section.`;
    problems.push({ key: "recovery.undo.to", message });
  }
  if (restore && !orders.hasBackups) {
    problems.push({
      key: "recovery.restore",
      message: `${restore} has no volume to come from. Set the backup section.`,
    });
  }
  return problems;
}
