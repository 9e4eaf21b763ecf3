// A model of Kubernetes around the members: its controllers, its garbage collector and its disruption budget.
import assert from "node:assert/strict";
import { newCause } from "../../../../components/common/contract/failure";
import type { Order } from "../../../../components/common/contract/orders";
import { copyOf, EMPTY_RECORD, type EnsembleRecord } from "../../../../components/common/contract/record";
import { BACKUP_POD } from "../../../../components/in-cluster/steward/plan/helpers";
import type { ClaimState, HelperState, Rollback } from "../../../../components/in-cluster/steward/plan/observation";
import type { OldEnsemble } from "./old-ensemble";
import { type Disk, type Server, Servers } from "./servers";
import { type Driver, grow, mount } from "./volumes";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
export type Claim = Mutable<Omit<ClaimState, "predatesJob">> & {
  data: Disk;
  born: number;
  /** The volume has grown, and its file system has yet to. */
  resized?: { size: string; at: number };
  /** The capacity that it has filled. */
  fullAt?: string;
  /** The capacity at which it has no room for a second copy. */
  tightAt?: string;
  /** When its node went, so that no pod can have it. */
  lostAt?: number;
};
export type Helper = Mutable<Omit<HelperState, "predatesJob">> & {
  born: number;
  isAttached?: boolean;
};

export interface Pod {
  uid: string;
  revision: string;
  born: number;
  scheduled: boolean;
  terminating: boolean;
  /** As its probe last found it. */
  ready: boolean;
  frozenUntil: number;
  notFounded?: boolean;
  copyFailed?: boolean;
  /** It was to found the ensemble from its own disk, which is blank. */
  foundBlank?: boolean;
  cannotLoad?: boolean;
  /** When it last crashed on a full disk. */
  foundFullAt?: number;
  server?: Server;
  isForeign?: boolean;
}

export const ORDINALS = [0, 1, 2, 3, 4, 5, 6, 7, 8];
/** How many writes the other ensemble holds. */
const FOREIGN_WRITES = 3;
const UNDO_SECONDS = 15;
const BACK_OFF_SECONDS = 20;
const MULTI_ATTACH = newCause("volume", "cannot attach", { mayPass: true });
export const isTight = (claim?: Claim) => Boolean(claim?.capacity && claim.tightAt === claim.capacity);
/** A damaged member can be cured in the pod that it has, unless its PVC is being deleted too. */
export const isOnlyDamaged = (claim?: Claim) => Boolean(claim?.data.isDamaged && !claim.terminating);
/** In the name of a revision whose members know no login. */
export const EARLIER_RELEASE = "earlier release";
export const isBad = (revision: string) => revision.includes("bad");
export const hasDeadSidecar = (revision: string) => revision.includes("dead sidecar");
export const isMistyped = (order?: Order | string) => JSON.stringify(order ?? {}).includes("typo");

export class Cluster {
  readonly servers = new Servers();
  readonly pods: (Pod | undefined)[] = [];
  readonly claims: (Claim | undefined)[] = [];
  /** The members whose Services lead nowhere. */
  readonly closed = new Set<number>();
  record: EnsembleRecord = EMPTY_RECORD;
  statefulSet?: {
    replicas: number;
    revision: string;
    deletesClaims: boolean;
    isForeign?: boolean;
    serviceName?: string;
    rollback?: Rollback;
  };
  /** Until this time, the StatefulSet that a destroy has deleted is still there. */
  deletionEnds = 0;
  old?: OldEnsemble;
  helpers: Record<string, Helper | undefined> = {};
  /** The undo orders that have ended well. */
  readonly undone = new Set<string>();
  /** How many writes the newest backup holds. */
  backup = 0;
  backupsFail = false;
  storeIsDown = false;
  /** The buckets whose check has ended well. */
  readonly proved = new Set<string>();
  driver: Driver = "in use";
  /** Until when each member's volume is neither made nor attached. */
  readonly volumeReadyAt: number[] = [];
  time = 0;
  private uids = 0;

  newUid() {
    return `uid-${this.uids++}`;
  }

