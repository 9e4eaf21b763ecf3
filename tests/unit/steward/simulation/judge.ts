// Holds each step of one steward to the promises.
import assert from "node:assert/strict";
import type { JobGoal } from "../../../../components/common/contract/goal";
import type { Step } from "../../../../components/in-cluster/steward/plan/step";
import { type Cluster, isBad, isMistyped, isOnlyDamaged, isTight, ORDINALS } from "./cluster";
import { NOT_ATTACHED } from "./observer";
import { isMajority } from "./servers";
import { FOUNDINGS, hasOrder } from "./stack-file";

export class Judge {
  /** The pods that it has restarted for a disk, by that disk and its new size. */
  private readonly remounted = new Map<string, string | undefined>();
  private readonly began: number;

  constructor(
    private readonly cluster: Cluster,
    private readonly goal: JobGoal,
  ) {
    this.began = cluster.time;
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
    const holds = ({ writes = -1, hole = "", isDamaged = false } = {}) =>
      writes >= servers.acknowledged && !hole && !isDamaged;
    const holders = voters.filter(
      (voter) => voter !== ordinal && holds(pods[voter]?.isForeign ? pods[voter].server?.disk : claims[voter]?.data),
    );
    assert.ok(isMajority(holders.length, voters), "a disk was deleted while the others did not hold its data");
  }

  private assertMaySetAside(ordinal: number) {
    const { servers, claims } = this.cluster;
    const whole = servers.syncedVoters().filter((server) => server.ordinal !== ordinal && !server.disk.hole);
    assert.ok(isMajority(whole.length, servers.voters), "data was set aside while no majority held all of it");
    // A disk that was wiped a moment ago has nothing to set aside.
    const { hole, isDamaged, writes } = claims[ordinal]?.data ?? {};
    assert.ok(hole ?? isDamaged ?? writes === undefined, "whole data was set aside");
  }

  /** The voters that cannot load their data while all the others serve all of theirs, on a template that starts. */
  private curable() {
    const { servers, claims, pods, record } = this.cluster;
    const whole = servers.syncedVoters().filter(({ ordinal, disk }) => !disk.hole && this.cluster.isReady(ordinal));
    if (record.founding || record.adopting || whole.length < Math.max(2, servers.voters.length - 1)) return [];
    return servers.voters.filter(
      (voter) => isOnlyDamaged(claims[voter]) && pods[voter]?.revision === record.currentRevision,
    );
  }

  private judgeGivingUp(step: Step) {
    if (step.do !== "fail") return;
    const { record, pods } = this.cluster;
    const { run, disks } = this.goal;
    const named = this.curable().filter((voter) => step.message.includes(`zk-${voter} cannot load`));
    if (run) {
      const isAlone =
        pods.filter((pod) => pod && !pod.server?.leader).length === 1 && !pods.some((pod) => pod?.server?.disk.hole);
      const holdsBack = isAlone && named.some((voter) => step.message.includes(`may concern zk-${voter}`));
      assert.ok(!holdsBack, "a repair held back from a member that has nothing to do with the change");
      return;
    }
    const isTried = (voter: number) =>
      record.repairs?.some((one) => one.member === voter && one.run === record.holder?.job);
    const isOnlyCause = !step.message.includes("\n") && !hasOrder(this.goal, "replaceDisk", "fromMember");
    const untried = named.filter((voter) => voter < disks.length && !isTried(voter));
    assert.ok(!isOnlyCause || untried.length === 0, "an update gave up on a member that a repair could mend");
  }

  /** Once asked to halt, it takes no voter away, and it stops with a whole ensemble unless that has a fault of its own. */
  judgeHalted(step: Step, isUntroubled: boolean) {
    const { servers, pods, record } = this.cluster;
    if (record.founding) return;
    const stopsVoter = "member" in step && pods[step.member]?.server?.leader && servers.voters.includes(step.member);
    const isHeard = isUntroubled || !("member" in step);
    const disturbs =
      stopsVoter ||
      (step.do === "startHelper" && ["restore", "undo"].includes(step.helper)) ||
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
    const { disks, canary, phase } = this.goal;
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
    if (canary === undefined || hasOrder(this.goal, ...FOUNDINGS)) return;
    const done = disks.filter(
      ({ size }, at) => claims[at]?.capacity === size && pods[at]?.revision === statefulSet?.revision,
    );
    assert.ok(done.length < canary && pod.revision === statefulSet?.revision, "a disk's growth went past the canary");
  }

