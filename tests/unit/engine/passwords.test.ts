import assert from "node:assert/strict";
import { passwordProblems } from "../../../components/pulumi-program/engine/passwords";

const problems = (passwords: unknown) =>
  passwordProblems("tenantPasswords", passwords, ["hdfs"])
    .map(({ key, message }) => `${key}: ${message}`)
    .join("\n");

describe("A password of one's own", () => {
  it("may hold colons, quotes and dollars", () => {
    assert.equal(problems({ hdfs: 'a:"b"$(c)' }), "");
  });

  it("is refused if Hadoop would misread it, without being shown", () => {
    for (const hdfs of ["hunter,2", "hunter 2", "hunter${2}", "hunter2\n", "hunteré", "", 2]) {
      assert.match(problems({ hdfs }), /^tenantPasswords.hdfs: is not a password that Hadoop can read/);
      assert.doesNotMatch(problems({ hdfs }), /hunter/);
    }
  });

  it("is refused without a tenant that uses it", () => {
    assert.match(problems({ hbase: "hunter2" }), /^tenantPasswords.hbase: names no tenant whose auth is digest/);
    assert.match(problems("hunter2"), /^tenantPasswords: is not a map\. Set it with: pulumi config set --secret/);
  });
});
