// What one run of the repair may do, beyond what any steward may.
import assert from "node:assert/strict";
import type { JobGoal } from "../../../../components/common/contract/goal";
import type { Step } from "../../../../components/in-cluster/steward/plan/step";
import { type Cluster, isBad, isOnlyDamaged } from "./cluster";
import { isMajority } from "./servers";

/** How the last update stands. */
export type Standing = "green" | "killed" | "unfinished";

export class RepairJudge {
  private readonly touched = new Set<number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly goal: JobGoal,
    private readonly standing: Standing,
  ) {}

  judge(step: Step) {
    const { servers, claims, time, record, pods, statefulSet } = this.cluster;
    const patient = step.do === "writeRecord" ? step.change.setAside?.member : undefined;
    const changesMember = ["restart", "stop", "createClaim", "deleteClaim", "setVoters"].includes(step.do);
    assert.ok(!/^start|^grow/.test(step.do), "a repair did an update's work");
    assert.ok(step.do !== "writeRecord" || !step.change.founding, "a repair founded an ensemble");
    // A member that is down on a template that has been rolled back costs nothing to restart, however many there are.
    const restarted = step.do === "restart" ? pods[step.member] : undefined;
    const endsRollback = restarted && restarted.revision === statefulSet?.rollback?.failed && !restarted.server?.leader;
    if (endsRollback || (!changesMember && patient === undefined)) return;
    const joiners = step.do === "setVoters" ? step.voters.filter((voter) => !servers.voters.includes(voter)) : [];
    assert.ok(
      joiners.length === 0 || this.standing !== "unfinished",
      "a repair gave a vote while an update stood unfinished",
    );
    assert.ok(!record.founding && !record.adopting, "a repair acted while a founding or an adoption stood unfinished");
    assert.ok(step.do !== "setVoters" || joiners.length > 0, "a repair took a vote away");
    const member = "member" in step ? step.member : "owner" in step ? Number(step.owner) : (patient ?? joiners[0]!);
    const isRival =
      "member" in step && record.setAside?.member !== member && claims[member]?.data.hole && servers.leader?.disk.hole;
    // A step that is picked without the lease is not carried out: the repair takes the lease, and looks again.
    const hasLease = record.holder?.job === this.goal.run;
    if (hasLease && !isRival) assert.equal(this.touched.add(member).size, 1, "a repair touched two members");
    const others = servers.syncedVoters().filter(({ ordinal, disk }) => ordinal !== member && !disk.hole);
    assert.ok(isMajority(others.length, servers.voters), "a repair acted while the others were no synced majority");
    const isWhole = servers.isSynced(pods[member]?.server) && !claims[member]?.data.hole;
    const getsBadTemplate = (step.do === "restart" || step.do === "stop") && isBad(statefulSet!.revision);
    assert.ok(
      !getsBadTemplate || !(isWhole || isOnlyDamaged(claims[member])) || isBad(pods[member]!.revision),
      "a repair moved a member to a template that does not start",
    );
    if (step.do !== "deleteClaim") return;
    const { lostAt = Infinity } = claims[member] ?? {};
    assert.ok(
      time - lostAt >= this.goal.repair!.replaceLostDisksAfterMinutes! * 60,
      "a repair deleted a disk too soon",
    );
  }
}
