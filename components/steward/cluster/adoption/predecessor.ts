// Observes the ensemble that is being taken over.
import type { Node, Pod, Service } from "kubernetes-types/core/v1";
import type { PodDisruptionBudget } from "kubernetes-types/policy/v1";
import type { JobGoal } from "../../../contract/goal";
import { isForeign } from "../../../contract/member";
import { ADOPT_KEY, podName } from "../../../contract/names";
import type { EnsembleRecord } from "../../../contract/record";
import type { OldEnsemble, OldServer } from "../../plan/adoption/old";
import { ApiError, type Kube } from "../kube";
import type { ClusterState } from "../observe";
import { inspect } from "./inspect";
import { redirection, selects } from "./selectors";

type Objects = Pick<ClusterState, "statefulSet" | "pods" | "claims">;

export class Predecessor {
  /** By the pod's uid. */
  private readonly inspected = new Map<string, OldServer>();

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
  ) {}

  isAwaited({ done }: EnsembleRecord): boolean {
    const { adopt, run } = this.goal;
    return adopt !== undefined && !run && !done.includes(adopt.key);
  }

  /** They need not have our labels. */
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

  private async server(pod: Pod | undefined, { claims }: Objects): Promise<OldServer | string> {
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
      // A Role that was just made takes a moment to be honoured.
      if (error instanceof ApiError) throw error;
      return (error as Error).message;
    }
  }

  async observe(record: EnsembleRecord, objects: Objects): Promise<OldEnsemble> {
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
    const nameOf = ({ metadata }: Service | PodDisruptionBudget): string => metadata?.name ?? "";
    return {
      statefulSet: uid
        ? { uid, owner: owner && `${owner.kind} ${owner.name}`, terminating: Boolean(deletionTimestamp) }
        : undefined,
      servers,
      twins: services.filter((service) => goal.adopt?.services.map(nameOf).includes(nameOf(service))),
      unlabelled: pods.flatMap((pod, ordinal) => (isForeign(pod) && !pod?.metadata?.labels?.app ? ordinal : [])),
      services: services.filter((service) => redirection(goal, service, old)).map(nameOf),
      budgets: budgets
        .filter(
          ({ metadata, spec }) =>
            !metadata?.annotations?.[ADOPT_KEY] && old.some((pod) => selects(spec?.selector, pod)),
        )
        .map(nameOf),
    };
  }
}
