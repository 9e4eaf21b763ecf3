// Checks the Services and PodDisruptionBudgets around the members. An adoption changes or deletes only those that
// belong to the old ensemble alone, and opens no port to the outside unless the config asks for it.
import type { Pod, Service } from "kubernetes-types/core/v1";
import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import { ADOPT_KEY, budgetName, KEY_PREFIX, PORTS } from "../../common/contract/names";
import { when } from "../../common/values/problems";
import type { OldEnsemble, Surroundings } from "../../in-cluster/steward/plan/old-ensemble";
import type { PlanContext } from "../../in-cluster/steward/plan/rule";
import { labelled, newMembers, selects, serviceSelects } from "./labels";
import { obstacle, unsupported, type Verdict } from "./verdicts";

/** Checks a Service that has one of our names. Pulumi will import it, and then change it to match the config. */
function ofService({ metadata, spec = {} }: Service, wanted: Service | undefined): Verdict[] {
  const its = `the Service ${metadata?.name}`;
  const [port, asked] = [spec, wanted?.spec].map((of) => of?.ports?.find(({ port }) => port === PORTS.client));
  const isHeadless = spec.clusterIP === "None";
  const [type, wantedType] = [spec, wanted?.spec].map((of) => of?.type ?? "ClusterIP");
  const isOutside = type !== "ClusterIP" && wantedType !== "ClusterIP";
  const lost = Object.entries(metadata?.annotations ?? {}).filter(
    ([key, value]) =>
      !["kubectl.", "meta.helm.", KEY_PREFIX].some((prefix) => key.startsWith(prefix)) &&
      wanted?.metadata?.annotations?.[key] !== value,
  );
  const [ranges, wantedRanges] = [spec, wanted?.spec].map((of) => of?.loadBalancerSourceRanges?.toSorted().join(", "));
  const isBalancer = type === "LoadBalancer" && type === wantedType;
  return [
    unsupported(
      isHeadless !== (wanted?.spec?.clusterIP === "None") ||
        (type !== wantedType && !isOutside) ||
        (!port && !isHeadless),
      `${its} has one of our names, but another type or port. Move its clients to another Service, and delete it.`,
    ),
    when(isOutside && type !== wantedType, "external.type", `${wantedType} is not the type of ${its}. Set ${type}.`),
    when(
      asked?.nodePort && port?.nodePort && asked.nodePort !== port.nodePort,
      "external.nodePort",
      `would move ${its} from ${port?.nodePort} to ${asked?.nodePort}. Remove the key, or make them agree.`,
    ),
    when(
      isBalancer && lost[0],
      "external.annotations",
      `lacks those of ${its}. Add ${lost.map(([key]) => key).join(", ")}.`,
    ),
    when(isBalancer && ranges !== wantedRanges, "external.sourceRanges", `differs from ${its}. Set [${ranges ?? ""}].`),
    when(
      isBalancer && spec.loadBalancerClass !== wanted?.spec?.loadBalancerClass,
      "external.loadBalancerClass",
      `differs from ${its}. Set ${spec.loadBalancerClass ?? "none"}.`,
    ),
  ];
}

/**
 * The config may change between the tries of one adoption, so every try is checked until Pulumi has imported the
 * Service.
 */
export function ofOurServices({ goal }: PlanContext, { sameNamedServices, statefulSet }: OldEnsemble): Verdict[] {
  return (goal.adopt?.services ?? []).flatMap((wanted) => {
    const { name } = wanted.metadata ?? {};
    const sameNamed = sameNamedServices.find(({ metadata }) => metadata?.name === name);
    if (sameNamed)
      return statefulSet || !sameNamed.metadata?.annotations?.[ADOPT_KEY] ? ofService(sameNamed, wanted) : [];
    const { type = "ClusterIP" } = wanted.spec ?? {};
    return when(
      type !== "ClusterIP" && !goal.adopt?.mayExpose,
      "external.enabled",
      `is true by default, which would open the ensemble to the outside through a new ${type} Service, ${name}. ` +
        "Set it to false, and keep it so after the adoption. To have that Service, set it to true.",
    );
  });
}

const firstName = (pods: readonly Pod[]): string | undefined => pods[0]?.metadata?.name;

function ofSharedService({ goal }: PlanContext, around: Surroundings, { metadata, spec }: Service): Verdict {
  const other = firstName(around.otherPods.filter((pod) => serviceSelects(spec?.selector, pod)));
  const members = [...around.oldPods.map((pod) => labelled(goal, pod)), ...newMembers(goal)];
  const its = `the Service ${metadata?.name}`;
  if (other)
    return obstacle(
      true,
      `${its} also selects the pod ${other}, which it would no longer select afterwards. Narrow its selector to the members.`,
    );
  return obstacle(
    !members.some((pod) => serviceSelects(spec?.selector, pod)),
    `${its} has one of our names, but does not select the members. Move its clients to a Service of another name, and delete it.`,
  );
}

/**
 * Whether the budget belongs to the old ensemble alone. Covering no other pod today is no proof, since another workload
 * may be scaled to zero.
 */
function isTheirsAlone({ spec }: PodDisruptionBudget, { selector, otherPods }: Surroundings): boolean {
  const needed = Object.entries(selector?.matchLabels ?? {});
  return (
    needed.length > 0 &&
    needed.every(([key, value]) => spec?.selector?.matchLabels?.[key] === value) &&
    !otherPods.some((pod) => selects(spec?.selector, pod))
  );
}

function ofBudget({ goal, old }: PlanContext, around: Surroundings, budget: PodDisruptionBudget): Verdict {
  const { name = "", annotations } = budget.metadata ?? {};
  const isOurs = name === budgetName(goal) && annotations?.[ADOPT_KEY];
  if (isOurs || (old?.budgets.includes(name) && isTheirsAlone(budget, around))) return false;
  const members = [...around.oldPods.map((pod) => labelled(goal, pod)), ...newMembers(goal)];
  const its = `the PodDisruptionBudget ${name}`;
  if (name === budgetName(goal))
    return obstacle(
      true,
      `${its} has the name of ours, and may protect other pods than the members. Recreate it under another name, for those pods only.`,
    );
  return obstacle(
    members.some((pod) => selects(budget.spec?.selector, pod)),
    `${its} selects members, old or new, and may protect other pods too, so it is not deleted. A pod under two PodDisruptionBudgets cannot be evicted. ` +
      `Narrow its selector to those other pods. If there are none, run: kubectl -n ${goal.namespace} delete pdb ${name}`,
  );
}

export function ofSharedObjects(context: PlanContext, around: Surroundings): Verdict[] {
  const { name } = context.goal;
  const namesake = firstName(around.otherPods.filter(({ metadata }) => metadata?.labels?.app === name));
  return [
    obstacle(
      namesake,
      `the pod ${namesake} is no member, but has the label app=${name}, so our Services would send clients to it. Give it another value.`,
    ),
    ...around.services.map((service) => ofSharedService(context, around, service)),
    ...around.budgets.map((budget) => ofBudget(context, around, budget)),
  ];
}