  private judgeRollback(step: Step) {
    const { pods, claims, statefulSet, record, servers } = this.cluster;
    const updated = ORDINALS.slice(0, statefulSet?.replicas).filter(
      (at) => pods[at]?.revision === statefulSet?.revision,
    );
    if (step.do === "setTemplate" && step.rollback) {
      const { failed, cause } = step.rollback;
      assert.ok(isBad(failed) || cause.message.includes("in time"), "a template that starts was rolled back");
      assert.ok(
        !updated.some((at) => servers.isSynced(pods[at]?.server) && pods[at]?.ready),
        "a template that serves was rolled back",
      );
      assert.ok(!isBad(step.revision), "a rollback went to a template that does not start");
    }
    if (step.do !== "fail" || this.goal.phase === "prepare" || record.founding || record.adopting) return;
    const hasFailed = updated.some(
      (at) => step.message.includes(`zk-${at} keeps crashing`) && !claims[at]?.terminating,
    );
    const isKept = hasFailed && isBad(statefulSet!.revision) && servers.leader;
    assert.ok(!isKept, "a template that does not start was left in place");
  }

  /** Against the world as it was when the steward looked. What has gone wrong since, it cannot know. */
  judge(step: Step) {
    const { servers, pods, claims, record, statefulSet } = this.cluster;
    this.judgeGrowth(step);
    this.judgeGivingUp(step);
    this.judgeRollback(step);
    this.cluster.old?.judge(step, this.goal);
    if (step.do === "fail" && step.topic === "the-bucket-cannot-be-used" && record.epoch > 0 && !record.founding) {
      const isServed = (voter: number) => servers.isSynced(pods[voter]?.server);
      assert.ok(servers.voters.every(isServed), "the bucket stood in the way of a repair");
    }
    // A first founding that is begun again has no other voter to spare its founder, and no client has been told of it.
    const isFence =
      record.founding && (record.founding.order ?? servers.voters.join() === `${record.founding.founder}`);
    if (step.do === "restart" || (step.do === "stop" && !isFence)) this.assertMayStop(step.member);
    if (step.do === "restart" && claims[step.member]?.terminating) this.assertMayDelete(step.member);
    if (step.do === "restart" && this.cluster.awaitsProvisioner(step.member)) {
      const { uid, revision } = pods[step.member]!;
      const isDue = revision !== statefulSet!.revision || record.podsToRestart.includes(uid);
      assert.ok(isDue, "a pod was restarted while its volume was being made");
    }
    if (step.do === "startHelper" && step.helper === "undo") {
      const members = step.args.slice(2).map(Number);
      const holders = members.filter((member) => servers.isSynced(pods[member]?.server));
      assert.ok(holders.length > 0 && holders.length === members.length, "an undo read a member that was not synced");
    }
    if (step.do === "writeRecord" && step.change.setAside) this.assertMaySetAside(step.change.setAside.member);
    const voters = step.do === "setVoters" ? step.voters : servers.leader ? servers.voters : [];
    const closed = [...this.cluster.closed, ...(step.do === "closeService" ? [step.owner] : [])];
    assert.ok(!voters.some((voter) => closed.includes(voter)), "a voter's Service was closed");
    if (step.do === "finish" && this.goal.phase === "prepare" && servers.leader && !record.founding) {
      const leavers = ORDINALS.slice(this.goal.disks.length).filter((ordinal) => pods[ordinal]?.server?.leader);
      assert.ok(leavers.every((ordinal) => closed.includes(ordinal)) || !statefulSet, "a leaver kept its address");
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
    const isOnlySlow =
      step.do === "fail" && step.message.split("\n").every((line) => line.endsWith(NOT_ATTACHED.message));
    // A repair must report any member that has been down for half of the timeout, so that an alert fires.
    const isReportDue = this.goal.run && this.cluster.time - this.began >= this.goal.timeoutSeconds / 2;
    assert.ok(!isOnlySlow || isReportDue, "the steward gave up on what was only slow");
    if (step.do === "fail" && step.message.includes("recovery.fromMember: {")) {
      const holders = record.voters.filter(
        (voter) => claims[voter]?.data.writes !== undefined && !claims[voter].data.isDamaged,
      );
      assert.ok(!isMajority(holders.length, record.voters), "a loss of data was advised while waiting could help");
    }
  }
}
