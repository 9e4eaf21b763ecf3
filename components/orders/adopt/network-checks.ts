// Checks that old and new members can reach each other, and that the new ones will be protected as the old ones are.
//
// 1. Evaluate the NetworkPolicies for each kind of pod of ours. If they block one, suggest a policy that fixes it.
// 2. Connect to the old members' ports. That finds what no NetworkPolicy shows, such as a mesh or a CNI's own rules.
import type { Pod } from "kubernetes-types/core/v1";
import type { NetworkPolicy } from "kubernetes-types/networking/v1";
import { membersPolicyName } from "../../common/contract/adoption";
import type { Goal } from "../../common/contract/goal";
import { instanceLabels, instanceSelector, POD_NAME_LABEL, podName, PORTS } from "../../common/contract/names";
import { MOST_MEMBERS, ordinals } from "../../common/contract/quorum";
import type { Surroundings } from "../../in-cluster/steward/plan/old-ensemble";
import { isServing, nameOf } from "../../in-cluster/steward/plan/predicates";
import type { PlanContext } from "../../in-cluster/steward/plan/rule";
import { labelled, newMembers } from "./labels";
import { type Connection, egressRules, governing, ingressRules, refusing } from "./network-policies";
import { obstacle, type Verdict } from "./verdicts";

const PEER_PORTS = [PORTS.peer, PORTS.election];
const ALL_PORTS = [PORTS.client, ...PEER_PORTS];
/** A container's termination message is limited to 4,096 bytes. */
const LONGEST_COMMAND = 2400;
const SEE = "See docs/migration.md#network-policies.";

const policyNames = (policies: readonly NetworkPolicy[]): string =>
  [...new Set(policies.map(({ metadata }) => metadata?.name))].join(", ");

const unique = <Rule>(rules: Rule[]): Rule[] => [
  ...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values(),
];

function neededConnections(goal: Goal, old: readonly Pod[]): (Connection & { words: string })[] {
  const helper = (role: "steward" | "backup"): Pod[] => [{ metadata: { labels: goal.adopt?.labels?.[role] } }];
  const members = { "a new member": newMembers(goal), "an old member": old };
  const callers = {
    ...members,
    "the steward": helper("steward"),
    "the backup pod": goal.backup ? helper("backup") : [],
  };
  const portsFor = (caller: string, member: string): number[] => {
    if (caller !== "the steward") return PEER_PORTS;
    return member === "an old member" ? ALL_PORTS : [PORTS.client];
  };
  return Object.entries(callers).flatMap(([caller, sources]) =>
    Object.entries(members).flatMap(([member, targets]) =>
      portsFor(caller, member).flatMap((port) => {
        const words = `${caller} from reaching port ${port} of ${member}`;
        const pairs = sources.flatMap((from) => targets.map((to) => ({ from, to, port, words })));
        return pairs.filter(({ from, to }) => from.metadata?.name !== to.metadata?.name);
      }),
    ),
  );
}

/** The first connection that is refused, and the first rule that an old member has and its successor would lack. */
function faultsOf(goal: Goal, old: readonly Pod[], policies: readonly NetworkPolicy[]): string[] {
  const blocked = neededConnections(goal, old).flatMap((connection) => {
    const guilty = refusing(policies, connection, goal.namespace);
    return guilty[0] ? `The NetworkPolicy ${policyNames(guilty)} keeps ${connection.words}.` : [];
  });
  const lost = old.flatMap((pod) => {
    const next = newMembers(goal).find(({ metadata }) => metadata?.name === pod.metadata?.name) ?? {};
    const [before = [], after = []] = [pod, next].map((one) => governing(policies, "Ingress", one));
    const kept = ingressRules(policies, next).map((rule) => JSON.stringify(rule));
    const its = `The NetworkPolicy ${policyNames(before.filter((one) => !after.includes(one))) || policyNames(before)}`;
    if (before[0] && !after[0])
      return `${its} protects the old members only, so every port of the new ones would be open.`;
    const isKept = ingressRules(policies, pod).every((rule) => kept.includes(JSON.stringify(rule)));
    return isKept ? [] : `${its} lets clients in to the old members, and would not let them in to the new ones.`;
  });
  return [...blocked.slice(0, 1), ...lost.slice(0, 1)];
}

