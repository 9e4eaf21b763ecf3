import assert from "node:assert/strict";
import { PORTS } from "../../../components/common/contract/names";
import { memberFiles } from "../../../components/pulumi-program/member-files/files";
import { specOf } from "../../support/spec";

describe("the private server that copies a founder's data", () => {
  it("listens on none of the member's ports, so no probe takes it for the member", () => {
    const port = /PRIVATE_PORT=(\d+)/.exec(memberFiles(specOf({}))["constants.sh"] ?? "")?.[1];
    assert.ok(port);
    assert.equal(Object.values(PORTS).includes(Number(port)), false);
  });
});
