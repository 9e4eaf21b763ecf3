// The tenants' quotas, on a real server and with ZooKeeper's own `setquota`.
import assert from "node:assert/strict";
import { defaultQuota } from "../../components/common/contract/heap";
import { MiB } from "../../components/common/values/quantity";
import { OPEN } from "../../components/common/zookeeper/acl";
import { quotasIn } from "../../components/common/zookeeper/metrics";
import { applyQuotas } from "../../components/in-cluster/steward/tenants/quotas";
import { fourLetters, withClient } from "../support/client";
import { goalOf } from "../support/fake-kube";
import { createMany, flood } from "../support/faults";
import { standalone } from "../support/standalone";

const OURS = [...OPEN, { scheme: "digest", id: "steward:locked", perms: 1 }];
const [SMALL, LARGE] = [36 * MiB, 64 * MiB];

describe("a tenant's quota", () => {
  let server: Awaited<ReturnType<typeof standalone>>;
  let name = "";
  let count = 0;
  before(async () => (server = await standalone({ enforceQuota: true, "4lw.commands.whitelist": "*" })));
  after(() => server.stop());
  beforeEach(() => server.asAdmin((session) => session.create(`/${(name = `app-${count++}`)}`, null, OPEN)));

  /** Resolves to its warnings. */
  async function update(heapBytes: number, tenant: object | null = {}, more = {}) {
    const warnings: string[] = [];
    const { tenants } = goalOf({ tenants: tenant && { [name]: tenant }, ...more });
    const warn = (warning: string) => void warnings.push(warning);
    await server.asAdmin((session) => applyQuotas(session, tenants, OURS, { heapBytes, warn }));
    return warnings.join("\n");
  }

  async function limits() {
    const quota = quotasIn(await fourLetters(server.address, "mntr")).find(({ tenant }) => tenant === name);
    return quota && { znodes: quota.znodes.limit, bytes: quota.bytes.limit };
  }

  const fill = (znodes: number, bytes: number) =>
    withClient(server.address, {}, (client) => createMany(client, `/${name}/held-`, znodes, bytes));
  const floodWith = (bytes: number) => withClient(`${server.address}/${name}`, {}, (client) => flood(client, bytes, 1));

  it("follows from the heap, for each limit that the config leaves out", async () => {
    for (const heap of [SMALL, LARGE]) {
      assert.equal(await update(heap), "");
      assert.deepEqual(await limits(), defaultQuota(heap));
    }
    await update(SMALL, { quota: { znodes: 7 } });
    assert.deepEqual(await limits(), { ...defaultQuota(SMALL), znodes: 7 });
  });

  it("is lifted by `none`, by enforceQuota: false, and with the tenant", async () => {
    for (const lifted of [[{ quota: "none" }], [{}, { settings: { enforceQuota: false } }], [null]] as const) {
      await update(SMALL);
      await update(SMALL, ...(lifted as unknown as [object]));
      assert.deepEqual(await limits(), { znodes: undefined, bytes: undefined });
    }
  });

  for (const bytes of [0, 50_000]) {
    it(`stops a flood of znodes of ${bytes} bytes, which gains no room from the next update`, async () => {
      await update(SMALL);
      await floodWith(bytes);
      assert.equal(await update(SMALL), "");
      assert.deepEqual(await limits(), defaultQuota(SMALL));
    });
  }

  it("leaves room for a tenant that held more before there was a default, and says how much memory it needs", async () => {
    await fill(1000, 100_000);
    const warning = await update(SMALL);
    assert.match(warning, /^tenants.app-\d+.quota: the tenant holds 1001 znodes and 95.4Mi of data, .* 1Mi of data\./);
    assert.match(warning, /Set resources.limits.memory to 768Mi or more/);
    assert.deepEqual(await limits(), { ...defaultQuota(SMALL), bytes: 125_000_000 });
    assert.ok((await floodWith(100_000)) >= 249);
    assert.notEqual(await update(SMALL), "");
    assert.equal((await limits())?.bytes, 125_000_000);
    await server.cli("deleteall", `/${name}`);
  });

  it("leaves room under a smaller heap, and becomes the default once the tenant has shrunk", async () => {
    await update(LARGE);
    await fill(4000, 0);
    assert.match(await update(SMALL), /holds 4001 znodes/);
    assert.equal((await limits())?.znodes, 5002);
    await server.asAdmin((session) =>
      Promise.all(Array.from({ length: 3000 }, (_, index) => session.delete(`/${name}/held-${index}`))),
    );
    assert.equal(await update(SMALL), "");
    assert.deepEqual(await limits(), defaultQuota(SMALL));
  });

  it("keeps a limit that was changed by hand, until the config sets that limit or it is deleted", async () => {
    await update(SMALL);
    await server.cli("setquota", "-B", "1000", `/${name}`);
    await update(LARGE);
    assert.deepEqual(await limits(), { ...defaultQuota(LARGE), bytes: 1000 });
    await update(LARGE, { quota: "none" });
    assert.deepEqual(await limits(), { znodes: undefined, bytes: 1000 });
    await update(LARGE, { quota: { bytes: 2000 } });
    assert.equal((await limits())?.bytes, 2000);
    await server.cli("delquota", `/${name}`);
    await update(LARGE);
    assert.deepEqual(await limits(), defaultQuota(LARGE));
  });

  it("stops all growth with the runbook's two commands, and still allows deletes", async () => {
    await update(SMALL);
    await fill(2, 10);
    await server.cli("setquota", "-N", "1", `/${name}`);
    await server.cli("setquota", "-B", "0", `/${name}`);
    await withClient(`${server.address}/${name}`, {}, async (client) => {
      await assert.rejects(client.create("/more"), /QUOTA_EXCEEDED/);
      await assert.rejects(client.write("/held-0", "more than ten bytes"), /QUOTA_EXCEEDED/);
      await client.remove("/held-1");
      assert.deepEqual(await client.children("/"), ["held-0"]);
    });
  });

  it("adds no default to a quota that was made by hand", async () => {
    await server.cli("setquota", "-N", "50", `/${name}`);
    await update(SMALL);
    assert.deepEqual(await limits(), { znodes: 50, bytes: undefined });
  });

  it("takes up the quota of a release that had no default", async () => {
    const znodes = {
      "": "",
      "/zookeeper_limits": "count=-1,bytes=-1=;byteHardLimit=-1;countHardLimit=9",
      "/zookeeper_stats": "count=0,bytes=0",
    };
    await server.asAdmin(async (session) => {
      for (const [leaf, data] of Object.entries(znodes))
        await session.create(`/zookeeper/quota/${name}${leaf}`, Buffer.from(data), OURS);
    });
    await update(SMALL);
    assert.deepEqual(await limits(), defaultQuota(SMALL));
  });
});
