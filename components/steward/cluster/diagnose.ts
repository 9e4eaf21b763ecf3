// Tells a pod that will never start from one that is only slow.
import type { Event, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import type { Cause } from "../../contract/failure";
import { causeOfCrash } from "./crash";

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

/** Long enough for the kubelet's second pull, a provisioner's retry, or an autoscaler's next scan. */
const GRACE_SECONDS = 15;
const AUTOSCALER_AT_WORK = ["TriggeredScaleUp", "Nominated"];
const PULL_IS_HOPELESS = /not found|manifest unknown|denied|unauthorized|forbidden|no such host/i;
const LOG_LINES = 12;

const timeOf = (event: Event): number =>
  Date.parse(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? "");

function latest({ events }: Evidence, uid: string | undefined, ...reasons: string[]): Event | undefined {
  return events
    .filter((event) => event.involvedObject.uid === uid && reasons.includes(event.reason ?? ""))
    .sort((a, b) => timeOf(b) - timeOf(a))[0];
}

function secondsSince({ now }: Evidence, ...times: (string | undefined)[]): number {
  return (now - Math.max(...times.map((time) => Date.parse(time ?? "") || 0))) / 1000;
}

function container(evidence: Evidence, pod: Pod): Cause | undefined {
  const status = pod.status?.containerStatuses?.find(({ name }) => name === "zookeeper" || name === "steward");
  const { reason = "", message = "" } = status?.state?.waiting ?? {};
  if (/Image/.test(reason)) {
    const detail = message || latest(evidence, pod.metadata?.uid, "Failed")?.message;
    const isFinal = !/^(ErrImagePull|ImagePullBackOff)$/.test(reason) || PULL_IS_HOPELESS.test(detail ?? "");
    if (!isFinal && secondsSince(evidence, pod.status?.startTime) < GRACE_SECONDS) return undefined;
    return { topic: "an-image-cannot-be-pulled", message: `cannot pull ${status?.image}: ${detail}` };
  }
  if (reason === "CreateContainerConfigError")
    return { topic: "a-member-crashes", message: `cannot start: ${message}` };
  const ended = status?.state?.terminated ?? status?.lastState?.terminated;
  const once = pod.spec?.restartPolicy === "Never";
  if (!ended || status?.state?.running || (once ? ended.exitCode === 0 : status?.restartCount === 0)) return undefined;
  const known = once ? undefined : causeOfCrash(ended);
  if (known) return known;
  // Stack frames would crowd out the lines that say what is wrong.
  const lines = (ended.message ?? "").split("\n").filter((line) => !/^\s*$|^\s+(at |\.\.\. \d+ )/.test(line));
  const log = lines.slice(-LOG_LINES).join("\n    ");
  const how = ended.reason === "OOMKilled" ? "out of memory" : `exit code ${ended.exitCode}`;
  return { topic: "a-member-crashes", message: `${once ? "failed" : "keeps crashing"} (${how}):\n    ${log}` };
}

function storage(evidence: Evidence): Cause | undefined {
  const { claim, pod } = evidence;
  const { uid, name, creationTimestamp } = claim?.metadata ?? {};
  const waited = secondsSince(evidence, creationTimestamp, pod?.metadata?.creationTimestamp);
  const failed = latest(evidence, uid, "ProvisioningFailed");
  if (claim?.status?.phase === "Pending") {
    const isFinal = /storageclass.*not found/i.test(failed?.message ?? "") && waited > 3;
    // A provisioner that is not installed never says so.
    const event = failed ?? latest(evidence, uid, "ExternalProvisioning");
    const patience = failed ? GRACE_SECONDS : 6 * GRACE_SECONDS;
    if (event && (isFinal || waited > patience)) {
      return { topic: "a-disk-cannot-be-used", message: `has an unbound claim ${name}: ${event.message}` };
    }
  }
  const resize = latest(evidence, uid, "VolumeResizeFailed");
  if (
    resize &&
    timeOf(resize) > evidence.stewardStarted &&
    evidence.now - evidence.stewardStarted > GRACE_SECONDS * 1000
  ) {
    return { topic: "a-disk-cannot-be-used", message: `cannot grow ${name}: ${resize.message}` };
  }
  const mount = latest(evidence, pod?.metadata?.uid, "FailedMount");
  if (
    pod?.status?.phase === "Pending" &&
    /not found|non-existent/.test(mount?.message ?? "") &&
    waited > GRACE_SECONDS
  ) {
    return { topic: "a-disk-cannot-be-used", message: `cannot mount a volume: ${mount?.message}` };
  }
  return undefined;
}

function scheduling(evidence: Evidence, pod: Pod): Cause | undefined {
  const { uid, creationTimestamp } = pod.metadata ?? {};
  const condition = pod.status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (!condition || pod.status?.nominatedNodeName) return undefined;
  const verdict = latest(evidence, uid, "NotTriggerScaleUp", ...AUTOSCALER_AT_WORK)?.reason;
  if (AUTOSCALER_AT_WORK.includes(verdict ?? "")) return undefined;
  const waited = secondsSince(evidence, creationTimestamp, evidence.claim?.metadata?.creationTimestamp);
  if (waited < GRACE_SECONDS || evidence.now - evidence.stewardStarted < 3000) return undefined;
  return { topic: "a-pod-cannot-be-scheduled", message: `cannot be scheduled: ${condition.message}` };
}

export function diagnose(evidence: Evidence): Cause | undefined {
  const { pod } = evidence;
  if (!pod) {
    const refused = latest(evidence, evidence.ownerUid, "FailedCreate");
    const isCurrent =
      refused && timeOf(refused) >= evidence.stewardStarted && /forbidden|invalid|denied/i.test(refused.message ?? "");
    return isCurrent
      ? { topic: "a-pod-cannot-be-scheduled", message: `cannot be created: ${refused.message}` }
      : undefined;
  }
  if (pod.metadata?.deletionTimestamp) {
    if (secondsSince(evidence, pod.metadata.deletionTimestamp) < GRACE_SECONDS) return undefined;
    const message = `does not stop on ${pod.spec?.nodeName}. Bring that node back, or delete the Node if it is gone for good.`;
    return { topic: "a-member-does-not-answer", message };
  }
  const rejected: Cause | undefined =
    pod.status?.phase === "Failed" && pod.spec?.restartPolicy === "Never"
      ? { topic: "a-member-crashes", message: `failed: ${pod.status.message ?? pod.status.reason}` }
      : undefined;
  return container(evidence, pod) ?? storage(evidence) ?? scheduling(evidence, pod) ?? rejected;
}

/** For the steward's own pod. A node for it may be minutes away, with no autoscaler that says so. */
export function startFailure(evidence: Evidence): Cause | undefined {
  return evidence.pod ? container(evidence, evidence.pod) : diagnose({ ...evidence, stewardStarted: 0 });
}

/** The newest data that a member without a quorum knows of, from the votes in its log. */
export function lastZxidInLog(log: string, serverId: number): bigint | "blank" | undefined {
  const ownVote = new RegExp(
    `(?:My id = ${serverId}, proposed zxid=|n\\.sid:${serverId}, n\\.state:LOOKING, n\\.leader:${serverId},.* n\\.zxid:)(0x[0-9a-f]+)`,
    "g",
  );
  const zxid = [...log.matchAll(ownVote)].at(-1)?.[1];
  if (zxid === undefined) return undefined;
  // -1 from a blank voter, and the least number from an observer, which start.sh makes of a blank member.
  return BigInt.asIntN(64, BigInt(zxid)) < 0n ? "blank" : BigInt(zxid);
}
