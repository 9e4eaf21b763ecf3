// Builds a helper pod from its template, and reads its state. plan/helpers.ts decides when one is started or deleted.
import type { ConfigMap, Container, Pod } from "kubernetes-types/core/v1";
import type { OwnerReference } from "kubernetes-types/meta/v1";
import { CATALOG_CONTAINER, PINS_VARIABLE } from "../../../common/contract/backups";
import type { JobGoal } from "../../../common/contract/goal";
import { serverOf } from "../../../common/contract/member";
import { helperPodName, ORDER_KEY, STEWARD_VOLUME } from "../../../common/contract/names";
import { progressKey } from "../../../common/contract/orders";
import { diagnose } from "../../../common/diagnosis/pod";
import { activeContainer } from "../../../common/diagnosis/start-failure";
import type { HelperState } from "../plan/observation";
import type { HelperPod } from "../plan/step";
import type { ClusterState, LookTime, Objects } from "./cluster-state";
import { podState } from "./objects";

export function ownerReference({ metadata }: ConfigMap): OwnerReference {
  return { apiVersion: "v1", kind: "ConfigMap", name: metadata?.name ?? "", uid: metadata?.uid ?? "" };
}

export function helperPod(
  goal: JobGoal,
  template: Pod | undefined,
  { helper, task, args, image }: HelperPod & { readonly helper: string },
  { observation, record }: ClusterState,
): Pod {
  const { metadata, spec } = template ?? {};
  // Kubernetes expands $(NAME) in a variable, and turns $$ into $. The schema lets no $ into an argument.
  const pins = JSON.stringify(observation.record.pins ?? []).replaceAll("$", () => "$$");
  const filledIn = (container: Container): Container => ({
    ...container,
    args: [...args],
    ...(image && container === serverOf(template) && { image }),
    ...(container.name === CATALOG_CONTAINER && {
      env: [...(container.env ?? []), { name: PINS_VARIABLE, value: pins }],
    }),
  });
  return {
    metadata: {
      ...metadata,
      name: helperPodName(goal, helper),
      annotations: { ...metadata?.annotations, [ORDER_KEY]: task },
      ownerReferences: [ownerReference(record)],
    },
    spec: {
      ...spec,
      // The template is stored in the steward's ConfigMap, so it cannot know that ConfigMap's name.
      volumes: spec?.volumes?.map((volume) =>
        volume.name === STEWARD_VOLUME ? { ...volume, configMap: { name: goal.update } } : volume,
      ),
      initContainers: spec?.initContainers?.map(filledIn),
      containers: spec?.containers.map(filledIn) ?? [],
    },
  };
}

export function helperState(name: string, pod: Pod, { claims, record }: Objects, time: LookTime): HelperState {
  const { metadata, spec, status } = pod;
  const backups = spec?.volumes?.find((volume) => volume.name === "backups");
  const succeeded = status?.phase === "Succeeded";
  return {
    ...podState(pod, time.jobCreated, time.now),
    task: metadata?.annotations?.[ORDER_KEY],
    ageSeconds: (time.now - Date.parse(metadata?.creationTimestamp ?? "")) / 1000,
    succeeded,
    report: succeeded ? activeContainer(pod)?.state?.terminated?.message : undefined,
    holdsBackups: Boolean(backups) && !succeeded && status?.phase !== "Failed",
    progress: status?.phase === "Running" ? record.data?.[progressKey(name)] : undefined,
    cause: diagnose({ ...time, pod, claim: claims.get(backups?.persistentVolumeClaim?.claimName) }),
  };
}
