// Runs kubectl against the cluster of the component's provider.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { reveal } from "./hooks";

export type Kubectl = (
  args: string[],
  options?: { signal?: AbortSignal; onLine?: (line: string) => void },
) => Promise<string>;

type Settings = Partial<Record<(typeof SETTINGS)[number], string>>;
const SETTINGS = ["kubeconfig", "context", "cluster", "renderYamlToDirectory"] as const;

/** A provider has each of its inputs as an Output. Until it has an id, they may be absent only because they are unknown. */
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
  const flags = Object.entries({ context, cluster, namespace }).flatMap(([flag, value]) =>
    value ? `--${flag}=${value}` : [],
  );

  return async (args, { signal, onLine } = {}) => {
    const folder = mkdtempSync(join(tmpdir(), "pulumi-zookeeper-"));
    // The provider takes a path, or the file's text.
    const file = /[\n{]/.test(kubeconfig) ? join(folder, "kubeconfig") : kubeconfig;
    if (file !== kubeconfig) writeFileSync(file, kubeconfig);
    const env = { ...process.env, ...(file && { KUBECONFIG: file }) };
    const running = promisify(execFile)("kubectl", ["--request-timeout=30s", ...flags, ...args], {
      env,
      signal,
      maxBuffer: 2 ** 26,
    });
    const { child } = running;
    if (onLine && child.stdout) createInterface(child.stdout).on("line", onLine);
    // A call that can be aborted only watches, and must not keep the program from ending. No call outlives the program.
    const handles = [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
    if (signal) for (const handle of handles) handle.unref();
    const end = (): void => {
      child.kill();
      rmSync(folder, { recursive: true });
    };
    process.once("exit", end);
    try {
      return (await running).stdout;
    } finally {
      process.off("exit", end);
      end();
    }
  };
}
