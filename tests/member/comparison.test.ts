import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { render } from "../../cli/status/render";
import { report } from "../../cli/status/report";
import { SCRIPT_CONSTANTS } from "../../components/common/contract/script-constants";
import { Access } from "../../components/in-cluster/access/members";
import { Servers } from "../../components/in-cluster/steward/members/servers";
import { withClient } from "../support/client";
import { createMany, loseSnapshotUnnoticed } from "../support/faults";
import { GOAL, LOGGED_IN, type Member, PASSWORD } from "../support/member";
import { Members } from "../support/members";
import { ROOT } from "../support/shell";

describe("members whose data differs", function () {
  this.bail(true);
  let members: Members;
  const write = (prefix: string, count: number) =>
    withClient(members.connectString, LOGGED_IN, (client) => createMany(client, prefix, count));

  async function loseSnapshot(member: Member) {
    await member.stop();
    loseSnapshotUnnoticed(member.disk);
  }

  /** It wins the election, since it has the latest write. */
  async function elect(member: Member) {
    const [behind, other] = members.all.filter((one) => one !== member) as [Member, Member];
    await behind.stop();
    await members.untilServing(member, other);
    await write(`/lead-${behind.lives}-${other.lives}-`, 1);
    await other.stop();
    await members.start(behind);
    await members.start(other);
    assert.equal(await members.leader(), member);
  }

  /** Whom the steward distrusts, and what `status` says. */
  async function verdicts() {
    const { servers } = await new Servers(GOAL, new Access(undefined, [], () => PASSWORD)).observe(
      members.all.map(({ pod }) => pod),
    );
    const script = ["components/in-cluster/scripts/digest.sh", "cli/status/member.sh"].map((file) =>
      readFileSync(join(ROOT, file)),
    );
    const answers = await Promise.all(
      members.all.map((member) => member.exec(SCRIPT_CONSTANTS + script.join("\n"), "2181")),
    );
    const facts = answers.map((answer, ordinal) => ({ answer, ordinal, pod: `zk-${ordinal}` }));
    const status = report({ members: facts, vitals: { members: [], now: 0 }, now: 0 });
    const [distrusted, synced] = [servers.map(({ differs = false }) => differs), servers.map(({ synced }) => synced)];
    assert.deepEqual(
      status.members.map(({ differs = false }) => differs),
      distrusted,
    );
    assert.deepEqual(
      synced.map((is) => !is),
      distrusted,
    );
    return { distrusted: members.all.filter(({ ordinal }) => distrusted[ordinal]), text: render(status) };
  }

  let first: Member, second: Member, third: Member;
  before(async () => {
    members = await Members.found();
    [[first, second], third] = [await members.followers(), await members.leader()];
    await write("/early-", 1);
  });
  after(() => members.remove());

  async function makeHole(member: Member, prefix: string, count: number) {
    await members.makeGap(member, () => write(prefix, count));
    await write(`${prefix}after`, 1);
    await loseSnapshot(member);
    await members.start(member);
  }

  it("are told from the majority, whether they follow or lead", async () => {
    assert.deepEqual((await verdicts()).distrusted, []);
    await makeHole(first, "/a-", 600);
    assert.deepEqual((await verdicts()).distrusted, [first]);
    await elect(first);
    const { distrusted, text } = await verdicts();
    assert.deepEqual(distrusted, [first]);
    assert.match(text, new RegExp(`zk-${first.ordinal} holds other data than the rest`));
  });

  it("do not outvote the only whole copy when each has lost other znodes", async () => {
    await elect(third);
    await second.stop();
    await write("/b-", 700);
    // The whole member must be the one that sends the snapshot.
    await first.stop();
    await third.stop();
    third.start();
    await members.start(second);
    await write("/b-after", 1);
    await members.start(first);
    await loseSnapshot(second);
    await members.start(second);
    assert.equal(await members.leader(), third);
    const { distrusted, text } = await verdicts();
    assert.deepEqual(distrusted, members.all);
    assert.match(text, /no majority holds the same/);
    assert.doesNotMatch(text, /holds other data than the rest/);
  });
});
