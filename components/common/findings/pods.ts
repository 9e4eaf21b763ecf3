// What the findings read from Pod objects.
import type { ContainerStateTerminated, Pod } from "kubernetes-types/core/v1";
import type { Explanation } from "../contract/failure";
import { containerOf, heapMiBOf, maxBufferOf, settingsOf } from "../contract/member";
import { EXIT_CODES } from "../contract/names";
import { knownCrash } from "../diagnosis/crash";
import { MiB } from "../values/quantity";
import type { MemberVitals } from "./vitals";

function whyItEnded({ metadata }: Pod, ended: ContainerStateTerminated): Explanation {
  const known = knownCrash(ended);
  if (known) return { topic: known.now.topic, message: known.earlier };
  const how =
    ended.exitCode === EXIT_CODES.STOPPED
      ? "was stopped, as happens after a failed liveness probe"
      : `ended with exit code ${ended.exitCode}`;
  return {
    topic: "a-member-crashes",
    message: `${how}. Read kubectl -n ${metadata?.namespace} logs ${metadata?.name} -c zookeeper --previous.`,
  };
}

function lastRestart(pod: Pod): MemberVitals["restart"] {
  const ended = containerOf(pod)?.lastState?.terminated;
  return ended && { ...whyItEnded(pod, ended), time: Date.parse(ended.finishedAt ?? "") };
}

/** The vitals that can be read from the Pod object, without asking the member. */
export function vitalsOfPod(pod: Pod): MemberVitals {
  return {
    pod: pod.metadata?.name ?? "",
    heapBytes: heapMiBOf(pod) * MiB,
    maxBuffer: maxBufferOf(pod),
    maxClientCnxns: Number(settingsOf(pod).get("maxClientCnxns") ?? 0),
    restart: lastRestart(pod),
  };
}

export const podsAt = (address: string): string => `status.podIP=${address},status.phase=Running`;

/** The client's pod, as NAMESPACE/NAME. Pods with hostNetwork share their node's address, so none of them is named. */
export function nameOfClient(pods: readonly Pod[]): string | undefined {
  const { namespace, name } = pods.find(({ spec }) => !spec?.hostNetwork)?.metadata ?? {};
  return name && `${namespace}/${name}`;
}
