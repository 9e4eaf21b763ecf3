// What the steward sees of an ensemble that it is to take over, and what it may do to it.
import type { Pod, Service } from "kubernetes-types/core/v1";
import type { LabelSelector } from "kubernetes-types/meta/v1";
import type { NetworkPolicy } from "kubernetes-types/networking/v1";
import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import type { Disk } from "../../../common/contract/goal";

/** How an old member runs, as read from its pod. */
export interface OldServer {
  readonly id: string;
  /** Absent while it does not serve. */
  readonly version?: string;
  /** Its zoo.cfg, and its JVM's properties without their prefix "zookeeper.". */
  readonly settings: Readonly<Record<string, string | undefined>>;
  readonly app?: string;
  /** Its node's, if the config has zones. */
  readonly zone?: string;
  /** The claim that holds its `dataDir`. */
  readonly claim?: { readonly name: string; readonly freeBytes: number; readonly snapshotBytes: number } & Disk;
}

/** The objects around the members, which an adoption must not harm and which must not block it. */
export interface Surroundings {
  readonly oldPods: readonly Pod[];
  /** The old StatefulSet's, while it stands. */
  readonly selector?: LabelSelector;
  /** Pods that are neither members nor ours, and that `selector`, one of `services` or our own selector finds. */
  readonly otherPods: readonly Pod[];
  /** Those that the adoption would change or import. */
  readonly services: readonly Service[];
  /** All in the namespace. */
  readonly budgets: readonly PodDisruptionBudget[];
  readonly policies: readonly NetworkPolicy[];
  /** By ordinal: the ports of an old member that the steward cannot connect to. */
  readonly closedPorts: readonly (readonly number[])[];
}

export interface OldEnsemble {
  /** While it stands. */
  readonly statefulSet?: { readonly uid: string; readonly owner?: string; readonly terminating: boolean };
  /** By ordinal, until the checks have passed. Text says why a member could not be read. */
  readonly servers: readonly (OldServer | string)[];
  /** The Services that exist under our names. */
  readonly twins: readonly Service[];
  /** Whether the Secret with the new members' password exists. Read only in prepare. */
  readonly hasPeerSecret?: boolean;
  /** The old pods that our Services would not select. */
  readonly unlabelled: readonly number[];
  /** The names of the Services that lead to old members, and would not lead to new ones. */
  readonly services: readonly string[];
  /** The names of the disruption budgets over old members, but for ours. */
  readonly budgets: readonly string[];
  /** In prepare, and in converge whenever there is a Service to change or a budget to delete. */
  readonly surroundings?: Surroundings;
  /** Set if a destroy has left objects of an earlier adoption, which Pulumi no longer has in its state. */
  readonly leftBehind?: { readonly statefulSet?: { readonly terminating: boolean }; readonly budget?: string };
}

export type AdoptionAction =
  | { readonly do: "labelPod" | "createPod"; readonly member: number }
  | { readonly do: "redirectService" | "deleteBudget"; readonly name: string }
  | { readonly do: "orphanPods" };
