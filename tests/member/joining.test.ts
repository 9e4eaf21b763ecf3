import assert from "node:assert/strict";
import { membershipIn } from "../../components/common/contract/membership";
import { withClient } from "../support/client";
import { LOGGED_IN, type Member } from "../support/member";
import { Members } from "../support/members";
import { failure, until } from "../support/shell";

describe("members whose ids are below a voter's", () => {
  let members: Members;
  const isReady = (member: Member) => member.exec("bash /config/probe.sh ready 2181");

  before(async () => void (members = await Members.found(2)));
  after(() => members.remove());

  it("join an ensemble that the last member has founded", async () => {
    assert.deepEqual(membershipIn(await (await members.leader()).ask("conf")), { voters: [0, 1, 2], unlisted: [] });
    for (const member of members.all) await isReady(member);
  });

  it("rejoin without a vote, are not ready then, and make no quorum with one voter of two", async () => {
    const [first, second, founder] = members.all as [Member, Member, Member];
    await withClient(members.connectString, LOGGED_IN, (client) => client.create("/kept", "yes"));
    await members.setVoters([1, 2]);
    await first.stop();
    await members.start(first);
    assert.equal(await withClient(first.address, LOGGED_IN, (client) => client.read("/kept")), "yes");
    assert.match(await failure(isReady(first)), /is not a voter/);
    await second.stop();
    await until("the leader to step down", async () => !(await founder.role()) && !(await first.role()));
    await members.start(second);
    await members.setVoters([0, 1, 2]);
    await until("its vote", () => isReady(first).then(() => true));
  });
});
