// Lets pure builders work on args that hold Outputs. Each Output is replaced by a marker string. In the finished
// manifest, only the strings that hold a marker become Outputs again, so the rest stays known in preview.
import * as pulumi from "@pulumi/pulumi";
import { isMap } from "../spec/values";

/** A marker is valid as a name, an image, a host and a label value alike. */
const MARKER = /pulumioutput(\d+)x7c1f9e/;

export function isDeferred(value: unknown): value is pulumi.Output<unknown> | Promise<unknown> {
  return pulumi.Output.isInstance(value) || value instanceof Promise;
}

/** Copies the value, and replaces each leaf by what `change` returns for it. An Output counts as a leaf. */
export function mapLeaves(
  value: unknown,
  change: (leaf: unknown, path: string[]) => unknown,
  path: string[] = [],
): unknown {
  if (Array.isArray(value)) return value.map((item, index) => mapLeaves(item, change, [...path, `${index}`]));
  if (!isMap(value) || isDeferred(value) || pulumi.isUnknown(value)) return change(value, path);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change, [...path, key])]));
}

export class Placeholders {
  private readonly values: pulumi.Input<string>[] = [];

  mark(value: pulumi.Input<string>): string {
    return `pulumioutput${this.values.push(value) - 1}x7c1f9e`;
  }

  /**
   * Turns the markers back into Outputs, for a resource's args. A marker may stand inside JSON text, but never inside a
   * key.
   */
  fill<Args>(manifest: object): Args {
    return mapLeaves(manifest, (leaf) => (typeof leaf === "string" ? this.fillText(leaf) : leaf)) as Args;
  }

  fillText(text: string): pulumi.Input<string> {
    const parts = text.split(MARKER).map((part, index) => (index % 2 === 0 ? part : this.values[Number(part)]));
    return parts.length === 1 ? text : pulumi.concat(...parts);
  }
}

export function containsDeferred(value: unknown): boolean {
  return (
    isDeferred(value) || (typeof value === "object" && value !== null && Object.values(value).some(containsDeferred))
  );
}
