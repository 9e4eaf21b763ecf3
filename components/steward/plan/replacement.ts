// Giving a member a fresh disk. An order counts as run only at its end, so until then it can be corrected or withdrawn.
import { afterBackup } from "./backup";
import { withDone } from "./orders";
import { fail } from "./step";
import {
  hasSyncedMajority,
  isDoomed,
  isHealthy,
  isVoter,
  nameOf,
  pendingReplacement,
  type Rule,
  waitFor,
} from "./view";
import { firstToGo, withoutVoter } from "./voters";

/** The member gives up its vote first, so the others are known to hold everything when its disk goes. */
export const replaceDisk: Rule = (view) => {
  const { wanted, record } = view;
  const key = pendingReplacement(view)?.key;
  if (key !== record.replacing?.key) {
    const claims = wanted.flatMap(({ claim }) => (claim?.capacity ? claim.uid : []));
    return { do: "writeRecord", change: { replacing: key ? { key, claims } : undefined } };
  }
  const doomed = wanted.filter((member) => isDoomed(view, member));
  const member = doomed.find((candidate) => !isVoter(view, candidate)) ?? firstToGo(doomed);
  if (!member) return undefined;
  const name = nameOf(view, member);
  if (isVoter(view, member)) {
    if (wanted.length === 1) {
      return fail(
        "a-disk-cannot-be-used",
        `${name}'s claim is being deleted, and it holds the only copy. Raise replicas now.`,
      );
    }
    const unhealthy = wanted.filter((other) => other !== member && !isHealthy(view, other));
    if (member.synced && unhealthy.length > 0)
      return waitFor(view, unhealthy, "to be synced before a disk is replaced");
    return withoutVoter(view, member, `Taking ${name} out of the voters, to replace its disk`);
  }
  if (!hasSyncedMajority(view, view.leader?.voters ?? [])) {
    return waitFor(
      view,
      wanted.filter((other) => isVoter(view, other) && !other.synced),
      "to be synced before a disk is deleted",
    );
  }
  if (!member.claim?.terminating) {
    return afterBackup(view, { do: "deleteClaim", owner: member.ordinal, why: `Deleting ${name}'s disk` });
  }
  // A pod that is not on a node does not hold the claim back.
  if (member.pod?.scheduled && !member.pod.terminating)
    return { do: "restart", member: member.ordinal, why: `Stopping ${name}` };
  return waitFor(view, [member.pod?.terminating ? member : { ...member, cause: undefined }], "to let go of its disk");
};

export const finishReplacement: Rule = (view) => {
  const { replacing } = view.record;
  return replacing && { do: "writeRecord", change: { ...withDone(view, replacing.key), replacing: undefined } };
};
