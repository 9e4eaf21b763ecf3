import type { SafetyReason } from "../../../common/contract/backups";
import type { Cause, Topic } from "../../../common/contract/failure";
import type { Disk, FoundingOrder } from "../../../common/contract/goal";
import type { EnsembleRecord, RecordCopy } from "../../../common/contract/record";
import type { Pause } from "../../../common/contract/report";
import type { UndoOrder } from "../../../common/contract/undo";
import type { Problem } from "../../../common/values/problems";
import type { Rollback } from "./observation";
import type { AdoptionAction } from "./old-ensemble";

export type ClaimOwner = number | "backup";

/** `why` is what the user reads. A step without one is bookkeeping. */
export type Action = { readonly why?: string } & (
  | { readonly do: "writeRecord"; readonly change: Partial<EnsembleRecord>; readonly note?: string }
  /** In place of an empty claim, if there is one. */
  | { readonly do: "createClaim"; readonly owner: ClaimOwner; readonly disk: Disk; readonly recordCopy?: RecordCopy }
  | { readonly do: "growClaim"; readonly owner: ClaimOwner; readonly size: string }
  | { readonly do: "stampClaim"; readonly owner: number; readonly recordCopy: RecordCopy }
  | { readonly do: "ownClaim" | "disownClaim" | "deleteClaim"; readonly owner: number }
  /** A closed Service leads to no pod, so it refuses every connection. */
  | { readonly do: "closeService" | "openService"; readonly owner: number }
  | { readonly do: "setVoters"; readonly voters: readonly number[] }
  /** Writes the same voters again, with the members below them that have no vote yet. */
  | { readonly do: "listMembers"; readonly voters: readonly number[] }
  /** Puts an earlier revision's pod template into the StatefulSet, and notes or clears a rollback. */
  | { readonly do: "setTemplate"; readonly revision: string; readonly rollback?: Rollback }
  /** An eviction, which the disruption budget may refuse. */
  | { readonly do: "restart"; readonly member: number }
  /** A deletion, for when the budget must not stand in the way. */
  | { readonly do: "stop"; readonly member: number }
  | { readonly do: "startBackup"; readonly reason: SafetyReason; readonly image?: string }
  | {
      readonly do: "startRestore";
      readonly order: Exclude<FoundingOrder, { kind: "fromMember" }>;
      readonly text: string;
    }
  | { readonly do: "startBucket"; readonly text: string; readonly isRestoring: boolean }
  | { readonly do: "startUndo"; readonly order: UndoOrder; readonly members: readonly number[] }
  | AdoptionAction
  | { readonly do: "deleteHelper"; readonly helper: "backup" | "bucket" | "restore" | "undo" }
);

export type Step =
  | Action
  /** A `bounded` wait ends by itself, so it does not count toward the timeout. */
  | { readonly do: "wait"; readonly why: string; readonly topic: Topic; readonly bounded?: boolean }
  | ({ readonly do: "fail" } & Cause)
  | { readonly do: "finish"; readonly note?: string; readonly paused?: Pause; readonly existing?: readonly string[] };

export function fail(topic: Topic, message: string): Step {
  return { do: "fail", topic, message };
}

/** A problem that several members share is told once. */
export function refuse(problems: readonly Problem[]): Step | undefined {
  const lines = [...new Set(problems.map(({ key, message }) => `${key}: ${message}`))];
  return lines.length > 0 ? fail("a-change-is-refused", lines.join("\n")) : undefined;
}
