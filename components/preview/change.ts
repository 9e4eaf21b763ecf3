// Rules for a change from one Spec to the next.
import type { Identity } from "../contract/names";
import { orderKey, type Orders, ordersIn } from "../contract/orders";
import type { Problem } from "../contract/problems";
import { toBytes } from "../contract/quantity";
import type { Disk } from "../spec/derived";
import type { Spec } from "../spec/schema";

/** What no update may change. A value is absent while it is an Output that preview cannot know. */
export interface FixedFields extends Partial<Identity> {
  readonly createNamespace?: boolean;
  readonly reclaimPolicy?: string;
}

/** What the last green update left running, as far as judging the next one needs it. */
export interface Applied {
  readonly disks: readonly Disk[];
  /** Differs whenever the members' pod template does. */
  readonly pods: string;
  readonly canary?: number;
  readonly replaceDisk?: { readonly id: string; readonly members: readonly number[] };
  readonly recovery: Omit<Spec["recovery"], "replaceDisk">;
  /** The orders that had run by then, as the steward reported them. */
  readonly ran?: Orders;
  /** Each tenant's name, and text that differs whenever its access does. */
  readonly tenants: Readonly<Record<string, string>>;
  readonly tls: "absent" | "off" | "on";
  readonly backup?: { readonly beforeUpdates: boolean };
  readonly reconciledAt?: string;
}

export function fixedFieldProblems(old: FixedFields, next: FixedFields): Problem[] {
  const problems = (["name", "namespace", "clusterDomain"] as const)
    .filter((key) => old[key] && next[key] && old[key] !== next[key])
    .map((key): Problem => ({
      key,
      message:
        `${next[key]} would replace the ensemble with an empty one. Keep ${old[key]}, or deploy a second stack and ` +
        "move in with recovery.fromEnsemble. If this stack holds no data yet, destroy it first.",
    }));
  if (old.createNamespace && !next.createNamespace && old.reclaimPolicy === "Delete") {
    problems.push({
      key: "createNamespace",
      message:
        "false would delete the namespace and the disks in it. Set storage.reclaimPolicy: Retain in an update before.",
    });
  }
  return problems;
}

/** Why a member cannot keep the disk it has. The steward asks this of the real claims too. */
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

const ordersOf = ({ recovery, replaceDisk }: Applied): Orders => ordersIn({ ...recovery, replaceDisk });
const hasRun = (old: Applied | undefined): Orders => ({ ...(old && ordersOf(old)), ...old?.ran });

/** An order under an id that has run would be skipped, so it must be the order that ran. */
export function reusedIds(ran: Orders, given: Orders): Problem[] {
  return Object.entries(given)
    .filter(([key, order]) => ran[key] && ran[key] !== order)
    .map(([key, order]) => ({
      key: `recovery.${key.replace(/:.*/, "")}.id`,
      message: `${key.replace(/^\w+:/, "")} has run already, as another order (${ran[key]}). Give this one (${order}) a new id.`,
    }));
}

/** The members whose disks a new order replaces. */
export function newlyReplaced(old: Applied | undefined, next: Applied): readonly number[] {
  return next.replaceDisk && !(orderKey("replaceDisk", next.replaceDisk.id) in hasRun(old))
    ? next.replaceDisk.members
    : [];
}

export const TLS_REMOVED: Problem = {
  key: "tls",
  message:
    "the members need their certificate to leave TLS safely. Set tls.enabled: false, and remove the section afterwards.",
};

/** The orders that replace all data and have not been given before. */
export function newFoundings(old: Applied | undefined, { recovery }: Applied): Applied["recovery"] {
  const isNew = ([kind, order]: [string, { id: string } | undefined]): boolean =>
    order !== undefined && !(orderKey(kind, order.id) in hasRun(old));
  return Object.fromEntries(Object.entries(recovery).filter(isNew));
}

export function changeProblems(old: Applied, next: Applied): Problem[] {
  const kept = next.disks.flatMap((wanted, ordinal) => {
    const has = old.disks[ordinal];
    return has && !newlyReplaced(old, next).includes(ordinal) ? [{ ordinal, has, wanted }] : [];
  });
  const problems = kept.flatMap(({ ordinal, has, wanted }) => moveProblem(ordinal, has, wanted) ?? []);
  problems.push(...kept.flatMap(({ has, wanted }) => shrinkProblem(has.size, wanted.size) ?? []).slice(0, 1));
  problems.push(...reusedIds(hasRun(old), ordersOf(next)));
  if (old.tls === "on" && next.tls === "absent") problems.push(TLS_REMOVED);
  const { fromMember, restore } = newFoundings(old, next);
  const orders = { replaced: newlyReplaced(old, next), fromMember: fromMember?.member, restore: restore?.backup };
  return [...problems, ...orderProblems({ ...orders, replicas: next.disks.length, hasBackups: Boolean(next.backup) })];
}

/** Orders that cannot be carried out. One that has run may stay in the config, so only new ones are judged. */
export function orderProblems(orders: {
  replicas: number;
  hasBackups: boolean;
  replaced?: readonly number[];
  fromMember?: number;
  restore?: string;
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
  if (restore && !orders.hasBackups) {
    problems.push({
      key: "recovery.restore",
      message: `${restore} has no volume to come from. Set the backup section.`,
    });
  }
  return problems;
}
