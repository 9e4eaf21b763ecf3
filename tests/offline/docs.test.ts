// Gives every command and every piece of config in the manual to the program that would read it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseYaml, parseAllDocuments } from "yaml";
import { parse } from "../../components/pulumi-program/spec/parse";
import { schema, SECRET_KEYS } from "../../components/pulumi-program/spec/schema";
import { commandFile } from "../support/commands";
import { blocksIn, commandsOf, PAGES, readPage, spansIn } from "../support/docs";
import type { Config } from "../support/ensemble";
import { fetched, fetchParts, sandboxPart } from "../support/fetched";
import { failure, ROOT, run, scratchFolder } from "../support/shell";

const blocks = PAGES.flatMap((page) => blocksIn(readPage(page)).map((block) => ({ page, ...block })));
const spans = [...new Set(PAGES.flatMap((page) => spansIn(readPage(page))))];
const written = (language: string) => blocks.filter((block) => block.language === language).map(({ text }) => text);

const scripts = [
  ...written("sh").map((text) => text.replace("N,N,N", "0,1,2").replace(/ N$/gm, " 1")),
  ...written("console").flatMap((text) => text.match(/(?<=^\$ ).*/gm) ?? []),
  ...spans.filter((span) => /^(npm|npx|kubectl|pulumi) \w/.test(span)),
];

function assertValid(stackConfig: Config) {
  const keys = Object.entries(stackConfig).flatMap(([key, value]) => {
    const [, own] = /^zookeeper:(.*)/.exec(key) ?? [];
    assert.ok(own ?? key.startsWith("kubernetes:"), `${key} lacks its project's name`);
    return own && !(own in SECRET_KEYS) ? [[own, value] as const] : [];
  });
  assert.deepEqual(parse(Object.fromEntries(keys)).problems, undefined, JSON.stringify(stackConfig));
}

