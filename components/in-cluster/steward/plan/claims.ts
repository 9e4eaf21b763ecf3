// The members' PersistentVolumeClaims. The steward creates them itself, so that no Pulumi replacement can delete a disk.
//
// 1. Refuse a config that would move or shrink a disk.
// 2. Create each missing claim, and replace any placeholder that the StatefulSet controller has created first.
// 3. Raise a claim's size when the config does.
// 4. Keep a copy of the record on each claim, and set its owners by `reclaimPolicy`.
// 5. Delete the claim of a member that has left, as the very last step of an update.
import { moveProblem, shrinkProblem } from "../../../common/changes/refusals";
import type { Disk } from "../../../common/contract/goal";
import { copyOf, EMPTY_COPY, type EnsembleRecord, type RecordCopy } from "../../../common/contract/record";
import type { ClaimState, Member } from "./observation";
import { isBeingReplaced, isSmaller, isVoter, nameOf } from "./predicates";
import type { PlanContext, Rule } from "./rule";
import { bookkeeping, refuse, type Step } from "./step";
import { waitFor } from "./waiting";

/**
 * Whether the claim certainly holds no data: it is a placeholder, or the steward created it and it has never been
 * bound.
 */
const isEmpty = (claim: ClaimState): boolean =>
  claim.placeholder || (!claim.capacity && claim.recordCopy !== undefined);

function claimsAndDisks({ goal }: PlanContext, members: readonly Member[]): { member: Member; disk: Disk }[] {
  return members.flatMap((member) =>
    goal.disks.slice(member.ordinal, member.ordinal + 1).map((disk) => ({ member, disk })),
  );
}

/**
 * Refuses to move or shrink a disk. Preview refuses that first, but it can be skipped, and it cannot see claims that an
 * earlier stack has left.
 */
export const refuseMoves: Rule = (context) => {
  const problems = claimsAndDisks(context, context.wanted).flatMap(({ member, disk }) => {
    const { claim, ordinal } = member;
    if (!claim || isEmpty(claim) || isBeingReplaced(context, member)) return [];
    // A claim that someone else created has no zone annotation, so its zone is left to the scheduler to check.
    const moved = moveProblem(ordinal, { ...claim.disk, zone: claim.recordCopy ? claim.disk.zone : disk.zone }, disk);
    // A size is refused only if it is below that of the last successful update, so that the growth of a failed update
    // can be taken back.
    return (
      moved ??
      (shrinkProblem(claim.disk.size, disk.size) && shrinkProblem(context.record.size ?? disk.size, disk.size)) ??
      []
    );
  });
  return refuse(problems);
};

/**
 * A claim binds before its pod gets a node. So if a pod has a node and its claim is unbound, the claim was replaced,
 * and each waits for the other.
 */
export const hasSwappedClaim = ({ pod, claim }: Member): boolean =>
  Boolean(pod?.scheduled && !pod.running && !pod.terminating && !claim?.capacity);

/**
 * Whether the scheduler or the kubelet may still be waiting for a claim that has since been replaced. Once the scheduler
 * has chosen a node for the new claim, the pod only waits for its volume, and a restart would delay it.
 */
export const mayAwaitOldClaim = ({ pod, claim }: Member): boolean =>
  Boolean(pod && !pod.running && pod.predatesClaim && !pod.backingOff && !claim?.hasSelectedNode);

export function freeStuckPod(context: PlanContext, members = context.wanted): Step | undefined {
  const stuck = members.find(hasSwappedClaim);
  return (
    stuck && {
      do: "restart",
      member: stuck.ordinal,
      why: `Restarting ${nameOf(context, stuck)}: its PVC was replaced`,
    }
  );
}

/**
 * A new claim must not say that it holds this ensemble's data while a founding or an adoption can still be taken back.
 */
const copyForNewClaim = (record: EnsembleRecord): RecordCopy =>
  (record.founding ?? record.adopting) ? EMPTY_COPY : copyOf(record);