  newClaim(fields: Partial<Claim>): Claim {
    const blank = { disk: { size: "1Gi" }, terminating: false, placeholder: false, data: { epoch: 0 } };
    return {
      ...blank,
      ownedByRecord: false,
      ownedByStatefulSet: false,
      uid: this.newUid(),
      born: this.time,
      ...fields,
    };
  }

  newPod(): Pod {
    const state = { scheduled: false, terminating: false, ready: false, frozenUntil: 0 };
    return { ...state, uid: this.newUid(), revision: this.statefulSet!.revision, born: this.time };
  }

  stopServer(ordinal: number) {
    const pod = this.pods[ordinal];
    this.servers.stop(pod?.server);
    if (pod) pod.server = undefined;
  }

  awaitsAttach(ordinal: number) {
    const pod = this.pods[ordinal];
    return Boolean(pod?.scheduled && !pod.server && this.hasSlowVolume(ordinal));
  }

  /** Whether the scheduler holds a node for the member while its volume is being made. */
  awaitsProvisioner(ordinal: number) {
    const [pod, claim] = [this.pods[ordinal], this.claims[ordinal]];
    const isBeingMade = claim?.hasSelectedNode && !claim.capacity && this.hasSlowVolume(ordinal);
    return Boolean(pod && !pod.scheduled && isBeingMade);
  }

  private hasSlowVolume(ordinal: number) {
    return this.time < (this.volumeReadyAt[ordinal] ?? 0);
  }

  isReady(ordinal: number) {
    const pod = this.pods[ordinal];
    return Boolean(pod?.ready && !pod.terminating && !hasDeadSidecar(pod.revision));
  }

  /** A pod that is not ready may always go. */
  mayEvict(ordinal: number) {
    const ready = ORDINALS.filter((other) => this.isReady(other)).length;
    return !this.isReady(ordinal) || ready >= this.statefulSet!.replicas;
  }

  probe(ordinal: number) {
    const pod = this.pods[ordinal];
    // An old member's probe only opens its port.
    if (pod)
      pod.ready = pod.isForeign
        ? Boolean(pod.server)
        : Boolean(pod.server?.leader && pod.server.disk.config?.voters.includes(ordinal));
  }

  private boot(ordinal: number, pod: Pod, claim: Claim) {
    if (this.time < (pod.foundFullAt ?? -Infinity) + BACK_OFF_SECONDS) return;
    pod.foundFullAt = claim.fullAt === claim.capacity ? this.time : undefined;
    // The kubelet reports a container's end and its readiness in one status.
    pod.ready &&= !pod.foundFullAt;
    if (pod.foundFullAt) return;
    const { readySeconds, task } = this.helpers.restore ?? {};
    const served = readySeconds === undefined ? undefined : task?.includes('"restore"') ? this.backup : FOREIGN_WRITES;
    const template = {
      hasCertificate: pod.revision.includes("certificate"),
      hasLogin: !pod.revision.includes(EARLIER_RELEASE),
    };
    const started = this.servers.boot(ordinal, claim.data, this.record, template, isTight(claim) ? undefined : served);
    const { founder, announced, source: copies } = this.record.founding ?? {};
    pod.cannotLoad = !started && claim.data.isDamaged;
    pod.notFounded = started === "not founded";
    pod.copyFailed = !started && announced && founder === ordinal && (!copies || isTight(claim));
    pod.foundBlank = pod.copyFailed && !copies && !pod.notFounded && claim.data.writes === undefined;
    pod.server = started === "not founded" ? undefined : started;
  }

  /** One move by the controllers, the kubelet or ZooKeeper. A deleted pod may serve on until its turn comes. */
  advance(ordinal: number) {
    if (this.old?.advance(ordinal)) return;
    const [pod, claim] = [this.pods[ordinal], this.claims[ordinal]];
    const isWanted = ordinal < (this.statefulSet?.replicas ?? 0);
    if (claim) grow(this.driver, claim, isWanted || Boolean(pod), this.time);
    if (claim && isWanted) claim.ownedByStatefulSet = this.statefulSet!.deletesClaims;
    if (claim?.terminating && !pod?.scheduled) this.claims[ordinal] = undefined;
    else if (pod?.terminating) {
      this.stopServer(ordinal);
      this.pods[ordinal] = undefined;
    } else if (!isWanted) {
      if (pod) pod.terminating = true;
    } else if (!pod) {
      this.claims[ordinal] ??= this.newClaim({ placeholder: true });
      this.pods[ordinal] = this.newPod();
    } else if (!pod.scheduled) {
      if (!claim || claim.placeholder || claim.lostAt) return;
      claim.hasSelectedNode ??= !claim.capacity;
      if (this.awaitsProvisioner(ordinal)) return;
      pod.scheduled = true;
      mount(claim);
    } else if (pod.server) this.servers.advance(pod.server);
    else if (this.awaitsAttach(ordinal)) return;
    else if (claim?.capacity && !isBad(pod.revision) && this.time >= pod.frozenUntil) this.boot(ordinal, pod, claim);
  }

