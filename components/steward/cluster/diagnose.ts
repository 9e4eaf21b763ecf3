// Tells a pod that will never start from one that is only slow.
import type { Pod } from "kubernetes-types/core/v1";
import type { Cause } from "../../contract/failure";
import {
  activeContainer,
  type Evidence,
  GRACE_SECONDS,
  latest,
  secondsSince,
  startFailure,
  timeOf,
} from "../../contract/start-failure";
import { causeOfCrash } from "./crash";

const AUTOSCALER_AT_WORK = ["TriggeredScaleUp", "Nominated"];
const LOG_LINES = 12;

function crash(pod: Pod): Cause | undefined {
  const status = activeContainer(pod);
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
  if (!pod) return startFailure(evidence);
  if (pod.metadata?.deletionTimestamp) {
    if (secondsSince(evidence, pod.metadata.deletionTimestamp) < GRACE_SECONDS) return undefined;
    const message = `does not stop on ${pod.spec?.nodeName}. Bring that node back, or delete the Node if it is gone for good.`;
    return { topic: "a-member-does-not-answer", message };
  }
  const rejected: Cause | undefined =
    pod.status?.phase === "Failed" && pod.spec?.restartPolicy === "Never"
      ? { topic: "a-member-crashes", message: `failed: ${pod.status.message ?? pod.status.reason}` }
      : undefined;
  return startFailure(evidence) ?? crash(pod) ?? storage(evidence) ?? scheduling(evidence, pod) ?? rejected;
}
