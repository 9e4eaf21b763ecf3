import assert from "node:assert/strict";
import { Bursts } from "../../../cli/history/bursts";

type Write = [session: number, time: number, op: "delete" | "expire", path: string];

function fold(writes: Write[], reach = 0n) {
  const bursts = new Bursts("/app");
  writes.forEach(([session, time, op, path], index) =>
    bursts.add({ session: BigInt(session), time, changes: [{ op, path }] }, BigInt(index)),
  );
  return bursts.after(reach);
}

describe("history", () => {
  const writes: Write[] = [
    [1, 0, "delete", "/app/a/x"],
    [2, 10, "expire", "/app/lock"],
    [1, 20, "delete", "/application"],
    [1, 1900, "delete", "/app/a/y"],
    [1, 3800, "delete", "/app/a"],
    [1, 9000, "delete", "/app/b"],
  ];

  it("folds each session's run into one line, with the deepest path and the zxid to go back to", () => {
    assert.deepEqual(
      fold(writes).bursts.map(({ session, operations, path, before }) => [session, operations, path, before]),
      [
        ["0x1", { delete: 3 }, "/app/a", "0x0"],
        ["0x2", { expire: 1 }, "/app/lock", "0x1"],
        ["0x1", { delete: 1 }, "/app/b", "0x5"],
      ],
    );
  });

  it("lists only what an undo can reach, and the newest thousand lines", () => {
    assert.equal(fold(writes, 2n).bursts.length, 1);
    const { bursts, omitted } = fold(Array.from({ length: 1005 }, (_, session) => [session, 0, "delete", "/app"]));
    assert.deepEqual([bursts.length, omitted], [1000, 5]);
  });
});
