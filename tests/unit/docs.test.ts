import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { TOPICS } from "../../components/common/contract/failure";
import { generated } from "../../tools/generate";
import { ROOT, run, scratchFolder } from "../support/shell";

const read = (path: string) => readFileSync(path, "utf8");
const pages = ["README.md", "CHANGELOG.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith(".md"),
);
const anchors = (path: string) =>
  [...read(path).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe("the docs", () => {
  it("hold what `npm run generate` makes from the schema", async () => {
    for (const [path, text] of await generated()) assert.equal(read(path), text, `${path} is out of date`);
  });

  it("have a runbook entry for every error of the steward's", () => {
    const entries = anchors(join(ROOT, "docs/runbook.md"));
    assert.deepEqual(
      TOPICS.filter((topic) => !entries.includes(topic)),
      [],
    );
  });

  it("have no command that destroys data when it is pasted as it stands, beside a healthy ensemble", async () => {
    // No program runs. Each command is only printed, and kubectl answers as for three members.
    const prelude = `PATH=/nowhere; exec 3>&1
      command_not_found_handle() {
        echo "$*" >&3
        case "$*" in *"get pods"*) echo pod/zookeeper-{0,1,2} ;; *spec.replicas*) echo 3 ;; esac
      }`;
    const DESTRUCTIVE = [
      /^kubectl .*exec .*zookeeper-\d.* (rm|mv|touch) .*/m,
      /^kubectl .*delete (pvc|pods?|statefulset|namespace)\b(?! zookeeper-N).*/m,
      /^pulumi config set .*recovery\.\w+\.members?\S* \d.*/m,
    ];
    const blocks = pages.flatMap((page) => [...read(join(ROOT, page)).matchAll(/```sh\n([^]*?)```/g)]);
    assert.ok(blocks.length > 10);
    const cwd = scratchFolder("docs");
    for (const [, block] of blocks) {
      const commands = await run("bash", ["-c", `${prelude}\n${block}\ntrue`], { cwd });
      for (const pattern of DESTRUCTIVE) assert.equal(pattern.exec(commands)?.[0], undefined);
    }
  });

  it("have no broken link, and the README leads to every page", () => {
    for (const page of pages) {
      assert.ok(
        page === "README.md" || read(join(ROOT, "README.md")).includes(`(${page})`),
        `the README does not list ${page}`,
      );
      for (const [link, file, anchor] of read(join(ROOT, page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
        const target = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
        assert.ok(
          existsSync(target) && (!anchor || anchors(target).includes(anchor)),
          `${page} has the broken link ${link}`,
        );
      }
    }
  });
});
