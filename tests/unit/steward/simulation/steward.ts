// What one steward sees of the model and does to it. Each step is held to the promises.
import assert from "node:assert/strict";
import type { JobGoal } from "../../../../components/contract/goal";
import { EXIT_CODES } from "../../../../components/contract/names";
import { dissenters } from "../../../../components/contract/quorum";
import { causeOfDifference } from "../../../../components/steward/ensemble/servers";
import { type Member, type Observation, SETTLE_SECONDS } from "../../../../components/steward/plan/observation";
import type { Action, Step } from "../../../../components/steward/plan/step";
import { type Cluster, hasDeadSidecar, type Helper, isBad, isMistyped, isTight, ORDINALS } from "./cluster";
import { isMajority } from "./servers";
import { growthOf } from "./volumes";

const NOT_ATTACHED = { topic: "a-disk-cannot-be-used", message: "is not attached", mayPass: true } as const;
const SIDECAR = { topic: "a-member-crashes", message: "has a container that keeps crashing" } as const;
const LOST = { topic: "a-pod-cannot-be-scheduled", message: "has no node" } as const;
const FULL = { topic: "a-disk-is-filling", message: "has a full disk" } as const;

export class Steward {
  private readonly born: number;
  /** The pods that it has restarted for a disk, by that disk and its new size. */
  private readonly remounted = new Map<string, string | undefined>();
  private quiet = { state: "", since: 0 };

  constructor(
    private readonly cluster: Cluster,
    readonly goal: JobGoal,
  ) {
    this.born = ++cluster.time;
  }

  private answers(unheard: number) {
    const { pods, servers } = this.cluster;
    const leader = servers.leader?.ordinal === unheard ? undefined : servers.leader;
    const heard = ORDINALS.map((ordinal) => {
      const server = ordinal === unheard ? undefined : pods[ordinal]?.server;
      const role = server ? (server.leader ? (server.leader === server ? "leader" : "follower") : "looking") : "silent";
      const synced = Boolean(leader && servers.isSynced(server) && !pods[ordinal]?.terminating);
      return { ordinal, role, synced, likeLeader: !server?.disk.hasHole === !leader?.disk.hasHole } as const;
    });
    const verdicts = new Map(
      heard.filter(({ synced }) => synced).map(({ ordinal, likeLeader }) => [ordinal, likeLeader]),
    );
    const odd = dissenters(verdicts, servers.voters);
    const answers = heard.map(({ ordinal, role, synced }) => {
      const differs = odd.includes(ordinal);
      return { role, differs, synced: synced && !differs, addressable: synced, zxid: 0n };
    });
    return { leader, answers };
  }

