// What an undo must never do to a real server's clients: open data, take rights away, or lose their writes.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Bursts } from "../../cli/history/bursts";
import { foldersIn } from "../../components/common/undo/folders";
import { localShell } from "../../components/common/undo/local-shell";
import { survey, transactionsAfter } from "../../components/common/undo/timeline";
import { digestId, OPEN } from "../../components/common/zookeeper/acl";
import type { Acl, Session } from "../../components/common/zookeeper/session";
import { applyQuotas } from "../../components/in-cluster/steward/tenants/quotas";
import { Client, withClient } from "../support/client";
import { createMany } from "../support/faults";
import { scratchFolder } from "../support/shell";
import { standalone } from "../support/standalone";
import { Undoer } from "../support/undoer";

const SETTINGS = { preAllocSize: 64, enforceQuota: true };
const SASL = { "authProvider.sasl": "org.apache.zookeeper.server.auth.SASLAuthenticationProvider" };
const password = (user: string, text: string): Acl[] => [{ scheme: "digest", id: digestId(user, text), perms: 31 }];
const principal = (id: string): Acl[] => [{ scheme: "sasl", id, perms: 31 }];

describe("an undo, on a server that clients use", () => {
  let server: Awaited<ReturnType<typeof standalone>>, client: Client, undoer: Undoer;

  const inUse = async () => (await foldersIn(localShell, server.folder))[0];
  const aclOf = (path: string) => server.asAdmin(async (session) => (await session.acl(path)).acl);
  const connect = () => Client.connect(server.address, { digest: "super:secret", sessionTimeout: 60_000 });

  /** Resolves to the zxid after the work. */
  async function write(work: (session: Session) => Promise<unknown>) {
    await server.asAdmin(work);
    await client.create("/moment", "", "EPHEMERAL_SEQUENTIAL");
    return client.lastZxid;
  }
  const create = (acl: Acl[], ...paths: string[]) =>
    write((session) => Promise.all(paths.map((path) => session.create(path, null, acl))));
  const setAcl = (acl: Acl[], ...paths: string[]) =>
    write((session) => Promise.all(paths.map((path) => session.setAcl(path, acl))));

  async function deleteAll(path: string): Promise<unknown> {
    await Promise.all((await client.children(path)).map((child) => deleteAll(`${path}/${child}`)));
    return client.remove(path);
  }

  /** Cuts an undo off after that many requests of its writing. */
  const cutOffAfter = (calls: number, tries = undoer.begun[0]?.tries.length) => ({
    beforeCall: () =>
      undoer.begun[0]?.tries.length !== tries && calls-- <= 0
        ? Promise.reject(new Error("cut off"))
        : Promise.resolve(),
  });

  async function assertRefused(path: string, to: bigint, words: RegExp) {
    await assert.rejects(undoer.undo(path, to), new RegExp(`${words.source}.* Nothing has changed\\.$`));
    assert.deepEqual(undoer.begun, []);
  }

  before(async () => {
    server = await standalone({ ...SETTINGS, ...SASL, extendedTypesEnabled: true });
    client = await connect();
  });
  beforeEach(() => (undoer = new Undoer(server)));
  after(() => server.stop());

  it("takes a whole line of history back from each value on it, or refuses the value", async () => {
    await create(OPEN, "/line");
    await createMany(client, "/line/", 300, 1);
    await withClient(server.address, {}, async (other) => {
      const transaction = other.raw.transaction();
      for (const name of await other.children("/line")) transaction.remove(`/line/${name}`);
      await new Promise((resolve) => transaction.commit(resolve));
      await other.remove("/line");
    });
    const bursts = new Bursts("/line");
    await survey(await inUse(), Infinity, bursts.add);
    const { operations, path, ...values } = bursts.after(0n).bursts.at(-1)!;
    assert.deepEqual([operations, Object.keys(values)], [{ delete: 301 }, ["time", "before", "session"]]);
    for (const to of [values.time, values.before]) {
      assert.equal((await undoer.undo(path, to)).made, 301, to);
      await deleteAll(path);
    }
    await assert.rejects(undoer.undo(path, values.session), /cannot show that moment/);
  });

  it("never writes a retired password below a tenant's top, from the logs or from a backup", async () => {
    const [retired, present] = [password("app", "retired"), password("app", "present")];
    const moment = await create(retired, "/app", "/app/in", "/app/in/kept", "/app/in/lost");
    const backup = scratchFolder("backup");
    cpSync(join(server.folder, "version-2"), join(backup, "version-2"), { recursive: true });
    const rotated = await setAcl(present, "/app/in", "/app/in/kept", "/app/in/lost", "/app");
    for (const to of [moment, "monday"]) {
      await client.remove("/app/in/lost");
      await undoer.undo("/app/in", to, { auth: "digest", backup });
      await deleteAll("/app");
      await undoer.undo("/app", to, { auth: "digest", backup });
    }
    const written = new Set<string>();
    for await (const { changes } of transactionsAfter(await inUse(), rotated))
      for (const change of changes)
        if ("acl" in change && /^\/app(?!.*counts)/.test(change.path)) written.add(JSON.stringify(change.acl[0]?.id));
    assert.deepEqual([...written], [JSON.stringify(present[0]!.id)]);
    assert.equal(await withClient(server.address, { digest: "app:present" }, (app) => app.read("/app/in/lost")), "");
  });

  it("writes no former principal, also for a moment in the middle of a change of principals", async () => {
    await create(principal("first"), "/krb", "/krb/in", "/krb/in/done", "/krb/in/left");
    const moment = await setAcl(principal("second"), "/krb/in", "/krb/in/done");
    for (const id of ["second", "third"])
      await setAcl(principal(id), "/krb/in", "/krb/in/done", "/krb/in/left", "/krb");
    await deleteAll("/krb/in");
    await undoer.undo("/krb/in", moment, { auth: "sasl" });
    for (const path of ["/krb/in/done", "/krb/in/left"]) assert.deepEqual(await aclOf(path), principal("third"));
  });

  it("offers a zxid that brings back what clients wrote between two tries, and keeps the first try's", async () => {
    await create(OPEN, "/tries");
    await createMany(client, "/tries/old-", 100, 1);
    const moment = client.lastZxid;
    await deleteAll("/tries");
    await assert.rejects(undoer.undo("/tries", moment, cutOffAfter(50)), /It stopped half way/);
    await createMany(client, "/tries/new-", 200, 1);
    const { before, deleted } = await undoer.undo("/tries", moment);
    const [first, second] = undoer.begun[0]!.tries;
    assert.deepEqual([deleted, second, undoer.begun[0]!.hasEnded], [200, before, true]);
    await undoer.undo("/tries", before, { key: "undo:back" });
    assert.equal((await client.children("/tries")).filter((name) => name.startsWith("new-")).length, 200);
    await undoer.undo("/tries", first!, { key: "undo:further" });
    await assert.rejects(client.read("/tries"), /NO_NODE/);
  });

  it("destroys no write that comes after the zxid that it offers, also when it loses its connection", async () => {
    const moment = await create(OPEN, "/busy", "/busy/set", "/busy/lost");
    await client.write("/busy/set", "mistake");
    await client.remove("/busy/lost");
    for (const path of ["/busy/later", "/busy/junk"]) await client.create(path);
    const undone = await undoer.undo("/busy", moment, {
      async asAdmin(work) {
        if (undoer.begun[0]) {
          for (const path of ["/busy/set", "/busy/later"]) await client.write(path, "meanwhile");
          await client.create("/busy/new", "meanwhile");
          await assert.rejects(server.asAdmin(work, cutOffAfter(3, 0).beforeCall), /cut off/);
        }
        return server.asAdmin(work);
      },
    });
    assert.deepEqual((await client.children("/busy")).sort(), ["later", "lost", "new", "set"]);
    for (const name of ["later", "new", "set"]) assert.equal(await client.read(`/busy/${name}`), "meanwhile");
    assert.deepEqual([undone.deleted, undone.made, undone.skipped], [1, 1, 2]);
  });

  it("has taken no right away, wherever it is cut off before its last writes", async () => {
    await create(OPEN, "/cut");
    await create([{ ...OPEN[0]!, perms: 1 }], "/cut/opened");
    await create(OPEN, "/cut/queue", "/cut/queue/n-0000000000", "/cut/queue/n-0000000001");
    const moment = await write((session) => session.createAndDelete("/cut/queue/n", OPEN, 1000));
    await setAcl(OPEN, "/cut/opened");
    for (let calls = 2; calls <= 7; calls++) {
      await deleteAll("/cut/queue");
      await assert.rejects(undoer.undo("/cut", moment, cutOffAfter(calls)), /It stopped half way/);
      assert.deepEqual([await aclOf("/cut/queue"), await aclOf("/cut/opened")], [OPEN, OPEN]);
    }
    assert.deepEqual([undoer.begun[0]?.tries.length, undoer.begun[0]?.hasEnded], [6, undefined]);
  });

  it("tells of its progress while it raises a counter", async () => {
    await create(OPEN, "/queue");
    await write((session) => Promise.all([1, 2, 3].map(() => session.createAndDelete("/queue/n", OPEN, 1000))));
    await client.create("/queue/n-", "", "PERSISTENT_SEQUENTIAL");
    const moment = client.lastZxid;
    await deleteAll("/queue");
    const told = new Set<string>();
    await undoer.undo("/queue", moment, { onProgress: (words) => told.add(words) });
    const counts = [...told].flatMap((words) => /^has made (\d+) of 3002 writes$/.exec(words)?.[1] ?? []).map(Number);
    assert.ok(counts.filter((count) => count > 2).length > 4 && counts.at(-1) === 3002, counts.join());
    assert.equal(await client.create("/queue/n-", "", "PERSISTENT_SEQUENTIAL"), "/queue/n-0000003001");
  });

  it("is refused under a quota that is one znode or one byte too low, and works under one that just fits", async () => {
    const limit = (quota: object) =>
      write((session) =>
        applyQuotas(session, [{ name: "full", auth: "open", principals: [], copyFrom: [], quota }], OPEN, {
          heapBytes: 2 ** 30,
          warn: assert.fail,
        }),
      );
    await create(OPEN, "/full", "/full/in");
    await createMany(client, "/full/in/", 8, 10);
    const moment = client.lastZxid;
    await deleteAll("/full/in");
    await client.create("/full/in", "a later value");
    await limit({ znodes: 9 });
    await assertRefused("/full/in", moment, /The quota of \/full allows 9 znodes, and the undo needs 10/);
    await limit({ bytes: 79 });
    await assertRefused("/full/in", moment, /allows 79 bytes, and the undo needs 80/);
    await limit({ znodes: 10, bytes: 80 });
    assert.equal((await undoer.undo("/full/in", moment)).made, 8);
  });

  it("reads from a real log the digests that vouch for an election", async () => {
    const same: boolean[] = [];
    let previous: Buffer | undefined;
    for await (const { tail, keepsDigest, changes } of transactionsAfter(await inUse(), 0n)) {
      if (keepsDigest && previous) same.push(previous.equals(tail));
      if (changes[0] && previous) assert.ok(!keepsDigest);
      previous = changes[0] && tail;
    }
    assert.deepEqual([...new Set(same)], [true]);
  });

  it("is refused for an ACL, a TTL or a size that the server no longer takes", async () => {
    await create(OPEN, "/was", "/was/acl", "/was/ttl", "/was/size");
    await create(principal("gone"), "/was/acl/x");
    await client.create("/was/size/x", Buffer.alloc(1_020_000));
    const moment = await write((session) => session.create("/was/ttl/x", null, OPEN, { ttl: 3_600_000n }));
    for (const kind of ["acl", "ttl", "size"]) await client.remove(`/was/${kind}/x`);
    await client.close();
    server.stop();
    server = await standalone({ ...SETTINGS, "jute.maxbuffer": 1_000_000 }, server.folder);
    undoer = new Undoer(server);
    await assertRefused("/was/acl", moment, /\/was\/acl\/x had an ACL of the scheme sasl.* set kerberos/);
    await assertRefused("/was/ttl", moment, /\/was\/ttl\/x had a TTL/);
    await assertRefused("/was/size", moment, /\/was\/size\/x held 1020000 bytes.*jute.maxbuffer/);
  });
});
