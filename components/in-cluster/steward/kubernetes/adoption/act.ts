// Carries out the steps that only an adoption has.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Pod, Service } from "kubernetes-types/core/v1";
import type { Goal } from "../../../../common/contract/goal";
import { isForeign } from "../../../../common/contract/member";
import { claimName, DATA_VOLUME, POD_NAME_LABEL, podName } from "../../../../common/contract/names";
import { POD_INDEX_LABEL } from "../../../../orders/adopt/labels";
import type { Kube } from "../../../access/kube";
import type { AdoptionAction } from "../../plan/old-ensemble";
import type { ClusterState } from "../cluster-state";
import { redirection } from "./selectors";

/** A member's pod as the StatefulSet controller would create it. The controller then adopts it. */
function memberPod(goal: Goal, { spec, status }: StatefulSet, ordinal: number): Pod {
  const name = podName(goal, ordinal);
  const { metadata, spec: pod = { containers: [] } } = spec?.template ?? {};
  const labels = {
    ...metadata?.labels,
    [POD_NAME_LABEL]: name,
    [POD_INDEX_LABEL]: `${ordinal}`,
    "controller-revision-hash": status?.updateRevision ?? "",
  };
  const disk = { name: DATA_VOLUME, persistentVolumeClaim: { claimName: claimName(goal, ordinal) } };
  return {
    metadata: { ...metadata, name, labels },
    spec: { ...pod, hostname: name, subdomain: spec?.serviceName, volumes: [disk, ...(pod.volumes ?? [])] },
  };
}

export async function actInAdoption(
  kube: Kube,
  goal: Goal,
  step: AdoptionAction,
  cluster: ClusterState,
): Promise<unknown> {
  switch (step.do) {
    case "labelPod":
      return kube.patch("pods", podName(goal, step.member), { metadata: { labels: { app: goal.name } } });
    case "createPod":
      return kube.create("pods", memberPod(goal, cluster.statefulSet ?? {}, step.member));
    case "redirectService": {
      const [service = {}] = await kube.list<Service>("services", { fieldSelector: `metadata.name=${step.name}` });
      const patch = redirection(goal, service, [...cluster.pods.values()].filter(isForeign));
      return patch && kube.patch("services", step.name, patch);
    }
    case "deleteBudget":
      return kube.delete("poddisruptionbudgets", step.name, {});
    case "orphanPods":
      return kube.delete(
        "statefulsets",
        goal.name,
        { uid: cluster.statefulSet?.metadata?.uid },
        { propagationPolicy: "Orphan" },
      );
  }
}