  /** `unheard` is a member whose answer is lost. */
  observe(unheard: number, isHalted = false): Observation {
    const { cluster, goal, born } = this;
    const { record, servers, time, pods, claims, helpers } = cluster;
    const { leader, answers } = this.answers(unheard);
    const state = answers.map(({ role }, ordinal) => `${pods[ordinal]?.uid}${role}`).join();
    if (state !== this.quiet.state) this.quiet = { state, since: time };
    const quietSeconds = time - this.quiet.since;
    const adopts = goal.adopt && !goal.run && !record.done.includes(goal.adopt.key);

    const member = (ordinal: number): Member => {
      const [pod, claim, answer] = [pods[ordinal], claims[ordinal], answers[ordinal]!];
      const fails = Boolean(
        pod?.scheduled &&
        claim?.capacity &&
        (isBad(pod.revision) ||
          pod.notFounded ||
          pod.copyFailed ||
          (pod.cannotLoad && !pod.terminating) ||
          (pod.foundFullAt && !pod.terminating)),
      );
      const sidecarIsDown = pod?.ready && !pod.terminating && hasDeadSidecar(pod.revision);
      const delay = cluster.awaitsAttach(ordinal) ? NOT_ATTACHED : undefined;
      const isLost = claim?.lostAt && !claim.terminating;
      const writes = pod?.server?.disk.writes;
      const isStuck = !leader && answer.role === "looking" && quietSeconds >= SETTLE_SECONDS;
      // Spreading these objects would take most of the simulation's time.
      return {
        ordinal,
        role: answer.role,
        synced: answer.synced,
        differs: answer.differs,
        addressable: answer.addressable,
        hasMoved: pod?.server?.hasMoved,
        isFrozen: pod && time < pod.frozenUntil,
        freeBytes: isTight(claim) ? 0 : 2 ** 30,
        isLost: Boolean(goal.run && goal.repair?.replaceLostDisksAfterMinutes && pod && isLost),
        growth: claim && pod && growthOf(cluster.driver, claim, pod, time),
        claim: claim && Object.assign({ predatesJob: claim.born < born }, claim),
        pod: pod && {
          uid: pod.uid,
          revision: pod.revision,
          terminating: pod.terminating,
          scheduled: pod.scheduled,
          running: pod.isForeign ?? (Boolean(pod.scheduled && claim?.capacity) && !fails && !delay),
          isForeign: adopts && pod.isForeign,
          backingOff: fails,
          exitCode: pod.notFounded ? EXIT_CODES.NOT_FOUNDED : undefined,
          cannotLoad: fails && pod.cannotLoad,
          predatesClaim: claim && pod.born <= claim.born,
          predatesJob: pod.born < born,
          sidecarIsDown,
          readySeconds: cluster.isReady(ordinal) ? goal.minReadySeconds : undefined,
        },
        lastZxid: isStuck ? (writes === undefined ? "blank" : BigInt(writes)) : undefined,
        cause: fails
          ? pod?.foundFullAt
            ? FULL
            : { topic: "a-member-crashes", message: pod?.cannotLoad ? "cannot load its data" : "keeps crashing" }
          : (delay ??
            (pod && isLost ? LOST : undefined) ??
            causeOfDifference(answers, ordinal, servers.voters) ??
            (sidecarIsDown && answer.synced ? SIDECAR : undefined)),
      };
    };
    const voters = [...record.voters, ...(leader ? servers.voters : [])];
    const helper = (pod?: Helper) => pod && { ...pod, predatesJob: pod.born < born };
    return {
      record,
      members: ORDINALS.filter(
        (ordinal) => ordinal < goal.disks.length || (pods[ordinal] ?? claims[ordinal] ?? voters.includes(ordinal)),
      ).map(member),
      leader: leader && {
        ordinal: leader.ordinal,
        epoch: leader.disk.epoch,
        voters: servers.voters,
        configVersion: BigInt(Math.floor(leader.disk.config!.version)),
      },
      statefulSet: cluster.statefulSet,
      old: adopts ? cluster.old?.observe() : undefined,
      backupPod: helper(helpers.backup),
      bucketPod: helper(helpers.bucket),
      restorePod: helper(helpers.restore),
      undoPod: helper(helpers.undo),
      isHalted,
      quietSeconds,
      clock: time + 1,
    };
  }

  private assertMayStop(ordinal: number) {
    const { servers, pods, statefulSet } = this.cluster;
    const server = pods[ordinal]?.server;
    if (!server?.leader || !servers.voters.includes(ordinal) || statefulSet!.replicas < 3) return;
    const others = servers.syncedVoters().filter((other) => other !== server && !pods[other.ordinal]?.terminating);
    assert.ok(
      isMajority(others.length, servers.voters),
      "a voter was stopped while the others were no synced majority",
    );
  }

  private assertMayDelete(ordinal: number) {
    const { claims, servers, pods } = this.cluster;
    if (claims[ordinal]?.data.writes === undefined || claims[ordinal].data.isDamaged) return;
    const voters = servers.leader ? servers.voters : this.cluster.record.voters;
    const holds = ({ writes = -1, hasHole = false, isDamaged = false } = {}) =>
      writes >= servers.acknowledged && !hasHole && !isDamaged;
    const holders = voters.filter(
      (voter) => voter !== ordinal && holds(pods[voter]?.isForeign ? pods[voter].server?.disk : claims[voter]?.data),
    );
    assert.ok(isMajority(holders.length, voters), "a disk was deleted while the others did not hold its data");
  }

