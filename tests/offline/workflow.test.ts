import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { fetched, fetchParts } from "../support/fetched";
import { ROOT, run } from "../support/shell";

interface Workflow {
  on: object;
  concurrency: object;
  jobs: Record<string, { if?: string; needs?: string; environment?: string }>;
}

const FILE = ".github/workflows/pulumi.yml";
const { jobs, ...workflow } = parse(readFileSync(join(ROOT, FILE), "utf8")) as Workflow;

describe("the GitHub workflow", () => {
  it("passes actionlint, as the one for kind does", async () => {
    await fetchParts("actionlint");
    assert.equal(
      await run(fetched("actionlint", "conda/bin/actionlint"), [FILE, ".github/workflows/kind.yml"], { cwd: ROOT }),
      "",
    );
  });

  it("gives secrets only to jobs that a fork's pull request cannot start", () => {
    assert.deepEqual(workflow.on, { pull_request: null, push: { branches: ["main"] } });
    assert.doesNotMatch(JSON.stringify(workflow), /secrets\./);
    const trusted = Object.entries(jobs).filter(([, job]) => /secrets\.|"write"/.test(JSON.stringify(job)));
    assert.deepEqual(Object.fromEntries(trusted.map(([name, job]) => [name, job.if])), {
      preview:
        "github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository",
      dev: "github.event_name == 'push'",
      prod: "github.event_name == 'push'",
    });
  });

  it("refreshes before each update, so that a green one has met the spec", () => {
    assert.deepEqual(JSON.stringify(jobs).match(/pulumi up \S+/g), ["pulumi up --refresh", "pulumi up --refresh"]);
  });

  it("tests first, deploys dev before prod, and lets one merge finish before the next starts", () => {
    assert.deepEqual([jobs.preview?.needs, jobs.dev?.needs, jobs.prod?.needs], ["test", "test", "dev"]);
    assert.deepEqual(workflow.concurrency, {
      group: "${{ github.workflow }}-${{ github.ref }}",
      "cancel-in-progress": "${{ github.event_name == 'pull_request' }}",
    });
  });
});