/**
 * The NetworkPolicy to suggest. It selects old and new members by their pods' names, gives them the rules that all old
 * ones have, and lets our pods in.
 */
function policyForBoth(goal: Goal, old: readonly Pod[], policies: readonly NetworkPolicy[]): NetworkPolicy {
  const [first = {}] = old;
  const common = (type: "Ingress" | "Egress"): NetworkPolicy[] =>
    policies.filter((policy) => old.every((pod) => governing([policy], type, pod)[0]));
  const byName = (count: number): object => ({
    matchExpressions: [
      { key: POD_NAME_LABEL, operator: "In", values: ordinals(count).map((one) => podName(goal, one)) },
    ],
  });
  const peers = [{ podSelector: { matchLabels: instanceLabels(goal) } }, { podSelector: byName(goal.disks.length) }];
  const ports = ALL_PORTS.map((port) => ({ protocol: "TCP", port }));
  const ingress = common("Ingress")[0] && unique([...ingressRules(common("Ingress"), first), { from: peers, ports }]);
  const egress = common("Egress")[0] && unique([...egressRules(common("Egress"), first), { to: peers, ports }]);
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: membersPolicyName(goal), namespace: goal.namespace },
    spec: {
      podSelector: byName(MOST_MEMBERS),
      policyTypes: [...(ingress ? ["Ingress"] : []), ...(egress ? ["Egress"] : [])],
      ingress,
      egress,
    },
  };
}

/** A policy is suggested only if it would itself pass this check. */
export function ofPolicies({ goal }: PlanContext, { oldPods, policies }: Surroundings): Verdict {
  const old = oldPods.map((pod) => labelled(goal, pod));
  const faults = old[0] ? faultsOf(goal, old, policies) : [];
  if (!faults[0]) return false;
  const offered = policyForBoth(goal, old, policies);
  const others = policies.filter(({ metadata }) => metadata?.name !== offered.metadata?.name);
  // The single quotes are safe, since no field of a NetworkPolicy can hold one.
  const command = `echo '${JSON.stringify(offered)}' | kubectl apply -f -`;
  const helps = offered.spec?.policyTypes?.[0] && !faultsOf(goal, old, [...others, offered])[0];
  const advice =
    helps && command.length <= LONGEST_COMMAND
      ? `Add this policy, which gives old and new members the same rules and lets this ensemble's pods in. Then run pulumi up again. ${SEE}\n${command}`
      : `Give the new members the rules of the old ones, and allow the ports ${ALL_PORTS.join(", ")} between the members and the pods with ${instanceSelector(goal)}. ${SEE}`;
  return obstacle(true, `${faults.join(" ")} ${advice}`);
}

/**
 * Only the leader listens on its peer port. A member that does not answer the steward but passes its own probe is
 * checked too, since it may be blocked.
 */
export function ofConnections(context: PlanContext, { closedPorts }: Surroundings): Verdict {
  const closed = context.wanted.flatMap((member) => {
    const ports = closedPorts[member.ordinal]?.filter((port) => port !== PORTS.peer || member.role === "leader");
    const isUp = isServing(member) || member.pod?.readySeconds !== undefined;
    return isUp && ports?.[0] ? `${nameOf(context, member)} on port ${ports.join(", ")}` : [];
  });
  return obstacle(
    closed[0],
    `the steward cannot connect to ${closed.join(", and ")}, so new members could not either. Look for a service mesh, a firewall or a ` +
      `policy of your CNI. Let the pods with ${instanceSelector(context.goal)} reach the ports ${ALL_PORTS.join(", ")} of the old members. ${SEE}`,
  );
}
