// Helpers for Pulumi's resource hooks. A hook sees a resource's old and new inputs, in preview too, and needs no
// cluster.
import { AsyncResource } from "node:async_hooks";
import * as pulumi from "@pulumi/pulumi";
import { isDeferred, mapLeaves } from "./placeholders";

/** Whether a real Pulumi engine runs the program. Pulumi's mocks fail on any hook. */
export const hasEngine = (): boolean =>
  Boolean(pulumi.runtime.getMonitor() && "registerResourceHook" in (pulumi.runtime.getMonitor() ?? {}));

/**
 * How often each name has been used. A hook's name must be unique in the stack, but two components under different
 * parents may have the same name.
 */
const taken = new Map<string, number>();

export function hook(name: string, callback: pulumi.ResourceHookFunction, onDryRun = true): pulumi.ResourceHook[] {
  if (!hasEngine()) return [];
  const count = (taken.get(name) ?? 0) + 1;
  taken.set(name, count);
  // In a plugin or an inline program, Pulumi keeps its config, its log and `isDryRun` in the async context, and calls
  // hooks outside that context. Without `bind`, a hook would print nothing, and kubectl would ignore the stack's config.
  const inContext = AsyncResource.bind(callback);
  return [new pulumi.ResourceHook(count === 1 ? name : `${name}-${count}`, inContext, { onDryRun })];
}

/** Reads an Output without `apply`, which would never run on a value with an unknown part. The hook would then hang. */
const valueOf = (value: unknown): unknown =>
  pulumi.Output.isInstance(value)
    ? (value as unknown as { promise(withUnknowns: true): unknown }).promise(true)
    : value;

export interface Revealed<Inputs> {
  /** The plain values. A value that is not known yet is absent. */
  readonly inputs: Inputs;
  /** The secret names among them, which no message may show. */
  readonly secrets: string[];
}

/**
 * Turns a hook's inputs into plain values. A hook gets a whole top-level input as an Output if any part of it is
 * secret.
 */
export async function reveal<Inputs>(given: object = {}): Promise<Revealed<Inputs>> {
  const secrets: string[] = [];
  const open = async ([key, value]: [string, unknown]): Promise<[string, unknown]> => {
    const known = mapLeaves(await valueOf(value), (leaf, path) => {
      const isName = /^(namespace|storageClass)$/.test(path.at(-1) ?? key);
      if (isDeferred(value) && isName && typeof leaf === "string") secrets.push(leaf);
      return pulumi.isUnknown(leaf) ? undefined : leaf;
    });
    return [key, known];
  };
  return { inputs: Object.fromEntries(await Promise.all(Object.entries(given).map(open))) as Inputs, secrets };
}

export function redact(message: string, ...sources: Revealed<unknown>[]): string {
  const secrets = new Set(sources.flatMap((source) => source.secrets));
  return message.replace(/\w([-\w.]*\w)?/g, (word) => (secrets.has(word) ? "[secret]" : word));
}

/** A flag that tells whether this run creates the resource. It is valid once the resource's outputs are known. */
export function creationFlag(name: string): { hooks: pulumi.ResourceHookBinding; isSet: () => boolean } {
  let isSet = false;
  return { hooks: { beforeCreate: hook(`${name}-is-created`, () => void (isSet = true)) }, isSet: () => isSet };
}

/** What a resource comes after: its `dependsOn`. */
export type After = pulumi.Input<pulumi.Resource>[];
