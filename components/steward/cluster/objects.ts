// Reads Kubernetes objects into what the plan needs of them.
import type { ConfigMap, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { containerOf, serverOf } from "../../contract/member";
import { PLACEHOLDER_CLASS, RECORD_COPY_KEY, ZONE_KEY } from "../../contract/names";
import { decode, copyOf } from "../../contract/record";
import type { ClaimState, PodState } from "../plan/observation";

export function podState(
  { metadata = {}, spec, status }: Pod,
  jobCreated: string,
  now: number,
  claim?: PersistentVolumeClaim,
): PodState {
  const ready = status?.conditions?.find(({ type, status }) => type === "Ready" && status === "True");
  const container = containerOf({ status });
  const terminating = Boolean(metadata.deletionTimestamp);
  return {
    uid: metadata.uid ?? "",
    revision: metadata.labels?.["controller-revision-hash"],
    image: serverOf({ spec })?.image,
    ip: status?.podIP,
    terminating,
    scheduled: Boolean(spec?.nodeName),
    running: Boolean(container?.state?.running),
    backingOff: /BackOff|Err/.test(container?.state?.waiting?.reason ?? "") || Boolean(container?.state?.terminated),
    exitCode: container?.state?.running
      ? undefined
      : (container?.state?.terminated ?? container?.lastState?.terminated)?.exitCode,
    predatesClaim: (metadata.creationTimestamp ?? "") <= (claim?.metadata?.creationTimestamp ?? ""),
    readySeconds:
      ready && !terminating ? Math.max(0, now - Date.parse(ready.lastTransitionTime ?? "")) / 1000 : undefined,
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
    terminating: Boolean(metadata.deletionTimestamp),
    placeholder: spec?.storageClassName === PLACEHOLDER_CLASS,
    recordCopy: recordCopy ? copyOf(decode(recordCopy)) : undefined,
    ownedByRecord: metadata.ownerReferences?.some(({ uid }) => uid === record.metadata?.uid) ?? false,
    ownedByStatefulSet: metadata.ownerReferences?.some(({ kind }) => kind === "StatefulSet") ?? false,
    predatesJob: (metadata.creationTimestamp ?? "") < jobCreated,
  };
}
