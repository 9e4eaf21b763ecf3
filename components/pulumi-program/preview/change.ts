// Rules for a change from one Spec to the next.
import {
  moveProblem,
  orderProblems,
  reusedIds,
  serviceNameProblem,
  shrinkProblem,
  TLS_REMOVED,
} from "../../common/changes/refusals";
import type { Disk } from "../../common/contract/goal";
import type { Amounts } from "../../common/contract/heap";
import { ACCESS_UNDECIDED } from "../../common/contract/logins";
import type { Identity } from "../../common/contract/names";
import { orderKey, type Orders, ordersIn } from "../../common/contract/orders";
import type { Pause } from "../../common/contract/report";
import type { Problem } from "../../common/values/problems";
import type { Spec } from "../spec/schema";
import type { Summary } from "./template";

/** What no update may change. A value is absent while it is an Output that preview cannot know. */
export interface FixedFields extends Partial<Identity> {
  readonly createNamespace?: boolean;
  readonly reclaimPolicy?: string;
}

export interface TenantLogin {
  readonly auth: string;
  /** For an open tenant: whether the config itself says `auth: open`. Absent in the state of older releases. */
  readonly mayOpen?: boolean;
  readonly principals: readonly string[];
  readonly passwordVersion: number;
  readonly acceptPrevious: boolean;
  /** Fingerprints of the current one and of the previous, which is "" if there is none. */
  readonly passwords?: readonly (string | undefined)[];
}

/**
 * What the last green update left running, as far as judging the next one needs it.
 * The first release kept no `template`, `paused`, `logins` or `network`.
 */
export interface Applied {
  readonly disks: readonly Disk[];
  /** Absent if it is `name`. */
  readonly serviceName?: string;
  /** Differs whenever the pod template that the config asks for does. */
  readonly pods: string;
  /** The pod template as the cluster stores it. */
  readonly template?: Summary;
  readonly canary?: number;
  readonly paused?: Pause;
  readonly replaceDisk?: { readonly id: string; readonly members: readonly number[] };
  readonly recovery: Omit<Spec["recovery"], "replaceDisk">;
  /** The orders that had run by then, as the steward reported them. */
  readonly ran?: Orders;
  /** Each tenant's name, and text that differs whenever its access does. */
  readonly tenants: Readonly<Record<string, string>>;
  readonly logins?: Readonly<Record<string, TenantLogin>>;
  readonly quotas?: Readonly<Record<string, Spec["tenants"][string]["quota"]>>;
  /** Absent in the state of releases that had none. */
  readonly defaultQuota?: Amounts;
  /** Absent in the state of releases whose members and clients had no login. */
  readonly access?: {
    /** The key that lets in clients without a login. */
    readonly openedBy?: string;
    readonly isUndecided: boolean;
  };
  readonly network?: {
    readonly external: Pick<Spec["external"], "nodePort" | "perMember"> & {
      readonly enabled: boolean;
      /** Whether the config itself says `enabled: true`. */
      readonly isAskedFor?: boolean;
      /** Absent for a NodePort. */
      readonly balancer?: Pick<Spec["external"], "annotations" | "loadBalancerClass" | "sourceRanges">;
    };
    /** Who may connect, in words. Absent if anyone may. */
    readonly allowed?: readonly string[];
  };
  readonly tls: "absent" | "off" | "on";
  readonly backup?: { readonly beforeUpdates: boolean; readonly remote?: NonNullable<Spec["backup"]>["remote"] };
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

const ordersOf = ({ recovery, replaceDisk }: Applied): Orders => ordersIn({ ...recovery, replaceDisk });
const hasRun = (old: Applied | undefined): Orders => ({ ...(old && ordersOf(old)), ...old?.ran });

/** The members whose disks a new order replaces. */
export function newlyReplaced(old: Applied | undefined, next: Applied): readonly number[] {
  return next.replaceDisk && !(orderKey("replaceDisk", next.replaceDisk.id) in hasRun(old))
    ? next.replaceDisk.members
    : [];
}

/** The orders that replace data and have not been given before. */
export function newFoundings(old: Applied | undefined, { recovery }: Applied): Applied["recovery"] {
  const isNew = ([kind, order]: [string, { id: string } | undefined]): boolean =>
    order !== undefined && !(orderKey(kind, order.id) in hasRun(old));
  return Object.fromEntries(Object.entries(recovery).filter(isNew));
}

/** Whether a new order brings in znodes that the tenants have not been applied to. */
export function bringsData(old: Applied | undefined, next: Applied): boolean {
  const { adopt, restore, fromEnsemble } = newFoundings(old, next);
  return Boolean(adopt ?? restore ?? fromEnsemble);
}

/** An earlier release's steward kept no list of the tenants, so this one cannot know of a tenant that has left the config. */
function upgradeProblems(old: Applied, next: Applied): Problem[] {
  const removed = Object.keys(old.tenants).filter((name) => !next.tenants[name]);
  const message =
    "is removed in the upgrade itself, and would keep its access. Keep it for this update, and remove it in the next.";
  return [
    ...(next.access?.isUndecided ? [ACCESS_UNDECIDED] : []),
    ...removed.map((name) => ({ key: `tenants.${name}`, message })),
  ];
}

/** `old` is absent for a new stack. */
export function changeProblems(old: Applied | undefined, next: Applied): Problem[] {
  if (!old) return next.recovery.adopt && next.access?.isUndecided ? [ACCESS_UNDECIDED] : [];
  const kept = next.disks.flatMap((wanted, ordinal) => {
    const has = old.disks[ordinal];
    return has && !newlyReplaced(old, next).includes(ordinal) ? [{ ordinal, has, wanted }] : [];
  });
  const problems = kept.flatMap(({ ordinal, has, wanted }) => moveProblem(ordinal, has, wanted) ?? []);
  problems.push(...kept.flatMap(({ has, wanted }) => shrinkProblem(has.size, wanted.size) ?? []).slice(0, 1));
  problems.push(...reusedIds(hasRun(old), ordersOf(next)));
  if (!old.access) problems.push(...upgradeProblems(old, next));
  if (old.tls === "on" && next.tls === "absent") problems.push(TLS_REMOVED);
  if (old.serviceName !== next.serviceName) problems.push(serviceNameProblem(old.serviceName, next.serviceName));
  const { fromMember, restore, fromEnsemble, adopt, undo } = newFoundings(old, next);
  if (adopt)
    problems.push({
      key: "recovery.adopt",
      message: `${adopt.statefulSet} is this stack's already. Remove the order.`,
    });
  const orders = {
    replaced: newlyReplaced(old, next),
    fromMember: fromMember?.member,
    restore: restore?.backup,
    undo: undo?.to,
    replacesAllData: Boolean(restore ?? fromMember ?? fromEnsemble),
  };
  return [...problems, ...orderProblems({ ...orders, replicas: next.disks.length, hasBackups: Boolean(next.backup) })];
}
