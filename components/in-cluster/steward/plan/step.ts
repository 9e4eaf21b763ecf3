// What the policy can ask the steward to do next.
import type { Cause, Explanation, Topic } from "../../../common/contract/failure";
import type { Disk } from "../../../common/contract/goal";
import type { EnsembleRecord, RecordCopy } from "../../../common/contract/record";
import type { Pause } from "../../../common/contract/report";
import type { Problem } from "../../../common/values/problems";
import type { Rollback } from "./observation";
import type { AdoptionAction } from "./old-ensemble";

export type ClaimOwner = number | "backup";

export type ClusterChange =
  | { readonly do: "writeRecord"; readonly change: Partial<EnsembleRecord>; readonly note?: string }
  /** Creates the claim, and first deletes an empty claim of that name if there is one. */
  | { readonly do: "createClaim"; readonly owner: ClaimOwner; readonly disk: Disk; readonly recordCopy?: RecordCopy }
  | { readonly do: "growClaim"; readonly owner: ClaimOwner; readonly size: string }
  | { readonly do: "stampClaim"; readonly owner: number; readonly recordCopy: RecordCopy }
  | { readonly do: "ownClaim" | "disownClaim" | "deleteClaim"; readonly owner: number }
  /** A closed Service selects no pod, so it refuses every connection. */
  | { readonly do: "closeService" | "openService"; readonly owner: number }
  | { readonly do: "setVoters"; readonly voters: readonly number[] }
  /** Writes the same voters again, so that the membership also lists the members that have no vote yet. */
  | { readonly do: "listMembers"; readonly voters: readonly number[] }
  /** Puts an earlier revision's pod template into the StatefulSet, and writes or clears the note of a rollback. */
  | { readonly do: "setTemplate"; readonly revision: string; readonly rollback?: Rollback }
  /** "restart" evicts the member's pod, which the PodDisruptionBudget may refuse. "stop" deletes the pod. */
  | { readonly do: "restart" | "stop"; readonly member: number }
  | ({ readonly do: "startHelper"; readonly helper: string } & HelperPod)
  | { readonly do: "deleteHelper"; readonly helper: string }
  | AdoptionAction;

/** A kind of helper pod. */
export interface Helper {
  /** The pod's name is the ensemble's name, a dash and this. */
  readonly name: string;
  /** The runbook heading for its failures. */
  readonly topic: Topic;
  /** Whether a later Job goes on with a healthy pod. Otherwise each Job starts its own. */
  readonly outlivesJob: boolean;
  /** Whether it writes to the live ensemble. Such a pod may run for hours while it advances, and a halt lets it end. */
  readonly writesData: boolean;
  /** The keys that it writes in the record's ConfigMap. An update that succeeds removes them. */
  readonly recordKeys: readonly string[];
}

/** What the steward adds to a helper's pod template. */
export interface HelperPod {
  /** The template's key in helpers.json. */
  readonly template: string;
  /** Identifies the work. It is stored on the pod, so that a pod that does other work can be replaced. */
  readonly task: string;
  readonly args: readonly string[];
  /** Replaces the template's ZooKeeper image. */
  readonly image?: string;
  /** Set if the pod carries out a recovery order. A halted update starts no such pod. */
  readonly isForOrder?: boolean;
}

/**
 * `why` is the line that the user reads. Bookkeeping only records what has happened, so even a halted update does it.
 */
export type Action = ClusterChange &
  ({ readonly why: string; readonly isBookkeeping?: false } | { readonly why?: string; readonly isBookkeeping: true });

/** A `bounded` wait ends by itself, so it does not count toward the timeout. */
export interface Wait {
  readonly do: "wait";
  readonly why: string;
  readonly topic: Topic;
  readonly bounded?: boolean;
}

export interface Fail extends Explanation, Pick<Cause, "advisesNewDisk"> {
  readonly do: "fail";
  readonly isHalt?: boolean;
}

export interface Finish {
  readonly do: "finish";
  readonly note?: string;
  readonly paused?: Pause;
  readonly existing?: readonly string[];
}

export type Step = Action | Wait | Fail | Finish;

export const bookkeeping = (change: ClusterChange, why?: string): Action => ({
  ...change,
  isBookkeeping: true,
  ...(why && { why }),
});

/** Bookkeeping in the record. */
export const remember = (change: Partial<EnsembleRecord>, why?: string): Action =>
  bookkeeping({ do: "writeRecord", change }, why);

export const fail = (topic: Topic, message: string): Fail => ({ do: "fail", topic, message });

/** Fails with one line for each distinct problem. With no problem, there is no step. */
export function refuse(problems: readonly Problem[]): Step | undefined {
  const lines = [...new Set(problems.map(({ key, message }) => `${key}: ${message}`))];
  return lines.length > 0 ? fail("a-change-is-refused", lines.join("\n")) : undefined;
}
