// A model of Kubernetes around the members, as the steward sees it and acts on it. Each action is held to the promises.
import assert from "node:assert/strict";
import type { Run } from "../../../../components/steward/goal";
import type { ClaimState, HelperState, Member, Observation } from "../../../../components/steward/observation";
import type { Action } from "../../../../components/steward/plan/step";
import { EMPTY_RECORD, type EnsembleRecord } from "../../../../components/steward/record";
import { type Disk, isMajority, type Server, Servers } from "./servers";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
type Claim = Mutable<Omit<ClaimState, "inherited">> & { data: Disk; born: number };

interface Pod {
  uid: string;
  revision: string;
  born: number;
  scheduled: boolean;
  terminating: boolean;
  server?: Server;
}

export const ORDINALS = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const isBad = (revision: string) => revision.includes("bad");

export class Cluster {
  readonly servers = new Servers();
  readonly pods: (Pod | undefined)[] = [];
  readonly claims: (Claim | undefined)[] = [];
  record: EnsembleRecord = EMPTY_RECORD;
  statefulSet?: { replicas: number; revision: string };
  helpers: { backup?: Mutable<HelperState>; restore?: Mutable<HelperState> } = {};
  /** How many writes the newest backup holds. */
  backup?: number;
  backupsFail = false;
  time = 0;
  stewardBorn = 0;
  private uids = 0;
  private quiet = { state: "", since: 0 };

  private newClaim(fields: Partial<Claim>): Claim {
    const blank = {
      disk: { size: "1Gi" },
      terminating: false,
      placeholder: false,
      ownedByRecord: false,
      data: { epoch: 0 },
    };
    return { ...blank, uid: `claim-${this.uids++}`, born: this.time, ...fields };
  }

  stopServer(ordinal: number) {
    const pod = this.pods[ordinal];
    this.servers.stop(pod?.server);
    if (pod) pod.server = undefined;
  }

  /** One move by the controllers, the kubelet or ZooKeeper. A deleted pod may serve on until its turn comes. */
  advance(ordinal: number) {
    const [pod, claim] = [this.pods[ordinal], this.claims[ordinal]];
    const isWanted = ordinal < (this.statefulSet?.replicas ?? 0);
    if (claim?.capacity) claim.capacity = claim.disk.size;
    if (claim?.terminating && !pod?.scheduled) this.claims[ordinal] = undefined;
    else if (pod?.terminating) {
      this.stopServer(ordinal);
      this.pods[ordinal] = undefined;
    } else if (!isWanted) {
      if (pod) pod.terminating = true;
    } else if (!pod) {
      this.claims[ordinal] ??= this.newClaim({ placeholder: true });
      this.pods[ordinal] = {
        uid: `pod-${this.uids++}`,
        revision: this.statefulSet!.revision,
        born: this.time,
        scheduled: false,
        terminating: false,
      };
    } else if (!pod.scheduled) {
      if (claim && !claim.placeholder) [pod.scheduled, claim.capacity] = [true, claim.disk.size];
    } else if (pod.server) this.servers.advance(pod.server);
    else if (!isBad(pod.revision)) {
      const served = this.helpers.restore?.readySeconds === undefined ? undefined : this.backup;
      pod.server = this.servers.boot(ordinal, claim!.data, this.record, pod.revision.includes("certificate"), served);
    }
  }

  advanceHelpers() {
    const { backup, restore } = this.helpers;
    const cause = { topic: "a-backup-fails", message: "failed" } as const;
    if (backup && !backup.succeeded && !backup.cause) {
      Object.assign(backup, this.servers.leader && !this.backupsFail ? { succeeded: true } : { cause });
    }
    if (restore) Object.assign(restore, this.backup === undefined ? { cause } : { readySeconds: 1, ip: restore.uid });
  }

  private member(ordinal: number, run: Run): Member {
    const [pod, claim] = [this.pods[ordinal], this.claims[ordinal]];
    const { server, revision = "", scheduled = false } = pod ?? {};
    const synced = this.servers.isSynced(server) && !pod?.terminating;
    const isReady = server?.leader && !pod?.terminating && server.disk.config?.voters.includes(ordinal);
    const fails = scheduled && isBad(revision);
    return {
      ordinal,
      synced,
      addressable: synced,
      role: server ? (server.leader ? (server.leader === server ? "leader" : "follower") : "looking") : "silent",
      claim: claim && { ...claim, inherited: claim.born < this.stewardBorn },
      pod: pod && {
        ...pod,
        running: scheduled && !fails,
        backingOff: fails,
        inherited: pod.born < this.stewardBorn,
        readySeconds: isReady ? run.minReadySeconds : undefined,
      },
      lastZxid:
        server && !server.leader
          ? server.disk.writes === undefined
            ? "blank"
            : BigInt(server.disk.writes)
          : undefined,
      cause: fails ? { topic: "a-member-crashes", message: "keeps crashing" } : undefined,
    };
  }

