// The goal: what the Pulumi program asks the steward to bring about.
import type { Pod, ResourceRequirements } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { Adoption } from "./adoption";
import type { Remote } from "./backups";
import type { Amounts } from "./heap";
import type { Identity } from "./names";
import type { Order } from "./orders";
import type { Timers } from "./timers";

export interface Disk {
  readonly size: string;
  readonly zone?: string;
  /** Absent for the cluster's default class. */
  readonly storageClass?: string;
}

export interface TenantGoal {
  readonly name: string;
  readonly auth: "digest" | "sasl" | "open";
  /** Whether the config itself says `auth: open`. Only then are private znodes opened. */
  readonly mayOpen?: boolean;
  readonly principals: readonly string[];
  readonly copyFrom: readonly string[];
  /** A limit that is not set gets the default. */
  readonly quota?: Partial<Amounts> | "none";
}

/** Raise this when the command can no longer read the goal of an earlier release. */
export const GOAL_VERSION = 1;
/** The key under which the steward's ConfigMap holds the goal. */
export const GOAL_FILE = "goal.json";
/**
 * The tenants have a ConfigMap of their own, which only converge mounts. So a change of tenants alone does not run
 * prepare.
 */
export const TENANTS_FILE = "tenants.json";

/** What the Pulumi program asks of the steward. */
export interface Goal extends Identity {
  readonly version: number;
  /** Absent if the headless Service has the ensemble's name. */
  readonly serviceName?: string;
  /** One disk for each member, so its length is the number of members. */
  readonly disks: readonly Disk[];
  readonly deleteDisksWithStack: boolean;
  readonly canary?: number;
  readonly changeCause?: string;
  /** A fingerprint of `rollout.reconciledAt`. */
  readonly reconciledAt?: string;
  readonly minReadySeconds: number;
  readonly timeoutSeconds: number;
  /** Every order in the config, whether it has run or not. */
  readonly orders: readonly Order[];
  /** By an order's key: the keys that the config sets, and must not set while that order is pending. */
  readonly conflictingKeys?: Readonly<Record<string, readonly string[]>>;
  readonly adopt?: Adoption;
  /** `disk` is absent if the user provides the backup claim. */
  readonly backup?: { readonly beforeUpdates: boolean; readonly disk?: Disk; readonly remote?: Remote };
  /** Absent while repair is off. */
  readonly repair?: { readonly clearSetAside: boolean; readonly replaceLostDisksAfterMinutes?: number };
  readonly tls?: {
    readonly enabled: boolean;
    readonly secretName: string;
    readonly names: readonly string[];
    readonly issued: boolean;
  };
  readonly kerberos?: { readonly principal: string; readonly keytabSecretName: string; readonly required: boolean };
  /**
   * Set if the config does not say whether clients must log in. They then must, but an update that would lock clients
   * out is refused.
   */
  readonly isAccessUndecided?: boolean;
  readonly tenants: readonly TenantGoal[];
  /** The user's labels and annotations, for every object that the steward creates. */
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  /** The names of the LoadBalancer Services: first the shared one, and then each member's own. */
  readonly balancers?: readonly string[];
  /** For the pod of `pulumi-zookeeper shell`. */
  readonly shell: { readonly metadata: ObjectMeta; readonly resources: ResourceRequirements };
}

/** The goal, together with what one Job knows about itself. */
export interface JobGoal extends Goal {
  readonly phase: "prepare" | "converge" | "repair";
  /** Identifies the update. It is the same for both of its Jobs, and for the repairs that follow it. */
  readonly update: string;
  /** The Job's name. It is set only for a repair. */
  readonly run?: string;
  readonly timers: Timers;
}

/** The key under which the steward's ConfigMap holds the helper pods. */
export const HELPERS_FILE = "helpers.json";

/** The templates of the helper pods: "backup", "bucket", and one for each order that has a pod, by its kind. */
export type Helpers = Readonly<Partial<Record<string, Pod>>>;
