import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { ZooKeeperEnsembleArgs } from "../spec/args";
import { SECRET_KEYS } from "../spec/schema";
import { refuse, refuseDeepNesting } from "./read-args";
import { unquotedProblems } from "./unquoted";

/** Pulumi hands over a map or a list as JSON, and anything else as it was typed. */
function decode(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function secretKeys(): string[] {
  return JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[];
}

/**
 * Reads every key in the project's part of the stack config, so that the component can name a key that it does not
 * know.
 */
export function argsFromConfig(project = pulumi.getProject()): ZooKeeperEnsembleArgs {
  const prefix = `${project}:`;
  const entries = Object.entries(pulumi.runtime.allConfig())
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, text]) => [key.slice(prefix.length), decode(text)] as const);
  const message = `is set as a secret, but it would appear as plain text in manifests. Set it with --plaintext. Only ${Object.keys(SECRET_KEYS).join(" and ")} hold secrets.`;
  const exposed = entries.filter(([key]) => !(key in SECRET_KEYS) && secretKeys().includes(prefix + key));
  if (exposed.length > 0)
    refuse(
      project,
      exposed.map(([key]) => ({ key, message })),
    );
  const args = Object.fromEntries(entries);
  refuseDeepNesting(project, args);
  const stackFile = join(pulumi.getRootDirectory(), `Pulumi.${pulumi.getStack()}.yaml`);
  const unquoted = unquotedProblems(stackFile, project, args);
  return unquoted.length > 0 ? refuse(project, unquoted) : args;
}
