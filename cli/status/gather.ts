// Gathers the facts for `status` from the cluster and from each member. It changes no object and no znode.
import { join } from "node:path";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Node, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { containerOf, plaintextPort, protocolOf } from "../../components/common/contract/member";
import {
  backupName,
  BUCKET_KEY,
  claimName,
  podName,
  roleSelector,
  ZONE_KEY,
} from "../../components/common/contract/names";
import { MOST_MEMBERS, ordinals } from "../../components/common/contract/quorum";
import { causeOfCrash, failedToLoad } from "../../components/common/diagnosis/crash";
import { MOST_LISTED_WATCHES } from "../../components/common/findings/clients";
import { suspects } from "../../components/common/findings/findings";
import type { Vitals } from "../../components/common/findings/vitals";
import { podAt } from "../clients";
import { recordOf, statefulSetOf } from "../ensemble";
import type { Kubectl } from "../kubectl";
import { certificateIn, vitalsIn, withoutSections } from "./answer";
import { repairWork } from "./repair";
import type { Facts, MemberFacts } from "./report";
import { stewardWork } from "./steward";

async function ask(
  kubectl: Kubectl,
  pod: Pod | undefined,
  listsWatches: boolean,
): Promise<Pick<MemberFacts, "answer" | "problem">> {
  if (!pod) return { problem: "it has no pod" };
  const state = containerOf(pod)?.state;
  if (!state?.running) return { problem: state?.waiting?.reason ?? state?.terminated?.reason ?? pod.status?.phase };
  try {
    const script = [join(__dirname, "../../components/in-cluster/scripts/digest.sh"), join(__dirname, "member.sh")];
    const args = [plaintextPort(protocolOf(pod)), ...(listsWatches ? [MOST_LISTED_WATCHES] : [])].map(String);
    return { answer: await kubectl.script(pod.metadata?.name ?? "", script, args, { timeoutSeconds: 60 }) };
  } catch (error) {
    // A lack of rights is the user's problem and not the member's, so it ends the command.
    if (/forbidden/i.test((error as Error).message)) throw error;
    return { problem: (error as Error).message.split("\n")[0] };
  }
}

/** When the newest backup in the bucket began. Only Jobs that had this same bucket count. */
async function newestCopy(kubectl: Kubectl, cronJob: CronJob): Promise<NonNullable<Facts["backup"]>["remote"]> {
  const url = cronJob.spec?.jobTemplate.metadata?.annotations?.[BUCKET_KEY];
  if (!url) return undefined;
  const jobs = await kubectl.list<Job>("jobs", `--selector=${roleSelector(kubectl.target, "backup")}`);
  const copied = jobs.filter(
    ({ metadata, status }) => status?.succeeded && metadata?.annotations?.[BUCKET_KEY] === url,
  );
  return {
    url,
    last: copied
      .map(({ status }) => status?.startTime)
      .sort()
      .at(-1),
  };
}

async function vitalsOf(kubectl: Kubectl, pods: readonly Pod[], facts: readonly MemberFacts[]): Promise<Vitals> {
  const asked = facts.flatMap(({ pod: name, answer }) =>
    pods.filter(({ metadata }) => metadata?.name === name).map((pod) => [pod, answer] as const),
  );
  const members = asked.map((one) => vitalsIn(...one));
  const named = suspects({ members }).map(async (address) => [address, await podAt(kubectl, address)] as const);
  const certificate = asked.map((one) => certificateIn(...one)).find(Boolean);
  return { members, certificate, podsByAddress: new Map(await Promise.all(named)), now: Date.now() };
}

export async function gather(kubectl: Kubectl, { listsWatches = false } = {}): Promise<Facts> {
  const { target } = kubectl;
  const selector = `--selector=app=${target.name}`;
  const record = recordOf(kubectl);
  const [statefulSet, steward, repair, cronJob, pods, claims, nodes] = await Promise.all([
    statefulSetOf(kubectl),
    stewardWork(kubectl),
    repairWork(kubectl, record),
    kubectl.get<CronJob>("cronjob", backupName(target)),
    kubectl.list<Pod>("pods", selector),
    kubectl.list<PersistentVolumeClaim>("pvc", selector),
    // The user may have no right to list Nodes.
    kubectl.list<Node>("nodes").catch((): Node[] => []),
  ]);
  const named = <Item extends Pod | Node | PersistentVolumeClaim>(items: Item[], name?: string): Item | undefined =>
    items.find(({ metadata }) => metadata?.name === name);
  const member = async (ordinal: number): Promise<MemberFacts> => {
    const pod = named(pods, podName(target, ordinal));
    const pinned = named(claims, claimName(target, ordinal))?.metadata?.annotations?.[ZONE_KEY];
    const ended = containerOf(pod)?.state?.terminated ?? containerOf(pod)?.lastState?.terminated;
    return {
      cause: ended && causeOfCrash(ended),
      cannotLoad: failedToLoad(ended),
      ordinal,
      pod: podName(target, ordinal),
      node: pod?.spec?.nodeName,
      zone: pinned ?? named(nodes, pod?.spec?.nodeName)?.metadata?.labels?.["topology.kubernetes.io/zone"],
      revision: pod?.metadata?.labels?.["controller-revision-hash"],
      ...(await ask(kubectl, pod, listsWatches)),
    };
  };
  const present = ordinals(MOST_MEMBERS).filter(
    (ordinal) => ordinal < (statefulSet.spec?.replicas ?? 0) || named(pods, podName(target, ordinal)),
  );
  const members = await Promise.all(present.map(member));
  return {
    members: members.map((one) => ({ ...one, answer: withoutSections(one.answer) })),
    vitals: await vitalsOf(kubectl, pods, members),
    quotasSet: (await record)?.quotas,
    revision: statefulSet.status?.updateRevision,
    backup: cronJob && { last: cronJob.status?.lastSuccessfulTime, remote: await newestCopy(kubectl, cronJob) },
    steward,
    repair,
    now: Date.now(),
  };
}
