import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { TOPICS } from "../../components/common/contract/failure";
import { generated } from "../../tools/generate";
import { blocksIn, commandsOf, PAGES, readPage, sectionsOf } from "../support/docs";
import { ROOT } from "../support/shell";

const anchors = (page: string) =>
  [...readPage(page).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe("the docs", () => {
  it("hold what `npm run generate` makes from the schema", async () => {
    for (const [path, text] of await generated())
      assert.equal(readFileSync(path, "utf8"), text, `${path} is out of date`);
  });

  it("have a runbook entry for every error of the steward's", () => {
    const entries = anchors("docs/runbook.md");
    assert.deepEqual(
      TOPICS.filter((topic) => !entries.includes(topic)),
      [],
    );
  });

  it("have no command that destroys data when it is pasted as it stands, beside a healthy ensemble", async () => {
    const DESTRUCTIVE = [
      /^kubectl .*exec .*zookeeper-\d.* (rm|mv|touch) .*/m,
      /^kubectl .*delete (pvc|pods?|statefulset|namespace)\b(?! zookeeper-N).*/m,
      /^pulumi config set .*recovery\.\w+\.members?\S* \d.*/m,
    ];
    const blocks = PAGES.flatMap((page) => blocksIn(readPage(page))).filter(({ language }) => language === "sh");
    assert.ok(blocks.length > 10);
    for (const { text } of blocks) {
      const commands = (await commandsOf(text)).map((words) => words.join(" ")).join("\n");
      for (const pattern of DESTRUCTIVE) assert.equal(pattern.exec(commands)?.[0], undefined);
    }
  });

  it("have four parts in each runbook entry, with a command to check and a command to fix", () => {
    const parts = /^\*\*Data at risk:[^]*^\*\*Check:[^]*```sh[^]*^\*\*Fix:[^]*```sh[^]*^\*\*Success:/m;
    const entries = [...sectionsOf("docs/runbook.md")];
    assert.ok(entries.length >= TOPICS.length);
    assert.deepEqual(
      entries.flatMap(([heading, text]) => (parts.test(text) ? [] : heading)),
      [],
    );
  });

  it("have no broken link, and the README leads to every page", () => {
    for (const page of PAGES) {
      assert.ok(
        page === "README.md" || readPage("README.md").includes(`(${page})`),
        `the README does not list ${page}`,
      );
      for (const [link, file, anchor] of readPage(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
        const target = file ? join(dirname(page), file) : page;
        assert.ok(
          existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor)),
          `${page} has the broken link ${link}`,
        );
      }
    }
  });
});
