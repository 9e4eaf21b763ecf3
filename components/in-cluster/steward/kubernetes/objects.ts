// Turns Pod and PersistentVolumeClaim objects into the states that the policy reads.
import type { ConfigMap, PersistentVolumeClaim, PersistentVolumeClaimCondition, Pod } from "kubernetes-types/core/v1";
import { containerOf, serverOf } from "../../../common/contract/member";
import { PLACEHOLDER_CLASS, RECORD_COPY_KEY, ZONE_KEY } from "../../../common/contract/names";
import { copyOf } from "../../../common/contract/record";
import { decode } from "../../../common/contract/record-format";
import { failedToLoad } from "../../../common/diagnosis/crash";
import { type Evidence, hasSelectedNode, latest, secondsSince, timeOf } from "../../../common/diagnosis/start-failure";
import type { ClaimState, Growth, PodState } from "../plan/observation";

export function podState(
  { metadata = {}, spec, status }: Pod,
  jobCreated: string,
  now: number,
  claim?: PersistentVolumeClaim,
): PodState {
  const ready = status?.conditions?.find(({ type, status }) => type === "Ready" && status === "True");
  const container = containerOf({ status });
  const terminating = Boolean(metadata.deletionTimestamp);
  const others = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const ended = container?.state?.running
    ? undefined
    : (container?.state?.terminated ?? container?.lastState?.terminated);
  return {
    uid: metadata.uid ?? "",
    revision: metadata.labels?.["controller-revision-hash"],
    image: serverOf({ spec })?.image,
    ip: status?.podIP,
    terminating,
    scheduled: Boolean(spec?.nodeName),
    running: Boolean(container?.state?.running),
    backingOff: /BackOff|Err/.test(container?.state?.waiting?.reason ?? "") || Boolean(container?.state?.terminated),
    exitCode: ended?.exitCode,
    cannotLoad: failedToLoad(ended),
    predatesClaim: (metadata.creationTimestamp ?? "") <= (claim?.metadata?.creationTimestamp ?? ""),
    readySeconds:
      ready && !terminating ? Math.max(0, now - Date.parse(ready.lastTransitionTime ?? "")) / 1000 : undefined,
    sidecarIsDown: Boolean(container?.ready && !ready && !terminating && others.some((other) => !other.ready)),
    predatesJob: (metadata.creationTimestamp ?? "") < jobCreated,
  };
}

export function claimState(
  { metadata = {}, spec, status }: PersistentVolumeClaim,
  record: ConfigMap,
  jobCreated: string,
): ClaimState {
  const size = spec?.resources?.requests?.storage ?? "";
  const recordCopy = metadata.annotations?.[RECORD_COPY_KEY];
  return {
    uid: metadata.uid ?? "",
    disk: { size, zone: metadata.annotations?.[ZONE_KEY], storageClass: spec?.storageClassName },
    capacity: spec?.volumeName ? (status?.capacity?.storage ?? size) : undefined,
    hasSelectedNode: hasSelectedNode({ metadata }),
    terminating: Boolean(metadata.deletionTimestamp),
    placeholder: spec?.storageClassName === PLACEHOLDER_CLASS,
    recordCopy: recordCopy ? copyOf(decode(recordCopy)) : undefined,
    ownedByRecord: metadata.ownerReferences?.some(({ uid }) => uid === record.metadata?.uid) ?? false,
    ownedByStatefulSet: metadata.ownerReferences?.some(({ kind }) => kind === "StatefulSet") ?? false,
    predatesJob: (metadata.creationTimestamp ?? "") < jobCreated,
  };
}

/** Matches CSI's error code for a volume that is in use, and the resizer's message once it has seen that code. */
const IN_USE = /code = FailedPrecondition|only supports offline expansion/;

/**
 * What holds up the growth of a disk. The resizer grows the volume, and then the kubelet grows its file system: while
 * it is mounted if possible, or else at the next mount.
 */
export function growthOf(evidence: Evidence): Growth | undefined {
  const { pod, claim } = evidence;
  const condition = (wanted: string): PersistentVolumeClaimCondition | undefined =>
    claim?.status?.conditions?.find(({ type, status }) => type === wanted && status === "True");
  const cannotGrow = (error = ""): string => `cannot grow ${claim?.metadata?.name}: ${error}`;
  const pending = condition("FileSystemResizePending");
  if (!pending) {
    const [failed, retried] = ["VolumeResizeFailed", "Resizing"].map((reason) =>
      latest(evidence, claim?.metadata?.uid, reason),
    );
    if (!failed || (retried && timeOf(retried) > timeOf(failed))) return undefined;
    return { needsDetach: IN_USE.test(failed.message ?? ""), problem: cannotGrow(failed.message) };
  }
  if (!pod) return undefined;
  // An older kubelet does not set this condition. It reports an error in an Event, and does not report a refusal to
  // grow a mounted disk at all.
  const error =
    condition("NodeResizeError")?.message ?? latest(evidence, pod.metadata?.uid, "VolumeResizeFailed")?.message;
  const isInUse = IN_USE.test(error ?? "");
  // A restart is not suggested, because the same error at a new mount would keep the member from starting.
  if (error && !isInUse) return { problem: cannotGrow(error) };
  if ((pod.metadata?.creationTimestamp ?? "") <= (pending.lastTransitionTime ?? ""))
    return { awaitsMountSeconds: isInUse ? Infinity : secondsSince(evidence, pending.lastTransitionTime) };
  const isMounted = Boolean(containerOf(pod)?.state?.running);
  return isMounted ? { needsDetach: isInUse, problem: cannotGrow("a new mount has not helped") } : undefined;
}
