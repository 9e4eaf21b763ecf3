// Gathers what the findings need. The repair may not run commands in pods, so it asks the members and reads their logs.
import type { Pod } from "kubernetes-types/core/v1";
import type { Goal } from "../../../common/contract/goal";
import { containerOf } from "../../../common/contract/member";
import { roleSelector } from "../../../common/contract/names";
import { expiryOf } from "../../../common/diagnosis/certificate";
import { suspects } from "../../../common/findings/findings";
import { nameOfClient, podsAt, vitalsOfPod } from "../../../common/findings/pods";
import type { MemberVitals, Vitals } from "../../../common/findings/vitals";
import { ask, status } from "../../../common/zookeeper/connection";
import { readKeyPair } from "../../access/certificate";
import type { Kube } from "../../access/kube";
import type { Access } from "../../access/members";
import { makeGlobal } from "../members/comparison";
import { reportedFullDisk } from "./disks";

const ANSWER_MS = 5000;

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
