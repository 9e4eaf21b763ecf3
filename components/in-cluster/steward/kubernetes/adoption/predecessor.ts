// Observes the ensemble that is being taken over.
import type { ConfigMap, Node, Pod, Service } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import type { JobGoal } from "../../../../common/contract/goal";
import { isForeign } from "../../../../common/contract/member";
import { ADOPT_KEY, adoptionName, budgetName, peerSecretName, podName } from "../../../../common/contract/names";
import type { EnsembleRecord } from "../../../../common/contract/record";
import { selects } from "../../../../orders/adopt/labels";
import { ApiError, type Kube } from "../../../access/kube";
import type { OldEnsemble, OldServer } from "../../plan/old-ensemble";
import type { Objects } from "../cluster-state";
import { inspect } from "./inspect";
import { redirection } from "./selectors";
import { Neighbourhood } from "./surroundings";

type Named = { metadata?: ObjectMeta };
const nameOf = ({ metadata }: Named): string => metadata?.name ?? "";
/** Whether Pulumi has created or imported this object for an adoption. */
const isMarked = (object?: Named): boolean => Boolean(object?.metadata?.annotations?.[ADOPT_KEY]);

type Found = Pick<Objects, "statefulSet" | "pods" | "claims">;

export class Predecessor {
  /** The members that have been inspected, by their pods' uids. */
  private readonly inspected = new Map<string, OldServer>();

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly neighbourhood = new Neighbourhood(goal, kube),
  ) {}

  isAwaited({ done }: EnsembleRecord): boolean {
    const { adopt, run } = this.goal;
    return adopt !== undefined && !run && !done.includes(adopt.key);
  }

  /** The members' pods are read by name, since old ones may not have our labels. */
  async pods(): Promise<Pod[]> {
    const { goal, kube } = this;
    const pods = await Promise.all(goal.disks.map((_, ordinal) => kube.get<Pod>("pods", podName(goal, ordinal))));
    return pods.filter((pod) => pod !== undefined);
  }

  private async zoneOf({ spec }: Pod): Promise<string | undefined> {
    const { disks, adopt } = this.goal;
    if (!disks[0]?.zone) return undefined;
    const [node] = await this.kube.list<Node>("nodes", { fieldSelector: `metadata.name=${spec?.nodeName}` });
    return node?.metadata?.labels?.[adopt?.topologyKey ?? ""];
  }

  private async server(pod: Pod | undefined, { claims }: Found): Promise<OldServer | string> {
    if (pod?.status?.phase !== "Running") return "it is not running";
    const uid = pod.metadata?.uid ?? "";
    try {
      const server = this.inspected.get(uid) ?? {
        ...(await inspect(this.kube, pod, claims)),
        zone: await this.zoneOf(pod),
      };
      if (server.version) this.inspected.set(uid, server);
      return server;
    } catch (error) {
      // An API error is retried, since a new Role takes a moment to be honoured.
      if (error instanceof ApiError) throw error;
      return (error as Error).message;
    }
  }

  /**
   * The objects of an earlier adoption that a destroy has left. Pulumi creates the adoption's ConfigMap before any
   * marked object, and deletes it after them. So a marked object without that ConfigMap is not in Pulumi's state.
   */
  private async leftBehind(
    ours: Named | undefined,
    budget: Named | undefined,
    sameNamedServices: Named[],
  ): Promise<OldEnsemble["leftBehind"]> {
    const { goal, kube } = this;
    if (goal.phase !== "prepare" || ![ours, budget, ...sameNamedServices].some(isMarked)) return undefined;
    if (await kube.get<ConfigMap>("configmaps", adoptionName(goal))) return undefined;
    return {
      statefulSet: isMarked(ours) ? { terminating: Boolean(ours?.metadata?.deletionTimestamp) } : undefined,
      budget: budget && nameOf(budget),
    };
  }

  async observe(record: EnsembleRecord, objects: Found): Promise<OldEnsemble> {
    const { goal, kube } = this;
    const pods = goal.disks.map((_, ordinal) => objects.pods.get(podName(goal, ordinal)));
    const old = pods.flatMap((pod) => (pod && isForeign(pod) ? pod : []));
    const theirs = isForeign(objects.statefulSet?.spec?.template) ? objects.statefulSet?.metadata : undefined;
    const { uid, ownerReferences: [owner] = [], deletionTimestamp } = theirs ?? {};
    const [services, budgets, servers] = await Promise.all([
      kube.list<Service>("services"),
      kube.list<PodDisruptionBudget>("poddisruptionbudgets"),
      Promise.all(uid && uid !== record.adopting ? pods.map((pod) => this.server(pod, objects)) : []),
    ]);
    const sameNamedServices = services.filter((service) => goal.adopt?.services.map(nameOf).includes(nameOf(service)));
    const redirected = services.filter((service) => redirection(goal, service, old));
    const ourBudget = budgets.find((budget) => nameOf(budget) === budgetName(goal) && isMarked(budget));
    const inTheWay = budgets.filter((one) => one !== ourBudget && old.some((pod) => selects(one.spec?.selector, pod)));
    const around = {
      oldPods: old,
      selector: theirs && objects.statefulSet?.spec?.selector,
      services: [...new Set([...sameNamedServices, ...redirected])],
      budgets,
    };
    const mayChangeObjects = goal.phase === "prepare" || redirected.length + inTheWay.length > 0;
    return {
      statefulSet: uid
        ? { uid, owner: owner && `${owner.kind} ${owner.name}`, terminating: Boolean(deletionTimestamp) }
        : undefined,
      servers,
      sameNamedServices,
      hasPeerSecret: goal.phase === "prepare" && Boolean(await kube.get("secrets", peerSecretName(goal))),
      unlabelled: pods.flatMap((pod, ordinal) => (isForeign(pod) && !pod?.metadata?.labels?.app ? ordinal : [])),
      services: redirected.map(nameOf),
      budgets: inTheWay.map(nameOf),
      surroundings: mayChangeObjects ? await this.neighbourhood.observe(around) : undefined,
      leftBehind: await this.leftBehind(theirs ? undefined : objects.statefulSet, ourBudget, sameNamedServices),
    };
  }
}
