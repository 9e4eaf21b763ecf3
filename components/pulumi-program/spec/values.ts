// The kinds of value that the schema is made of. Each reads what people really type, and each message continues
// the sentence "key: value …".
import { isIP } from "node:net";
import { z } from "zod";
import { fromBytes, fromMillicores, MiB, respell, toBytes, toMillicores } from "../../common/values/quantity";
import { asTyped, oneSpelling } from "../../common/values/yaml-spelling";

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Turns back into text what YAML has read as a whole number or a boolean. A fraction stays a number and is refused,
 * since `3.10` has become 3.1.
 */
export function asText(value: unknown): unknown {
  if (typeof value === "boolean" || Number.isSafeInteger(value)) return String(value);
  return typeof value === "string" ? asTyped(value.trim()) : value;
}

const spell = (value: unknown): string => (typeof value === "string" ? value.trim() : `${JSON.stringify(value)}`);

export const NOT_TEXT = "is not text. Put it in quotes.";

export function text(pattern: RegExp, advice: string): z.ZodType<string> {
  return z.preprocess(asText, z.string(NOT_TEXT).regex(pattern, advice));
}

export const anyText = z.preprocess(asText, z.string(NOT_TEXT));
export const line = text(/^[^\p{Cc}\u2028\u2029]+$/u, "is not one line of text. Remove the line break.");
/**
 * Text that matters only by whether it has changed. Adding or removing quotes around it must therefore not change it.
 */
export const token = z.preprocess((value) => (typeof value === "string" ? oneSpelling(value.trim()) : value), line);

export function wholeNumber(min: number, max: number, what = "a whole number"): z.ZodType<number> {
  const advice = `is not ${what} from ${min} to ${max}. Use one in that range.`;
  return z.preprocess(
    (value) => (typeof value === "string" && /^\s*-?\d+(\.0+)?\s*$/.test(value) ? Number(value) : value),
    z.int(advice).min(min, advice).max(max, advice),
  );
}

const TRUTHS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
export const asTruth = (value: unknown): unknown => TRUTHS[spell(value).toLowerCase()] ?? value;
export const flag = z.preprocess(asTruth, z.boolean("is neither true nor false. Use one of those."));

export function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice> {
  return z.preprocess(
    (value) => choices.find((choice) => choice.toLowerCase() === spell(value).toLowerCase()) ?? value,
    z.enum(choices, `is not a choice here. Use one of: ${choices.join(", ")}.`),
  );
}

/** A YAML list, or `a, b, c`. */
export function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  const split = (value: unknown): unknown => {
    if (typeof value === "string") return value.split(/[\s,;]+/).filter(Boolean);
    return typeof value === "number" ? [value] : value;
  };
  return z.preprocess(split, z.array(item, "is not a list. Write it as [a, b]."));
}

export const NOT_A_MAP = "is not a map. Write its keys indented below it.";

/** A map whose keys are sorted, so that reordering the config restarts nothing. */
export function map<Value>(key: z.ZodString, value: z.ZodType<Value>): z.ZodType<Record<string, Value>> {
  const sort = (input: unknown): unknown =>
    isMap(input) ? Object.fromEntries(Object.entries(input).sort(([a], [b]) => (a < b ? -1 : 1))) : input;
  return z.preprocess(sort, z.record(key, value, NOT_A_MAP));
}

/**
 * A map with fixed keys. A key with no value counts as absent, and `section: false` means `enabled: false`.
 * The message for an unknown key is the list of known ones, from which the parser picks a suggestion.
 */
export function section<Shape extends z.ZodRawShape>(
  title: string,
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const tidy = (input: unknown): unknown => {
    if ("enabled" in shape && typeof asTruth(input) === "boolean") return { enabled: input };
    if (input === null || input === "") return {};
    if (!isMap(input)) return input;
    return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null && value !== ""));
  };
  const error = (issue: { code: string }): string =>
    issue.code === "unrecognized_keys" ? Object.keys(shape).join(", ") : NOT_A_MAP;
  return z.preprocess(tidy, z.strictObject(shape, { error }).meta({ title }));
}

function sizeOf(read: (typed: string) => string, least = MiB): z.ZodType<string> {
  const canonical = (value: unknown): unknown => {
    const typed = spell(value);
    const bytes = toBytes(read(typed));
    return bytes >= least ? fromBytes(bytes) : typed;
  };
  const error = ({ input }: { input: unknown }): string => {
    const meant = respell(String(input));
    return `is not a size of ${fromBytes(least)} or more as Kubernetes spells it. Write ${meant && meant !== input ? meant : "it like 512Mi or 2Gi"}.`;
  };
  return z.preprocess(
    canonical,
    z.string().refine((size) => toBytes(size) >= least, { error }),
  );
}

