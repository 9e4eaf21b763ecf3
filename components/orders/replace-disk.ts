// Giving a member a fresh disk. An order counts as run only at its end, so until then it can be corrected or withdrawn.
import { afterBackup } from "../in-cluster/steward/plan/backup";
import {
  awaitsNewDisk,
  hasSyncedMajority,
  isHealthy,
  isVoter,
  nameOf,
  pendingReplacement,
  type Rule,
  waitFor,
} from "../in-cluster/steward/plan/context";
import { withDone } from "../in-cluster/steward/plan/replace-data";
import { fail } from "../in-cluster/steward/plan/step";
import { firstToGo, withoutVoter } from "../in-cluster/steward/plan/voters";

/** The member gives up its vote first, so the others are known to hold everything when its disk goes. */
export const replaceDisk: Rule = (context) => {
  const { wanted, record } = context;
  const key = pendingReplacement(context)?.key;
  if (key !== record.replacing?.key) {
    // A leaver's too, since it may be wanted again, and named, before the order ends.
    const claims = context.members.flatMap(({ claim }) => (claim?.capacity ? claim.uid : []));
    return { do: "writeRecord", change: { replacing: key ? { key, claims } : undefined } };
  }
  const replaced = wanted.filter((member) => awaitsNewDisk(context, member));
  // A claim that is being deleted lasts only as long as its pod, so the others must not come to rely on it.
  // A member that has just been restarted may well come back, and is then a safer voter than that one.
  const urgent = replaced.filter(
    ({ synced, claim, cause, pod }) =>
      claim?.terminating || (!synced && (cause ?? (pod?.predatesJob && !pod.terminating))),
  );
  const member = replaced.find((candidate) => !isVoter(context, candidate)) ?? firstToGo(urgent) ?? firstToGo(replaced);
  if (!member) return undefined;
  const name = nameOf(context, member);
  if (isVoter(context, member)) {
    if (wanted.length === 1) {
      return fail(
        "a-disk-cannot-be-used",
        `${name}'s claim is being deleted, and it holds the only copy. Raise replicas now.`,
      );
    }
    const unhealthy = wanted.filter((other) => other !== member && !isHealthy(context, other));
    if (member.synced && unhealthy.length > 0)
      return waitFor(context, unhealthy, "to be synced before a disk is replaced");
    return withoutVoter(context, member, `Taking ${name} out of the voters, to replace its disk`);
  }
  if (!hasSyncedMajority(context, context.leader?.voters ?? [])) {
    const behind = wanted.filter((other) => isVoter(context, other) && !other.synced);
    // What is wrong with a disk that is to be replaced is known, and would hide what else is.
    const staying = behind.filter((other) => !replaced.includes(other));
    // If those are split over their data, only the others can break the tie.
    const isTie = staying.some(({ differs }) => differs);
    return waitFor(context, staying[0] && !isTie ? staying : behind, "to be synced before a disk is deleted");
  }
  if (!member.claim?.terminating) {
    return afterBackup(context, { do: "deleteClaim", owner: member.ordinal, why: `Deleting ${name}'s disk` });
  }
  // A pod that is not on a node does not hold the claim back.
  if (member.pod?.scheduled && !member.pod.terminating)
    return { do: "restart", member: member.ordinal, why: `Stopping ${name}` };
  return waitFor(
    context,
    [member.pod?.terminating ? member : { ...member, cause: undefined }],
    "to let go of its disk",
  );
};

export const finishReplacement: Rule = (context) => {
  const { replacing } = context.record;
  return replacing && { do: "writeRecord", change: { ...withDone(context, replacing.key), replacing: undefined } };
};
