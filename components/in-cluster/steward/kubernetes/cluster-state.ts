// The result of one observation of the cluster.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { ConfigMap, PersistentVolumeClaim, Pod, Service } from "kubernetes-types/core/v1";
import type { Evidence } from "../../../common/diagnosis/start-failure";
import type { Observation } from "../plan/observation";

/** The ensemble's Kubernetes objects. The maps are by name. */
export interface Objects {
  readonly record: ConfigMap;
  readonly statefulSet?: StatefulSet;
  readonly pods: ReadonlyMap<string | undefined, Pod>;
  readonly claims: ReadonlyMap<string | undefined, PersistentVolumeClaim>;
  readonly services: ReadonlyMap<string | undefined, Service>;
}

/** An observation and the objects that it was made from. Their versions guard the step that follows. */
export interface ClusterState extends Objects {
  readonly observation: Observation;
}

/** When the steward looked, and the recent Events. */
export interface LookTime extends Omit<Evidence, "pod" | "claim" | "ownerUid"> {
  readonly jobCreated: string;
  /** For how long no member's pod or role has changed. */
  readonly quietSeconds: number;
}
