import assert from "node:assert/strict";
import { siteXml, siteXmlFiles } from "../../../components";

describe("site XML", () => {
  it("escapes markup, and is the same in whatever order the properties come", () => {
    const xml = siteXml({ b: "<a> & ${b}", a: "1" });
    assert.equal(xml, siteXml({ a: "1", b: "<a> & ${b}" }));
    assert.match(xml, /<name>a<\/name>.*<name>b<\/name>\s*<value>&lt;a&gt; &amp; \$\{b\}<\/value>/s);
  });

  it("refuses a character that XML cannot hold, without showing the value", () => {
    for (const character of ["\0", "\x1b", "\ud800", "\uffff"]) {
      assert.throws(() => siteXml({ auth: `secret${character}` }), {
        message: 'The property "auth" has a character that XML cannot hold. Remove it.',
      });
    }
  });

  it("merges layers property by property, and the last one wins", () => {
    const files = siteXmlFiles({ "core-site": { a: "1", b: "1" } }, { "core-site": { b: "2" }, "hdfs-site": {} });
    assert.deepEqual(files, { "core-site.xml": siteXml({ a: "1", b: "2" }), "hdfs-site.xml": siteXml({}) });
  });
});
