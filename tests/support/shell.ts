import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

export const ROOT = join(__dirname, "../..");

/** Where pods and the API server reach what runs under `sandbox exec`. */
export const POD_FACING = "10.77.0.1";

const scratchFolders: string[] = [];
process.once("exit", () => scratchFolders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A folder that lasts as long as this process. */
export function scratchFolder(name: string) {
  scratchFolders.push(mkdtempSync(join(tmpdir(), `zookeeper-${name}-`)));
  return scratchFolders.at(-1)!;
}

export interface RunOptions {
  input?: string;
  cwd?: string;
  env?: Record<string, string>;
}

/** Resolves to the command's output, and rejects with all of it. Never blocks, so a writer keeps writing. */
export function run(command: string, args: string[], { input, cwd, env }: RunOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(command, args, options, (error, stdout) => {
      if (error) reject(new Error(`${error.message}\n${stdout}`, { cause: error }));
      else resolve(stdout.trim());
    });
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/**
 * Anywhere else, kubectl and pulumi would reach the developer's own cluster and stacks. tests/on-context.sh sets
 * TEST_CONTEXT, once it has confined them to the cluster that the developer named and to a scratch backend.
 */
export function assertInSandbox() {
  if (!process.env.SANDBOX_VOLUMES && !process.env.TEST_CONTEXT)
    throw new Error("Cluster tests need a sandbox. Run: npm test -- FILE");
}

function runKubectl(args: string[], input?: string) {
  assertInSandbox();
  return run("kubectl", args, { input });
}

/** `command` is split at spaces; `rest` is passed as it is. */
export const kubectl = (command: string, ...rest: string[]) => runKubectl([...command.split(" "), ...rest]);
export const apply = (...items: object[]) =>
  runKubectl(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
export const sandbox = (...args: string[]) => run("bash", [join(ROOT, "sandbox/sandbox.sh"), ...args]);

/** Waits for a condition. One that throws is asked again, and its last error is reported. */
export async function until<T>(what: string, condition: () => T | Promise<T>, seconds = 120): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  let last: unknown = "";
  while (Date.now() < deadline) {
    const asked = Date.now();
    try {
      const result = await condition();
      if (result) return result;
    } catch (error) {
      last = error;
    }
    // A quick condition is asked often. One that starts kubectl leaves the cluster most of the CPU.
    await pause(200 + Math.min(3 * (Date.now() - asked), 1500));
  }
  throw new Error(`Waited ${seconds} s for ${what}. ${String(last)}`);
}

/** The message of the error that `work` must end with. */
export async function failure(work: Promise<unknown>): Promise<string> {
  const error = await work.then(
    () => undefined,
    (thrown: Error) => thrown,
  );
  if (!error) throw new Error("Expected a failure, but it succeeded.");
  return error.message;
}
