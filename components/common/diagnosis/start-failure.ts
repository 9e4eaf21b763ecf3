// Finds out why a pod does not start. The steward asks this about the members, and the Pulumi program about the
// steward's own pod.
import type { ContainerStatus, Event, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { type Cause, newCause } from "../contract/failure";

export interface Evidence {
  readonly pod?: Pod;
  readonly claim?: PersistentVolumeClaim;
  /** The uid of the StatefulSet or Job that creates the pod. */
  readonly ownerUid?: string;
  readonly events: readonly Event[];
  readonly now: number;
  /** Since when the caller has been watching. An older Event may describe something that has been fixed since. */
  readonly watchingSince: number;
  readonly graceSeconds: number;
}

/** How long the steward's own pod, or one of the command's, may take to start. */
export const START_SECONDS = 600;
const PULL_IS_HOPELESS = /not found|manifest unknown|denied|unauthorized|forbidden|no such host/i;
const IMAGE_IS_HOPELESS = ["InvalidImageName", "ErrImageNeverPull"];

export const timeOf = (event: Event): number =>
  Date.parse(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? "");

export function latest(
  { events }: Pick<Evidence, "events">,
  uid: string | undefined,
  ...reasons: string[]
): Event | undefined {
  return events
    .filter((event) => event.involvedObject.uid === uid && reasons.includes(event.reason ?? ""))
    .sort((a, b) => timeOf(b) - timeOf(a))[0];
}

export function secondsSince({ now }: Evidence, ...times: (string | undefined)[]): number {
  return (now - Math.max(...times.map((time) => Date.parse(time ?? "") || 0))) / 1000;
}

const statusesOf = ({ status }: Pod): ContainerStatus[] => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];
export const isOurs = ({ name }: ContainerStatus): boolean =>
  ["zookeeper", "steward", "catalog", "rclone"].includes(name);

/** The first of our containers that has not succeeded. Our containers run one after another. */
export function activeContainer(pod: Pod): ContainerStatus | undefined {
  const ours = statusesOf(pod).filter(isOurs);
  return ours.find(({ state }) => state?.terminated?.exitCode !== 0) ?? ours.at(-1);
}

/** The container to blame. That is our own, unless a sidecar or an init container is all that holds the pod back. */
export function suspectContainer(pod: Pod): ContainerStatus | undefined {
  const own = activeContainer(pod);
  const isHeldBack =
    own?.state?.waiting?.reason === "PodInitializing" || (own?.ready && pod.spec?.restartPolicy !== "Never");
  const isStuck = ({ state, restartCount }: ContainerStatus): boolean =>
    /Err|BackOff|Image/.test(state?.waiting?.reason ?? "") || Boolean(state?.terminated?.exitCode && restartCount > 0);
  return (isHeldBack ? statusesOf(pod).find(isStuck) : undefined) ?? own;
}

/** Advice for a pod that is refused at admission, by the words of Kubernetes or OpenShift. */
const ADMISSION_ADVICE: [RegExp, string][] = [
  [/security context constraint/, " Set runAsUser: auto."],
  [/must specify.*limits\.cpu/, " Set resources.limits.cpu."],
];

function refusedAtAdmission(evidence: Evidence): Cause | undefined {
  const refused = latest(evidence, evidence.ownerUid, "FailedCreate");
  if (!refused || timeOf(refused) < evidence.watchingSince) return undefined;
  const { message = "" } = refused;
  // A policy may refuse the claim that the controller creates. That does not matter, since it is only a placeholder.
  if (!/forbidden|invalid|denied/i.test(message) || /^create claim|failed to create PVC/i.test(message))
    return undefined;
  // A ResourceQuota still counts prepare's pod for a few seconds after the update has gone on.
  if (/exceeded quota/.test(message) && evidence.now - evidence.watchingSince < evidence.graceSeconds * 1000)
    return undefined;
  const advice = ADMISSION_ADVICE.find(([pattern]) => pattern.test(message))?.[1] ?? "";
  return newCause("unschedulable", `cannot be created: ${message}${advice}`);
}

const AUTOSCALER_AT_WORK = ["TriggeredScaleUp", "Nominated"];

/** Whether the scheduler has chosen a node for the claim's volume. It does so only under `WaitForFirstConsumer`. */
export const hasSelectedNode = (claim?: PersistentVolumeClaim): boolean =>
  Boolean(claim?.metadata?.annotations?.["volume.kubernetes.io/selected-node"]);

/** For how long the pod has waited since it was created, or since its claim was created or bound. */
export function secondsWaited(evidence: Evidence): number {
  const { pod, claim } = evidence;
  // A claim has no field for when it was bound, so this uses the time of the last write to its status.
  const statusTimes = claim?.metadata?.managedFields?.flatMap(({ subresource, time }) => (subresource ? time : []));
  const creationTimes = [pod, claim].map((object) => object?.metadata?.creationTimestamp);
  return secondsSince(evidence, ...creationTimes, ...(statusTimes ?? []));
}

export function schedulingFailure(evidence: Evidence): Cause | undefined {
  const { pod, claim } = evidence;
  const condition = pod?.status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (!condition || pod?.status?.nominatedNodeName) return undefined;
  const verdict = latest(evidence, pod?.metadata?.uid, "NotTriggerScaleUp", ...AUTOSCALER_AT_WORK)?.reason;
  if (AUTOSCALER_AT_WORK.includes(verdict ?? "")) return undefined;
  if (secondsWaited(evidence) < evidence.graceSeconds || evidence.now - evidence.watchingSince < 3000) return undefined;
  // A failed try at provisioning a volume shows as a scheduler error. The claim's Events tell whether it is final.
  const isVolumeError = condition.reason === "SchedulerError" || /unbound immediate/.test(condition.message ?? "");
  // While a volume is being made, the scheduler holds its node for the pod that asked for it, even if that pod has been
  // deleted. The next pod of that name is kept off the node until then.
  const isNodeHeld = claim?.status?.phase === "Pending" && hasSelectedNode(claim);
  return newCause("unschedulable", `cannot be scheduled: ${condition.message}`, {
    mayPass: isVolumeError || isNodeHeld,
  });
}

export function startFailure(evidence: Evidence): Cause | undefined {
  const { pod } = evidence;
  if (!pod) return refusedAtAdmission(evidence);
  const status = suspectContainer(pod);
  const { reason = "", message = "" } = status?.state?.waiting ?? {};
  if (reason === "CreateContainerConfigError")
    return newCause("crash", `cannot start: ${message}`, { mayPass: /timed out/.test(message) });
  if (!/Image|RegistryUnavailable/.test(reason)) return undefined;
  // While it backs off, an older kubelet gives the registry's answer only in an Event.
  const pulls = evidence.events.filter((event) => event.message?.startsWith("Failed to pull image"));
  const lastPull = latest({ events: pulls }, pod.metadata?.uid, "Failed")?.message;
  const detail = (reason === "ImagePullBackOff" ? lastPull : undefined) ?? message;
  const mayPass = !IMAGE_IS_HOPELESS.includes(reason) && !PULL_IS_HOPELESS.test(detail);
  if (mayPass && secondsSince(evidence, pod.status?.startTime) < evidence.graceSeconds) return undefined;
  return newCause("imagePull", `cannot pull ${status?.image}: ${detail}`, { mayPass });
}
