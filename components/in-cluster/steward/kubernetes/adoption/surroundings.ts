// Observes what else is near the old members: other pods, NetworkPolicies, and whether their ports can be reached.
import type { Pod } from "kubernetes-types/core/v1";
import type { NetworkPolicy } from "kubernetes-types/networking/v1";
import type { JobGoal } from "../../../../common/contract/goal";
import { instanceLabels, podName, PORTS, type Role, ROLE_LABEL } from "../../../../common/contract/names";
import { MOST_MEMBERS, ordinals } from "../../../../common/contract/quorum";
import { dial } from "../../../../common/zookeeper/connection";
import { selects } from "../../../../orders/adopt/labels";
import type { Kube } from "../../../access/kube";
import type { Surroundings } from "../../plan/old-ensemble";

const CONNECT_MS = 1500;
const HELPERS: Role[] = ["steward", "repair", "backup", "restore", "undo", "shell"];

function accepts(host: string, port: number): Promise<boolean> {
  const socket = dial({ host, port }, CONNECT_MS);
  return new Promise<boolean>((resolve) => {
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false));
  }).finally(() => socket.destroy());
}

export class Neighbourhood {
  /**
   * The ports that have accepted a connection, with their pods' uids. Each is tried only once, because a server logs
   * every such try as an error.
   */
  private readonly reached = new Set<string>();

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
  ) {}

  private async closedPorts(pod: Pod | undefined): Promise<number[]> {
    const host = pod?.status?.podIP;
    if (!host) return [];
    const closed = [PORTS.client, PORTS.peer, PORTS.election].map(async (port) => {
      const key = `${pod.metadata?.uid} ${port}`;
      if (!this.reached.has(key) && !(await accepts(host, port))) return [port];
      this.reached.add(key);
      return [];
    });
    return (await Promise.all(closed)).flat();
  }

  /** Pods are listed by selector, since Hadoop may have thousands in the namespace. */
  private async otherPods(selectors: readonly (Record<string, string> | undefined)[]): Promise<Pod[]> {
    const { goal, kube } = this;
    const texts = selectors.map((labels = {}) =>
      Object.entries(labels)
        .map((pair) => pair.join("="))
        .join(),
    );
    const lists = [...new Set(texts)].filter(Boolean).map((labelSelector) => kube.list<Pod>("pods", { labelSelector }));
    const members = ordinals(MOST_MEMBERS).map((ordinal) => podName(goal, ordinal));
    const helpers = {
      matchLabels: instanceLabels(goal),
      matchExpressions: [{ key: ROLE_LABEL, operator: "In", values: HELPERS }],
    };
    const hasEnded = ({ status }: Pod): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";
    return (await Promise.all(lists))
      .flat()
      .filter((pod) => !members.includes(pod.metadata?.name ?? "") && !selects(helpers, pod) && !hasEnded(pod));
  }

  async observe(known: Pick<Surroundings, "oldPods" | "selector" | "services" | "budgets">): Promise<Surroundings> {
    const { goal, kube } = this;
    const { oldPods, selector, services } = known;
    const podAt = (ordinal: number): Pod | undefined =>
      oldPods.find(({ metadata }) => metadata?.name === podName(goal, ordinal));
    const [otherPods, policies, closedPorts] = await Promise.all([
      this.otherPods([{ app: goal.name }, selector?.matchLabels, ...services.map(({ spec }) => spec?.selector)]),
      kube.list<NetworkPolicy>("networkpolicies"),
      Promise.all(goal.disks.map((_, ordinal) => this.closedPorts(podAt(ordinal)))),
    ]);
    return { ...known, otherPods, policies, closedPorts };
  }
}
