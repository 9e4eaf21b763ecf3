import assert from "node:assert/strict";
import { listBackups } from "../../components/common/contract/backups";
import { clockAt } from "../../components/common/contract/record";
import { pushedOut, toRestore } from "../../components/in-cluster/backup-catalog/policy";

/** In the order given, under names that sort otherwise. */
const volume = (...names: string[]) =>
  listBackups([
    ...names.map((name, day): [string, string] => [
      name,
      JSON.stringify({ format: 1, time: `2026-01-0${day + 1}`, zookeeperVersion: "3.9.6" }),
    ]),
    ["torn", "{"],
    ["theirs", "{}"],
    [".partial", "{"],
  ]);

describe("the catalog of backups", () => {
  const all = volume("z", "y-before-update", "x", "w-before-restore", "v-before-update", "u", "t-before-restore");

  it("lets a backup push out only the oldest of its own kind, and nothing that it cannot read", () => {
    const retention = { keep: 2, keepSafetyCopies: 1, pins: [] };
    const deleted = ["u", "v-before-update", "t-before-restore"].map((taken) => pushedOut(all, taken, retention));
    assert.deepEqual(deleted, [["z"], ["y-before-update"], ["w-before-restore"]]);
  });

  it("spares the one that an order names, and the one just taken even if another claims to be later", () => {
    const retention = { keep: 1, keepSafetyCopies: 1, pins: [{ order: "undo:1", backup: "w-before-restore", at: 0 }] };
    assert.deepEqual([pushedOut(all, "t-before-restore", retention), pushedOut(all, "x", retention)], [[], ["z"]]);
  });

  it("takes for the latest the newest that was not taken before a restore", () => {
    assert.deepEqual(
      [toRestore(all, { backup: "latest" }).name, toRestore(all, { backup: "t-before-restore" }).name],
      ["u", "t-before-restore"],
    );
  });

  describe("while a restore of the latest is pending", () => {
    const pin = { order: "restore:1", backup: "latest", at: clockAt(Date.parse("2026-01-02T12:00:00Z")) };
    const four = volume("a", "b", "c", "d");

    it("keeps and restores the backup that was the latest when the order was given", () => {
      assert.deepEqual(pushedOut(four, "d", { keep: 1, keepSafetyCopies: 1, pins: [pin] }), ["a", "c"]);
      assert.equal(toRestore(four, pin).name, "b");
      assert.throws(() => toRestore(four.slice(-2), pin), /after this one was ordered. Use a name/);
    });

    it("takes a later backup of another ensemble, whose clients may have written until then", () => {
      const latest = (fields: object) =>
        toRestore(four, { ...pin, self: "mine" }, [{ ...four.at(-1)!, ...fields }]).name;
      assert.deepEqual([{ owner: "mine" }, { owner: "theirs" }, { imported: true }].map(latest), ["b", "d", "d"]);
    });
  });

  it("says why a backup cannot be restored", () => {
    assert.throws(() => toRestore(volume("a"), { backup: "b" }), /There is no backup "b". The volume holds: torn a\./);
    assert.throws(() => toRestore(all, { backup: "torn" }), /its manifest cannot be read/);
    assert.throws(() => toRestore([{ name: "new", time: "2030", format: 2 }], { backup: "new" }), /has format 2/);
  });
});
