// Looks at the ensemble once: reads its Kubernetes objects, asks its servers, and builds the Observation that the
// policy decides by.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Job } from "kubernetes-types/batch/v1";
import type { ConfigMap, Event, PersistentVolumeClaim, Pod, Service } from "kubernetes-types/core/v1";
import { Failure } from "../../../common/contract/failure";
import type { JobGoal } from "../../../common/contract/goal";
import { containerOf, isForeign } from "../../../common/contract/member";
import {
  backupName,
  HALT_KEY,
  helperPodName,
  instanceSelector,
  podName,
  recordName,
} from "../../../common/contract/names";
import { MOST_MEMBERS, ordinals } from "../../../common/contract/quorum";
import { clockAt, type EnsembleRecord } from "../../../common/contract/record";
import { decode } from "../../../common/contract/record-format";
import { ALL_HELPERS } from "../../../orders/table";
import { Kube } from "../../access/kube";
import { Servers } from "../members/servers";
import { SOURCE_POD } from "../plan/helpers";
import type { HelperState, Member, Observation } from "../plan/observation";
import { Predecessor } from "./adoption/predecessor";
import type { ClusterState, LookTime, Objects } from "./cluster-state";
import { servedBytesOf } from "./disks";
import { helperState } from "./helper-pods";
import { claimState } from "./objects";
import { type Look, MemberObserver } from "./observe-member";
import { Revisions } from "./revisions";
import { rollbackOf } from "./template";
import { Unchanged } from "./unchanged";

const byName = <Item extends Pod | PersistentVolumeClaim | Service>(items: Item[]): Map<string | undefined, Item> =>
  new Map(items.map((item) => [item.metadata?.name, item]));

