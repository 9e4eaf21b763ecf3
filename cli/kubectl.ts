import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Readable, type Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { ConfigMap } from "kubernetes-types/core/v1";
import { recordName } from "../components/common/contract/names";
import { SCRIPT_CONSTANTS } from "../components/common/contract/script-constants";
import type { Shell } from "../components/common/undo/folders";
import { outputOf } from "../components/common/undo/local-shell";
import type { Target } from "./target";

interface Streams {
  readonly input?: Readable;
  readonly output?: Writable;
  readonly timeoutSeconds?: number;
}

export class Kubectl {
  constructor(readonly target: Target) {}

  /** The kubectl flags that select the ensemble's cluster and namespace. */
  get place(): string[] {
    const { namespace, context, kubeconfig } = this.target;
    return Object.entries({ namespace, context, kubeconfig }).flatMap(([flag, value]) =>
      value ? [`--${flag}=${value}`] : [],
    );
  }

  async start(args: string[], timeoutSeconds?: number): Promise<ChildProcessWithoutNullStreams> {
    const child = spawn("kubectl", [...this.place, ...args], { timeout: timeoutSeconds && timeoutSeconds * 1000 });
    await once(child, "spawn").catch((error: Error) => {
      throw new Error(`kubectl cannot be run (${error.message}). Install it, and put it on the PATH.`);
    });
    return child;
  }

  /** Says which ensemble was found, and makes sure that it is the stack's. */
  async announce(): Promise<void> {
    const { name, namespace, source, recordUid } = this.target;
    const context = this.target.context ?? (await this.run(["config", "current-context"]).catch(() => "none")).trim();
    console.error(`Using ${name} in the namespace ${namespace}, context ${context}, from ${source}.`);
    const record = recordUid ? await this.get<ConfigMap>("configmap", recordName(this.target)) : undefined;
    if (!record || record.metadata?.uid === recordUid) return;
    throw new Error(`The context ${context} holds another ensemble than that of ${source}. Give --context.`);
  }

  async run(args: string[], { input, output, timeoutSeconds }: Streams = {}): Promise<string> {
    const child = await this.start(args, timeoutSeconds);
    // If kubectl stops reading its input, its own error message says why.
    pipeline(input ?? Readable.from([]), child.stdin).catch(() => undefined);
    const [printed, complaint] = await Promise.all([
      output ? pipeline(child.stdout, output).then(() => "") : text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    if (child.exitCode === 0) return printed;
    const lines = complaint.split("\n").filter((line) => line && !/^(command terminated|[EW]\d{4} )/.test(line));
    throw new Error(lines.join("\n").replace(/^error: /, "") || `kubectl ${args[0]} did not answer.`);
  }

  async get<Item>(kind: string, name: string): Promise<Item | undefined> {
    const json = await this.run(["get", kind, name, "--ignore-not-found", "-o=json"], { timeoutSeconds: 60 });
    return json ? (JSON.parse(json) as Item) : undefined;
  }

  async list<Item>(kind: string, ...filters: string[]): Promise<Item[]> {
    const json = await this.run(["get", kind, ...filters, "-o=json"], { timeoutSeconds: 60 });
    return (JSON.parse(json) as { items: Item[] }).items;
  }

  /** Resolves to the new object's name. */
  create(object: object): Promise<string> {
    const input = Readable.from([JSON.stringify(object)]);
    return this.run(["create", "-f", "-", "-o=jsonpath={.metadata.name}"], { input });
  }

  /** Streams what a line of bash prints in a pod, however long that is. */
  shellIn(pod: string): Shell {
    return (script, ...args) => outputOf("kubectl", [...this.place, ...bashArguments(pod, script, args, false)]);
  }

  /**
   * Joins local scripts into one, and runs that in a pod. This needs no open port, so TLS and NetworkPolicies do not
   * matter.
   */
  script(pod: string, files: string[], args: string[], streams: Streams = {}): Promise<string> {
    return this.run(scriptArguments(pod, files, args, Boolean(streams.input)), streams);
  }
}

function bashArguments(pod: string, script: string, args: string[], hasInput: boolean): string[] {
  return ["exec", ...(hasInput ? ["-i"] : []), pod, "-c", "zookeeper", "--", "bash", "-c", script, "bash", ...args];
}

export function scriptArguments(pod: string, files: string[], args: string[], hasInput: boolean): string[] {
  const script = files.map((file) => readFileSync(file, "utf8").replaceAll("\r\n", "\n")).join("");
  return bashArguments(pod, SCRIPT_CONSTANTS + script, args, hasInput);
}
