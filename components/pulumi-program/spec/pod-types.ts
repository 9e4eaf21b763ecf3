// Parses `podSpec` by Kubernetes' own types. The provider would silently drop a misspelt field, and fail on a quoted
// number.
import { oneSpelling } from "../../common/values/yaml-spelling";
import { KUBERNETES_FIELDS } from "./kubernetes-fields";
import { suggest } from "./suggest";
import { asText, asTruth, isMap, NOT_A_MAP, NOT_TEXT } from "./values";

export const POD_SPEC = "PodSpec";

function fieldsOf(type: string): Map<string, string> {
  return new Map(KUBERNETES_FIELDS[type]?.split(" ").map((field) => field.split(":") as [string, string]));
}

/** The type of a list's item, a map's value or an object's field. Empty if there is no such field. */
export function typeAt(parent: string, key: string): string {
  if (parent.endsWith("[]")) return parent.slice(0, -2);
  // A map holds labels or quantities, and a quantity may be a fraction.
  return parent === "map" ? "string|fraction" : (fieldsOf(parent).get(key) ?? "");
}

function scalarAs(type: string, value: unknown): unknown {
  if (type === "boolean") return asTruth(value);
  if (typeof value !== "string") return type.startsWith("string") ? asText(value) : value;
  return type.startsWith("number") && /^\s*-?\d+\s*$/.test(value) ? Number(oneSpelling(value.trim())) : value;
}

/**
 * Converts each value to its field's type, and sorts the keys, so that reordering them restarts nothing. A key with no
 * value counts as absent.
 */
export function readAs(type: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => readAs(typeAt(type, ""), item));
  if (!isMap(value)) return scalarAs(type, value);
  const entries = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
  entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, item]) => [key, readAs(typeAt(type, key), item)]));
}

/** What is wrong with the value at `key` of a `parent`. */
export function typeProblem(parent: string, key: string, value: unknown): string | undefined {
  const type = typeAt(parent, key);
  if (!type) return `is under a field that a ${parent} does not have. ${suggest(key, [...fieldsOf(parent).keys()])}`;
  if (type.endsWith("[]")) return Array.isArray(value) ? undefined : "is not a list. Start each item with a hyphen.";
  if (type === "map" || type in KUBERNETES_FIELDS) return isMap(value) ? undefined : NOT_A_MAP;
  const kind = typeof value === "number" && !Number.isInteger(value) ? "fraction" : typeof value;
  if (type === "any" || type.split("|").includes(kind)) return undefined;
  if (type === "boolean") return "is neither true nor false. Use one of those.";
  return type === "number" ? "is not a whole number. Write digits only." : NOT_TEXT;
}
