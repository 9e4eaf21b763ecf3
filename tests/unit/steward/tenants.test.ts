import assert from "node:assert/strict";
import { handedOver } from "../../../components/steward/ensemble/tenants";
import type { Acl } from "../../../components/steward/wire/session";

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
