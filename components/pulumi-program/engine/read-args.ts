// Turns the component's args into a checked Spec.
import * as pulumi from "@pulumi/pulumi";
import { listProblems, type Problem, withoutStack } from "../../common/values/problems";
import { sizeProblems } from "../manifests/limits";
import { parse } from "../spec/parse";
import { OUTPUT_KEYS, type Spec } from "../spec/schema";
import { autonamingProblems } from "./autonaming";
import { isDeferred, mapLeaves, type Placeholders } from "./placeholders";

/** Throws a RunError, which Pulumi prints without a stack trace. */
export function refuse(subject: string, problems: readonly Problem[]): never {
  throw withoutStack(new pulumi.RunError(listProblems(subject, problems)));
}

/** The deepest field of a valid `podSpec` is nested 11 levels deep. */
const MOST_LEVELS = 32;

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null || isDeferred(value)) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}

/** Call this before any other code walks the args, since that code would run out of stack. */
export function refuseDeepNesting(subject: string, args: object): void {
  const message = `is nested more than ${MOST_LEVELS} deep, or holds itself. No setting is that deep: check its indentation.`;
  const deep = Object.entries(args).filter(([, value]) => isDeeperThan(MOST_LEVELS, value));
  if (deep.length > 0)
    refuse(
      subject,
      deep.map(([key]) => ({ key, message })),
    );
}

function mayBeOutput(path: string[]): boolean {
  return OUTPUT_KEYS.some((key) => key === path.join(".") || key === `${path.slice(0, -1).join(".")}.*`);
}

/**
 * In `spec`, each Output is a marker. `resolved` has the Outputs' values, which are checked like any other once they
 * are known.
 */
export function readArgs(
  subject: string,
  args: object,
  placeholders: Placeholders,
): { spec: Spec; resolved: pulumi.Output<Spec> } {
  refuseDeepNesting(subject, args);
  const check = (input: unknown, found: Problem[] = []): Spec => {
    const { spec, problems = [] } = parse(input);
    return spec && found.length === 0 ? spec : refuse(subject, [...found, ...problems]);
  };
  const misplaced: Problem[] = [];
  const marked = mapLeaves(args, (leaf, path) => {
    if (!isDeferred(leaf)) return leaf;
    const key = path.join(".");
    if (!mayBeOutput(path)) {
      misplaced.push({ key, message: "is an Output, but preview needs to know it. Pass a plain value." });
      return undefined;
    }
    const checked = pulumi.output(leaf as pulumi.Input<string>).apply((value) => {
      const spec = check(mapLeaves(marked, (other, at) => (at.join(".") === key ? value : other)));
      const text = path.reduce<unknown>((parent, step) => (parent as Record<string, unknown>)[step], spec);
      const message =
        "is an Output with no value, but preview has counted on one. Give it a value, or leave the key out.";
      return (text as string | undefined) ?? refuse(subject, [{ key, message }]);
    });
    return placeholders.mark(checked);
  });
  const spec = check(marked, [...misplaced, ...autonamingProblems(pulumi.runtime.getConfig("pulumi:autonaming"))]);
  const oversized = sizeProblems(spec);
  if (oversized.length > 0) refuse(subject, oversized);
  return { spec, resolved: pulumi.output(placeholders.fill<object>(spec)) as pulumi.Output<Spec> };
}
