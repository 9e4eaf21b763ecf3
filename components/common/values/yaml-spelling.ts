// Pulumi's YAML parser turns unquoted text into times, numbers and booleans, and passes on its own spelling of them.

/** A time as Go prints it: `2026-01-02 03:04:05 +0200 CEST`. The last word depends on the machine. */
const GO_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ([-+]\d\d)(\d\d) (?:[A-Za-z]+|[-+]\d+)$/;
const YAML_TIME = /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt ](\d\d?):(\d\d?):(\d\d?)(\.\d+)?(Z|[-+]\d\d:\d\d)?)?$/;
const YAML_NUMBER = /^[-+]?(0x[\da-f]+|0o[0-7]+|0b[01]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)$/i;

/** Turns a time in Go's spelling back into the usual one. Other text stays as it is. */
export function asTyped(text: string): string {
  return GO_TIME.test(text) ? shortest(text.replace(GO_TIME, "$1T$2$3:$4")) : text;
}

const shortest = (time: string): string => time.replace(/[-+]00:00$/, "Z").replace(/T00:00:00Z$/, "");

/** Returns the same text for a value whether it was typed with quotes or without. */
export function oneSpelling(text: string): string {
  const [, year, ...parts] = YAML_TIME.exec(asTyped(text)) ?? [];
  if (year) {
    const [month, day, hour, minute, second] = Array.from(parts, (part = "0") => part.padStart(2, "0"));
    const [fraction = "", zone = "Z"] = parts.slice(5);
    return shortest(`${year}-${month}-${day}T${hour}:${minute}:${second}${fraction.replace(/\.?0*$/, "")}${zone}`);
  }
  if (/^(True|TRUE|False|FALSE)$/.test(text)) return text.toLowerCase();
  const digits = /^[-+.\d]/.test(text) ? text.replaceAll("_", "") : "";
  if (!YAML_NUMBER.test(digits)) return text;
  const number = Number(digits.replace(/^[-+]/, "").replace(/^0(?=[0-7]+$)/, "0o")) * (digits[0] === "-" ? -1 : 1);
  return Number.isSafeInteger(number) ? String(number) : text;
}