describe("the manual's commands and config", () => {
  const cwd = scratchFolder("manual");
  // No program that runs here can find a cluster, or a stack of the developer's.
  const env = {
    ...{ KUBECONFIG: join(cwd, "missing"), PULUMI_HOME: cwd, PULUMI_BACKEND_URL: `file://${cwd}` },
    ...{ PULUMI_CONFIG_PASSPHRASE: "test", PULUMI_SKIP_UPDATE_CHECK: "true" },
  };
  let programs: Record<"kubectl" | "pulumi", string>;
  let byScript: string[][][];

  /** The arguments of each distinct command that begins with these words. */
  function callsOf(prefix: string) {
    const lines = byScript.flat().filter((words) => words.join(" ").startsWith(`${prefix} `));
    assert.ok(lines.length > 0, `the manual has no ${prefix}`);
    return [...new Map(lines.map((words) => [words.join(), words.slice(prefix.split(" ").length)])).values()];
  }

  before(async () => {
    await fetchParts("projects");
    programs = {
      kubectl: await sandboxPart("kubernetes-*/client/kubectl"),
      pulumi: await sandboxPart("pulumi-*/bin/pulumi"),
    };
    byScript = [];
    for (const script of new Set(scripts)) byScript.push(await commandsOf(script));
  });

  it("are in languages that a test reads", () => {
    // tests/extra/clients.test.ts runs the other languages of that page.
    const known = ["sh", "console", "yaml", "ts", "text", "mermaid"];
    const others = blocks.filter(({ page, language }) => page !== "docs/clients.md" && !known.includes(language));
    assert.deepEqual(others, []);
  });

  for (const name of ["kubectl", "pulumi"] as const) {
    it(`use only subcommands and flags that ${name} has`, async () => {
      for (const args of callsOf(name)) {
        const help = await run(programs[name], ["--help=true", ...args], { cwd, env });
        // After a misspelt subcommand, the help is that of the group which should have had it.
        const group = new RegExp(`^Usage:\\n +${name} ([a-z -]*?) *(?:[^a-z -]|-f )`, "m").exec(help)?.[1];
        assert.ok(group, `${name} ${args.join(" ")}`);
        if (/^Available Commands/m.test(help)) assert.doesNotMatch(args.join(" "), new RegExp(`\\b${group} \\w`));
      }
    });
  }

  it("use only scripts that package.json has", () => {
    const { scripts: known } = JSON.parse(readPage("package.json")) as { scripts: object };
    for (const args of callsOf("npm run")) assert.ok(args.find((word) => word !== "-s")! in known, args.join(" "));
  });

  it("are understood by pulumi-zookeeper, which gets as far as looking for the ensemble", async () => {
    for (const args of callsOf("npx pulumi-zookeeper").filter(([first]) => first !== "--version")) {
      const message = await failure(run(process.execPath, [commandFile(), ...args], { cwd, env: { PATH: cwd } }));
      assert.match(message, /\nerror: (The stack prod cannot be read|kubectl cannot be run)/);
    }
  });

  it("set only valid config with pulumi config set", async () => {
    const pulumi = (...args: string[]) => run(programs.pulumi, args, { cwd, env, input: "typed" });
    writeFileSync(join(cwd, "Pulumi.yaml"), "name: zookeeper\nruntime: nodejs\n");
    await pulumi("stack", "init", "manual");
    const file = join(cwd, "Pulumi.manual.yaml");
    const empty = readFileSync(file, "utf8");
    const groups = byScript.map((commands) => commands.filter((words) => /^pulumi config set /.test(words.join(" "))));
    for (const commands of new Map(groups.map((group) => [group.join(), group])).values()) {
      writeFileSync(file, empty);
      for (const [, ...args] of commands) await pulumi(...args);
      assertValid((parseYaml(readFileSync(file, "utf8")) as { config?: Config }).config ?? {});
    }
  });

  it("show only valid stack config and whole Kubernetes objects in YAML", () => {
    for (const document of written("yaml").flatMap((text) => parseAllDocuments(text))) {
      assert.deepEqual(document.errors, []);
      const content = document.toJS() as { config?: Config; kind?: string; metadata?: { name?: string } };
      const entries = Object.entries(content.config ?? content);
      const isExample = ([key]: [string, unknown]) => key.startsWith("hadoop:");
      if (content.kind) assert.ok("apiVersion" in content && content.metadata?.name, content.kind);
      else assertValid(Object.fromEntries(entries.filter((entry) => !isExample(entry))));
      for (const [key] of entries.filter(isExample))
        assert.ok(readPage("examples/hadoop/index.ts").includes(`("${key.replace("hadoop:", "")}")`), key);
    }
  });

  it("name only keys and values that the schema has, in their sentences", () => {
    const topKeys = readPage("docs/stack.schema.json");
    const notKeys = /^tls\.(crt|key)$|^tenants\.[^.]+\.(secretName|connectString|siteFiles|externalSiteFiles)$/;
    const named = spans.flatMap((span) => {
      // A span that ends in "…" quotes a message.
      const [, key = "", value] = /^([\w.<>]+)(?:: ([^…]+))?$/.exec(span) ?? [];
      const path = key.replace("<name>", "app").split(".");
      return topKeys.includes(`"zookeeper:${path[0]}"`) && !notKeys.test(key) ? [{ span, path, value }] : [];
    });
    assert.ok(named.length > 100);
    for (const { span, path, value } of named) {
      // These maps take any key, and the secret ones are not part of the schema.
      if (/^(settings|env|podSpec|podLabels)$/.test(path[0]!) || path[0]! in SECRET_KEYS) continue;
      const config = path.reduceRight((inner, key) => ({ [key]: inner }), value ? (parseYaml(value) as unknown) : "x");
      const wrong = schema
        .safeParse(config)
        .error?.issues.filter(
          (issue) => issue.code === "unrecognized_keys" || (value && issue.path.join() === path.join()),
        );
      assert.deepEqual(wrong ?? [], [], span);
    }
  });

  it("compile against the package, in TypeScript", async () => {
    const folder = scratchFolder("snippets");
    symlinkSync(fetched("projects", "packed/node_modules"), join(folder, "node_modules"));
    written("ts").forEach((text, index) => writeFileSync(join(folder, `${index}.ts`), text));
    const files = readdirSync(folder).filter((name) => name.endsWith(".ts"));
    assert.ok(files.length > 0);
    const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
    assert.equal(await run(join(ROOT, "node_modules/.bin/tsc"), [...flags, ...files], { cwd: folder }), "");
  });
});
