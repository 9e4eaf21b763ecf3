// Why a pod does not start. The steward asks this of its pods, and the program of the steward's own.
import type { ContainerStatus, Event, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import type { Cause } from "./failure";

export interface Evidence {
  readonly pod?: Pod;
  readonly claim?: PersistentVolumeClaim;
  /** Of the StatefulSet or Job that makes the pod. */
  readonly ownerUid?: string;
  readonly events: readonly Event[];
  readonly now: number;
  /** Old events may describe something that has been mended since. */
  readonly stewardStarted: number;
}

/** Long enough for an autoscaler's next scan, and for a first retry to make an error not worth telling. */
export const GRACE_SECONDS = 15;
/** For the steward's own pod and the command's, which no steward times. */
export const START_SECONDS = 600;
const PULL_IS_HOPELESS = /not found|manifest unknown|denied|unauthorized|forbidden|no such host/i;
const IMAGE_IS_HOPELESS = ["InvalidImageName", "ErrImageNeverPull"];

export const timeOf = (event: Event): number =>
  Date.parse(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? "");

export function latest({ events }: Evidence, uid: string | undefined, ...reasons: string[]): Event | undefined {
  return events
    .filter((event) => event.involvedObject.uid === uid && reasons.includes(event.reason ?? ""))
    .sort((a, b) => timeOf(b) - timeOf(a))[0];
}

export function secondsSince({ now }: Evidence, ...times: (string | undefined)[]): number {
  return (now - Math.max(...times.map((time) => Date.parse(time ?? "") || 0))) / 1000;
}

/** Of our containers, which run one after another, the first that has not ended well. */
export function activeContainer({ status }: Pod): ContainerStatus | undefined {
  const ours = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])].filter(({ name }) =>
    ["zookeeper", "steward", "catalog"].includes(name),
  );
  return ours.find(({ state }) => state?.terminated?.exitCode !== 0) ?? ours.at(-1);
}

function refusedAtAdmission(evidence: Evidence): Cause | undefined {
  const refused = latest(evidence, evidence.ownerUid, "FailedCreate");
  if (!refused || timeOf(refused) < evidence.stewardStarted) return undefined;
  if (!/forbidden|invalid|denied/i.test(refused.message ?? "")) return undefined;
  return { topic: "a-pod-cannot-be-scheduled", message: `cannot be created: ${refused.message}` };
}

export function startFailure(evidence: Evidence): Cause | undefined {
  const { pod } = evidence;
  if (!pod) return refusedAtAdmission(evidence);
  const status = activeContainer(pod);
  const { reason = "", message = "" } = status?.state?.waiting ?? {};
  if (reason === "CreateContainerConfigError")
    return { topic: "a-member-crashes", message: `cannot start: ${message}`, mayPass: /timed out/.test(message) };
  if (!/Image|RegistryUnavailable/.test(reason)) return undefined;
  // While it backs off, an older kubelet gives the registry's answer only in an Event.
  const pulls = evidence.events.filter((event) => event.message?.startsWith("Failed to pull image"));
  const lastPull = latest({ ...evidence, events: pulls }, pod.metadata?.uid, "Failed")?.message;
  const detail = (reason === "ImagePullBackOff" ? lastPull : undefined) ?? message;
  const mayPass = !IMAGE_IS_HOPELESS.includes(reason) && !PULL_IS_HOPELESS.test(detail);
  if (mayPass && secondsSince(evidence, pod.status?.startTime) < GRACE_SECONDS) return undefined;
  return { topic: "an-image-cannot-be-pulled", message: `cannot pull ${status?.image}: ${detail}`, mayPass };
}
