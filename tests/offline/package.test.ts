import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ComponentProvider } from "@pulumi/pulumi/provider/experimental";
import { ZooKeeperEnsemble } from "../../components";
import { sectionsOf } from "../support/docs";
import { fetched, fetchParts } from "../support/fetched";
import { failure, ROOT, run } from "../support/shell";

describe("the package", () => {
  before(() => fetchParts("projects"));
  const installed = (project: string) => fetched("projects", project, "node_modules/pulumi-zookeeper");

  it("is the same from npm pack and from a git URL, and brings no Pulumi of its own", () => {
    const files = (project: string) => readdirSync(installed(project), { recursive: true, encoding: "utf8" }).sort();
    assert.deepEqual(files("cloned"), files("packed"));
    assert.ok(files("packed").includes("dist/components/in-cluster/scripts/start.sh"));
    assert.deepEqual(
      files("packed").filter((name) => /@pulumi|^(tests|sandbox|Pulumi\.)/.test(name)),
      [],
    );
  });

  it("installs what its build needs in a clone, also under NODE_ENV=production", async () => {
    const options = { cwd: ROOT, env: { NODE_ENV: "production" } };
    assert.match(await run("npm", ["ls", "--depth=0", "--parseable"], options), /node_modules\/tsx$/m);
  });

  it("holds the steward ready-made, so that its users need no esbuild", async () => {
    const cwd = fetched("projects", "packed");
    assert.equal(existsSync(join(cwd, "node_modules/esbuild")), false);
    const built = join(installed("packed"), "dist/components/pulumi-program/manifests/programs.js");
    assert.match(
      await run("node", ["-p", "require(process.argv[1]).program('steward')", built]),
      /Bootstrapping a new/,
    );
  });

  it("has types that bring none of zod's into a consumer's build", async () => {
    const types = join(installed("packed"), "dist/components/index.d.ts");
    const flags = ["--listFilesOnly", "--module", "nodenext", types];
    const files = await run("npx", ["--no", "--", "tsc", ...flags], { cwd: fetched("projects", "packed") });
    assert.match(files, /dist\/components\/pulumi-program\/spec\/args\.d\.ts/);
    assert.doesNotMatch(files, /node_modules\/(zod|kubernetes-types)\//);
  });

  it("has a command whose every part explains itself, and refuses what it does not know in one line", async () => {
    const command = (...args: string[]) =>
      run("npx", ["--no", "--", "pulumi-zookeeper", ...args], { cwd: fetched("projects", "packed") });
    for (const name of ["status", "shell", "top", "backups", "halt", "bundle"]) {
      assert.match(await command(name, "--help"), new RegExp(`^Usage: pulumi-zookeeper ${name} .*--namespace`, "s"));
    }
    assert.match(await failure(command("stats")), /unknown command 'stats'\n\(Did you mean status\?\)/);
    assert.match(await failure(command("status")), /\nerror: Name a stack, or give --namespace\.\n/);
  });

  it("has a command that prints the version of the changelog's newest entry", async () => {
    const cwd = fetched("projects", "packed");
    const [newest] = sectionsOf("CHANGELOG.md").keys();
    assert.equal(await run("npx", ["--no", "--", "pulumi-zookeeper", "--version"], { cwd }), newest);
  });

  it("registers nothing when it is imported, as an ES module too", async () => {
    const program = `
      import { runtime } from "@pulumi/pulumi";
      await runtime.setMocks({ newResource: ({ type }) => console.log(type), call: () => ({}) });
      const { ZooKeeperEnsemble, referToEnsemble, siteXml } = await import("pulumi-zookeeper");
      console.log([ZooKeeperEnsemble, referToEnsemble, siteXml].map((value) => typeof value).join());`;
    const output = await run("node", ["--input-type=module", "-e", program], { cwd: fetched("projects", "packed") });
    assert.equal(output, "function,function,function");
  });

  it("gives the SDK's schema analyzer every key as an input, and every output", async () => {
    const provider = new ComponentProvider({ name: "zookeeper", dirname: ROOT, components: [ZooKeeperEnsemble] });
    type Resource = { inputProperties: object; properties: object; requiredInputs?: string[] };
    const { resources } = JSON.parse(await provider.getSchema()) as { resources: Record<string, Resource> };
    const {
      inputProperties,
      properties,
      requiredInputs = [],
    } = resources["zookeeper:index:ZooKeeperEnsemble"] ?? assert.fail("the component is missing");

    const keys = readFileSync(join(ROOT, "docs/stack.schema.json"), "utf8").match(/(?<="zookeeper:)\w+(?=": )/g);
    assert.deepEqual(Object.keys(inputProperties).sort(), keys?.sort());
    assert.deepEqual(requiredInputs, []);
    const exported = /export const \{(.*?)\}/s.exec(readFileSync(join(ROOT, "index.ts"), "utf8"))?.[1]?.match(/\w+/g);
    assert.deepEqual(Object.keys(properties).sort(), exported?.sort());
  });
});
