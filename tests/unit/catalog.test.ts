import assert from "node:assert/strict";
import { pushedOut, toRestore } from "../../components/catalog/policy";
import { listBackups } from "../../components/contract/backups";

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
    const retention = { keep: 2, keepSafetyCopies: 1 };
    const deleted = ["u", "v-before-update", "t-before-restore"].map((taken) => pushedOut(all, taken, retention));
    assert.deepEqual(deleted, [["z"], ["y-before-update"], ["w-before-restore"]]);
  });

  it("spares the one about to be restored, and the one just taken even if another claims to be later", () => {
    const retention = { keep: 1, keepSafetyCopies: 1, spared: "w-before-restore" };
    assert.deepEqual([pushedOut(all, "t-before-restore", retention), pushedOut(all, "x", retention)], [[], ["z"]]);
  });

  it("takes for the latest the newest that was not taken before a restore", () => {
    assert.deepEqual(
      [toRestore(all, "latest").name, toRestore(all, "t-before-restore").name],
      ["u", "t-before-restore"],
    );
  });

  it("says why a backup cannot be restored", () => {
    assert.throws(() => toRestore(volume("a"), "b"), /There is no backup "b". The volume holds: torn a\./);
    assert.throws(() => toRestore(all, "torn"), /its manifest cannot be read/);
    assert.throws(() => toRestore([{ name: "new", time: "2030", format: 2 }], "new"), /has format 2/);
  });
});
