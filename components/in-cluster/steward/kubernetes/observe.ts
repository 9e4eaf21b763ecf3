import { setTimeout as pause } from "node:timers/promises";
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Job } from "kubernetes-types/batch/v1";
import type { ConfigMap, Event, PersistentVolumeClaim, Pod, Service } from "kubernetes-types/core/v1";
import type { Checked, Taken } from "../../../common/contract/backups";
import { type Cause, Failure, gravest } from "../../../common/contract/failure";
import type { JobGoal } from "../../../common/contract/goal";
import { containerOf, isForeign } from "../../../common/contract/member";
import * as names from "../../../common/contract/names";
import { ORDER_KEY } from "../../../common/contract/names";
import { MOST_MEMBERS, ordinals } from "../../../common/contract/quorum";
import { clockAt, decode, type EnsembleRecord } from "../../../common/contract/record";
import { begunUndosIn, UNDO_KEYS, type Undone } from "../../../common/contract/undo";
import { causeInLog, causeOnDisk } from "../../../common/diagnosis/crash";
import { diagnose } from "../../../common/diagnosis/pod";
import { activeContainer } from "../../../common/diagnosis/start-failure";
import { lookUp } from "../../../common/zookeeper/connection";
import type { Kube } from "../../access/kube";
import { causeOfDifference, type Server, type Servers, WRONG_SERVER } from "../members/servers";
import type { HelperState, Member, Observation } from "../plan/observation";
import { Predecessor } from "./adoption/predecessor";
import { freeBytesOf, reportedDisk, servedBytesOf } from "./disks";
import { claimState, growthOf, podState } from "./objects";
import { Revisions } from "./revisions";
import { rollbackOf } from "./template";
import { isLost } from "./volumes";

/** An observation, and the objects it was made from, whose versions guard the step that follows. */
export interface ClusterState {
  readonly observation: Observation;
  readonly record: ConfigMap;
  readonly statefulSet?: StatefulSet;
  readonly pods: ReadonlyMap<string | undefined, Pod>;
  readonly claims: ReadonlyMap<string | undefined, PersistentVolumeClaim>;
  readonly services: ReadonlyMap<string | undefined, Service>;
}

/** A name that was just made may be missing from the DNS cache for 30 s. */
const DNS_PATIENCE_SECONDS = 45;
/** How long a look at the members waits for DNS to answer. */
const LOOK_UP_MS = 1500;
/** On top of the time that one question waits for its answer. */
const FROZEN_SECONDS = 1;

const byName = <Item extends Pod | PersistentVolumeClaim | Service>(items: Item[]): Map<string | undefined, Item> =>
  new Map(items.map((item) => [item.metadata?.name, item]));

