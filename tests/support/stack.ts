// The project's own program, driven through the Automation API from a scratch folder.
import { existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LocalWorkspace, type Stack as AutomationStack, type UpOptions } from "@pulumi/pulumi/automation";
import { parse, stringify } from "yaml";
import type { MemberInfo, TenantAccess } from "../../components";
import { fetched } from "./fetched";
import { assertInSandbox, ROOT, run } from "./shell";

export type Config = Record<string, unknown>;

export interface Outputs {
  namespace: string;
  priorityClassName: string;
  adminSecretName: string;
  connectString: string;
  nodePort: number;
  externalConnectString: string;
  members: MemberInfo[];
  hadoopConfig: Record<string, Record<string, string>>;
  externalHadoopConfig: Record<string, Record<string, string>>;
  certificateNames: string[];
  tenants: Record<string, TenantAccess>;
}

/** The config of a committed stack file. */
export function committed(stack: string, folder = "."): Config {
  const { config } = parse(readFileSync(join(ROOT, folder, `Pulumi.${stack}.yaml`), "utf8")) as { config: Config };
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [key.replace(/^zookeeper:/, ""), value]));
}

const PROGRAM = ["Pulumi.yaml", "index.ts", "components", "tools", "node_modules", "package.json", "tsconfig.json"];

function linkProgram(checkout: string, workDir: string) {
  for (const entry of [...PROGRAM, "index.js"]) {
    rmSync(join(workDir, entry), { force: true });
    if (existsSync(join(checkout, entry))) symlinkSync(join(checkout, entry), join(workDir, entry));
  }
}

/** Set by tests/run.sh. Compiled, and on a Node that caches its own compiling, a program needs 40% of the CPU. */
const { QUICK_START } = process.env;

export function quickStart(): Record<string, string> {
  if (!QUICK_START) return {};
  return {
    SANDBOX_PROGRAM_NODE: fetched("node", "conda/bin/node"),
    NODE_COMPILE_CACHE: fetched("node", "cache"),
    PULUMI_NODEJS_TRANSPILE_ONLY: "true",
  };
}

/** For a value that the stack file has without quotes, whatever YAML then makes of it. */
export const unquoted = (text: string) => `<unquoted>${text}`;

export class Stack {
  outputs = {} as Outputs;

  protected constructor(
    readonly automation: AutomationStack,
    /** What the next command runs with. A key with a colon is another package's. */
    public config: Config,
  ) {
    // It would start the CLI once more after each command, for a summary that no test reads.
    automation.info = () => Promise.resolve(undefined);
  }

  protected static async prepare(stackName: string) {
    assertInSandbox();
    const workDir = mkdtempSync(join(tmpdir(), `zookeeper-${stackName}-`));
    linkProgram(QUICK_START ? fetched("projects", "compiled") : ROOT, workDir);
    process.once("exit", () => rmSync(workDir, { recursive: true, force: true }));
    return LocalWorkspace.createStack({ stackName, workDir }, { envVars: quickStart() });
  }

  static async create(name: string, config: Config) {
    return new Stack(await Stack.prepare(name), config);
  }

  get folder() {
    return this.automation.workspace.workDir;
  }

  /** The next commands run the program of this checkout. */
  useProgram(checkout: string) {
    linkProgram(checkout, this.folder);
  }

  /** The URN of the component's child with this logical name. */
  async urn(name: string) {
    const { resources } = (await this.automation.exportStack()).deployment as { resources: { urn: string }[] };
    return resources.find(({ urn }) => urn.endsWith(`::${name}`))!.urn;
  }

  /** Keeps the salt and any secret that the CLI has put in the file. */
  writeConfig(config = this.config) {
    const file = join(this.folder, `Pulumi.${this.automation.name}.yaml`);
    const old = (existsSync(file) ? parse(readFileSync(file, "utf8")) : {}) as { config?: Config };
    const secrets = Object.entries(old.config ?? {}).filter(([, value]) => JSON.stringify(value).includes('"secure"'));
    const entries = Object.entries(config).map(([key, value]) => [key.includes(":") ? key : `zookeeper:${key}`, value]);
    const content = { ...old, config: Object.fromEntries([...secrets, ...entries]) as Config };
    writeFileSync(file, stringify(content, { version: "1.1" }).replaceAll(unquoted(""), ""));
  }

  /** `change` replaces whole top-level keys, `undefined` removes one, and both stay in the config. */
  async up(change: Config = {}, options: UpOptions = {}) {
    this.config = { ...this.config, ...change };
    this.writeConfig();
    const result = await this.automation.up(options);
    this.outputs = Object.fromEntries(
      Object.entries(result.outputs).map(([key, { value }]) => [key, value]),
    ) as Outputs;
    return result;
  }

  /** `change` is for this preview alone. */
  preview(change: Config = {}, options: { diff?: boolean } = {}) {
    this.writeConfig({ ...this.config, ...change });
    return this.automation.preview(options);
  }

  /** For what the Automation API has no method for. */
  pulumi(...args: string[]) {
    const options = { cwd: this.folder, env: this.automation.workspace.envVars };
    return run("pulumi", ["--non-interactive", "--stack", this.automation.name, ...args], options);
  }
}
