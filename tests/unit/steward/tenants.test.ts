import assert from "node:assert/strict";
import { handedOver } from "../../../components/common/zookeeper/acl";
import type { Acl, Session } from "../../../components/common/zookeeper/session";
import { applyTenants, type Sweeps } from "../../../components/in-cluster/steward/tenants/apply";

const digest = (id: string, perms = 31): Acl => ({ scheme: "digest", id, perms });
const toNewPassword = (...acl: Acl[]) => handedOver(acl, ({ id }) => id === "yarn:old", [digest("yarn:new")]);

describe("Handing a znode to a new password", () => {
  it("keeps YARN's fence: only the active ResourceManager may still create and delete", () => {
    const fence = digest("rm1:secret", 12);
    assert.deepEqual(toNewPassword(digest("yarn:old", 19), fence), [digest("yarn:new", 19), fence]);
  });

  it("names the new password once if it is there already", () => {
    assert.deepEqual(toNewPassword(digest("yarn:new"), digest("yarn:old")), [digest("yarn:new")]);
  });

  it("leaves alone a znode that the tenant did not own", () => {
    assert.deepEqual(toNewPassword(digest("other:secret")), [digest("other:secret")]);
  });
});

describe("An update", () => {
  const tenant = { name: "app", auth: "digest", principals: [], copyFrom: [], quota: "none" } as const;

  /** The tenant has no password file, so the ACL that it wants is empty. `version` counts the changes of its top's. */
  async function walks(acl: Acl[], version: number, occasion: string, before: Sweeps = {}) {
    const listed: string[] = [];
    const session = {
      acl: () => Promise.resolve({ acl, version }),
      setAcl: () => Promise.resolve(),
      children: (path: string) => Promise.resolve(listed.push(path) && []),
    };
    const setting = { heapBytes: 2 ** 30, warn: assert.fail };
    const { sweeps } = await applyTenants(session as unknown as Session, [tenant], occasion, before, setting);
    return { isWalked: listed.includes("/app"), sweeps };
  }

  it("does not walk the subtree of a tenant whose password has never changed", async () => {
    assert.deepEqual(await walks([], 1, "new"), { isWalked: false, sweeps: {} });
  });

  it("walks it at a rotation, at the next update, and then only for a new reconciledAt", async () => {
    const rotation = await walks([digest("app:old")], 2, "first");
    const next = await walks([], 3, "first", rotation.sweeps);
    const later = await walks([], 3, "first", next.sweeps);
    const asked = await walks([], 3, "second", later.sweeps);
    assert.deepEqual(
      [rotation, next, later, asked].map(({ isWalked }) => isWalked),
      [true, true, false, true],
    );
  });
});
