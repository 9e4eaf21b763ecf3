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
  /** How its container last ended, while it is not running. */
  readonly exitCode?: number;
  /** Whether it ended that way because of what is on its disk. */
  readonly cannotLoad?: boolean;
  /** Whether its claim was made after it, or in the same second. */
  readonly predatesClaim?: boolean;
  /** How long it has been ready; absent while it is not. */
  readonly readySeconds?: number;
  /** The member's own container is ready, and another is not. */
  readonly sidecarIsDown?: boolean;
  /** Whether it is older than this steward's Job. */
  readonly predatesJob: boolean;
  /** Of an ensemble that something else made. */
  readonly isForeign?: boolean;
}

export interface ClaimState {
  readonly uid: string;
  readonly disk: Disk;
  /** The size it really has; absent until it is bound. */
  readonly capacity?: string;
  readonly terminating: boolean;
  /** Made by the StatefulSet controller, from a template that never binds. */
  readonly placeholder: boolean;
  /** Absent on a claim that someone else made. */
  readonly recordCopy?: RecordCopy;
  readonly ownedByRecord: boolean;
  readonly ownedByStatefulSet: boolean;
  /** Whether it is older than this steward's Job. */
  readonly predatesJob: boolean;
}

/** What holds up a disk that its claim has asked to grow. */
export interface Growth {
  /**
   * How long its file system has had room to grow into, under a pod from before that. Infinity once the driver has
   * refused to grow it in use. Absent if a new mount would not help.
   */
  readonly awaitsMountSeconds?: number;
  /** The driver refuses for as long as a pod uses the volume. */
  readonly needsDetach?: boolean;
  readonly trouble?: string;
}

export interface Member {
  readonly ordinal: number;
  readonly pod?: PodState;
  readonly claim?: ClaimState;
  readonly growth?: Growth;
  readonly role: "silent" | "looking" | "follower" | "leader";
  /** Serving the same data as most voters, up to a moment ago. */
  readonly synced: boolean;
  /** Serving other data than they, or serving while no majority of the voters is shown to hold the same data. */
  readonly differs?: boolean;
  /** It has started, and has now been silent for some seconds. */
  readonly isFrozen?: boolean;
  /** Its volume is gone, or the only node that had it is. Read only if the config allows replacing it. */
  readonly isLost?: boolean;
  /** Read only while an order is about to copy data to its disk. */
  readonly freeBytes?: number;
  /** Whether its Service's name leads to it, as its peers need. */
  readonly addressable: boolean;
  /** The keys in which the newest template differs from its pod's, such as "image". */
  readonly changes?: readonly string[];
  /** A closed Service leads to no pod. Absent if the member has none. */
  readonly service?: "open" | "closed";
  /** Its Service was made again since its server started, so it has an old address for itself. */
  readonly hasMoved?: boolean;
  /** The last transaction on its disk, read only while it is stuck with no quorum. */
  readonly lastZxid?: bigint | "blank";
  /** Set once it is clear that waiting will not help. */
  readonly cause?: Cause;
}

export interface Leader {
  readonly ordinal: number;
  readonly epoch: number;
  readonly voters: readonly number[];
  /** Members below a voter that the membership leaves out. They cannot join until it lists them. */
  readonly unlisted?: readonly number[];
  readonly configVersion: bigint;
  /** The room that a copy of its data needs. Read only while a member may have to sync afresh. */
  readonly snapshotBytes?: number;
}

export interface HelperState extends PodState {
  /** The `task` that the steward gave the pod when it started it. */
  readonly task?: string;
  readonly ageSeconds: number;
  readonly succeeded: boolean;
  /** The pod's termination message, once it has succeeded. Each helper writes JSON there. */
  readonly report?: string;
  /** Whether the pod has the backup volume, which may attach to only one node. A pod that has ended does not have it. */
  readonly holdsBackups: boolean;
  /** For the pod that a founder copies from: the size of the data that it serves. */
  readonly bytes?: number;
  /** What a running pod last wrote into the record. The text changes whenever its work advances. */
  readonly progress?: string;
  readonly cause?: Cause;
}

/** A pod template that has been taken back. */
export interface Rollback {
  /** The revision of the template that failed. */
  readonly failed: string;
  readonly cause: Explanation;
  /** The Job that took it back. */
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
  /** Read only until an adoption has ended. */
  readonly old?: OldEnsemble;
  readonly backupClaim?: ClaimState;
  /** The helper pods that exist, by `Helper.name`. */
  readonly helpers: Readonly<Partial<Record<string, HelperState>>>;
  /** The keys of the record's ConfigMap. Helper pods write their own keys there. */
  readonly recordData?: Readonly<Record<string, string>>;
  /** Whether the user has asked this steward to stop. */
  readonly isHalted?: boolean;
  /** Whether the record's holder is another Job that has not ended. Read only by a repair. */
  readonly isAnotherAtWork?: boolean;
  /** Whether the update's steward has waited for as long as `rollout.timeoutSeconds` allows. */
  readonly isOverdue?: boolean;
  /** How long no member's pod or role has changed. */
  readonly quietSeconds: number;
  readonly clock: number;
}
