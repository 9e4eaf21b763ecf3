// Tenants that meet znodes which were there before them, on a real server.
import assert from "node:assert/strict";
import { aclText, digestId, OPEN } from "../../components/common/zookeeper/acl";
import type { Acl } from "../../components/common/zookeeper/session";
import { applyTenants, closeTenant } from "../../components/in-cluster/steward/tenants/apply";
import { withClient } from "../support/client";
import { goalOf } from "../support/fake-kube";
import { failure } from "../support/shell";
import { standalone } from "../support/standalone";

const PRIVATE = [{ scheme: "digest", id: digestId("owner", "password"), perms: 31 }];
const READABLE = [...PRIVATE, { scheme: "world", id: "anyone", perms: 1 }];

describe("a tenant that meets existing znodes", () => {
  let server: Awaited<ReturnType<typeof standalone>>;
  before(async () => (server = await standalone({})));
  after(() => server.stop());
  beforeEach(() => server.asAdmin((session) => session.setAcl("/", OPEN)));

  const create = (znodes: Record<string, Acl[]>) =>
    server.asAdmin(async (session) => {
      for (const [path, acl] of Object.entries(znodes)) await session.create(path, Buffer.from(path), acl);
    });
  const aclsOf = (...paths: string[]) =>
    server.asAdmin((session) => Promise.all(paths.map(async (path) => aclText((await session.acl(path)).acl))));
  const tops = () => server.asAdmin((session) => session.children("/"));

  /** Resolves to its warnings. */
  async function update(tenants: object) {
    const warnings: string[] = [];
    const warn = (warning: string) => void warnings.push(warning);
    await server.asAdmin((session) =>
      applyTenants(session, goalOf({ tenants }).tenants, "now", {}, { heapBytes: 2 ** 30, warn }),
    );
    return warnings.join("\n");
  }

  it("leaves a private subtree private in every update, until the config says auth: open", async () => {
    await create({ "/hbase": READABLE, "/hbase/tokens": PRIVATE });
    for (const round of ["first", "second"]) {
      const warnings = await update({ hbase: {} });
      assert.deepEqual(await aclsOf("/hbase", "/hbase/tokens"), [aclText(READABLE), aclText(PRIVATE)], round);
      assert.match(warnings, /^tenants.hbase.auth: .*\/hbase .* Set auth: open/);
    }
    assert.equal(await update({ hbase: { auth: "open" } }), "");
    assert.deepEqual(await aclsOf("/hbase", "/hbase/tokens"), [aclText(OPEN), aclText(OPEN)]);
  });

  it("copies private znodes into an open subtree only under auth: open", async () => {
    await create({ "/tokens": OPEN, "/tokens/key": PRIVATE });
    const message = await failure(update({ hive: { copyFrom: "/tokens" } }));
    assert.match(message, /tenants.hive.copyFrom: \/tokens\/key is private.* Set auth: open/);
    assert.equal((await tops()).includes("hive"), false);
    await update({ hive: { copyFrom: "/tokens", auth: "open" } });
    assert.deepEqual(await aclsOf("/hive/tokens/key"), [aclText(OPEN)]);
  });

  it("refuses copyFrom into a subtree that exists, before any tenant has changed", async () => {
    await create({ "/state": OPEN, "/hive-2": OPEN });
    const tenants = { "hive-1": {}, "hive-2": { copyFrom: "/state" } };
    assert.match(await failure(update(tenants)), /tenants.hive-2.copyFrom: \/state cannot be copied.*\/hive-2 exists/);
    await create({ "/hive-2/state": OPEN });
    assert.match(await failure(update(tenants)), /\/state cannot be copied/);
    assert.equal((await tops()).includes("hive-1"), false);
  });

  it("refuses a path that is added to copyFrom later, and warns of an original until it is deleted", async () => {
    await create({ "/first": OPEN, "/second": OPEN });
    assert.equal(await update({ "hive-3": { copyFrom: "/first" } }), "");
    assert.match(await failure(update({ "hive-3": { copyFrom: "/first, /second" } })), /\/second cannot be copied/);
    assert.match(await update({ "hive-3": { copyFrom: "/first" } }), /\/first is not copied in this update/);
    await server.asAdmin((session) => session.delete("/first"));
    assert.equal(await update({ "hive-3": { copyFrom: "/first" } }), "");
  });

  const remove = (name: string, auth: "open" | "digest") =>
    server.asAdmin((session) => closeTenant(session, { name, auth }));

  it("loses every znode when it is removed, and has each with its own rights when it is added again", async () => {
    await update({ "hive-5": {} });
    const znodes = { "/hive-5/open": OPEN, "/hive-5/open/readable": READABLE, "/hive-5/private": PRIVATE };
    await create(znodes);
    // The second time is as after a steward that was killed.
    for (const round of ["first", "second"]) {
      await remove("hive-5", "open");
      await withClient(server.address, { digest: "owner:password" }, async (client) => {
        for (const path of ["/hive-5", ...Object.keys(znodes)])
          await assert.rejects(client.read(path), /NO_AUTH/, round);
      });
    }
    assert.equal(await update({ "hive-5": {} }), "");
    assert.deepEqual(await aclsOf("/hive-5", ...Object.keys(znodes)), [OPEN, ...Object.values(znodes)].map(aclText));
  });

  it("leaves a subtree alone on its removal, if it had never taken that over", async () => {
    await create({ "/hive-6": PRIVATE });
    await update({ "hive-6": {} });
    await remove("hive-6", "open");
    assert.deepEqual(await aclsOf("/hive-6"), [aclText(PRIVATE)]);
  });

  it("does not open, by its default, what a removed tenant of its name had kept private", async () => {
    await create({ "/hive-7": [{ scheme: "digest", id: digestId("hive-7", "password"), perms: 31 }] });
    await remove("hive-7", "digest");
    assert.match(await update({ "hive-7": {} }), /^tenants.hive-7.auth: /);
    await withClient(server.address, { digest: "hive-7:password" }, (client) =>
      assert.rejects(client.read("/hive-7"), /NO_AUTH/),
    );
  });

  it("gives nobody a right to a root that was locked by hand, neither as it comes nor as it goes", async () => {
    await server.asAdmin((session) => session.setAcl("/", PRIVATE));
    for (const tenants of [{ "hive-4": {} }, {}]) {
      await update(tenants);
      assert.deepEqual(await aclsOf("/"), [aclText(PRIVATE)]);
    }
  });

  it("takes the right to create from everybody at a root that has other entries too", async () => {
    await server.asAdmin((session) => session.setAcl("/", [...PRIVATE, ...OPEN]));
    await update({ "hive-4": {} });
    assert.deepEqual(await aclsOf("/"), [aclText(READABLE)]);
  });
});