export const size = sizeOf((typed) => typed);
export const byteCount = sizeOf((typed) => typed, 1);
/** The JVM reads `1g` and `1G` as 1Gi. */
export const heapSize = sizeOf((typed) => respell(typed) ?? typed);

export const cpu = z.preprocess(
  (value) => {
    const milli = toMillicores(spell(value));
    return milli > 0 ? fromMillicores(milli) : spell(value);
  },
  z.string().refine((amount) => toMillicores(amount) > 0, "is not an amount of CPU. Write it like 500m or 2."),
);

const LABEL = "[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?";
const SUBDOMAIN = `(?=[^/]{1,253}(?:/|$))${LABEL}(?:\\.${LABEL})*`;
const WORD = "[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?";

export const dnsLabel = text(
  new RegExp(`^${LABEL}$`),
  "is not a valid name. Use at most 63 lower-case letters, digits and inner hyphens.",
);
export const objectName = text(
  new RegExp(`^${SUBDOMAIN}$`),
  "is not a valid name. Use lower-case letters, digits, and inner hyphens or dots.",
);
export const qualifiedKey = z
  .string()
  .regex(new RegExp(`^(?:${SUBDOMAIN}/)?${WORD}$`), "is not a valid key. Write it like team or example.com/team.");
export const qualifiedName = z.preprocess(asText, qualifiedKey);

const LABEL_ADVICE = "is not a valid label value. Use at most 63 letters, digits, and inner hyphens, dots or _.";
export const zone = text(new RegExp(`^${WORD}$`), LABEL_ADVICE);
export const labelValue = text(new RegExp(`^(?:${WORD})?$`), LABEL_ADVICE);
const MOST_LABELS = 256;
export const labels = z.preprocess(
  (value, context) => {
    const count = isMap(value) ? Object.keys(value).length : 0;
    if (count <= MOST_LABELS) return value;
    const message = `labels are too many. Use at most ${MOST_LABELS}, and annotations for the rest.`;
    context.issues.push({ code: "custom", input: count, message });
    return {};
  },
  map(qualifiedKey, labelValue),
);

export const image = text(
  /^[a-zA-Z0-9][-\w.]*(?::\d+)?(?:\/[a-z0-9][-a-z0-9_.]*)*(?::\w[-\w.]{0,127})?(?:@sha256:[0-9a-f]{64})?$/,
  "is not an image reference. Write it like zookeeper:3.9.6 or mirror.example.com/zookeeper:3.9.6.",
);

export const host = z.preprocess(
  (value) =>
    typeof value === "string"
      ? value
          .trim()
          .replace(/^\[(.*)\]$/, "$1")
          .toLowerCase()
      : value,
  z
    .string(NOT_TEXT)
    .refine(
      (name) => isIP(name) > 0 || new RegExp(`^${SUBDOMAIN}$`).test(name),
      "is not a host name or an IP address. Leave out any scheme or port.",
    ),
);

export const cidr = z.preprocess(
  asText,
  z.string(NOT_TEXT).refine((range) => {
    const [, address = "", bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
    return isIP(address) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
  }, "is not an address range. Write it like 10.0.0.0/16, or 10.0.0.7/32 for one address."),
);

/** The proper name of a time zone. Kubernetes is case-sensitive here, and accepts no offset. */
function zoneNamed(typed: string): string | undefined {
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone: typed }).resolvedOptions().timeZone;
    const isOtherName = known.toLowerCase() !== typed.toLowerCase() && /^[A-Z][a-z]+(\/[A-Z][a-z]+)+$/.test(typed);
    return /^[+-]/.test(known) ? undefined : isOtherName ? typed : known;
  } catch {
    return undefined;
  }
}

export const timeZone = z.preprocess(
  (value) => zoneNamed(spell(value)) ?? value,
  z.string(NOT_TEXT).refine(zoneNamed, "is not a time zone's name. Write it like Europe/Berlin."),
);

export const bucketUrl = z.preprocess(
  (value) => (typeof value === "string" ? value.trim().replace(/(?<=[^/:])\/+$/, "") : value),
  text(
    /^(s3|gs|azblob):\/\/[a-z0-9][-\w.]*(\/\w[-\w.=]*)*$/,
    "is not a bucket and a prefix. Write it like s3://bucket/prefix, gs://bucket/prefix or azblob://container/prefix.",
  ),
);