export function provideClaims(context: PlanContext, members = context.wanted): Step | undefined {
  for (const { member, disk } of claimsAndDisks(context, members)) {
    const { claim, ordinal: owner } = member;
    const name = nameOf(context, member);
    // An unbound claim from an earlier update is created again, since a mistake in that update's config may have kept
    // it from binding.
    const mayBeWrong = claim?.predatesJob && context.goal.phase === "prepare";
    if (!claim || (isEmpty(claim) && (claim.placeholder || claim.terminating || mayBeWrong))) {
      const recordCopy = copyForNewClaim(context.record);
      return {
        do: "createClaim",
        owner,
        disk,
        recordCopy,
        why: `Creating ${name}'s PVC${disk.zone ? ` in ${disk.zone}` : ""}`,
      };
    }
    if (claim.capacity && isSmaller(claim.disk.size, disk) && !isBeingReplaced(context, member)) {
      return { do: "growClaim", owner, size: disk.size, why: `Growing ${name}'s disk to ${disk.size}` };
    }
  }
  return undefined;
}

export const provideBackupClaim: Rule = ({ goal, backupClaim }) => {
  const disk = goal.backup?.disk;
  if (!disk) return undefined;
  const isUnbound = backupClaim && !backupClaim.capacity && backupClaim.predatesJob && goal.phase === "prepare";
  if (
    !backupClaim ||
    (isUnbound && (backupClaim.disk.storageClass !== disk.storageClass || backupClaim.disk.size !== disk.size))
  ) {
    return { do: "createClaim", owner: "backup", disk, why: "Creating the backup PVC" };
  }
  if (!backupClaim.capacity || !isSmaller(backupClaim.disk.size, disk)) return undefined;
  return { do: "growClaim", owner: "backup", size: disk.size, why: `Growing the backup volume to ${disk.size}` };
};

export function stampClaims({ members, wanted }: PlanContext, recordCopy: RecordCopy): Step | undefined {
  const text = JSON.stringify(recordCopy);
  const unstamped = members
    .filter((member) => wanted.includes(member) || member.claim?.recordCopy?.founding)
    .find(({ claim }) => claim && !claim.terminating && JSON.stringify(claim.recordCopy) !== text);
  return unstamped && bookkeeping({ do: "stampClaim", owner: unstamped.ordinal, recordCopy });
}

/**
 * Kubernetes deletes a claim when its last owner is deleted. So a claim is owned by both the record and the
 * StatefulSet, or by neither.
 */
export const setOwners: Rule = ({ members, wanted, goal, statefulSet }) => {
  const isOwned = goal.deleteDisksWithStack || statefulSet?.deletesClaims;
  const wrong = members.find((member) => {
    const { claim } = member;
    if (!claim || claim.terminating || claim.placeholder) return false;
    if (!isOwned) return claim.ownedByRecord || claim.ownedByStatefulSet;
    return !claim.ownedByRecord && (claim.ownedByStatefulSet || wanted.includes(member));
  });
  return wrong && bookkeeping({ do: isOwned ? "ownClaim" : "disownClaim", owner: wrong.ordinal });
};

/**
 * Deletes the claims of members that have left. A claim from another epoch is kept, since it holds data that the
 * members do not have.
 */
export const deleteLeaversClaims: Rule = (context) => {
  const leavers = context.members.filter((member) => !context.wanted.includes(member) && !isVoter(context, member));
  const stopping = leavers.filter(({ pod }) => pod);
  if (stopping.length > 0) return waitFor(context, stopping, "to stop");
  const spare = leavers.find(
    ({ claim }) => claim && !claim.terminating && (isEmpty(claim) || claim.recordCopy?.epoch === context.record.epoch),
  );
  return (
    spare && {
      do: "deleteClaim",
      owner: spare.ordinal,
      why: `Deleting the disk of ${nameOf(context, spare)}, which has left`,
    }
  );
};
