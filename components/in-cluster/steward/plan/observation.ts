// What the steward knows of the ensemble when it picks a step. kubernetes/observe.ts builds it.
import type { Cause, Explanation } from "../../../common/contract/failure";
import type { Disk } from "../../../common/contract/goal";
import type { EnsembleRecord, RecordCopy } from "../../../common/contract/record";
import type { OldEnsemble } from "./old-ensemble";

export interface PodState {
  readonly uid: string;
  readonly revision?: string;
  readonly image?: string;
  readonly ip?: string;
  readonly terminating: boolean;
  readonly scheduled: boolean;
  readonly running: boolean;
  /** Whether the kubelet is waiting before it pulls or starts again. */
  readonly backingOff: boolean;
  /** How the member's container last ended. Absent while it is running. */
  readonly exitCode?: number;
  /** Whether the container ended because of what is on its disk. */
  readonly cannotLoad?: boolean;
  /** Whether the pod's claim was created after the pod, or in the same second. */
  readonly predatesClaim?: boolean;
  /** For how long the pod has been ready. Absent while it is not. */
  readonly readySeconds?: number;
  /** The member's own container is ready, and another is not. */
  readonly sidecarIsDown?: boolean;
  /** Whether the pod is older than this steward's Job. */
  readonly predatesJob: boolean;
  /** Whether the pod is an old member of an ensemble that is being adopted. */
  readonly isForeign?: boolean;
}

export interface ClaimState {
  readonly uid: string;
  readonly disk: Disk;
  /** The size that the volume really has. Absent until the claim is bound. */
  readonly capacity?: string;
  /** Whether the scheduler has chosen a node for the volume. */
  readonly hasSelectedNode?: boolean;
  readonly terminating: boolean;
  /** Whether the StatefulSet controller has created the claim. Such a claim never binds. */
  readonly placeholder: boolean;
  /** Absent on a claim that someone else has created. */
  readonly recordCopy?: RecordCopy;
  readonly ownedByRecord: boolean;
  readonly ownedByStatefulSet: boolean;
  /** Whether the claim is older than this steward's Job. */
  readonly predatesJob: boolean;
}

/** What holds up a disk that its claim has asked to grow. */
export interface Growth {
  /**
   * For how long the volume has been larger than its file system, under a pod that is older than that. It is Infinity
   * once the driver has refused to grow a mounted file system. Absent if a new mount would not help.
   */
  readonly awaitsMountSeconds?: number;
  /** Whether the driver refuses to grow the volume for as long as a pod uses it. */
  readonly needsDetach?: boolean;
  readonly problem?: string;
}

export interface Member {
  readonly ordinal: number;
  readonly pod?: PodState;
  readonly claim?: ClaimState;
  readonly growth?: Growth;
  readonly role: "silent" | "looking" | "follower" | "leader";
  /** Whether the member serves, has caught up, and holds the same data as most voters. */
  readonly synced: boolean;
  /**
   * Whether the member serves other data than most voters, or serves while no majority is shown to hold the same data.
   */
  readonly differs?: boolean;
  /** Whether the member has started, and has now been silent for some seconds. */
  readonly isFrozen?: boolean;
  /**
   * Whether its volume is gone, or the only node that had the volume. This is read only if the config allows replacing
   * the volume.
   */
  readonly isLost?: boolean;
  /** The free space on its disk. This is read only while an order is about to copy data there. */
  readonly freeBytes?: number;
  /** Whether the member can be reached by its Service's DNS name, as its peers need. */
  readonly addressable: boolean;
  /** The keys in which the newest template differs from its pod's, such as "image". */
  readonly changes?: readonly string[];
  /** A closed Service selects no pod. Absent if the member has no Service. */
  readonly service?: "open" | "closed";
  /** Whether its Service was recreated after its server started. The server then has an old address for itself. */
  readonly hasMoved?: boolean;
  /** The last transaction on its disk. This is read only while the member is stuck with no quorum. */
  readonly lastZxid?: bigint | "blank";
  /** Why the member does not work, once that is known. */
  readonly cause?: Cause;
}

export interface Leader {
  readonly ordinal: number;
  readonly epoch: number;
  readonly voters: readonly number[];
  /** Members with a lower id than a voter's that the membership leaves out. They cannot join until it lists them. */
  readonly unlisted?: readonly number[];
  readonly configVersion: bigint;
  /**
   * The free space that a copy of the leader's data needs. This is read only while a member may have to sync from scratch.
   */
  readonly snapshotBytes?: number;
}

export interface HelperState extends PodState {
  /** The `task` that the steward gave the pod when it started it. */
  readonly task?: string;
  readonly ageSeconds: number;
  readonly succeeded: boolean;
  /** The pod's termination message, once it has succeeded. Each helper writes JSON there. */
  readonly report?: string;
  /**
   * Whether the pod has the backup volume, which may attach to only one node. A pod that has ended does not have it.
   */
  readonly holdsBackups: boolean;
  /** For the pod that a founder copies from: the size of the data that it serves. */
  readonly bytes?: number;
  /** What a running pod last wrote into the record. The text changes whenever its work advances. */
  readonly progress?: string;
  readonly cause?: Cause;
}

/** A pod template that has been rolled back. */
export interface Rollback {
  /** The revision of the template that failed. */
  readonly failed: string;
  readonly cause: Explanation;
  /** The Job that rolled it back. */
  readonly job: string;
}

export interface Observation {
  readonly record: EnsembleRecord;
  /** Every member that is wanted, and every other that still has a pod, a claim or a vote. */
  readonly members: readonly Member[];
  readonly leader?: Leader;
  /** `revision` is absent until the controller has seen the newest template. */
  readonly statefulSet?: {
    readonly revision?: string;
    readonly replicas: number;
    readonly deletesClaims: boolean;
    readonly terminating?: boolean;
    readonly serviceName?: string;
    readonly isForeign?: boolean;
    /** The keys in which its template differs from the last one that every member ran. */
    readonly changes?: readonly string[];
    /** Set from a rollback until the next update. */
    readonly rollback?: Rollback;
  };
  /** The ensemble that is being adopted. This is read only until the adoption has ended. */
  readonly old?: OldEnsemble;
  readonly backupClaim?: ClaimState;
  /** The helper pods that exist, by `Helper.name`. */
  readonly helpers: Readonly<Partial<Record<string, HelperState>>>;
  /** The keys of the record's ConfigMap. Helper pods write their own keys there. */
  readonly recordData?: Readonly<Record<string, string>>;
  /** Whether the user has asked this steward to stop. */
  readonly isHalted?: boolean;
  /** Whether another Job holds the record and has not ended. Only a repair reads this. */
  readonly isAnotherAtWork?: boolean;
  /** Whether the steward has waited for as long as it may without progress. */
  readonly isOverdue?: boolean;
  /** For how long no member's pod or role has changed. */
  readonly quietSeconds: number;
  readonly clock: number;
}
