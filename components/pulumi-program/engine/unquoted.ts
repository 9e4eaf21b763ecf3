// Finds values that YAML has changed because they have no quotes. It reads 004711 as the number 2505, and 1.0 as 1.
// Pulumi passes on only the result, but the stack file still has what was typed.
import { existsSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isMap, isScalar, isSeq, parseDocument, Scalar } from "yaml";
import type { Problem } from "../../common/values/problems";
import { oneSpelling } from "../../common/values/yaml-spelling";
import { parse } from "../spec/parse";
import { SECRET_KEYS } from "../spec/schema";
import { mapLeaves } from "./placeholders";

/** Checking one value parses the whole config, so a run checks at most this many. */
const MOST_JUDGED = 50;

/** Lists each value that has no quotes, with its path. The failsafe schema keeps all of them as text. */
function unquotedIn(node: unknown, path: string[] = []): [string, string][] {
  if (isSeq(node)) return node.items.flatMap((item, index) => unquotedIn(item, [...path, `${index}`]));
  if (isMap(node)) return node.items.flatMap(({ key, value }) => unquotedIn(value, [...path, String(key)]));
  return isScalar(node) && node.type === Scalar.PLAIN ? [[path.join("."), String(node.value)]] : [];
}

/** Names each value of the stack file that would mean something else in quotes. */
export function unquotedProblems(file: string, project: string, args: object): Problem[] {
  // The config may come from another file, or from an environment.
  if (!existsSync(file)) return [];
  const config = parseDocument(readFileSync(file, "utf8"), { schema: "failsafe" }).get("config");
  const typed = new Map(unquotedIn(config).map(([key, text]) => [key.replace(`${project}:`, ""), text]));
  const open = Object.fromEntries(Object.entries(args).filter(([key]) => !(key in SECRET_KEYS)));
  const respelt: string[] = [];
  mapLeaves(open, (leaf, path) => {
    const text = typed.get(path.join(".")) ?? "";
    const isNumberOrFlag = /^(-?\d+|true|false)$/.test(String(leaf));
    if (isNumberOrFlag && text !== String(leaf) && oneSpelling(text) === String(leaf)) respelt.push(path.join("."));
  });
  const { spec } = respelt.length > 0 ? parse(open) : {};
  return respelt.slice(0, MOST_JUDGED).flatMap((key) => {
    const text = typed.get(key) ?? "";
    const quoted = parse(mapLeaves(open, (leaf, path) => (path.join(".") === key ? text : leaf))).spec;
    if (!spec || !quoted || isDeepStrictEqual(spec, quoted)) return [];
    const read = oneSpelling(text);
    return { key, message: `${text} has no quotes, so YAML reads it as ${read}. Write "${text}", or ${read}.` };
  });
}