  /** Once asked to halt, it takes no voter away, and it stops with a whole ensemble unless that has a fault of its own. */
  judgeHalted(step: Step, isUntroubled: boolean) {
    const { servers, pods, record } = this.cluster;
    if (record.founding) return;
    const stopsVoter = "member" in step && pods[step.member]?.server?.leader && servers.voters.includes(step.member);
    const isHeard = isUntroubled || !("member" in step);
    const disturbs =
      stopsVoter ||
      step.do === "startRestore" ||
      step.do === "startUndo" ||
      (step.do === "writeRecord" && step.change.founding?.order && step.why?.startsWith("Stopping"));
    assert.ok(!(disturbs && isHeard), "a halted steward began something");
    if (step.do !== "fail" || step.topic !== "an-update-is-halted" || !isUntroubled || this.goal.phase === "prepare")
      return;
    assert.ok(
      this.goal.disks.every((_, ordinal) => servers.voters.includes(ordinal) && pods[ordinal]?.server?.leader),
      "a halt left a member out",
    );
  }

  private judgeGrowth(step: Step) {
    const { pods, claims, driver, statefulSet, record } = this.cluster;
    const { disks, canary, phase, founding } = this.goal;
    if (step.do === "fail" && phase === "converge" && record.size) {
      const named = [...step.message.matchAll(/(\d) has a full disk/g)].map(([, ordinal]) => Number(ordinal));
      const gotRoom = (ordinal: number) => {
        const { fullAt, disk, resized, capacity } = claims[ordinal] ?? {};
        return disks[ordinal] && fullAt !== (driver === "only detached" ? (resized?.size ?? capacity) : disk?.size);
      };
      assert.ok(
        !named.some(gotRoom) || record.size === disks[0]?.size,
        "the steward gave up on a disk that was getting room",
      );
    }
    if (step.do !== "restart" || !step.why?.includes("new mount")) return;
    const [pod, claim] = [pods[step.member], claims[step.member]];
    const growth = `${claim?.uid} ${claim?.resized?.size}`;
    assert.equal(this.remounted.get(growth) ?? pod?.uid, pod?.uid, "a member was restarted twice for one growth");
    this.remounted.set(growth, pod?.uid);
    if (!pod?.server?.leader) return;
    assert.notEqual(driver, "in use", "a member was restarted for a disk that would have grown in use");
    if (canary === undefined || founding) return;
    const done = disks.filter(
      ({ size }, at) => claims[at]?.capacity === size && pods[at]?.revision === statefulSet?.revision,
    );
    assert.ok(done.length < canary && pod.revision === statefulSet?.revision, "a disk's growth went past the canary");
  }

  /** Against the world as it was when the steward looked. What has gone wrong since, it cannot know. */
  judge(step: Step) {
    const { servers, pods, claims, record, statefulSet } = this.cluster;
    this.judgeGrowth(step);
    this.cluster.old?.judge(step, this.goal.update);
    if (step.do === "fail" && step.topic === "the-bucket-cannot-be-used" && record.epoch > 0 && !record.founding) {
      const isServed = (voter: number) => servers.isSynced(pods[voter]?.server);
      assert.ok(servers.voters.every(isServed), "the bucket stood in the way of a repair");
    }
    // A first founding that is begun again has no other voter to spare its founder, and no client has been told of it.
    const isFence =
      record.founding && (record.founding.order ?? servers.voters.join() === `${record.founding.founder}`);
    if (step.do === "restart" || (step.do === "stop" && !isFence)) this.assertMayStop(step.member);
    if (step.do === "restart" && claims[step.member]?.terminating) this.assertMayDelete(step.member);
    if (step.do === "startUndo") {
      const holders = step.members.filter((member) => servers.isSynced(pods[member]?.server));
      assert.ok(
        holders.length > 0 && holders.length === step.members.length,
        "an undo read a member that was not synced",
      );
    }
    if (step.do === "deleteClaim") this.assertMayDelete(step.owner);
    if (step.do === "setVoters") {
      const changed = ORDINALS.filter((ordinal) => step.voters.includes(ordinal) !== servers.voters.includes(ordinal));
      assert.equal(changed.length, 1, "voters did not change one at a time");
      const joiner = changed.find((ordinal) => step.voters.includes(ordinal));
      assert.ok(
        joiner === undefined || servers.isSynced(pods[joiner]?.server),
        "a member that was not synced got a vote",
      );
      const isHandOver = !step.voters.includes(servers.leader!.ordinal);
      assert.ok(!isHandOver || step.voters.length !== 2, "a hand-over hung on a successor that might be late");
    }
    const { epoch, founding } = step.do === "writeRecord" ? step.change : {};
    // An epoch that a claim knows is a record being rebuilt, and its members had stopped before.
    const isNew = epoch && !claims.some((claim) => claim?.recordCopy?.epoch === epoch);
    const { order, founder = 0 } = (isNew && founding) || {};
    if (order && order.kind !== "fromMember") {
      const canStart = !servers.leader || record.founding || !isBad(statefulSet!.revision) || !pods[founder];
      assert.ok(
        !isMistyped(order) && !claims.slice(0, this.goal.disks.length).some(isTight) && canStart,
        "members were stopped for an order that could not be carried out",
      );
    }
    const isHasty = step.do === "fail" && step.message.split("\n").every((line) => line.endsWith(NOT_ATTACHED.message));
    assert.ok(!isHasty, "the steward gave up on what was only slow");
    if (step.do === "fail" && step.message.includes("recovery.fromMember: {")) {
      const holders = record.voters.filter((voter) => claims[voter]?.data.writes !== undefined);
      assert.ok(!isMajority(holders.length, record.voters), "a loss of data was advised while waiting could help");
    }
  }

