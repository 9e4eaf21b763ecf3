// Gathers what the findings need. The repair may not run commands in pods, so it asks the members and reads their logs.
import type { ContainerStateTerminated, Pod } from "kubernetes-types/core/v1";
import type { Cause } from "../../../common/contract/failure";
import type { Goal } from "../../../common/contract/goal";
import { containerOf, heapMiBOf, maxBufferOf, settingsOf } from "../../../common/contract/member";
import { roleSelector } from "../../../common/contract/names";
import { causeOfCrash } from "../../../common/diagnosis/crash";
import { suspects } from "../../../common/findings/findings";
import type { MemberVitals, Vitals } from "../../../common/findings/vitals";
import { MiB } from "../../../common/values/quantity";
import { ask, status } from "../../../common/zookeeper/connection";
import { expiryOf, readKeyPair } from "../../access/certificate";
import type { Kube } from "../../access/kube";
import type { Access } from "../../access/members";
import { makeGlobal } from "../members/comparison";
import { reportedFullDisk } from "./disks";

const ANSWER_MS = 5000;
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

async function commitsNothing(access: Access, pod: Pod): Promise<boolean> {
  const before = await status(access.endpoint(pod));
  if (before.role !== "leader") return false;
  const started = Date.now();
  await access.asAdmin(access.withLogin(pod), makeGlobal).catch(() => undefined);
  const after = await status(access.endpoint(pod));
  return Date.now() - started > ANSWER_MS && after.role === "leader" && after.zxid === before.zxid;
}

async function vitalsOfMember(kube: Kube, access: Access, pod: Pod): Promise<MemberVitals> {
  const own = vitalsOfPod(pod);
  if (!containerOf(pod)?.state?.running || !pod.status?.podIP) return own;
  const answerTo = (word: string): Promise<string | undefined> =>
    ask(access.endpoint(pod), word, ANSWER_MS).catch(() => undefined);
  const [mntr, cons, disk] = await Promise.all([answerTo("mntr"), answerTo("cons"), reportedFullDisk(kube, own.pod)]);
  return { ...own, mntr, cons, disk, commitsNothing: await commitsNothing(access, pod) };
}

export async function gatherVitals(kube: Kube, access: Access, goal: Goal): Promise<Vitals> {
  const pods = await kube.list<Pod>("pods", { labelSelector: roleSelector(goal, "member") });
  const members = await Promise.all(pods.map((pod) => vitalsOfMember(kube, access, pod)));
  const podsByAddress = new Map<string, string | undefined>();
  for (const address of suspects({ members }))
    podsByAddress.set(address, nameOfClient(await kube.list<Pod>("pods", { fieldSelector: podsAt(address) })));
  const secretName = goal.tls?.enabled ? goal.tls.secretName : undefined;
  const pair = secretName && (await readKeyPair(kube, secretName));
  const certificate = secretName && pair ? { secretName, expires: expiryOf(pair) } : undefined;
  return { members, podsByAddress, certificate, now: Date.now() };
}
