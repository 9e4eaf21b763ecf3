import assert from "node:assert/strict";
import { handOverFor, type Top } from "../../../components/common/undo/owners";
import { closed } from "../../../components/common/zookeeper/closed-acl";
import type { Acl } from "../../../components/common/zookeeper/session";

/** Entries as `scheme:id`, with `=PERMS` unless they have every right. */
const aclOf = (text: string): Acl[] =>
  text.split(" ").map((entry) => {
    const [, scheme = "", id = "", perms = "31"] = /^(\w+):([^=]+)(?:=(\d+))?$/.exec(entry)!;
    return { scheme, id, perms: Number(perms) };
  });
const [OLD, NEXT, NEW, OPEN] = ["digest:app:old", "digest:app:next", "digest:app:new", "world:anyone"];

function assertWrites(auth: Top["auth"], tops: string[], had: string, gets: string, path = "/app/a") {
  assert.deepEqual(handOverFor({ name: "app", auth, acls: tops.map(aclOf) })?.(path, aclOf(had)), aclOf(gets));
}

describe("the ACLs that an undo writes", () => {
  it("name the present password, with the rights of the retired one, and keep other entries", () => {
    assertWrites("digest", [OLD, NEW], `${OLD}=19 digest:rm1:fence=12`, `${NEW}=19 digest:rm1:fence=12`);
    assertWrites("digest", [OLD, NEW], OLD, NEW, "/app");
  });

  it("name both passwords while both are accepted", () => {
    assertWrites("digest", [`${NEW} ${OLD}`], OLD, `${NEW} ${OLD}`);
  });

  it("name no former principal, also for a moment in the middle of a change", () => {
    assertWrites("sasl", ["sasl:a", "sasl:c"], `sasl:a ${OPEN}=1`, `sasl:c ${OPEN}=1`);
    assertWrites("sasl", ["sasl:a", "sasl:b", "sasl:c"], "sasl:b", "sasl:c");
    assertWrites("sasl", ["sasl:a", "sasl:a sasl:b", "sasl:c"], "sasl:a sasl:b", "sasl:c");
    assertWrites("digest", [OLD, NEW], NEXT, NEW);
  });

  it("give a removed tenant no access, and one that was added again all of it", () => {
    const [old, open] = [aclOf(OLD), aclOf(OPEN)];
    const whileRemoved = handOverFor({ name: "app", acls: [old, closed(old)] })!;
    assert.deepEqual([whileRemoved("/app/a", old), whileRemoved("/app/b", open)], [closed(old), closed(open)]);
    const afterwards = handOverFor({ name: "app", auth: "digest", acls: [closed(old), aclOf(NEW)] })!;
    assert.deepEqual([afterwards("/app/a", closed(old)), afterwards("/app/b", closed(open))], [aclOf(NEW), open]);
  });

  it("follow a change of auth", () => {
    assertWrites("sasl", [OLD, "sasl:a"], OLD, "sasl:a");
    assertWrites("digest", ["sasl:a", NEW], "sasl:a", NEW);
    assertWrites("digest", [OPEN, NEW], OPEN, NEW);
    assertWrites("digest", [OLD, OPEN, NEW], OPEN, NEW);
    assertWrites("open", [OLD, OPEN], OLD, OPEN);
  });

  it("stay as they were if the owners are the same, or if the top is no tenant's", () => {
    assertWrites("sasl", ["sasl:a sasl:b", "sasl:a sasl:b"], "sasl:a sasl:b=1", "sasl:a sasl:b=1");
    assertWrites("open", [OPEN, OPEN], "digest:app:own", "digest:app:own");
    assertWrites(undefined, ["sasl:a", OPEN], "sasl:a", "sasl:a", "/app");
  });

  it("name the last password of a tenant that has left the config", () => {
    assertWrites(undefined, [OLD, NEW], OLD, NEW);
  });

  it("are never handed to whoever was put on the top by mistake", () => {
    assertWrites("digest", [OLD, NEW, `${OPEN}=1`], OLD, NEW);
    assertWrites("sasl", ["sasl:a", OPEN, "sasl:a"], `sasl:a ${OPEN}=1`, `sasl:a ${OPEN}=1`);
    for (const mistake of [OPEN, "sasl:a"])
      assert.equal(handOverFor({ name: "app", auth: "digest", acls: [OLD, mistake].map(aclOf) }), undefined);
  });
});
