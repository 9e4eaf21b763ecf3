import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { EXIT_CODES } from "../../components/common/contract/names";
import { LOGGED_IN, type Member } from "../support/member";
import { Members } from "../support/members";
import { failure, until } from "../support/shell";
import { Writer } from "../support/writer";

const EVERYONE = [0, 1, 2];

describe("a member that starts", () => {
  let members: Members, writer: Writer, member: Member;
  const path = (name: string) => join(member.disk, name);
  const wipe = () => fs.readdirSync(member.disk).forEach((name) => fs.rmSync(path(name), { recursive: true }));
  const probe = (check: string) => member.exec("bash /config/probe.sh $1 2181", check);
  const untilSaid = (words: string) => until(`"${words}"`, () => member.output.includes(words));
  const asFounder = (order?: object) => ({
    epoch: 2000,
    founding: { founder: member.ordinal, announced: true, order: order as never },
  });

  before(async () => {
    members = await Members.found();
    writer = await Writer.start(members.connectString, { ...LOGGED_IN, sessionTimeout: 60_000 });
  });

  let putBack: () => Promise<unknown>;
  beforeEach(async () => {
    [member] = await members.followers();
    await member.stop();
    putBack = await member.saveDisk();
  });

  afterEach(async () => {
    await member.stop();
    await putBack();
    members.tell({ epoch: 1000, voters: EVERYONE, founding: undefined });
    await members.start(member);
    await writer.assertRecovered(members.connectString);
  });

  after(async () => {
    await writer.stop();
    await members.remove();
  });

  it("stops if it finds another's id on its disk, and names both", async () => {
    const [own, other] = [member.ordinal + 1, ((member.ordinal + 1) % 3) + 1];
    fs.writeFileSync(path("myid"), `${other}\n`);
    assert.equal(await member.outcomeOfStart(), "exit 1");
    assert.match(
      member.lastWords,
      new RegExp(`belongs to server id ${other}, but zookeeper-${member.ordinal} is server id ${own}`),
    );
  });

  it("is alive and not ready while there is no quorum, so that Kubernetes does not restart it", async () => {
    await members.start(member);
    await probe("ready");
    const others = members.all.filter((one) => one !== member);
    await Promise.all(others.map((one) => one.stop()));
    await until("it to lose its leader", async () => !(await member.role()));
    assert.match(await failure(probe("ready")), /not currently serving/);
    await probe("alive");
    await members.start(...others);
  });

  it("waits until its own name resolves", async () => {
    const putNameBack = members.hideName(member);
    member.start();
    await untilSaid("Waiting for DNS");
    assert.equal(await member.ask("ruok"), "");
    putNameBack();
    await members.untilServing(member);
  });

  it("waits with a blank disk until the record names the voters, and then syncs from them", async () => {
    wipe();
    members.tell({ voters: [] });
    member.start();
    await untilSaid("Waiting for the steward to name the voters");
    members.tell({ voters: EVERYONE });
    await members.untilServing(member);
    assert.deepEqual(await writer.lostWrites(member.address), []);
  });

  it("does not start with a blank disk as the only voter, and names the restore", async () => {
    wipe();
    members.tell({ voters: [member.ordinal] });
    assert.equal(await member.outcomeOfStart(), "exit 1");
    assert.match(member.lastWords, /no other member has the data.*recovery\.restore/);
  });

  it("comes back with no vote if the record says that it has left, whatever its disk says", async () => {
    members.tell({ voters: EVERYONE.filter((ordinal) => ordinal !== member.ordinal) });
    const others = members.all.filter((one) => one !== member);
    await Promise.all(others.map((one) => one.stop()));
    assert.equal(await member.outcomeOfStart(), "loaded");
    const membership = /^dynamicConfigFile=\/data\/(.*)$/m.exec(fs.readFileSync(path("zoo.cfg"), "utf8"))![1]!;
    const own = new RegExp(`^server\\.${member.ordinal + 1}=.*:observer`, "m");
    assert.match(fs.readFileSync(path(membership), "utf8"), own);
    await member.stop();
    members.tell({ voters: EVERYONE });
    await members.start(...others);
  });

  it("founds no ensemble by order from a blank disk", async () => {
    wipe();
    member.mountRecord(members.bootFile(asFounder({ kind: "fromMember" })));
    assert.equal(await member.outcomeOfStart(), "exit 1");
    assert.match(
      member.lastWords,
      /This disk is blank, so the ensemble cannot be rebuilt from it. Name another member/,
    );
  });

  it("founds nothing for an order that has been withdrawn, and keeps its data in place", async () => {
    const { epoch, founding } = asFounder({ kind: "restore" });
    const withdrawn = { ...founding, withdrawn: true, previous: { epoch: 1000, voters: EVERYONE } };
    member.mountRecord(members.bootFile({ epoch, founding: withdrawn }));
    assert.equal(await member.outcomeOfStart(), `exit ${EXIT_CODES.NOT_FOUNDED}`);
    assert.deepEqual([fs.readFileSync(path("epoch"), "utf8"), member.setAside], ["1000\n", []]);
  });
});