export class Observer {
  private readonly started = Date.now();
  private readonly quiet = new Unchanged();
  private readonly members: MemberObserver[];
  private events = { items: [] as Event[], time: 0 };

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly servers: Servers,
    private readonly jobCreated: string,
    readonly revisions = new Revisions(kube),
    private readonly predecessor = new Predecessor(goal, kube),
  ) {
    this.members = ordinals(MOST_MEMBERS).map((ordinal) => new MemberObserver(goal, kube, revisions, ordinal));
  }

  /** The order of the reads matters. */
  private async readObjects(): Promise<[Objects, EnsembleRecord]> {
    const { goal, kube, predecessor } = this;
    const labelSelector = instanceSelector(goal);
    // The record comes first, so that any pod that started under an older record is in the list of pods.
    const record = await kube.get<ConfigMap>("configmaps", recordName(goal));
    if (!record) throw new Failure("damaged-record", "The steward's record is gone. Run pulumi up --refresh.");
    const decoded = decode(record.data?.state);
    const [statefulSet, labelled, unlabelled, services] = await Promise.all([
      kube.get<StatefulSet>("statefulsets", goal.name),
      kube.list<Pod>("pods", { labelSelector }),
      predecessor.isAwaited(decoded) ? predecessor.pods() : [],
      kube.list<Service>("services", { labelSelector }).then(byName),
    ]);
    // The claims come after the pods, so that the claim of a pod that has a node is seen to be bound.
    const claims = byName(await kube.list<PersistentVolumeClaim>("persistentvolumeclaims"));
    return [{ record, statefulSet, pods: byName([...labelled, ...unlabelled]), claims, services }, decoded];
  }

  /** The namespace may have very many Events, so they are read only while something is slow, and at most every 2 s. */
  private async time(quietSeconds: number): Promise<LookTime> {
    const { goal, kube, jobCreated, started: watchingSince } = this;
    const now = Date.now();
    if (quietSeconds > 2 && now - this.events.time > 2000) {
      const lists = ["Pod", "PersistentVolumeClaim", "StatefulSet"].map((kind) =>
        kube.list<Event>("events", {
          fieldSelector: `involvedObject.kind=${kind},reason!=Pulled,reason!=Created,reason!=Started`,
        }),
      );
      this.events = { items: (await Promise.all(lists)).flat(), time: Date.now() };
    }
    const { graceSeconds } = goal.timers;
    return { now, jobCreated, quietSeconds, graceSeconds, watchingSince, events: this.events.items };
  }

  private async observeMembers(look: Look, record: EnsembleRecord): Promise<Member[]> {
    const observed = look.servers.flatMap((server, ordinal) => this.members[ordinal]?.observe(server, look) ?? []);
    const voters = [...record.voters, ...look.voters];
    return (await Promise.all(observed)).filter(
      ({ ordinal, pod, claim }) => ordinal < this.goal.disks.length || (pod ?? claim ?? voters.includes(ordinal)),
    );
  }

  private async observeHelpers(look: Look): Promise<Observation["helpers"]> {
    const helpers: Record<string, HelperState> = {};
    for (const { name } of ALL_HELPERS) {
      const podName = helperPodName(this.goal, name);
      const pod = look.pods.get(podName);
      const bytes =
        name === SOURCE_POD.name && look.isAboutToCopy ? await servedBytesOf(this.kube, podName) : undefined;
      if (pod) helpers[name] = { ...helperState(name, pod, look, look.time), bytes };
    }
    return helpers;
  }

  private async observeStatefulSet(object: StatefulSet, record: EnsembleRecord): Promise<Observation["statefulSet"]> {
    const { metadata, spec, status } = object;
    return {
      revision: status?.observedGeneration === metadata?.generation ? status?.updateRevision : undefined,
      replicas: spec?.replicas ?? 0,
      deletesClaims: spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete",
      terminating: Boolean(metadata?.deletionTimestamp),
      serviceName: spec?.serviceName,
      isForeign: isForeign(spec?.template),
      changes: await this.revisions.changes(record.currentRevision, status?.updateRevision),
      rollback: rollbackOf(object),
    };
  }

  /** A halt names an update's Job, and stays on the record after that Job has ended. So a repair ignores it. */
  private isHalted({ metadata }: ConfigMap, { holder }: EnsembleRecord): boolean {
    return Boolean(!this.goal.run && holder && metadata?.annotations?.[HALT_KEY] === holder.job);
  }

  private async isAnotherAtWork({ holder }: EnsembleRecord): Promise<boolean> {
    if (!this.goal.run || !holder || holder.job === this.goal.run) return false;
    const job = await this.kube.get<Job>("jobs", holder.job);
    return Boolean(job && !job.status?.conditions?.length);
  }

  async observe(): Promise<ClusterState> {
    const { goal } = this;
    const [objects, record] = await this.readObjects();
    const isAdopting = this.predecessor.isAwaited(record);
    const old = isAdopting ? await this.predecessor.observe(record, objects) : undefined;
    const pods = ordinals(MOST_MEMBERS).map((ordinal) => objects.pods.get(podName(goal, ordinal)));
    const { servers, leader } = await this.servers.observe(pods, isAdopting);
    const roles = servers.map(({ role }, ordinal) => `${pods[ordinal]?.metadata?.uid} ${role}`);
    const time = await this.time(this.quiet.seconds(`${leader?.ordinal} ${roles.join()}`));
    const isSourceReady = containerOf(objects.pods.get(helperPodName(goal, SOURCE_POD.name)))?.ready;
    const look: Look = {
      ...{ ...objects, time, servers, isAdopting },
      voters: leader?.voters ?? [],
      lostSince: record.lostSince,
      isAboutToCopy: Boolean(isSourceReady) && !record.founding,
    };
    const members = await this.observeMembers(look, record);
    const maySyncAfresh = members.some(({ differs, pod }) => differs ?? pod?.cannotLoad);
    const snapshotBytes = leader && maySyncAfresh ? await this.servers.snapshotBytes(pods[leader.ordinal]) : undefined;
    const backupClaim = objects.claims.get(backupName(goal));
    const observation: Observation = {
      ...{ record, members, old },
      leader: leader && { ...leader, snapshotBytes },
      statefulSet: objects.statefulSet && (await this.observeStatefulSet(objects.statefulSet, record)),
      backupClaim: backupClaim && claimState(backupClaim, objects.record, this.jobCreated),
      helpers: await this.observeHelpers(look),
      recordData: objects.record.data,
      isHalted: this.isHalted(objects.record, record),
      isAnotherAtWork: await this.isAnotherAtWork(record),
      quietSeconds: time.quietSeconds,
      clock: clockAt(time.now),
    };
    return { ...objects, observation };
  }
}
