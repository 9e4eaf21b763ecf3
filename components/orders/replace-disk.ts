// `recovery.replaceDisk` gives members new disks, one member at a time. The same steps replace a claim that someone has
// deleted.
//
// 1. Note the present claims in the record, so that a new claim is never taken for one that must still be replaced.
// 2. Take the member out of the voters, and wait until the others are a synced majority. They then hold all the data.
// 3. Delete the member's claim and its pod. The usual rules create a new claim and give the member its vote back.
// 4. Once every member is healthy, note that the order has run. Until then it can be corrected or withdrawn.
import type { Cause } from "../common/contract/failure";
import type { Order } from "../common/contract/orders";
import { when } from "../common/values/problems";
import { afterBackup } from "../in-cluster/steward/plan/backup";
import type { Member } from "../in-cluster/steward/plan/observation";
import { withDone } from "../in-cluster/steward/plan/orders";
import {
  awaitsNewDisk,
  hasSyncedMajority,
  isHealthy,
  isVoter,
  nameOf,
  pendingReplacement,
} from "../in-cluster/steward/plan/predicates";
import type { Rule } from "../in-cluster/steward/plan/rule";
import { fail, remember } from "../in-cluster/steward/plan/step";
import { firstToGo, withoutVoter } from "../in-cluster/steward/plan/voters";
import { waitFor } from "../in-cluster/steward/plan/waiting";
import { type OrderKind, unlessMember } from "./kind";

/** The member gives up its vote first, so the others are known to hold all data when its disk is deleted. */
const replaceNextDisk: Rule = (context) => {
  const { wanted, record } = context;
  const key = pendingReplacement(context)?.key;
  if (key !== record.replacing?.key) {
    // The claims of leaving members are noted too, since the user may keep such a member and name it before the order
    // ends.
    const claims = context.members.flatMap(({ claim }) => (claim?.capacity ? claim.uid : []));
    return remember({ replacing: key ? { key, claims } : undefined });
  }
  const replaced = wanted.filter((member) => awaitsNewDisk(context, member));
  // Two kinds of member go first. One has a claim that is being deleted, which the others must not come to rely on. The
  // other is down, unless it has only just been restarted and may well come back.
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
        `${name}'s PVC is being deleted, and it holds the only copy of the data. Raise replicas now.`,
      );
    }
    const unhealthy = wanted.filter((other) => other !== member && !isHealthy(context, other));
    if (member.synced && unhealthy.length > 0)
      return waitFor(context, unhealthy, "to be synced before a disk is replaced");
    return withoutVoter(context, member, `Taking ${name} out of the voters, to replace its disk`);
  }
  if (!hasSyncedMajority(context, context.leader?.voters ?? [])) {
    const behind = wanted.filter((other) => isVoter(context, other) && !other.synced);
    // The faults of disks that are to be replaced are known. Naming them would hide what else is wrong.
    const staying = behind.filter((other) => !replaced.includes(other));
    // If the staying members are split over their data, only the others can break the tie.
    const isTie = staying.some(({ differs }) => differs);
    return waitFor(context, staying[0] && !isTie ? staying : behind, "to be synced before a disk is deleted");
  }
  if (!member.claim?.terminating) {
    return afterBackup(context, { do: "deleteClaim", owner: member.ordinal, why: `Deleting ${name}'s disk` });
  }
  // A pod that is not on a node does not keep the claim from being deleted.
  if (member.pod?.scheduled && !member.pod.terminating)
    return { do: "restart", member: member.ordinal, why: `Stopping ${name}` };
  // A pod without a disk is expected to fail. Only a pod that does not stop is a reason to give up.
  const causeOf = ({ pod, cause }: Member): Cause | undefined => (pod?.terminating ? cause : undefined);
  return waitFor(context, [member], "to release its PVC", { causeOf });
};

const finishReplacement: Rule = (context) => {
  const { replacing } = context.record;
  return replacing && remember({ ...withDone(context, replacing.key), replacing: undefined });
};

export interface Config {
  readonly member?: number;
  readonly members?: readonly number[];
}

function namedMembers({ member, members = [] }: Config): number[] {
  return [...new Set(member === undefined ? members : [...members, member])].sort();
}

export const replaceDisk: OrderKind<Config, Order & { readonly members: readonly number[] }> = {
  description: "Gives a member a fresh disk, in the zone, class and size that the config now names.",
  keys: (v) => ({
    member: v.ordinal.optional().describe("The member's ordinal."),
    members: v.list(v.ordinal).optional().describe("Several ordinals, replaced one at a time."),
  }),
  fields: (config) => ({ members: namedMembers(config) }),
  summary: ({ members }) => `member ${members.join(", ")}`,

  configProblems: (config) => [
    when(
      namedMembers(config).length === 0,
      "recovery.replaceDisk.member",
      "is missing. Name the member whose disk is replaced.",
      "recovery.replaceDisk",
    ),
  ],
  problems: ({ members }, situation) => [
    ...members.map((member) => unlessMember("recovery.replaceDisk.member", member, situation)),
    when(
      situation.replicas === 1 && members.includes(0),
      "recovery.replaceDisk",
      "member 0 holds the only copy of the data. Grow to 3 members first.",
    ),
  ],
  conflictingKeys: () => [],
  previewProblems: () => [],

  effects: ({ members }, { disks }) =>
    members.map((member) => {
      const zone = disks[member]?.zone;
      return `member ${member}'s disk is deleted, and it resyncs onto a fresh one${zone ? ` in ${zone}` : ""}`;
    }),
  takesBackupFirst: true,
  bringsZnodes: false,
  backupToRead: () => undefined,
  replacedDisks: ({ members }) => members,

  helperTemplate: () => undefined,
  rights: () => [],
  founding: undefined,
  helper: undefined,
  rules: { afterResize: replaceNextDisk, whenHealthy: finishReplacement },
  warnings: undefined,
};
