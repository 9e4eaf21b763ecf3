// Tells a pod that will never start from one that is only slow.
import type { Pod } from "kubernetes-types/core/v1";
import { type Cause, mostSerious, newCause } from "../contract/failure";
import { causeOfCrash } from "./crash";
import {
  type Evidence,
  isOurs,
  latest,
  schedulingFailure,
  secondsSince,
  secondsWaited,
  startFailure,
  suspectContainer,
  timeOf,
} from "./start-failure";

const LOG_LINES = 12;
/** The CSI codes by which a driver says that the request itself is wrong. */
const DRIVER_REFUSES = /code = (InvalidArgument|OutOfRange)/;
const SOURCE_IS_MISSING = /(secret|configmap) "[^"]*" not found|non-existent/;
const RESIZED = ["VolumeResizeSuccessful", "FileSystemResizeRequired", "FileSystemResizeSuccessful"];

const ofDisk = (message: string, mayPass: boolean): Cause => newCause("volume", message, { mayPass });

function crash(pod: Pod): Cause | undefined {
  const status = suspectContainer(pod);
  const ended = status?.state?.terminated ?? status?.lastState?.terminated;
  const once = pod.spec?.restartPolicy === "Never";
  if (!ended || status?.state?.running || (once ? ended.exitCode === 0 : status?.restartCount === 0)) return undefined;
  const other = status && !isOurs(status) ? `has a container ${status.name} that ` : "";
  const known = once || other ? undefined : causeOfCrash(ended);
  if (known) return known;
  // Stack frames would crowd out the lines that say what is wrong.
  const lines = (ended.message ?? "").split("\n").filter((line) => !/^\s*$|^\s+(at |\.\.\. \d+ )/.test(line));
  const log = lines.slice(-LOG_LINES).join("\n    ");
  const how = ended.reason === "OOMKilled" ? "out of memory" : `exit code ${ended.exitCode}`;
  return newCause("crash", `${other}${once ? "failed" : "keeps crashing"} (${how}):\n    ${log}`);
}

function provisioning(evidence: Evidence): Cause | undefined {
  const { metadata, spec, status } = evidence.claim ?? {};
  if (
    status?.phase === "Pending" &&
    spec &&
    !spec.storageClassName &&
    secondsWaited(evidence) > evidence.graceSeconds
  ) {
    const advice = "Set storage.provisioner, such as ebs.csi.aws.com, or storage.storageClassName.";
    return ofDisk(`has an unbound PVC ${metadata?.name}: the cluster has no default StorageClass. ${advice}`, false);
  }
  // A provisioner that is not installed reports no failure. The claim then has only the Event that says it is waiting
  // for one.
  const event =
    latest(evidence, metadata?.uid, "ProvisioningFailed") ?? latest(evidence, metadata?.uid, "ExternalProvisioning");
  if (status?.phase !== "Pending" || !event) return undefined;
  const { message = "" } = event;
  const hasNoClass = /storageclass.*not found/i.test(message);
  if (secondsWaited(evidence) <= (hasNoClass ? 3 : evidence.graceSeconds)) return undefined;
  return ofDisk(`has an unbound PVC ${metadata?.name}: ${message}`, !hasNoClass && !DRIVER_REFUSES.test(message));
}

function growth(evidence: Evidence): Cause | undefined {
  const { claim, now, watchingSince } = evidence;
  const event = latest(evidence, claim?.metadata?.uid, "VolumeResizeFailed", ...RESIZED);
  if (event?.reason !== "VolumeResizeFailed" || timeOf(event) <= watchingSince) return undefined;
  if (now - watchingSince <= evidence.graceSeconds * 1000) return undefined;
  return ofDisk(`cannot grow ${claim?.metadata?.name}: ${event.message}`, !DRIVER_REFUSES.test(event.message ?? ""));
}

function mounting(evidence: Evidence): Cause | undefined {
  const { metadata, status } = evidence.pod ?? {};
  // The kubelet pulls an image only once every volume is mounted, so a later "Pulling" means that the mount has worked.
  const reasons = ["FailedAttachVolume", "FailedMount", "SuccessfulAttachVolume", "Pulling"];
  const { reason = "", message = "" } = latest(evidence, metadata?.uid, ...reasons) ?? {};
  if (status?.phase !== "Pending" || !reason.startsWith("Failed")) return undefined;
  if (secondsWaited(evidence) <= evidence.graceSeconds) return undefined;
  return ofDisk(`cannot mount a volume: ${message}`, !SOURCE_IS_MISSING.test(message));
}

export function diagnose(evidence: Evidence): Cause | undefined {
  const { pod } = evidence;
  if (!pod) return startFailure(evidence);
  if (pod.metadata?.deletionTimestamp) {
    if (secondsSince(evidence, pod.metadata.deletionTimestamp) < evidence.graceSeconds) return undefined;
    const message = `does not stop on ${pod.spec?.nodeName}. Bring that node back, or delete the Node if it is gone for good.`;
    return newCause("unreachable", message);
  }
  const rejected: Cause | undefined =
    pod.status?.phase === "Failed" && pod.spec?.restartPolicy === "Never"
      ? newCause("crash", `failed: ${pod.status.message ?? pod.status.reason}`)
      : undefined;
  const ofDisks = [provisioning(evidence), growth(evidence), mounting(evidence)];
  return mostSerious(startFailure(evidence), crash(pod), ...ofDisks, schedulingFailure(evidence), rejected);
}
