const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DAYS = "sun mon tue wed thu fri sat".split(" ");
const FIELDS = [
  { min: 0, max: 59, names: [] },
  { min: 0, max: 23, names: [] },
  { min: 1, max: 31, names: [] },
  { min: 1, max: 12, names: MONTHS },
  { min: 0, max: 6, names: DAYS },
];

/** Whether a CronJob takes this schedule. Cron libraries also take seconds, `L` and a day 7, which it does not. */
export function isSchedule(schedule: string): boolean {
  if (/^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/.test(schedule)) return true;
  const fields = schedule.toLowerCase().split(/ +/);
  return (
    fields.length === FIELDS.length &&
    FIELDS.every(({ min, max, names }, index) => {
      const read = (word: string): number => (/^\d+$/.test(word) ? Number(word) : names.indexOf(word) + min);
      return (fields[index] ?? "").split(",").every((part) => {
        const match = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/[1-9]\d*)?$/.exec(part);
        if (!match?.[1]) return match !== null;
        const [from, to] = [read(match[1]), read(match[2] ?? match[1])];
        return min <= from && from <= to && to <= max;
      });
    })
  );
}

export function scheduleAdvice(schedule: string, zoneKey?: string): string {
  const [, zone, fields] = /^(?:CRON_)?TZ=(\S+) +(.*)/.exec(schedule) ?? [];
  return zone
    ? `has a time zone, which Kubernetes refuses there. Write "${fields}", ${zoneKey ? `and set ${zoneKey}: ${zone}` : "which is read as UTC"}.`
    : 'is not a cron schedule. Write five fields, such as "0 */6 * * *".';
}