  /** As the API server and ZooKeeper would: a call that names a version which has since changed does nothing. */
  act(step: Action, seen: Observation) {
    const { cluster } = this;
    const { pods, claims, servers, helpers } = cluster;
    const ordinal = "member" in step ? step.member : "owner" in step ? Number(step.owner) : -1;
    const [pod, claim, member] = [pods[ordinal], claims[ordinal], seen.members.find((one) => one.ordinal === ordinal)];
    const isSameClaim = claim?.uid === member?.claim?.uid && claim?.capacity === member?.claim?.capacity;
    const started = {
      uid: cluster.newUid(),
      born: cluster.time,
      terminating: false,
      scheduled: true,
      running: true,
      backingOff: false,
      succeeded: false,
      holdsBackups: step.do !== "startRestore" || step.order.kind === "restore",
    };
    switch (step.do) {
      case "writeRecord":
        return void (cluster.record === seen.record && (cluster.record = { ...cluster.record, ...step.change }));
      case "createClaim":
        if (!isSameClaim) return;
        assert.equal(claim?.capacity, undefined, "a bound claim was replaced");
        if (claim && pod?.scheduled && !pod.isForeign) return void (claim.terminating = true);
        return void (claims[ordinal] = cluster.newClaim({ disk: step.disk, recordCopy: step.recordCopy }));
      case "growClaim":
        return void (claim && (claim.disk = { size: step.size }));
      case "stampClaim":
        return void (claim && (claim.recordCopy = step.recordCopy));
      case "ownClaim":
        return void (claim && (claim.ownedByRecord = true));
      case "disownClaim":
        return void (claim && (claim.ownedByRecord = claim.ownedByStatefulSet = false));
      case "deleteClaim":
        return void (claim && isSameClaim && (claim.terminating = true));
      case "setVoters": {
        const isCurrent =
          servers.leader?.ordinal === seen.leader!.ordinal &&
          BigInt(servers.leader.disk.config!.version) === seen.leader!.configVersion;
        return void (isCurrent && servers.reconfigure(step.voters));
      }
      case "restart":
      case "stop":
        return void (
          pod &&
          pod.uid === member?.pod?.uid &&
          (step.do === "stop" || cluster.mayEvict(ordinal)) &&
          (pod.terminating = true)
        );
      case "startBackup":
        return void (helpers.backup ??= started);
      case "startRestore":
        return void (helpers.restore ??= { ...started, order: step.text, source: step.order });
      case "startBucket":
        return void (helpers.bucket ??= { ...started, order: step.text });
      case "startUndo":
        return void (helpers.undo ??= {
          ...started,
          order: JSON.stringify(step.order),
          holdsBackups: step.order.to !== "0x1",
        });
      case "deleteHelper":
        return void (helpers[step.helper] = undefined);
      default:
        return cluster.old?.act(step);
    }
  }
}
