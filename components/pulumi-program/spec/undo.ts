// The values of `recovery.undo`.
import { z } from "zod";
import { inUtc } from "../../common/contract/undo";
import * as v from "./values";

export const subtree = z.preprocess(
  (value) => (typeof value === "string" ? value.trim().replace(/(?<=.)\/+$/, "") : value),
  v.line
    .refine(
      (path) => /^(\/(?!\.\.?(\/|$))[^/]+)*\/?$/.test(path),
      "is not a znode's path. Write it like /yarn/rmstore.",
    )
    .refine((path) => path !== "/", "holds every tenant's data. Name a subtree, or use recovery.restore.")
    .refine((path) => !/^\/zookeeper(\/|$)/.test(path), "belongs to ZooKeeper. Name another subtree."),
);

const ZONED = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?([Zz]|UTC|[-+]\d\d:?\d\d)(?: [-+\w]+)?$/;
/** Pulumi passes on an unquoted time like this, whether it ends in Z or has no zone at all. */
const UNQUOTED_UTC = / \+0000 UTC$/;

/**
 * Spells a time in UTC, without its Z if its zone is in doubt, and a zxid in hex. An unquoted zxid arrives as a decimal
 * number.
 */
function canonical(value: unknown): unknown {
  const typed = typeof value === "string" || Number.isSafeInteger(value) ? String(value).trim() : "";
  if (/^(0x[\da-f]{1,16}|\d{1,19})$/i.test(typed)) return `0x${BigInt(typed).toString(16)}`;
  const [, day = "", time, zone = ""] = ZONED.exec(typed) ?? [];
  const parsed = Date.parse(`${day}T${time}${zone.replace(/^(z|UTC)$/, "Z").replace(/^([-+]\d\d)(\d\d)$/, "$1:$2")}`);
  // JavaScript would read 30 February as a day in March.
  if (!parsed || !new Date(day).toISOString().startsWith(day)) return typed || value;
  return new Date(parsed).toISOString().slice(0, UNQUOTED_UTC.test(typed) ? -1 : undefined);
}

const isTime = (to: string): boolean => /^\d{4}-\d\d-\d\dT[\d:.]{12}Z$/.test(to) && Date.parse(to) > 0;

export const moment = z.preprocess(
  canonical,
  z
    .string("is a number that has lost digits. Put the zxid in quotes.")
    .refine(
      (to) => isTime(inUtc(to)) || !/^\d{4}-\d|^\d\d?:/.test(to),
      'is not a time with its zone. Write it like "2026-01-02T03:04:05Z" or "2026-01-02T04:04:05+01:00".',
    )
    .refine((to) => to !== "latest", "may be another backup by the time an undo is tried again. Use its name.")
    .refine(
      (to) => /^\d{4}-\d|^\d\d?:|^\w[-\w.]*$/.test(to),
      "is not a time, a zxid or a backup's name. Use one of those.",
    ),
);
