import type { z } from "zod";
import type { Problem } from "../../common/values/problems";
import { specProblems } from "./rules";
import { schema, type Spec } from "./schema";
import { suggest } from "./suggest";
import { isMap } from "./values";

export type Parsed = { spec: Spec; problems?: never } | { spec?: never; problems: Problem[] };

/** Shows a value in a message. In a URL, a password and the query are hidden, since they may be credentials. */
function show(value: unknown, path: PropertyKey[]): string {
  const text = typeof value === "string" && /^[!-~]+$/.test(value) ? value : JSON.stringify(value);
  const isAddress = /^(backup\.remote|recovery\.restore\.from)/.test(path.join("."));
  return isAddress ? text.replace(/^(\w+:\/\/)?.*@/, "$1***@").replace(/\?.*/, "?***") : text;
}

function explain(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  const { path, input } = issue;
  if (issue.code === "unrecognized_keys") {
    const known = issue.message.split(", ");
    return issue.keys.map((key) => ({ path: [...path, key], message: `unknown key. ${suggest(key, known)}` }));
  }
  const advice = issue.code === "invalid_key" ? issue.issues[0]?.message : issue.message;
  return [{ path, message: input === undefined ? "is missing. Set it." : `${show(input, path)} ${advice}` }];
}

/** A copy without the value at `path`. If that cannot be removed, the nearest value around it is. */
function without(value: unknown, [key, ...rest]: PropertyKey[]): unknown {
  if (!isMap(value) || typeof key !== "string" || value[key] === undefined) return undefined;
  return { ...value, [key]: rest.length > 0 ? without(value[key], rest) : undefined };
}

const overlap = (a: string, b: string): boolean => `${a}.`.startsWith(`${b}.`) || `${b}.`.startsWith(`${a}.`);

/** The config without its invalid values, so that the rules can still check the rest. */
function readablePart(input: unknown): Spec {
  const { data, error } = schema.safeParse(JSON.parse(JSON.stringify(input ?? {})));
  return data ?? readablePart(without(input, error.issues.flatMap(explain)[0]?.path ?? []));
}

/** Reads args or stack config, and finds every problem at once. */
export function parse(input: unknown): Parsed {
  const { data, error } = schema.safeParse(input, { reportInput: true });
  const found = (error?.issues ?? []).flatMap(explain).map(({ path, message }) => [path.join("."), message] as const);
  const unreadable = [...new Map(found)].map(([key, message]) => ({ key, message }));
  const spec = data ?? readablePart(input);
  const broken = specProblems(spec).filter(
    ({ key, restsOn = [] }) => !unreadable.some((bad) => [key, ...restsOn].some((used) => overlap(used, bad.key))),
  );
  const problems = [...unreadable, ...broken];
  return problems.length > 0 ? { problems } : { spec };
}
