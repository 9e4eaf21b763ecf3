// Checks a CronJob's schedule. No cron library is used, since those also accept seconds, `L` and a day 7, which
// Kubernetes does not.

interface Field {
  readonly title: string;
  readonly min: number;
  readonly max: number;
  readonly names?: readonly string[];
}

const MINUTE: Field = { title: "minute", min: 0, max: 59 };
const FIELDS: readonly Field[] = [
  MINUTE,
  { title: "hour", min: 0, max: 23 },
  { title: "day of the month", min: 1, max: 31 },
  { title: "month", min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { title: "day of the week", min: 0, max: 6, names: "sun mon tue wed thu fri sat".split(" ") },
];
const NAMED = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/;

/** The values that one field's text stands for. Absent if a part of the text is invalid. */
function valuesOf({ min, max, names = [] }: Field, text: string): Set<number> | undefined {
  const read = (word: string): number => (/^\d+$/.test(word) ? Number(word) : names.indexOf(word) + min);
  const values = new Set<number>();
  for (const part of text.toLowerCase().split(",")) {
    const [whole, first, last, step] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/([1-9]\d*))?$/.exec(part) ?? [];
    const from = first ? read(first) : min;
    const to = last ? read(last) : first && !step ? from : max;
    if (!whole || from < min || to < from || max < to) return undefined;
    for (let value = from; value <= to; value += Number(step ?? 1)) values.add(value);
  }
  return values;
}

export function scheduleProblem(schedule: string, zoneKey?: string): string | undefined {
  if (NAMED.test(schedule)) return undefined;
  const [, zone, rest] = /^(?:CRON_)?TZ=(\S+) +(.*)/.exec(schedule) ?? [];
  if (zone)
    return `has a time zone, which Kubernetes refuses there. Write "${rest}", ${zoneKey ? `and set ${zoneKey}: ${zone}` : "which is read as UTC"}.`;
  const texts = schedule.split(/ +/);
  if (texts.length !== FIELDS.length) return 'is not a cron schedule. Write five fields, such as "0 */6 * * *".';
  const index = FIELDS.findIndex((field, at) => !valuesOf(field, texts[at] ?? ""));
  const { title, min, max, names } = FIELDS[index] ?? {};
  const named = names ? `, or ${names[0]} to ${names.at(-1)}` : "";
  return (
    title &&
    `is not a cron schedule that Kubernetes takes: its ${title} is ${texts[index]}. Use ${min} to ${max}${named}.`
  );
}

/** With `*` for the minute, a schedule that was meant to run once in an hour runs sixty times. */
export function crowdedBackups(schedule: string, keep: number): string | undefined {
  const [minutes = "", ...others] = schedule.split(/ +/);
  const runs = valuesOf(MINUTE, minutes)?.size ?? 1;
  const comesInBursts = others.some((text) => !/^[*?]$/.test(text));
  if (runs <= keep && !(comesInBursts && minutes === "*")) return undefined;
  const span = runs > keep ? `the ${keep} that backup.keep allows span less than an hour` : "they push older ones out";
  return `"${schedule}" takes ${runs} backups in an hour, so ${span}. For one, write "${["0", ...others].join(" ")}". Or raise backup.keep.`;
}
