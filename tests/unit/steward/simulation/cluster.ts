// A model of Kubernetes around the members: its controllers, its garbage collector and its disruption budget.
import assert from "node:assert/strict";
import type { FoundingOrder } from "../../../../components/contract/goal";
import { EMPTY_RECORD, type EnsembleRecord } from "../../../../components/contract/record";
import type { ClaimState, HelperState } from "../../../../components/steward/plan/observation";
import { type Disk, type Server, Servers } from "./servers";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
export type Claim = Mutable<Omit<ClaimState, "predatesJob">> & { data: Disk; born: number };
export type Helper = Mutable<Omit<HelperState, "predatesJob">> & { born: number; source?: FoundingOrder };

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
  server?: Server;
}

export const ORDINALS = [0, 1, 2, 3, 4, 5, 6, 7, 8];
/** How many writes the other ensemble holds. */
const FOREIGN_WRITES = 3;
export const isBad = (revision: string) => revision.includes("bad");
export const isMistyped = (order?: FoundingOrder) => JSON.stringify(order ?? {}).includes("typo");

export class Cluster {
  readonly servers = new Servers();
  readonly pods: (Pod | undefined)[] = [];
  readonly claims: (Claim | undefined)[] = [];
  record: EnsembleRecord = EMPTY_RECORD;
  statefulSet?: { replicas: number; revision: string; deletesClaims: boolean };
  helpers: { backup?: Helper; restore?: Helper } = {};
  /** How many writes the newest backup holds. */
  backup = 0;
  backupsFail = false;
  /** No disk has room for a second copy. */
  disksAreTight = false;
  /** Until when each member's volume fails to attach. */
  readonly attachesAt: number[] = [];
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

  stopServer(ordinal: number) {
    const pod = this.pods[ordinal];
    this.servers.stop(pod?.server);
    if (pod) pod.server = undefined;
  }

  awaitsAttach(ordinal: number) {
    const pod = this.pods[ordinal];
    return Boolean(pod?.scheduled && !pod.server && this.time < (this.attachesAt[ordinal] ?? 0));
  }

  isReady(ordinal: number) {
    return Boolean(this.pods[ordinal]?.ready && !this.pods[ordinal].terminating);
  }

  /** A pod that is not ready may always go. */
  mayEvict(ordinal: number) {
    const ready = ORDINALS.filter((other) => this.isReady(other)).length;
    return !this.isReady(ordinal) || ready >= this.statefulSet!.replicas;
  }

  probe(ordinal: number) {
    const pod = this.pods[ordinal];
    if (pod) pod.ready = Boolean(pod.server?.leader && pod.server.disk.config?.voters.includes(ordinal));
  }

  private boot(ordinal: number, pod: Pod, { data }: Claim) {
    const { readySeconds, source } = this.helpers.restore ?? {};
    const served = readySeconds === undefined ? undefined : source?.kind === "restore" ? this.backup : FOREIGN_WRITES;
    const hasCertificate = pod.revision.includes("certificate");
    const started = this.servers.boot(
      ordinal,
      data,
      this.record,
      hasCertificate,
      this.disksAreTight ? undefined : served,
    );
    const { founder, announced, source: copies } = this.record.founding ?? {};
    pod.notFounded = started === "not founded";
    pod.copyFailed = !started && announced && founder === ordinal && (!copies || this.disksAreTight);
    pod.server = started === "not founded" ? undefined : started;
  }

  /** One move by the controllers, the kubelet or ZooKeeper. A deleted pod may serve on until its turn comes. */
  advance(ordinal: number) {
    const [pod, claim] = [this.pods[ordinal], this.claims[ordinal]];
    const isWanted = ordinal < (this.statefulSet?.replicas ?? 0);
    if (claim?.capacity) claim.capacity = claim.disk.size;
    if (claim && isWanted) claim.ownedByStatefulSet = this.statefulSet!.deletesClaims;
    if (claim?.terminating && !pod?.scheduled) this.claims[ordinal] = undefined;
    else if (pod?.terminating) {
      this.stopServer(ordinal);
      this.pods[ordinal] = undefined;
    } else if (!isWanted) {
      if (pod) pod.terminating = true;
    } else if (!pod) {
      this.claims[ordinal] ??= this.newClaim({ placeholder: true });
      const state = { scheduled: false, terminating: false, ready: false, frozenUntil: 0 };
      this.pods[ordinal] = { ...state, uid: this.newUid(), revision: this.statefulSet!.revision, born: this.time };
    } else if (!pod.scheduled) {
      if (claim && !claim.placeholder) [pod.scheduled, claim.capacity] = [true, claim.disk.size];
    } else if (pod.server) this.servers.advance(pod.server);
    else if (this.awaitsAttach(ordinal)) return;
    else if (claim?.capacity && !isBad(pod.revision) && this.time >= pod.frozenUntil) this.boot(ordinal, pod, claim);
  }

  advanceHelpers() {
    const { backup, restore } = this.helpers;
    const cause = { topic: "a-backup-fails", message: "failed" } as const;
    if (backup && !backup.succeeded && !backup.cause) {
      Object.assign(backup, this.servers.leader && !this.backupsFail ? { succeeded: true } : { cause });
    }
    if (restore)
      Object.assign(restore, isMistyped(restore.source) ? { cause } : { readySeconds: 1, ip: restore.uid, bytes: 1 });
  }

  /** `pulumi destroy`, when the stack file says Retain. The StatefulSet goes first, and the record last. */
  destroy(recordOrphans: boolean) {
    for (const ordinal of ORDINALS) {
      const claim = this.claims[ordinal];
      this.stopServer(ordinal);
      this.pods[ordinal] = undefined;
      if (!claim) continue;
      const isCollected = claim.ownedByRecord ? !recordOrphans : claim.ownedByStatefulSet;
      assert.ok(!isCollected || claim.data.writes === undefined, "a destroy under Retain deleted a disk");
      Object.assign(claim, { ownedByRecord: false, ownedByStatefulSet: false });
    }
    [this.statefulSet, this.record, this.helpers] = [undefined, EMPTY_RECORD, {}];
  }
}