export class Observer {
  private readonly started = Date.now();
  private readonly since = new Map<string, { value: string; time: number }>();
  private events = { items: [] as Event[], time: 0 };

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly servers: Servers,
    private readonly jobCreated: string,
    readonly revisions = new Revisions(kube),
    private readonly predecessor = new Predecessor(goal, kube),
  ) {}

  private secondsUnchanged(topic: string, value: string): number {
    if (this.since.get(topic)?.value !== value) this.since.set(topic, { value, time: Date.now() });
    return (Date.now() - (this.since.get(topic)?.time ?? 0)) / 1000;
  }

  /** The namespace may be a busy one, so its events are read only when something is slow, and not often. */
  private async recentEvents(quietSeconds: number): Promise<Event[]> {
    if (quietSeconds > 2 && Date.now() - this.events.time > 2000) {
      const lists = ["Pod", "PersistentVolumeClaim", "StatefulSet"].map((kind) =>
        this.kube.list<Event>("events", {
          fieldSelector: `involvedObject.kind=${kind},reason!=Pulled,reason!=Created,reason!=Started`,
        }),
      );
      this.events = { items: (await Promise.all(lists)).flat(), time: Date.now() };
    }
    return this.events.items;
  }

  /** For how long the member's answers have been the same. */
  private secondsAsIs(ordinal: number, pod: Pod | undefined, { role, addressable }: Server): number {
    return this.secondsUnchanged(
      `reach ${ordinal}`,
      [pod?.metadata?.uid, containerOf(pod)?.started, role, addressable].join(),
    );
  }

  /** A member that should answer, but does not. One that fails its probes too is left to the kubelet. */
  private async unreachable(ordinal: number, pod: Pod | undefined, server: Server): Promise<Cause | undefined> {
    const { role, synced, addressable, error } = server;
    const { ready, state } = containerOf(pod) ?? {};
    const seconds = this.secondsAsIs(ordinal, pod, server);
    const topic = "a-member-does-not-answer";
    if (ready && role === "silent" && seconds > this.goal.timers.settleSeconds + 5) {
      return { topic, message: `on ${pod?.spec?.nodeName} does not answer: ${error ?? "it closes the connection"}` };
    }
    if (!state?.running || addressable || seconds <= DNS_PATIENCE_SECONDS) return undefined;
    const host = names.memberHost(this.goal, ordinal);
    const reason = synced
      ? error
      : await Promise.race([lookUp(host).then(() => undefined, String), pause(LOOK_UP_MS, "DNS does not answer")]);
    if (!reason) return undefined;
    // Only an answer can show that the name is wrong. A DNS server that gives none may be back in a minute.
    const mayPass = reason !== WRONG_SERVER && !reason.includes("ENOTFOUND");
    const advice = mayPass ? "Check the cluster's DNS and network." : "Check clusterDomain.";
    return { topic, message: `cannot be reached as ${host}: ${reason}. ${advice}`, mayPass };
  }

  private log(pod: string): Promise<string> {
    const path = `/${pod}/log?container=zookeeper&tailLines=3000`;
    return this.kube.text("GET", "pods", path).catch(() => "");
  }

  private async isAnotherAtWork({ holder }: EnsembleRecord): Promise<boolean> {
    if (!this.goal.run || !holder || holder.job === this.goal.run) return false;
    const job = await this.kube.get<Job>("jobs", holder.job);
    return Boolean(job && !job.status?.conditions?.length);
  }

  async observe(): Promise<ClusterState> {
    const { goal, kube } = this;
    const labelSelector = names.instanceSelector(goal);
    // The record is read first: any pod that started under an older one is then in the list.
    const recordObject = await kube.get<ConfigMap>("configmaps", names.recordName(goal));
    if (!recordObject) throw new Failure("damaged-record", "The steward's record is gone. Run pulumi up --refresh.");
    const record = decode(recordObject.data?.state);
    const adopts = this.predecessor.isAwaited(record);
    const [statefulSet, labelled, unlabelled, services] = await Promise.all([
      kube.get<StatefulSet>("statefulsets", goal.name),
      kube.list<Pod>("pods", { labelSelector }),
      adopts ? this.predecessor.pods() : [],
      kube.list<Service>("services", { labelSelector }).then(byName),
    ]);
    const pods = byName([...labelled, ...unlabelled]);
    // After the pods, so that the claim of a pod that has a node is seen to be bound.
    const claims = byName(await kube.list<PersistentVolumeClaim>("persistentvolumeclaims"));
    const old = adopts ? await this.predecessor.observe(record, { statefulSet, pods, claims }) : undefined;
    const memberPods = ordinals(MOST_MEMBERS).map((ordinal) => pods.get(names.podName(goal, ordinal)));
    const { servers, leader } = await this.servers.observe(memberPods, adopts);

    const state = servers.map(({ role }, ordinal) => `${memberPods[ordinal]?.metadata?.uid} ${role}`);
    const quietSeconds = this.secondsUnchanged("members", `${leader?.ordinal} ${state.join()}`);
    const now = Date.now();
    const { graceSeconds, settleSeconds } = goal.timers;
    const evidence = { now, graceSeconds, stewardStarted: this.started, events: await this.recentEvents(quietSeconds) };
    const restoreName = names.restorePodName(goal);
    const isAboutToCopy = containerOf(pods.get(restoreName))?.ready && !record.founding;
    // An update asks only of a volume that a repair has found lost, because its right to ask may still be on the way.
    const mayReplace = (claim?: PersistentVolumeClaim): boolean =>
      goal.repair?.replaceLostDisksAfterMinutes !== undefined &&
      Boolean(goal.run ?? record.lostSince?.[claim?.metadata?.uid ?? ""]);

    const member = async (server: Server, ordinal: number): Promise<Member> => {
      const [pod, claim] = [memberPods[ordinal], claims.get(names.claimName(goal, ordinal))];
      const started = containerOf(pod)?.state?.running?.startedAt;
      const name = names.podName(goal, ordinal);
      const service = services.get(name);
      const isStuck = server.role === "looking" && quietSeconds >= settleSeconds && !pod?.metadata?.deletionTimestamp;
      const [log, disk] = isStuck ? await Promise.all([this.log(name), reportedDisk(kube, name)]) : ["", {}];
      const state = pod && podState(pod, this.jobCreated, now, claim);
      // A sidecar is no reason why a member that serves is not synced.
      const isExcused = state?.sidecarIsDown && !server.synced;
      return {
        ordinal,
        role: server.role,
        synced: server.synced,
        differs: server.differs,
        addressable: server.addressable,
        changes: await this.revisions.changes(
          pod?.metadata?.labels?.["controller-revision-hash"],
          statefulSet?.status?.updateRevision,
        ),
        service: service && (service.spec?.selector?.[names.ROLE_LABEL] === names.NO_ROLE ? "closed" : "open"),
        hasMoved: Boolean(started && started < (service?.metadata?.creationTimestamp ?? "")),
        isFrozen:
          containerOf(pod)?.started &&
          server.role === "silent" &&
          this.secondsAsIs(ordinal, pod, server) > FROZEN_SECONDS,
        lastZxid: disk.lastZxid,
        freeBytes: pod && isAboutToCopy ? await freeBytesOf(kube, name) : undefined,
        isLost: Boolean(mayReplace(claim) && state && !state.scheduled) && (await isLost(kube, claim)),
        // No backup is taken with an old image, and no old pod is restarted for its sidecar.
        pod:
          state && adopts && isForeign(pod)
            ? { ...state, isForeign: true, image: undefined, sidecarIsDown: false }
            : state,
        claim: claim && claimState(claim, recordObject, this.jobCreated),
        growth: growthOf({ ...evidence, pod, claim }),
        cause:
          (await this.unreachable(ordinal, pod, server)) ??
          causeOfDifference(servers, ordinal, leader?.voters ?? []) ??
          causeOnDisk(disk.freeBytes) ??
          causeInLog(log) ??
          (isExcused ? undefined : diagnose({ ...evidence, pod, claim, ownerUid: statefulSet?.metadata?.uid })),
      };
    };
    const helper = (name: string, limitSeconds = Infinity): HelperState | undefined => {
      const pod = pods.get(name);
      if (!pod) return undefined;
      const backups = pod.spec?.volumes?.find((volume) => volume.name === "backups");
      const claim = claims.get(backups?.persistentVolumeClaim?.claimName);
      const isLate = now - Date.parse(pod.metadata?.creationTimestamp ?? "") > limitSeconds * 1000;
      const cause = diagnose({ ...evidence, pod, claim });
      const message = `did not end in ${limitSeconds} s.${cause ? ` It ${cause.message}` : ""}`;
      return {
        ...podState(pod, this.jobCreated, now),
        order: pod.metadata?.annotations?.[ORDER_KEY],
        succeeded: pod.status?.phase === "Succeeded",
        holdsBackups: Boolean(backups) && !["Succeeded", "Failed"].includes(pod.status?.phase ?? ""),
        cause: gravest(cause, isLate ? { topic: "a-backup-fails", message } : undefined),
      };
    };

    const voters = [...record.voters, ...(leader?.voters ?? [])];
    const backupClaim = claims.get(names.backupName(goal));
    const restorePod = helper(restoreName);
    const undoPod = helper(names.undoPodName(goal));
    const lastWords = (name: string): string => activeContainer(pods.get(name) ?? {})?.state?.terminated?.message ?? "";
    const backupPod = helper(names.updateBackupPodName(goal), goal.timeoutSeconds);
    // The first release's pod ends with a sentence.
    const taken = backupPod?.succeeded ? /^\{.*/.exec(lastWords(names.updateBackupPodName(goal)))?.[0] : undefined;
    const bucketPod = helper(names.bucketPodName(goal));
    const checked = bucketPod?.succeeded ? lastWords(names.bucketPodName(goal)) : undefined;
    const isCurrent = statefulSet?.status?.observedGeneration === statefulSet?.metadata?.generation;
    const members = (await Promise.all(servers.map(member))).filter(
      ({ ordinal, pod, claim }) => ordinal < goal.disks.length || (pod ?? claim ?? voters.includes(ordinal)),
    );
    const maySyncAfresh = members.some(({ differs, pod }) => differs ?? pod?.cannotLoad);
    const observation: Observation = {
      record,
      leader: leader && {
        ...leader,
        snapshotBytes: maySyncAfresh ? await this.servers.snapshotBytes(memberPods[leader.ordinal]) : undefined,
      },
      members,
      statefulSet: statefulSet && {
        revision: isCurrent ? statefulSet.status?.updateRevision : undefined,
        replicas: statefulSet.spec?.replicas ?? 0,
        deletesClaims: statefulSet.spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete",
        terminating: Boolean(statefulSet.metadata?.deletionTimestamp),
        serviceName: statefulSet.spec?.serviceName,
        isForeign: isForeign(statefulSet.spec?.template),
        changes: await this.revisions.changes(record.currentRevision, statefulSet.status?.updateRevision),
        rollback: rollbackOf(statefulSet),
      },
      old,
      backupClaim: backupClaim && claimState(backupClaim, recordObject, this.jobCreated),
      backupPod: backupPod && { ...backupPod, warning: taken && (JSON.parse(taken) as Taken).warning },
      bucketPod: bucketPod && { ...bucketPod, warning: checked && (JSON.parse(checked) as Checked).warning },
      restorePod: restorePod && {
        ...restorePod,
        bytes: isAboutToCopy ? await servedBytesOf(kube, restoreName) : undefined,
      },
      undoPod: undoPod && {
        ...undoPod,
        undone: undoPod.succeeded ? (JSON.parse(lastWords(names.undoPodName(goal))) as Undone) : undefined,
        progress:
          pods.get(names.undoPodName(goal))?.status?.phase === "Running"
            ? recordObject.data?.[UNDO_KEYS.progress]
            : undefined,
      },
      begunUndos: begunUndosIn(recordObject.data),
      // A halt is for an update's Job, and stays on the record after that has ended.
      isHalted: Boolean(
        !goal.run && record.holder && recordObject.metadata?.annotations?.[names.HALT_KEY] === record.holder.job,
      ),
      isAnotherAtWork: await this.isAnotherAtWork(record),
      quietSeconds,
      clock: clockAt(now),
    };
    return { observation, record: recordObject, statefulSet, pods, claims, services };
  }
}
