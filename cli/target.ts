// Which ensemble a command is about.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseYaml } from "yaml";
import { listProblems } from "../components/contract/problems";
import { parse } from "../components/spec/parse";
import { type Flags, UsageError } from "./command";

export interface Target {
  readonly name: string;
  readonly namespace: string;
  readonly context?: string;
  readonly kubeconfig?: string;
}

function stackConfig(folder: string, stack: string): Record<string, unknown> {
  // A stack's full name is organization/project/stack.
  const file = `Pulumi.${stack.split("/").at(-1)}.yaml`;
  if (!existsSync(join(folder, file))) {
    const stacks = readdirSync(folder).flatMap((name) => /^Pulumi\.(.+)\.yaml$/.exec(name)?.[1] ?? []);
    const fix = stacks.length > 0 ? `Use one of: ${stacks.join(", ")}.` : "Run this in your Pulumi project's folder.";
    throw new Error(`There is no ${file} in ${folder}. ${fix}`);
  }
  try {
    return (parseYaml(readFileSync(join(folder, file), "utf8")) as { config?: Record<string, unknown> })?.config ?? {};
  } catch (error) {
    throw new Error(`${file} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}

/** Reads only the keys it needs, so a half-edited stack file does not stand in the way of a repair. */
export function findTarget(folder: string, stack: string | undefined, flags: Flags): Target {
  if (!stack && !flags.namespace) throw new UsageError("Name a stack, or give --namespace.");
  const config = stack ? stackConfig(folder, stack) : {};
  const own = (key: "name" | "namespace"): unknown => flags[key] ?? config[`zookeeper:${key}`] ?? config[key];
  const { spec, problems } = parse({ name: own("name"), namespace: own("namespace") });
  if (problems) throw new Error(listProblems(stack ?? "the flags", problems));
  const [context, kubeconfig] = [flags.context ?? config["kubernetes:context"], config["kubernetes:kubeconfig"]];
  const isPath = typeof kubeconfig === "string" && !/[\n{]/.test(kubeconfig);
  // Falling back on the current context could mean another cluster.
  if ((kubeconfig && !isPath && !flags.context) || typeof context === "object") {
    throw new Error(`The stack ${stack} names its cluster in a way that kubectl cannot use. Give --context.`);
  }
  return {
    name: spec.name,
    namespace: spec.namespace,
    context: context as string | undefined,
    kubeconfig: isPath ? kubeconfig : undefined,
  };
}