  observe(run: Run): Observation {
    const { record, servers, time } = this;
    const isKnown = (ordinal: number) =>
      ordinal < run.disks.length ||
      (this.pods[ordinal] ?? this.claims[ordinal] ?? [...record.voters, ...servers.voters].includes(ordinal));
    const members = ORDINALS.filter(isKnown).map((ordinal) => this.member(ordinal, run));
    const state = members.map(({ pod, role }) => `${pod?.uid}${role}`).join();
    if (state !== this.quiet.state) this.quiet = { state, since: time };
    const helper = (pod?: HelperState) => pod && { ...pod, inherited: Number(pod.revision) < this.stewardBorn };
    return {
      record,
      members,
      leader: servers.leader && {
        ordinal: servers.leader.ordinal,
        epoch: servers.leader.disk.epoch,
        voters: servers.voters,
        configVersion: 0n,
      },
      statefulSet: this.statefulSet,
      backupPod: helper(this.helpers.backup),
      restorePod: helper(this.helpers.restore),
      quietSeconds: time - Math.max(this.quiet.since, this.stewardBorn),
      clock: time + 1,
    };
  }

  private assertMayRestart(ordinal: number) {
    const { servers, pods, statefulSet } = this;
    const server = pods[ordinal]?.server;
    if (!server?.leader || !servers.voters.includes(ordinal) || statefulSet!.replicas < 3) return;
    const others = servers.syncedVoters().filter((other) => other !== server && !pods[other.ordinal]?.terminating);
    assert.ok(
      isMajority(others.length, servers.voters),
      "a voter was stopped while the others were no synced majority",
    );
    assert.notEqual(server, servers.leader, "the leader was restarted without handing over");
  }

  private assertMayDelete(ordinal: number) {
    if (this.claims[ordinal]?.data.writes === undefined) return;
    const { voters, acknowledged } = this.servers;
    const holders = voters.filter(
      (voter) => voter !== ordinal && (this.claims[voter]?.data.writes ?? -1) >= acknowledged,
    );
    assert.ok(isMajority(holders.length, voters), "a disk was deleted while the others did not hold its data");
  }

  private assertMayReconfigure(voters: readonly number[]) {
    const changed = ORDINALS.filter((ordinal) => voters.includes(ordinal) !== this.servers.voters.includes(ordinal));
    assert.equal(changed.length, 1, "voters did not change one at a time");
    const joiner = changed.find((ordinal) => voters.includes(ordinal));
    assert.ok(
      joiner === undefined || this.servers.isSynced(this.pods[joiner]?.server),
      "a member that was not synced got a vote",
    );
  }

  act(step: Action, run: Run) {
    const helper = {
      uid: `pod-${this.uids++}`,
      revision: `${this.time}`,
      terminating: false,
      scheduled: true,
      running: true,
    };
    const started = { ...helper, backingOff: false, inherited: false, succeeded: false };
    switch (step.do) {
      case "writeRecord":
        return void (this.record = { ...this.record, ...step.change });
      case "createClaim":
        assert.equal(this.claims[Number(step.owner)]?.capacity, undefined, "a bound claim was replaced");
        return void (this.claims[Number(step.owner)] = this.newClaim({
          disk: step.disk,
          memo: step.memo,
          ownedByRecord: run.deleteDisksWithStack,
        }));
      case "growClaim":
        return void (this.claims[Number(step.owner)]!.disk = { size: step.size });
      case "stampClaim":
        return void Object.assign(this.claims[step.owner]!, {
          memo: step.memo,
          ownedByRecord: run.deleteDisksWithStack,
        });
      case "deleteClaim":
        this.assertMayDelete(step.owner);
        return void (this.claims[step.owner]!.terminating = true);
      case "setVoters":
        this.assertMayReconfigure(step.voters);
        return this.servers.reconfigure(step.voters);
      case "restart":
      case "stop":
        if (step.do === "restart") this.assertMayRestart(step.member);
        else assert.ok(this.record.founding?.order, "a member was stopped outright with no order to do so");
        if (step.do === "restart" && this.claims[step.member]?.terminating) this.assertMayDelete(step.member);
        return void (this.pods[step.member]!.terminating = true);
      case "startBackup":
        return void (this.helpers.backup = started);
      case "startRestore":
        return void (this.helpers.restore = { ...started, order: step.order });
      case "deleteHelper":
        return void (this.helpers[step.helper] = undefined);
    }
  }
}
