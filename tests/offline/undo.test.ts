// Undo against a real server's files, and a model of what its clients wrote.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import zookeeper from "node-zookeeper-client";
import { foldersIn, savePresent } from "../../components/common/undo/folders";
import { localShell } from "../../components/common/undo/local-shell";
import { isWithin, type Past, subtreeAt } from "../../components/common/undo/past";
import { type Moment, survey } from "../../components/common/undo/timeline";
import { OPEN } from "../../components/common/zookeeper/acl";
import { Client } from "../support/client";
import { createMany } from "../support/faults";
import { until } from "../support/shell";
import { SEED } from "../support/spec";
import { standalone } from "../support/standalone";
import { Undoer } from "../support/undoer";

/** Each path's data and rights. */
type Model = ReadonlyMap<string, string>;

const path = fc
  .array(fc.constantFrom("a", "b", "a-b"), { minLength: 1, maxLength: 3 })
  .map((names) => `/top/${names.join("/")}`);
const request = fc.record({
  op: fc.constantFrom("create", "create", "sequential", "set", "setAcl", "delete", "delete", "multi"),
  path,
  other: path,
  perms: fc.constantFrom(31, 29, 23),
});
const aclOf = (perms: number) => [new zookeeper.ACL(perms, new zookeeper.Id("world", "anyone"))];
const within = (model: Model, top: string) => new Map([...model].filter(([one]) => isWithin(one, top)).sort());
const modelOf = ({ znodes }: Past) =>
  new Map(
    [...znodes].map(([one, { data, acl }]) => [one, `${data?.toString() ?? ""} ${acl?.[0]?.perms}`] as const).sort(),
  );

