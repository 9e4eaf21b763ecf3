import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { EXIT_CODES } from "../../components/common/contract/names";
import { MiB } from "../../components/common/values/quantity";
import { Access } from "../../components/in-cluster/access/members";
import { Servers } from "../../components/in-cluster/steward/members/servers";
import { createMany, newestSnapshot } from "../support/faults";
import { GOAL, LOGGED_IN, type Member } from "../support/member";
import { Members } from "../support/members";
import { run, until } from "../support/shell";
import { Writer } from "../support/writer";

describe("a member's disk that is short of room", () => {
  let members: Members, writer: Writer, member: Member;
  const path = (name: string) => join(member.disk, name);

  function putFolder(name: string, mebibytes: number, hours: number, mode = 0o777) {
    const [draft, time] = [path(`draft-${name}`), Date.now() / 1000 - hours * 3600];
    fs.mkdirSync(draft);
    fs.chmodSync(draft, mode);
    fs.writeFileSync(join(draft, "data"), Buffer.alloc(mebibytes * MiB));
    fs.utimesSync(draft, time, time);
    fs.renameSync(draft, path(name));
  }

  const fillTo = (percent: number) => member.resizeDisk(Math.ceil((100 * member.usedBytes) / percent));

  /** The watcher takes the inventory and then clears, so it has had a whole turn between two inventories. */
  async function untilWatcherHasLooked() {
    for (let turns = 0; turns < 2; turns++) {
      const before = fs.readFileSync(path("inventory"), "utf8");
      await until("the next inventory", () => fs.readFileSync(path("inventory"), "utf8") !== before);
    }
  }

  async function orderRepair(clearSetAside: boolean) {
    const bytes = await new Servers(GOAL, new Access(undefined)).snapshotBytes((await members.leader()).pod);
    members.tell(
      { green: undefined, setAside: { member: member.ordinal, at: member.lives, bytes } },
      { clearSetAside },
    );
  }

  before(async () => {
    members = await Members.found();
    writer = await Writer.start(members.connectString, { ...LOGGED_IN, sessionTimeout: 60_000 });
    [member] = await members.followers();
    await createMany(writer.client, "/data-", 600, 50_000);
    // The log is larger than the data.
    for (let times = 0; times < 10; times++) await writer.client.write("/data-0", "x".repeat(1_000_000));
    await until("an inventory", () => fs.existsSync(path("inventory")));
  });

  afterEach(async () => {
    members.tell({ green: "now", setAside: undefined });
    await member.resizeDisk(1024 * MiB);
    for (const name of [...member.setAside, "others"]) fs.rmSync(path(name), { recursive: true, force: true });
  });

  after(async () => {
    await writer.stop();
    await members.remove();
  });

  it("keeps its data in place, and says that it is full, if a repair may not delete and the copy would not fit", async () => {
    await member.stop();
    await fillTo(81);
    await orderRepair(false);
    assert.equal(await member.outcomeOfStart(), `exit ${EXIT_CODES.DISK_FULL}`);
    assert.deepEqual([member.setAside, fs.existsSync(newestSnapshot(member.disk))], [[], true]);
  });

  it("gives up the data that a repair has set aside, if it cannot sync otherwise", async () => {
    await member.stop();
    await fillTo(81);
    await orderRepair(true);
    await members.start(member);
    assert.deepEqual(member.setAside, []);
    await writer.assertIntact(members.connectString);
  });

  it("gives up an older folder first, and keeps the newest if that is enough", async () => {
    await member.stop();
    putFolder("set-aside-older", 50, 1);
    await fillTo(95);
    await orderRepair(true);
    await members.start(member);
    assert.match(member.setAside.join(), /^set-aside-\d{8}T\d{6}Z-\w+$/);
  });

  it("gives up its newest folder when it is too full to start", async () => {
    await member.stop();
    putFolder("set-aside-new", 20, 0);
    await fillTo(100);
    await members.start(member);
    assert.deepEqual(member.setAside, []);
  });

  it("loses folders that are a day old when over 70% full, and all but the newest when over 90% full", async () => {
    putFolder("set-aside-adopted", 10, 72, 0o755);
    for (const [name, hours] of Object.entries({ old: 48, newer: 2, newest: 1 }))
      putFolder(`set-aside-${name}`, 10, hours);
    await fillTo(85);
    await until("the old folder to go", () => !fs.existsSync(path("set-aside-old")));
    await untilWatcherHasLooked();
    assert.deepEqual(member.setAside.sort(), ["set-aside-adopted", "set-aside-newer", "set-aside-newest"]);
    assert.match(fs.readFileSync(path("cleared"), "utf8"), /^\d+ 8\d set-aside-old$/m);
    await fillTo(95);
    await until("the newer folder to go", () => !fs.existsSync(path("set-aside-newer")));
    await fillTo(95);
    await untilWatcherHasLooked();
    assert.deepEqual(member.setAside.sort(), ["set-aside-adopted", "set-aside-newest"]);
  });

  it("keeps folders whose deletion would not help: when others fill the file system, and when they are only links", async () => {
    putFolder("others", 500, 0);
    putFolder("set-aside-old", 1, 48);
    await run("cp", ["-al", path("version-2"), path("set-aside-undo-old")]);
    await run("touch", ["--date=3 days ago", path("set-aside-undo-old")]);
    await fillTo(93);
    await untilWatcherHasLooked();
    assert.deepEqual(member.setAside.sort(), ["set-aside-old", "set-aside-undo-old"]);
  });
});
