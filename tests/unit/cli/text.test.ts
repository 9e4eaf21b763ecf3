import assert from "node:assert/strict";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { mock } from "node:test";
import { withProgress } from "../../../cli/backups/progress";
import { redacted } from "../../../cli/bundle";
import { commandLine } from "../../../cli/shell";
import { scratchFolder, until } from "../../support/shell";

describe("the command's text", () => {
  afterEach(() => mock.restoreAll());

  it("keeps each word of a shell command one word, or refuses it", () => {
    assert.equal(
      commandLine(["set", "/a", "two words", "", '"quoted"', "it's"]),
      `set /a "two words" "" '"quoted"' it's`,
    );
    for (const word of ["one\ndeleteall /", `"it's so"`]) assert.throws(() => commandLine([word]), /cannot take/);
  });

  it("leaves a znode's data, its ACL's digest and a setting's password out of a bundle", () => {
    const log = [
      "2026-01-02 03:04:05,678 DEBUG Request: data=first",
      "  second",
      "2026-01-02 03:04:05,679 ERROR DataTree: First digest mismatch on txn: 1,2,3",
      ", '/lock,#7468697264,v{s{31,s{'digest,'hdfs:fourth=}}},F,1",
      JSON.stringify("ssl.keyStore.password=fifth word\ntickTime=500"),
    ];
    const text = redacted(log.join("\n"));
    assert.doesNotMatch(text, /first\n|second|7468697264|fourth|fifth|word\\n/);
    assert.match(text, /First digest mismatch.*\/lock.*tickTime=500/s);
  });

  it("says how far a copy has come", async () => {
    const said = mock.method(console, "error", () => undefined).mock;
    const file = withProgress(createWriteStream(join(scratchFolder("copy"), "file")), 4096, 1);
    file.write(Buffer.alloc(1024));
    await until("progress", () => said.calls.some((call) => call.arguments[0] === "Copied 1Ki of 4Ki"), 5);
    file.end();
  });
});
