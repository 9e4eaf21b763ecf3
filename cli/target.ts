// Finds out which ensemble a command is about. It never guesses.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { DEFAULT_PLACE } from "../components/common/contract/names";
import { kubeconfigPath } from "../components/common/values/kubeconfig";
import { type Deployed, deployedIn, exportStack } from "./stack-state";

export interface Where {
  readonly stack?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly context?: string;
  readonly kubeconfig?: string;
}

export interface Target {
  readonly name: string;
  readonly namespace: string;
  readonly context?: string;
  readonly kubeconfig?: string;
  /** Where the name and namespace were found, in words for the user. */
  readonly source: string;
  /** The uid of the record in the stack's state. It is absent if the user has chosen the cluster with a flag. */
  readonly recordUid?: string;
}

type Yaml = { name?: string; config?: Record<string, unknown>; environment?: unknown } | undefined;

function read(folder: string, file: string): Yaml {
  try {
    return existsSync(join(folder, file))
      ? ((parse(readFileSync(join(folder, file), "utf8")) ?? {}) as Yaml)
      : undefined;
  } catch (error) {
    throw new Error(`${file} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}

/**
 * Reads the ensemble's place from the stack file, which needs no Pulumi login. That is right only for this repository's
 * own program, which takes everything from that file. Other keys are ignored, so a half-edited file does not get in the
 * way.
 */
function inStackFile(folder: string, stack: string): (Deployed & { source: string }) | undefined {
  if (!existsSync(join(folder, "components/ensemble.ts"))) return undefined;
  // A stack's full name is organization/project/stack.
  const source = `Pulumi.${stack.split("/").at(-1)}.yaml`;
  const [project, file] = [read(folder, "Pulumi.yaml"), read(folder, source)];
  if (!project || !file || file.environment || project.config) return undefined;
  const config = file.config ?? {};
  const own = (key: "name" | "namespace"): unknown =>
    config[`${project.name}:${key}`] ?? config[key] ?? DEFAULT_PLACE[key];
  const [name, namespace] = [own("name"), own("namespace")];
  if (typeof name !== "string" || typeof namespace !== "string") return undefined;
  const cluster = { context: config["kubernetes:context"], kubeconfig: config["kubernetes:kubeconfig"] };
  return { name: name.trim(), namespace: namespace.trim(), ...cluster, source };
}

async function inState(folder: string, stack: string, where: Where): Promise<Deployed & { source: string }> {
  const state = await exportStack(folder, stack).catch((error: Error) => {
    const stacks = readdirSync(folder).flatMap((name) => /^Pulumi\.(.+)\.yaml$/.exec(name)?.[1] ?? []);
    const here = stacks[0]
      ? `This folder has files for: ${stacks.join(", ")}.`
      : "Run this in your Pulumi project's folder.";
    throw new Error(
      `The stack ${stack} cannot be read: ${error.message}\n${here} Or leave the stack out, and give --namespace.`,
    );
  });
  const all = deployedIn(state);
  const [found, other] = all.filter(
    ({ name, namespace }) => name === (where.name ?? name) && namespace === (where.namespace ?? namespace),
  );
  if (found && !other) return { ...found, source: `the stack ${stack}` };
  const list = all.map(({ name, namespace }) => `--name ${name} --namespace ${namespace}`).join(", or ");
  throw new Error(
    list
      ? `Say which ensemble of the stack ${stack} you mean: ${list}.`
      : `The stack ${stack} has no ensemble deployed.`,
  );
}

export async function findTarget(folder: string, where: Where): Promise<Target> {
  const { stack } = where;
  if (!stack && !where.namespace) throw new Error("Name a stack, or give --namespace.");
  const found: Deployed & { source: string } = stack
    ? (inStackFile(folder, stack) ?? (await inState(folder, stack, where)))
    : { ...DEFAULT_PLACE, source: "the flags" };
  const { name = found.name, namespace = found.namespace, context = found.context } = where;
  for (const [key, value] of Object.entries({ name, namespace })) {
    if (!/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(value))
      throw new Error(`${key}: ${value} is not a valid name in Kubernetes. Use lower-case letters, digits and dashes.`);
  }
  const isChosen = Boolean(where.context ?? where.kubeconfig);
  const path = kubeconfigPath(found.kubeconfig);
  const stored = path && existsSync(resolve(folder, path)) ? resolve(folder, path) : undefined;
  // An explicit provider stores the $KUBECONFIG path of whoever deployed. If that file is not here, the record's uid
  // shows whether the current cluster is the stack's.
  const isCheckable = found.recordUid && path;
  // Refuse, because falling back on the current context could reach another cluster.
  if ((found.kubeconfig && !stored && !isCheckable && !isChosen) || typeof context === "object")
    throw new Error(
      `The stack ${stack} names its cluster in a way that kubectl cannot use here. Give --context or --kubeconfig.`,
    );
  const [kubeconfig, recordUid] = [where.kubeconfig ?? stored, isChosen ? undefined : found.recordUid];
  return { name, namespace, context: context as string | undefined, kubeconfig, source: found.source, recordUid };
}