for (const compression of ["", "gz"]) {
  describe(`undo, with ${compression || "plain"} snapshots taken under load`, () => {
    let server: Awaited<ReturnType<typeof standalone>>, client: Client;
    const history: { zxid: bigint; model: Model }[] = [];
    const handedOut = new Set<string>();

    const inUse = async () => (await foldersIn(localShell, server.folder))[0];
    const pastAt = async (top: string, moment: Moment) => subtreeAt(await inUse(), top, moment, client.lastZxid);

    async function rewind(path: string, moment: Moment, beforeCall?: () => Promise<void>) {
      const { made, changed, deleted, skipped, spared } = await new Undoer(server).undo(path, moment, { beforeCall });
      return { made, changed, deleted, skipped, spared };
    }

    async function live(top: string): Promise<[string, string][]> {
      const children = await client.children(top).catch(() => undefined);
      if (!children) return [];
      const [acl] = (await promisify(client.raw.getACL.bind(client.raw))(top)) as unknown as [{ permission: number }];
      const below = await Promise.all(children.map((child) => live(`${top}/${child}`)));
      return [[top, `${await client.read(top)} ${acl.permission}`], ...below.flat()];
    }

    /** Answers come in order, so the model follows them though many requests are in flight. */
    function send(
      { op, path, other, perms }: typeof request extends fc.Arbitrary<infer One> ? One : never,
      text: string,
    ) {
      const { raw } = client;
      const [data, { PERSISTENT, PERSISTENT_SEQUENTIAL }] = [Buffer.from(text), zookeeper.CreateMode];
      return new Promise<void>((resolve) => {
        const then =
          (change: (model: Map<string, string>, made: string) => unknown) => (error: unknown, made?: unknown) => {
            const model = new Map(history.at(-1)!.model);
            if (!error) change(model, String(made));
            history.push({ zxid: client.lastZxid, model });
            resolve();
          };
        const created = then(
          (model, made) => model.set(made, `${text} ${perms}`) && op === "sequential" && handedOut.add(made),
        );
        if (op === "create") raw.create(path, data, aclOf(perms), PERSISTENT, created);
        else if (op === "sequential") raw.create("/top/queue/n-", data, aclOf(perms), PERSISTENT_SEQUENTIAL, created);
        else if (op === "set")
          raw.setData(
            path,
            data,
            then((model) => model.set(path, model.get(path)!.replace(/^\S*/, text))),
          );
        else if (op === "setAcl")
          raw.setACL(
            path,
            aclOf(perms),
            then((model) => model.set(path, model.get(path)!.replace(/\d+$/, `${perms}`))),
          );
        else if (op === "delete")
          raw.remove(
            path,
            then((model) => model.delete(path)),
          );
        else {
          const both = raw.transaction().create(path, data, aclOf(perms), PERSISTENT).remove(other);
          both.commit(then((model) => model.set(path, `${text} ${perms}`).delete(other)));
        }
      });
    }

    async function load(count: number) {
      const sent = history.length;
      const requests = fc.sample(request, { seed: SEED + sent, numRuns: count });
      await Promise.all(requests.map((one, index) => send(one, `${sent + index}`)));
    }

    /** Reads the moment just after each of the newest snapshots, and says whether one of them could not be used. */
    async function passesOverASnapshot() {
      const folder = await inUse();
      const before = (zxid: bigint) => folder.snapshots.filter((one) => zxid - one.zxid === 1n);
      let passedOver = false;
      for (const { zxid, model } of history.filter(({ zxid }) => before(zxid).length).slice(-4)) {
        assert.deepEqual(modelOf((await pastAt("/top", zxid)).past!), within(model, "/top"));
        const { past } = await subtreeAt({ ...folder, snapshots: before(zxid) }, "/top", zxid);
        if (past) assert.deepEqual(modelOf(past), within(model, "/top"));
        else passedOver = true;
      }
      return passedOver;
    }

    before(async () => {
      const settings = { snapCount: 900, preAllocSize: 64, extendedTypesEnabled: true, globalOutstandingLimit: 10 };
      server = await standalone({ ...settings, ...(compression && { "snapshot.compression.method": compression }) });
      client = await Client.connect(server.address, { digest: "super:secret", sessionTimeout: 60_000 });
      // A snapshot passes through these on its way through the tree, and the tree changes meanwhile.
      for (const one of ["/first", "/top", "/top/queue", "/zz"]) await client.create(one);
      for (const one of ["/first/", "/zz/"]) await createMany(client, one, 1500, 200);
      history.push({ zxid: client.lastZxid, model: new Map(await live("/top")) });
      await load(3000);
    });
    after(() => server.stop());

    it("reads any subtree at any moment as the model has it, and passes over a snapshot that holds a later write", async () => {
      // A snapshot takes in a later write only if the log is faster than the snapshot, so the load goes on until one has.
      while (!(await passesOverASnapshot())) {
        assert.ok(history.length < 50_000, "no snapshot was taken under load");
        await load(2000);
      }
      const agrees = fc.asyncProperty(
        fc.constantFrom(...history),
        fc.oneof(fc.constant("/top"), path),
        async (then, top) => assert.deepEqual(modelOf((await pastAt(top, then.zxid)).past!), within(then.model, top)),
      );
      await fc.assert(agrees, { seed: SEED, numRuns: compression ? 3 : 15, endOnFailure: true });
    });

    if (compression) return;

    it("passes over a snapshot that has taken in only a later delete, or only a later ACL", async () => {
      for (const one of ["/deleted", "/restricted", "/untouched"]) await client.create(one);
      const zxid = client.lastZxid;
      await client.remove("/deleted");
      await server.asAdmin((session) => session.setAcl("/restricted", [{ ...OPEN[0]!, perms: 1 }]));
      const changed = client.lastZxid + 3n;
      const whole = await until("a whole snapshot", async () => {
        await Promise.all(Array.from({ length: 500 }, () => client.write("/first", "")));
        return (await inUse()).snapshots.slice(0, -1).find((one) => one.zxid > changed);
      });
      const folder = { ...(await inUse()), snapshots: [{ ...whole, zxid }] };
      const isUsed = async (top: string) => Boolean((await subtreeAt(folder, top, zxid)).past);
      assert.deepEqual(await Promise.all(["/deleted", "/restricted", "/untouched"].map(isUsed)), [false, false, true]);
    });

    it("makes the live subtree so, even if it is cut off first, and counts what it did", async () => {
      const agrees = fc.asyncProperty(fc.constantFrom(...history), fc.nat(250), async ({ zxid, model }, calls) => {
        const cutOff = () => (calls-- < -1 ? Promise.reject(new Error("cut off")) : Promise.resolve());
        await rewind("/top", zxid, cutOff).catch((error: Error) => assert.match(error.message, /cut off/));
        await client.create("/synced", "", "EPHEMERAL_SEQUENTIAL");
        const before = new Map(await live("/top"));
        const { made, deleted, changed } = await rewind("/top", zxid);
        assert.deepEqual(new Map((await live("/top")).sort()), within(model, "/top"));
        const only = (a: Model, b: Model) => [...a.keys()].filter((one) => !b.has(one)).length;
        const differing = [...model].filter(([one, value]) => before.has(one) && before.get(one) !== value);
        assert.deepEqual([made, deleted, changed], [only(model, before), only(before, model), differing.length]);
      });
      await fc.assert(agrees, { seed: SEED, numRuns: 6, endOnFailure: true });
      assert.equal((await client.children("/first")).length, 1500);
    });

    it("hands out no sequential name twice, though the parent was deleted", async () => {
      for (const [one] of (await live("/top/queue")).reverse()) await client.remove(one);
      await rewind("/top/queue", history[100]!.zxid);
      const next = await client.create("/top/queue/n-", "", "PERSISTENT_SEQUENTIAL");
      assert.ok(
        [...handedOut].every((name) => name < next),
        next,
      );
    });

    it("goes by time, leaves live ephemeral znodes alone, brings none back, and keeps containers and TTLs", async () => {
      await client.create("/kinds");
      await client.create("/kinds/gone", "", "EPHEMERAL");
      await server.asAdmin(async (session) => {
        await session.create("/kinds/container", null, OPEN, "container");
        await session.create("/kinds/ttl", null, OPEN, { ttl: 3_600_000n });
      });
      const moment = Date.now() + 1;
      await until("the clock to move on", () => Date.now() > moment);
      for (const name of await client.children("/kinds")) await client.remove(`/kinds/${name}`);
      await client.create("/kinds/later");
      await client.create("/kinds/later/lock", "", "EPHEMERAL");
      assert.deepEqual(await rewind("/kinds", moment), { made: 2, changed: 0, deleted: 0, skipped: 0, spared: 1 });
      const { znodes } = (await pastAt("/kinds/container", Infinity)).past!;
      assert.deepEqual(
        [znodes.get("/kinds/container")?.mode, znodes.get("/kinds/container")?.data],
        ["container", null],
      );
      assert.deepEqual((await pastAt("/kinds/ttl", Infinity)).past?.znodes.get("/kinds/ttl")?.mode, {
        ttl: 3_600_000n,
      });
      assert.deepEqual((await client.children("/kinds")).sort(), ["container", "later", "ttl"]);
    });

    it("refuses a path that never was, and one whose parent is gone", async () => {
      for (const one of ["/gone", "/gone/child"]) await client.create(one);
      const zxid = client.lastZxid;
      for (const one of ["/gone/child", "/gone"]) await client.remove(one);
      await assert.rejects(rewind("/gone/child", zxid), /has no parent now. Undo \/gone,/);
      await assert.rejects(rewind("/typo", zxid), /did not exist then/);
      assert.equal((await rewind("/gone", zxid)).made, 2);
    });

    it("refuses a moment behind a damaged log or a purge, names one that works, and still finds it in a saved folder", async () => {
      const { zxid, model } = history[10]!;
      await savePresent(localShell, server.folder, "order", client.lastZxid);
      const file = (kind: string, at: bigint) => join(server.folder, "version-2", `${kind}.${at.toString(16)}`);
      const refused = async () => {
        const { past, earliest } = await pastAt("/top", zxid);
        assert.equal(past, undefined);
        assert.ok((await pastAt("/top", earliest!)).past);
        return earliest!;
      };
      const { logs, snapshots } = await inUse();
      const damaged = file("log", logs.find((log) => log.zxid > zxid)!.zxid);
      const bytes = readFileSync(damaged).fill(7, 500, 510);
      // The saved folder shares the old file.
      rmSync(damaged);
      writeFileSync(damaged, bytes);
      const earliest = await refused();
      for (const one of snapshots.slice(0, -3)) rmSync(file("snapshot", one.zxid));
      assert.ok((await refused()) >= earliest);

      const folders = await foldersIn(localShell, server.folder);
      assert.deepEqual(modelOf((await subtreeAt(folders[1]!, "/top", zxid)).past!), within(model, "/top"));
      // The folder says nothing of a time after its end. It shares the log in use, so any write moves that end on.
      const afterItsEnd = Date.now() + 3_600_000;
      await client.create("/after-the-save");
      assert.equal((await subtreeAt(folders[1]!, "/top", afterItsEnd)).past, undefined);
    });

    it("takes nothing from logs that end before the server's last write", async () => {
      assert.deepEqual(await subtreeAt(await inUse(), "/top", Date.now(), client.lastZxid + 100n), {});
    });

    it("does not look behind a snapshot that a leader sent", async () => {
      const folder = await inUse();
      const sent = { ...folder.snapshots.at(-1)!, zxid: 2n << 32n };
      const { starts } = await survey({ ...folder, snapshots: [...folder.snapshots, sent] });
      assert.deepEqual(
        starts.map(({ zxid }) => zxid),
        [sent.zxid],
      );
    });
  });
}
