import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { backupTable, parseListing, verify } from "../../../cli/backups/manifest";

const MANIFEST = {
  format: 1,
  name: "20260102T060000Z",
  time: "2026-01-02T06:00:00Z",
  zxid: "0x500000010",
  znodes: 12,
  zookeeperVersion: "3.9.5",
  bytes: 1536,
  sha256: createHash("sha256").update("data").digest("hex"),
};

describe("the backups command", () => {
  let folder: string;
  const verifyWith = (change: object, data = "data") => {
    writeFileSync(join(folder, "manifest.json"), JSON.stringify({ ...MANIFEST, ...change }));
    writeFileSync(join(folder, "data.tar.gz"), data);
    return verify(folder);
  };

  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "backups-"))));
  afterEach(() => rmSync(folder, { recursive: true }));

  it("lists backups by their folders' names, even one whose manifest is unreadable", () => {
    assert.equal(
      backupTable(parseListing(`torn\t{"format":\nrenamed\t${JSON.stringify(MANIFEST)}\n`)),
      [
        "NAME     TIME                  ZXID         ZNODES  SIZE   ZOOKEEPER",
        "torn     unreadable            -            -       -      -",
        "renamed  2026-01-02T06:00:00Z  0x500000010  12      1.5Ki  3.9.5",
      ].join("\n"),
    );
  });

  it("accepts a copy that matches its manifest", async () => {
    assert.deepEqual(await verifyWith({}), MANIFEST);
  });

  it("refuses a folder that holds no backup, a damaged one, or one of another format", async () => {
    await assert.rejects(verify(folder), /has no manifest.json. Name a folder that export wrote/);
    await assert.rejects(verifyWith({}, "date"), /is damaged/);
    await assert.rejects(verifyWith({ format: 2 }), /cannot be read: format: /);
  });

  it("refuses a name that is a path, hidden, or the word latest", async () => {
    for (const name of ["../data", ".partial", "latest"]) await assert.rejects(verifyWith({ name }), /read: name: /);
  });
});
