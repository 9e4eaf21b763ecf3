// What `doctor` finds in the snapshot and the logs of a real server.
import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { Census } from "../../cli/doctor/census";
import { readTree } from "../../cli/doctor/read-tree";
import { findings } from "../../components/common/findings/findings";
import type { TreeSummary } from "../../components/common/findings/vitals";
import { foldersIn } from "../../components/common/undo/folders";
import { localShell } from "../../components/common/undo/local-shell";
import { digestId, OPEN } from "../../components/common/zookeeper/acl";
import type { Session } from "../../components/common/zookeeper/session";
import { withClient } from "../support/client";
import { goalOf } from "../support/fake-kube";
import { newestSnapshot } from "../support/faults";
import { standalone } from "../support/standalone";

const { tenants } = goalOf({ tenants: { yarn: {}, hdfs: {}, hbase: {} } });
const SETTINGS = { "jute.maxbuffer": 100_000, preAllocSize: 64 };
const own = (tenant: string, perms = 31) => ({ scheme: "digest", id: digestId(tenant, "password"), perms });
const YARN = [own("yarn")];

function messagesOf(tree: TreeSummary) {
  const member = { pod: "zk-0", heapBytes: 2 ** 30, maxBuffer: 100_000, maxClientCnxns: 0 };
  return findings({ members: [member], tree, now: 0 }).map(({ message }) => message.replace(/\. .*/, ""));
}

describe("doctor's reading of the tree", function () {
  this.bail(true);
  let server: Awaited<ReturnType<typeof standalone>>;
  const read = async () => readTree((await foldersIn(localShell, server.folder))[0], tenants);
  const child = (index: number) => `/yarn/wide/${String(index).padStart(96, "0")}`;
  const each = (count: number, work: (session: Session, index: number) => Promise<unknown>) =>
    server.asAdmin((session) => Promise.all(Array.from({ length: count }, (_, index) => work(session, index))));
  const FOUND = [
    "The list of the children of /yarn/wide takes 87.9Ki, which is 90% of jute.maxbuffer (97.7Ki)",
    "The znode /yarn/large holds 83Ki, which is 85% of jute.maxbuffer (97.7Ki)",
    "Other tenants can write to at least 2 znodes of the tenant yarn, such as /yarn/open, /yarn/shared",
  ];

  before(async () => {
    server = await standalone(SETTINGS);
    const acls = {
      ...{ "/yarn": YARN, "/yarn/wide": YARN, "/yarn/large": YARN, "/yarn/open": OPEN, "/hbase": OPEN, "/other": OPEN },
      "/yarn/shared": [...YARN, own("hdfs", 2)],
      "/yarn/readable": [...YARN, { ...OPEN[0]!, perms: 1 }],
      "/yarn/fenced": [own("yarn", 19), own("rm1", 12)],
    };
    await server.asAdmin(async (session) => {
      for (const [path, acl] of Object.entries(acls)) await session.create(path, null, acl);
      await session.write("/yarn/large", Buffer.alloc(85_000));
    });
    await each(900, (session, index) => session.create(child(index), null, YARN));
  });
  after(() => server.stop());

  it("finds what only the logs hold so far", async () => assert.deepEqual(messagesOf(await read()), FOUND));

  it("finds the same in a snapshot, which a server takes as it starts", async () => {
    server.stop();
    server = await standalone(SETTINGS, server.folder);
    const tree = await read();
    assert.deepEqual(messagesOf(tree), FOUND);
    assert.equal(tree.subtrees.find(({ path }) => path === "/yarn")?.znodes, 907);
    assert.deepEqual(tree.counters[0], { path: "/yarn/wide", amount: 900 });
  });

  it("falls back on the snapshot before one that is cut short", async () => {
    server.stop();
    server = await standalone(SETTINGS, server.folder);
    truncateSync(newestSnapshot(server.folder), 1000);
    assert.deepEqual(messagesOf(await read()), FOUND);
  });

  it("finds nothing once each is cured, though the snapshot still has them", async () => {
    await each(200, (session, index) => session.delete(child(index)));
    await server.asAdmin(async (session) => {
      await session.write("/yarn/large", Buffer.alloc(10));
      await session.setAcl("/yarn/open", YARN);
      await session.delete("/yarn/shared");
    });
    assert.deepEqual(messagesOf(await read()), []);
  });

  it("sees a wide parent among more znodes than it keeps in memory", async () => {
    await withClient(server.address, {}, async (client) => {
      for (let first = 0; first < 15_000; first += 500) {
        const parents = Array.from({ length: 500 }, (_, index) => `/other/${first + index}`);
        await client.createAll(parents.flatMap((path) => [path, `${path}/a`]));
      }
    });
    const tree = await read();
    assert.match(messagesOf(tree).join(), /^The list of the children of \/other takes 121Ki/);
    assert.deepEqual([tree.subtrees[0]?.path, tree.subtrees[0]?.znodes], ["/other", 30_001]);
    for (const table of [tree.subtrees, tree.lists, tree.data, tree.counters]) assert.ok(table.length <= 10_000);
  });

  // No test can make two billion znodes.
  it("names a counter that is near its end, or past it", () => {
    const census = new Census([]);
    census.add("/near", { data: null }, 2_000_000_000);
    census.add("/far", { data: null }, 1_000_000_000);
    census.apply({ op: "create", path: "/past/a", data: null, acl: OPEN, mode: "persistent", counter: -(2 ** 31) });
    assert.deepEqual(
      messagesOf(census.summary()).map((message) => /of (\S+) is at .* (\d+%)/.exec(message)?.slice(1)),
      [
        ["/past", "100%"],
        ["/near", "93%"],
      ],
    );
  });
});
