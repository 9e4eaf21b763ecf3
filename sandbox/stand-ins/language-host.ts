// Stands in for pulumi-language-nodejs. The work is done by the runner in the program's own copy of the Pulumi SDK.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { join } from "node:path";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPackagesResponse, type RunRequest, RunResponse } from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { method, serve } from "./serve";

/** The runner's exit code when it has already shown the user what went wrong. */
const EXIT_REPORTED = 32;
const engineAddress = process.argv.at(-1);
let program: ChildProcess | undefined;

/** `runtime.options` in Pulumi.yaml. */
interface RuntimeOptions {
  typescript?: boolean;
  tsconfig?: string;
  nodeargs?: string;
}

function runnerArguments(request: RunRequest): string[] {
  const info = request.getInfo();
  const runner = createRequire(join(request.getPwd(), "index.js")).resolve("@pulumi/pulumi/cmd/run");
  return [
    runner,
    `--engine=${engineAddress}`,
    `--monitor=${request.getMonitorAddress()}`,
    `--organization=${request.getOrganization()}`,
    `--project=${request.getProject()}`,
    `--stack=${request.getStack()}`,
    `--root-directory=${info?.getRootDirectory()}`,
    `--pwd=${request.getPwd()}`,
    `--parallel=${request.getParallel()}`,
    ...(request.getDryrun() ? ["--dry-run"] : []),
    info?.getEntryPoint() || ".",
    ...request.getArgsList(),
  ];
}

function runnerEnvironment(request: RunRequest, options: RuntimeOptions): NodeJS.ProcessEnv {
  return {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(options.typescript ?? true),
    ...(options.tsconfig && { PULUMI_NODEJS_TSCONFIG_PATH: options.tsconfig }),
  };
}

async function run(request: RunRequest): Promise<RunResponse> {
  const options: RuntimeOptions = request.getInfo()?.getOptions()?.toJavaScript() ?? {};
  const nodeArguments = options.nodeargs?.match(/\S+/g) ?? [];
  program = spawn(
    process.env.SANDBOX_PROGRAM_NODE ?? process.execPath,
    [...nodeArguments, ...runnerArguments(request)],
    {
      cwd: request.getPwd(),
      env: runnerEnvironment(request, options),
      stdio: ["ignore", "inherit", "inherit"],
    },
  );
  const [code, signal] = (await once(program, "exit")) as [number | null, string | null];
  const response = new RunResponse();
  if (code === EXIT_REPORTED) response.setBail(true);
  else if (code !== 0) response.setError(`Program exited with ${signal ?? `non-zero exit code: ${code}`}`);
  return response;
}

function cancel(): Empty {
  program?.kill("SIGINT");
  return new Empty();
}

process.on("exit", () => program?.kill("SIGKILL"));
serve(LanguageRuntimeService, {
  getPluginInfo: method(() => new PluginInfo()),
  // Nothing can be installed from inside the sandbox, so there is no use in listing plugins.
  getRequiredPackages: method(() => new GetRequiredPackagesResponse()),
  run: method(run),
  cancel: method(cancel),
});
