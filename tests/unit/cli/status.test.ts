import assert from "node:assert/strict";
import { render } from "../../../cli/status/render";
import { type Facts, type MemberFacts, report } from "../../../cli/status/report";
import { EXIT_CODES } from "../../../components/common/contract/names";
import { causeOfCrash } from "../../../components/common/diagnosis/crash";

const NOW = Date.parse("2026-01-02T12:00:00Z");
const LOOKING = "This ZooKeeper instance is not currently serving requests\n\nDisk: 1 2";

function serving(mode: string, zxid = "0x500000010", voters = 3) {
  const servers = Array.from({ length: voters }, (_, index) => `server.${index + 1}=host:2888:3888:participant\n`);
  return {
    answer: `Zookeeper version: 3.9.6-abc, built on\nConnections: 5\nZxid: ${zxid}\nMode: ${mode}\n\n${servers.join("")}\nDisk:  268435456 1073741824`,
  };
}

function facts(...members: Partial<MemberFacts>[]): Facts {
  const place = (ordinal: number) => ({ ordinal, pod: `zk-${ordinal}`, zone: "abc"[ordinal % 3], node: `n${ordinal}` });
  return {
    members: members.map((member, ordinal) => ({ ...place(ordinal), revision: "zk-new", ...member })),
    revision: "zk-new",
    vitals: { members: [], now: NOW },
    now: NOW,
  };
}

function verdict(...members: Partial<MemberFacts>[]) {
  const { state, canLoseMember, canLoseZone } = report(facts(...members));
  return [state, canLoseMember, canLoseZone];
}

describe("the status command", () => {
  const [leader, follower, down] = [serving("leader"), serving("follower"), { problem: "CrashLoopBackOff" }];

  it("prints a line for each member, and then the verdicts", () => {
    const behind = { ...serving("follower", "0x50000000d"), revision: "zk-before" };
    assert.equal(
      render(report({ ...facts(behind, leader, down), backup: { last: "2026-01-02T06:30:00Z" } })),
      [
        "MEMBER  ZONE  NODE  ROLE      VOTER  VERSION  REVISION      LAG  CLIENTS  DISK",
        "zk-0    a     n0    follower  yes    3.9.6    before (old)  3    4        25% of 1Gi",
        "zk-1    b     n1    leader    yes    3.9.6    new           0    4        25% of 1Gi",
        "zk-2    c     n2    down      yes    -        new           -    -        -",
        "",
        "zk-2 is down: CrashLoopBackOff",
        "State: degraded. See docs/runbook.md#no-spare-member",
        "Can lose a member: no",
        "Can lose a zone: no (it needs a and b)",
        "Last backup: 5 h ago",
      ].join("\n"),
    );
  });

  it("lets three members in three zones lose either", () => {
    assert.deepEqual(verdict(leader, follower, follower), ["healthy", true, true]);
  });

  it("calls members on an old spec paused, unless a steward is at work", () => {
    const mixed = facts(leader, { ...follower, revision: "zk-before" }, follower);
    const state = (state: "working" | "finished" | "halted") =>
      report({ ...mixed, steward: { state, steps: [] } }).state;
    assert.deepEqual([state("working"), state("finished"), state("halted")], ["healthy", "paused", "paused"]);
  });

  it("does not let them lose a zone that holds two", () => {
    assert.deepEqual(verdict(leader, { ...follower, zone: "a" }, follower), ["healthy", true, false]);
  });

  it("does not guess at an unknown zone", () => {
    assert.deepEqual(verdict(leader, { ...follower, zone: undefined }, follower), ["healthy", true, null]);
  });

  it("lets five members with one down lose another, but not a zone that holds two", () => {
    const five = serving("leader", "0x1", 5);
    assert.deepEqual(verdict(five, follower, down, follower, follower), ["degraded", true, false]);
  });

  it("does not count a follower that has no vote", () => {
    assert.deepEqual(verdict(leader, follower, down, follower), ["degraded", false, false]);
  });

  it("counts a voter that has no pod as down", () => {
    assert.deepEqual(verdict(leader, follower), ["degraded", false, false]);
  });

  it("calls a lone member healthy, with nothing to spare", () => {
    assert.deepEqual(verdict(serving("leader", "0x1", 1)), ["healthy", false, false]);
  });

  it("tells a member without a quorum from one that does not answer", () => {
    const { state, members } = report(facts({ answer: LOOKING }, { answer: "\n\nDisk: 1 2" }, down));
    assert.deepEqual([state, ...members.map(({ role }) => role)], ["no quorum", "looking", "down", "down"]);
  });

  it("names the only member with whole data, and how to rebuild from it, once the others are known to be damaged", () => {
    const damaged = { ...down, cannotLoad: true, cause: causeOfCrash({ exitCode: EXIT_CODES.DATA_LOST }) };
    const text = render(report(facts(damaged, { answer: LOOKING }, damaged)));
    assert.match(text, /zk-1 holds the newest intact data.*recovery\.fromMember: \{id: <new id>, member: 1\}/);
    assert.doesNotMatch(text, /replaceDisk/);
    assert.doesNotMatch(render(report(facts(damaged, { answer: LOOKING }, down))), /fromMember/);
  });

  it("says of no member that it differs while an old leader, in an adoption, tells neither its membership nor its digests", () => {
    const old = (mode: string) => ({ answer: `Zxid: 0x5\nMode: ${mode}\nconf is not executed\nData: \n` });
    const { state, members } = report(
      facts({ answer: `${follower.answer}\nData: same` }, old("follower"), old("leader")),
    );
    assert.deepEqual([state, ...members.map(({ differs }) => differs)], ["healthy", undefined, undefined, undefined]);
  });

  it("believes the newer of two leaders", () => {
    assert.deepEqual(verdict(leader, serving("leader", "0x600000000"), follower), ["degraded", false, false]);
  });

  it("shows no lag just after an election", () => {
    assert.equal(report(facts(serving("leader", "0x600000000"), follower)).members[1]?.lag, 0);
  });

  it("shows the age of the newest copy in the bucket", () => {
    const shown = (last?: string) =>
      render(report({ ...facts(leader), backup: { remote: { url: "s3://b/p", last } } }));
    assert.match(shown("2026-01-02T06:30:00Z"), /Last backup in s3:..b.p: 5 h ago$/);
    assert.match(shown(), /Last backup in s3:..b.p: none yet$/);
  });

  it("tells backups that are off from those not yet taken", () => {
    assert.match(render(report(facts(leader))), /Last backup: backups are off$/);
    assert.match(render(report({ ...facts(leader), backup: {} })), /Last backup: none yet$/);
  });
});
