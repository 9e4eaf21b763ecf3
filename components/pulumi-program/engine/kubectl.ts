// Runs kubectl against the cluster of the component's provider.
import { execFile, type ExecFileException } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { kubeconfigPath } from "../../common/values/kubeconfig";
import { reveal } from "./hooks";

export type Kubectl = (
  args: string[],
  options?: { signal?: AbortSignal; onLine?: (line: string) => void; limitMs?: number },
) => Promise<string>;

interface Settings {
  /** A path, the file's text, or an object such as an EKS cluster's. */
  readonly kubeconfig?: string | object;
  readonly context?: string;
  readonly cluster?: string;
  readonly renderYamlToDirectory?: string;
}
const SETTINGS: (keyof Settings)[] = ["kubeconfig", "context", "cluster", "renderYamlToDirectory"];

/**
 * A call is killed after this long. `--request-timeout` cannot be used, since kubectl then no longer finds the cluster
 * from inside a pod.
 */
const LIMIT_MS = 30_000;

const warned = new WeakSet<pulumi.Resource>();

/** Warns once that kubectl cannot be used. kubectl's own error is left out, since it may quote the kubeconfig. */
async function sayUnusable(component: pulumi.Resource, error: ExecFileException): Promise<void> {
  const { code, stdout, stderr = "" } = error;
  if (stdout || /NotFound/.test(stderr) || warned.has(component)) return;
  warned.add(component);
  const cause = /forbidden/i.test(stderr) ? "lacks rights in the cluster" : "cannot reach the provider's cluster";
  await pulumi.log.warn(
    `kubectl ${code === "ENOENT" ? "is not on the PATH" : cause}. So preview cannot check for objects that exist already, ` +
      "the steward's steps show only at its end, and an update waits out its deadline if the steward cannot start.",
    component,
  );
}

/** A provider has each of its inputs as an Output. Until it has an id, an absent input may only be unknown. */
export async function providerSettings(component: pulumi.Resource): Promise<Settings & { isKnown: boolean }> {
  const provider = component.getProvider("kubernetes:batch/v1:Job") as Record<string, unknown> | undefined;
  const setting = (key: string): [string, unknown] => [
    key,
    provider ? provider[key] : pulumi.runtime.getConfig(`kubernetes:${key}`),
  ];
  const { inputs } = await reveal<Settings & { id?: string }>({
    ...Object.fromEntries(SETTINGS.map(setting)),
    id: provider?.id,
  });
  return { ...inputs, isKnown: !provider || Boolean(inputs.id) };
}

export async function kubectlFor(component: pulumi.Resource, namespace: string): Promise<Kubectl> {
  const { kubeconfig = "", context, cluster } = await providerSettings(component);
  const path = kubeconfigPath(kubeconfig);
  const content = typeof kubeconfig === "string" ? kubeconfig : JSON.stringify(kubeconfig);
  const flags = Object.entries({ context, cluster, namespace }).flatMap(([flag, value]) =>
    value ? `--${flag}=${value}` : [],
  );

  return async (args, { signal, onLine, limitMs = LIMIT_MS } = {}) => {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-zookeeper-"));
    const file = path ?? join(folder, "kubeconfig");
    if (path === undefined) writeFileSync(file, content);
    const env = { ...process.env, ...(file && { KUBECONFIG: file }) };
    const running = promisify(execFile)("kubectl", [...flags, ...args], {
      env,
      signal,
      maxBuffer: 2 ** 26,
    });
    const { child } = running;
    if (onLine && child.stdout) createInterface(child.stdout).on("line", onLine);
    // A call with a signal is a watch, which must not keep the program from ending. Every call is killed when the
    // program ends.
    const handles = [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
    if (signal) for (const handle of handles) handle.unref();
    // execFile's own timeout is not used, since its timer would keep the program alive.
    const limit = setTimeout(() => child.kill(), limitMs).unref();
    const end = (): void => {
      clearTimeout(limit);
      child.kill();
      rmSync(folder, { recursive: true });
    };
    process.once("exit", end);
    try {
      return (await running).stdout;
    } catch (error) {
      // A watch always ends by being killed, which is no failure of kubectl.
      if (!(signal && child.killed)) await sayUnusable(component, error as ExecFileException);
      throw error;
    } finally {
      process.off("exit", end);
      end();
    }
  };
}
