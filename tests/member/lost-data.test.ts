import assert from "node:assert/strict";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { EXIT_CODES } from "../../components/common/contract/names";
import { failedToLoad } from "../../components/common/diagnosis/crash";
import { createUnderNewParent, newestFile, newestSnapshot } from "../support/faults";
import { LOGGED_IN, type Member } from "../support/member";
import { Members } from "../support/members";
import { run, until } from "../support/shell";
import { Writer } from "../support/writer";

const REFUSED = `exit ${EXIT_CODES.DATA_LOST}`;

function overwrite(path: string, position: number, bytes: Buffer) {
  const file = fs.openSync(path, "r+");
  fs.writeSync(file, bytes, 0, bytes.length, position);
  fs.closeSync(file);
}

/** Where each transaction of a log begins: a checksum, a length, that many bytes and one more. */
function offsetsIn(path: string) {
  const [bytes, offsets] = [fs.readFileSync(path), [] as number[]];
  for (let at = 16; bytes.readInt32BE(at + 8) > 0; at += 13 + bytes.readInt32BE(at + 8)) offsets.push(at);
  return offsets;
}

describe("a member whose files are harmed", () => {
  let members: Members, writer: Writer, member: Member;
  const newestLog = () => newestFile(member.disk, "log");
  const inventory = () => fs.readFileSync(join(member.disk, "inventory"), "utf8");
  const fill = async () => createUnderNewParent((await members.leader()).address, LOGGED_IN, 1000);
  const assertRecovered = () => writer.assertRecovered(members.connectString);

  before(async () => {
    members = await Members.found();
    writer = await Writer.start(members.connectString, { ...LOGGED_IN, sessionTimeout: 60_000 }, [], 20);
    [member] = await members.followers();
    await members.makeGap(member, fill);
    await assertRecovered();
  });

  after(async () => {
    await writer.stop();
    await members.remove();
  });

  describe("while it is stopped", () => {
    let putBack: () => Promise<unknown>, olderLog: string;

    before(async () => {
      [member] = await members.followers();
      await members.makeGap(member, fill);
      await assertRecovered();
      // It then needs two logs, with an election between them.
      olderLog = newestLog();
      await Promise.all(members.all.map((one) => one.stop()));
      await members.start(...members.all);
      await assertRecovered();
      await member.stop();
      putBack = await member.saveDisk();
    });

    afterEach(async () => {
      await member.stop("SIGKILL");
      await putBack();
    });

    const HARMS: Record<string, () => unknown> = {
      "the snapshot that it was sent": () => fs.rmSync(newestSnapshot(member.disk)),
      "its newest log": () => fs.rmSync(newestLog()),
      "a log from before an election": () => fs.rmSync(olderLog),
      "the last transaction of its newest log": () => fs.truncateSync(newestLog(), offsetsIn(newestLog()).at(-1)),
      "the end of an older log, which is zeroed": () =>
        overwrite(olderLog, offsetsIn(olderLog).at(-1)!, Buffer.alloc(12)),
    };
    for (const [lost, harm] of Object.entries(HARMS)) {
      it(`neither serves nor votes without ${lost}, however often it is started`, async () => {
        harm();
        assert.deepEqual([await member.outcomeOfStart(), await member.outcomeOfStart()], [REFUSED, REFUSED]);
        assert.match(member.output, /has lost data, so it neither serves nor votes: (snapshot|log)\.\w+ is missing/);
      });
    }

    const DAMAGE: Record<string, (file: string) => unknown> = {
      overwritten: (file) => overwrite(file, 5000, Buffer.alloc(100, 0xff)),
      "cut short": (file) => fs.truncateSync(file, 4000),
    };
    for (const [how, damage] of Object.entries(DAMAGE)) {
      it(`does not fall back on an older snapshot when the one that it was sent is ${how}`, async () => {
        damage(newestSnapshot(member.disk));
        assert.equal(await member.outcomeOfStart(), "exit 1");
        // The steward has only the end of the log to go by, as the kubelet keeps it.
        assert.ok(failedToLoad({ exitCode: 1, message: member.output.slice(-2048) }), member.output.slice(-2048));
      });
    }

    it("starts without files that it no longer needs, and from a copy whose files have new times", async () => {
      const files = fs.readdirSync(join(member.disk, "version-2")).map((name) => join(member.disk, "version-2", name));
      const old = files.filter((file) => /snapshot\./.test(file) && file !== newestSnapshot(member.disk));
      assert.ok(old.length > 0);
      await run("touch", files);
      for (const file of old) fs.rmSync(file);
      assert.equal(await member.outcomeOfStart(), "loaded");
    });

    it("starts from a disk that has no inventory, as an earlier release left it", async () => {
      fs.rmSync(join(member.disk, "inventory"));
      assert.equal(await member.outcomeOfStart(), "loaded");
    });
  });

  async function assertMended() {
    members.tell({ setAside: { member: member.ordinal, at: member.lives } });
    await members.start(member);
    members.tell({ setAside: undefined });
    await assertRecovered();
  }

  it("remembers a snapshot that was deleted while it ran, and is repaired by a repair", async () => {
    const name = basename(newestSnapshot(member.disk));
    await until("its inventory", () => inventory().includes(name));
    fs.rmSync(newestSnapshot(member.disk));
    const before = inventory();
    await until("its next inventory", () => inventory() !== before);
    await member.stop();
    assert.equal(await member.outcomeOfStart(), REFUSED);
    await assertMended();
    assert.equal(member.setAside.length, 1);
  });

  it("starts after a power cut, unless its log has lost what it had listed", async () => {
    const untilListed = async () => {
      await writer.nextWrite();
      const name = basename(newestLog());
      await until("its inventory", () => inventory().includes(name));
    };
    await untilListed();
    await member.stop("SIGKILL");
    await members.start(member);
    await untilListed();
    await member.stop("SIGKILL");
    overwrite(newestLog(), 16, Buffer.alloc(12));
    assert.equal(await member.outcomeOfStart(), REFUSED);
    await assertMended();
  });

  const OWN_SNAPSHOT: Record<string, (file: string) => unknown> = {
    missing: (file) => fs.rmSync(file),
    "cut short by a crash": (file) => fs.truncateSync(file, fs.statSync(file).size - 100),
  };
  for (const [how, harm] of Object.entries(OWN_SNAPSHOT)) {
    it(`starts when a snapshot of its own making is ${how}, since its logs hold the same`, async () => {
      // A new leader writes a snapshot.
      const former = await members.leader();
      await former.stop();
      await members.start(former);
      await assertRecovered();
      const leader = await members.leader();
      await leader.stop();
      harm(newestSnapshot(leader.disk));
      await members.start(leader);
      await assertRecovered();
    });
  }

  it("starts after ZooKeeper itself has cut a transaction that was never committed off its log", async () => {
    const [leader, followers] = [await members.leader(), await members.followers()];
    await writer.stop();
    const lone = await Writer.start(leader.address, { ...LOGGED_IN, sessionTimeout: 60_000 });
    for (const follower of followers) await follower.setLink("down");
    await assert.rejects(lone.client.create("/never-committed"));
    await until("the leader to give up", async () => !(await leader.role()));
    await leader.stop();
    await lone.stop();
    await Promise.all(followers.map((follower) => follower.stop("SIGKILL")));
    for (const follower of followers) await follower.setLink("up");
    await members.start(...followers);
    const log = newestFile(leader.disk, "log");
    const holdsIt = () => fs.readFileSync(log).includes("/never-committed");
    assert.ok(holdsIt(), "the leader did not log the write");
    // After a write in the new epoch it would be sent a snapshot instead.
    await members.start(leader);
    assert.ok(!holdsIt(), "ZooKeeper cut nothing off the log");
    writer = await Writer.start(members.connectString, { ...LOGGED_IN, sessionTimeout: 60_000 }, [], 20);
    await leader.stop();
    await members.start(leader);
    await assertRecovered();
    assert.deepEqual(await lone.lostWrites(leader.address), []);
  });
});
