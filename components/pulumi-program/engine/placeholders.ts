// Lets pure builders work on args that hold Outputs. Each Output stands in as a marker string, and in the finished
// manifest only the strings that hold a marker become Outputs. The rest stays known in preview.
import * as pulumi from "@pulumi/pulumi";
import { isMap } from "../spec/values";

/** A valid name, image, host and label value alike. */
const MARKER = /pulumioutput(\d+)x7c1f9e/;

export function isDeferred(value: unknown): value is pulumi.Output<unknown> | Promise<unknown> {
  return pulumi.Output.isInstance(value) || value instanceof Promise;
}

/** A copy in which each leaf, an Output included, is what `change` makes of it. */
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

  /** Markers may stand inside JSON, but never inside a key. The result is for a resource's args. */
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