  /** The two never share a node, so the backup volume has one user at a time. */
  private mayRun(helper?: Helper, other?: Helper): helper is Helper {
    if (!helper || helper.succeeded || (helper.cause && !helper.cause.mayPass)) return false;
    if (helper.isAttached || !helper.holdsBackups) return true;
    helper.isAttached = !(other?.isAttached && other.holdsBackups);
    helper.cause = helper.isAttached ? undefined : MULTI_ATTACH;
    return false;
  }

  advanceHelpers() {
    const { [BACKUP_POD.name]: backup, restore } = this.helpers;
    const failed = { cause: newCause("crash", "failed"), holdsBackups: false };
    const { bucket } = this.helpers;
    if (this.mayRun(bucket, restore ?? backup ?? this.helpers.undo)) {
      const works = !this.storeIsDown && !bucket.task!.includes("typo");
      Object.assign(bucket, works ? { succeeded: true, holdsBackups: false } : failed);
      if (works) this.proved.add((JSON.parse(bucket.task!) as [{ url: string }])[0].url);
    }
    if (this.mayRun(backup, bucket ?? restore ?? this.helpers.undo))
      Object.assign(
        backup,
        this.servers.leader && !this.backupsFail ? { succeeded: true, holdsBackups: false } : failed,
      );
    if (this.mayRun(restore, bucket ?? backup))
      Object.assign(restore, isMistyped(restore.task) ? failed : { readySeconds: 1, ip: restore.uid, bytes: 1 });
    const { undo } = this.helpers;
    if (!this.mayRun(undo, backup) || this.time < undo.born + UNDO_SECONDS) return;
    assert.ok(!this.record.founding?.order, "an undo wrote into data that an order was replacing");
    if (undo.task!.includes("typo") || !this.servers.leader) return void Object.assign(undo, failed);
    Object.assign(undo, {
      succeeded: true,
      holdsBackups: false,
      report: JSON.stringify({ made: 1, changed: 0, deleted: 0, spared: 0, before: "0x2" }),
    });
    this.undone.add(undo.task!);
  }

  /** Leaves the record and the claims as a release without logins wrote them. */
  forgetLogins() {
    this.record = { ...this.record, peerLogin: "off" };
    for (const claim of this.claims) {
      if (!claim?.recordCopy) continue;
      claim.recordCopy = copyOf({ ...claim.recordCopy, peerLogin: "off" });
      claim.data.loginStage = undefined;
    }
  }

  /** The runbook's way to detach every volume: no pods for a while. */
  scaleToZero() {
    for (const ordinal of ORDINALS) {
      const claim = this.claims[ordinal];
      this.stopServer(ordinal);
      this.pods[ordinal] = undefined;
      if (claim) grow(this.driver, claim, false, this.time);
    }
  }

  /** `pulumi destroy`, when the stack file says Retain. The StatefulSet goes first, and the record last. */
  destroy(recordOrphans: boolean) {
    this.scaleToZero();
    for (const claim of this.claims) {
      if (!claim) continue;
      // A claim that was being deleted already is not the destroy's doing.
      const isCollected = !claim.terminating && (claim.ownedByRecord ? !recordOrphans : claim.ownedByStatefulSet);
      assert.ok(!isCollected || claim.data.writes === undefined, "a destroy under Retain deleted a disk");
      Object.assign(claim, { ownedByRecord: false, ownedByStatefulSet: false });
    }
    [this.statefulSet, this.record, this.helpers] = [undefined, EMPTY_RECORD, {}];
    this.closed.clear();
    this.deletionEnds = this.time + 8;
  }
}
