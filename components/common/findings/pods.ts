// What the findings read from Pod objects.
import type { ContainerStateTerminated, Pod } from "kubernetes-types/core/v1";
import type { Cause } from "../contract/failure";
import { containerOf, heapMiBOf, maxBufferOf, settingsOf } from "../contract/member";
import { causeOfCrash } from "../diagnosis/crash";
import { MiB } from "../values/quantity";
import type { MemberVitals } from "./vitals";

/** The kubelet kills a container that fails its liveness probe, and start.sh then exits with this code. */
const STOPPED = 143;

function whyItEnded({ metadata }: Pod, ended: ContainerStateTerminated): Cause {
  const [cause, topic] = [causeOfCrash(ended), "a-member-crashes"] as const;
  // The safe cure for damaged data depends on the other members, so this offers none.
  if (cause?.topic === topic)
    return {
      topic,
      message: "found a snapshot or a log damaged or missing. If it is still down, status names the cure.",
    };
  if (cause) return { ...cause, message: cause.message.replace(/^has /, "had ").replace(/^cannot /, "could not ") };
  const how =
    ended.exitCode === STOPPED
      ? "was stopped, as happens after a failed liveness probe"
      : `ended with exit code ${ended.exitCode}`;
  return {
    topic,
    message: `${how}. Read kubectl -n ${metadata?.namespace} logs ${metadata?.name} -c zookeeper --previous.`,
  };
}

function lastRestart(pod: Pod): MemberVitals["restart"] {
  const ended = containerOf(pod)?.lastState?.terminated;
  return ended && { ...whyItEnded(pod, ended), time: Date.parse(ended.finishedAt ?? "") };
}

/** What a member's pod tells by itself. */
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

/** Pods on a node's network share its address, so none of those is named. */
export function nameOfClient(pods: readonly Pod[]): string | undefined {
  const { namespace, name } = pods.find(({ spec }) => !spec?.hostNetwork)?.metadata ?? {};
  return name && `${namespace}/${name}`;
}
