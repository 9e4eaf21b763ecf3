// What the steward observes of an ensemble that it is to adopt, and the steps that it may take there.
import type { Pod, Service } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import type { NetworkPolicy } from "kubernetes-types/networking/v1";
import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import type { Disk } from "../../../common/contract/goal";

/** How an old member runs, as read from its pod. */
export interface OldServer {
  readonly id: string;
  /** Absent while the member does not serve. */
  readonly version?: string;
  /** Its zoo.cfg, and its JVM's properties without their prefix "zookeeper.". */
  readonly settings: Readonly<Record<string, string | undefined>>;
  readonly app?: string;
  /** The zone of the member's node, if the config has zones. */
  readonly zone?: string;
  /** The claim that holds its `dataDir`. */
  readonly claim?: { readonly name: string; readonly freeBytes: number; readonly snapshotBytes: number } & Disk;
}

/** The objects around the members, which an adoption must not harm and which must not block it. */
export interface Surroundings {
  readonly oldPods: readonly Pod[];
  /** The old StatefulSet's selector, while that StatefulSet exists. */
  readonly selector?: LabelSelector;
  /** The pods that are neither members nor ours, but that `selector`, one of `services` or our own selector matches. */
  readonly otherPods: readonly Pod[];
  /** The Services that the adoption would change or import. */
  readonly services: readonly Service[];
  /** All PodDisruptionBudgets and NetworkPolicies in the namespace. */
  readonly budgets: readonly PodDisruptionBudget[];
  readonly policies: readonly NetworkPolicy[];
  /** For each old member, by ordinal: the ports that the steward cannot connect to. */
  readonly closedPorts: readonly (readonly number[])[];
}

export interface OldEnsemble {
  /** The old StatefulSet, while it exists. */
  readonly statefulSet?: { readonly uid: string; readonly owner?: string; readonly terminating: boolean };
  /** The old members by ordinal, until the checks have passed. A string says why that member could not be read. */
  readonly servers: readonly (OldServer | string)[];
  /** The Services that exist under our names. */
  readonly sameNamedServices: readonly Service[];
  /** Whether the Secret with the new members' password exists. Only prepare reads this. */
  readonly hasPeerSecret?: boolean;
  /** The ordinals of the old pods that our Services would not select. */
  readonly unlabelled: readonly number[];
  /** The names of the Services that select old members, and would not select new ones. */
  readonly services: readonly string[];
  /** The names of the PodDisruptionBudgets that cover old members, other than ours. */
  readonly budgets: readonly string[];
  /** This is read in prepare, and in converge whenever there is a Service to change or a budget to delete. */
  readonly surroundings?: Surroundings;
  /** Set if a destroy has left objects of an earlier adoption, which Pulumi no longer has in its state. */
  readonly leftBehind?: { readonly statefulSet?: { readonly terminating: boolean }; readonly budget?: string };
}

export type AdoptionAction =
  | { readonly do: "labelPod" | "createPod"; readonly member: number }
  | { readonly do: "redirectService" | "deleteBudget"; readonly name: string }
  | { readonly do: "orphanPods" };
