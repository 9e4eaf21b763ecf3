import assert from "node:assert/strict";
import { largestSubtrees, type Tree } from "../../../cli/top/subtrees";
import { busiestClients } from "../../../components/common/findings/clients";

/** A tree with this many children at each depth, which counts what it is asked. */
function evenTree(...widths: number[]) {
  const asked = { counts: 0, longestList: 0, calls: 0 };
  const below = (path: string) => (asked.calls++, widths.slice(path === "/" ? 0 : path.split("/").length - 1));
  const tree: Tree = {
    countChildren: (path) => Promise.resolve(below(path)[0] ?? 0),
    children(path) {
      const [length = 0] = below(path);
      asked.longestList = Math.max(asked.longestList, length);
      return Promise.resolve(Array.from({ length }, (_, index) => `${index}`));
    },
    countDescendants(path) {
      asked.counts += Number(path !== "/");
      return Promise.resolve(below(path).reduceRight((sum, width) => width * (1 + sum), 0));
    },
  };
  return { tree, asked };
}

describe("top", () => {
  it("counts a small tree exactly, and leaves nothing out", async () => {
    const { subtrees, ...leftOut } = await largestSubtrees(evenTree(2, 2, 3).tree, 4);
    assert.deepEqual(
      subtrees.map(({ path, znodes }) => `${path} ${znodes}`),
      ["/ 19", "/0 9", "/1 9", "/0/0 4"],
    );
    assert.deepEqual(leftOut, { unopened: [], uncounted: 0 });
  });

  for (const widths of [
    [1, 500_000, 1],
    [1000, 1000],
    [2, 700, 700],
    [10, 10, 10, 10, 10, 10],
  ]) {
    it(`bounds its work at a million znodes, ${widths.join(" by ")}, and says so`, async () => {
      const { tree, asked } = evenTree(...widths);
      const { subtrees, unopened, uncounted } = await largestSubtrees(tree, 10);
      assert.ok(asked.counts <= 30 && asked.longestList <= 1000 && asked.calls < 5000, JSON.stringify(asked));
      assert.ok(unopened.length + uncounted > 0);
      assert.equal(subtrees[1]?.path, "/0");
    });
  }

  it("adds up a client's connections to all members, and keeps the one with the most watches among the busy", () => {
    const connection = (address: string, requests: number, session: string) =>
      ` /${address}:4000[1](queued=0,recved=${requests},sent=1,sid=${session},lop=PING,est=1,to=4000)\n`;
    const probe = " /127.0.0.1:5000[0](queued=0,recved=1,sent=0)\n";
    const members = [
      { cons: connection("10.0.0.1", 90, "0x1") + connection("10.0.0.2", 80, "0x2") + probe, wchc: "" },
      { cons: connection("10.0.0.1", 9, "0x3") + connection("[fd00::1]", 1, "0x4"), wchc: "0x4\n\t/a\n\t/b\n\n" },
    ];
    assert.deepEqual(busiestClients(members, 2), [
      { address: "10.0.0.1", connections: 2, requests: 99, watches: 0, sessions: ["0x1", "0x3"] },
      { address: "fd00::1", connections: 1, requests: 1, watches: 2, sessions: ["0x4"] },
    ]);
    assert.equal(busiestClients([{ cons: members[1]!.cons }], 1)[0]?.watches, undefined);
  });
});
