// The `recovery` section, made from the table of orders.
import type { z } from "zod";
import type { OrderKind } from "../../orders/kind";
import { KIND_NAMES, KINDS, type Recovery } from "../../orders/table";
import { ORDER_VALUES } from "./order-values";
import * as v from "./values";

const id = v.token.describe("Any text that you have not used as an id for this kind of request, such as a date.");

function sectionOf(name: string, kind: OrderKind): z.ZodType {
  const title = name.charAt(0).toUpperCase() + name.slice(1);
  return v
    .section(title, { id, ...kind.keys(ORDER_VALUES) })
    .optional()
    .describe(kind.description);
}

export const recovery: z.ZodType<Recovery> = v.section(
  "Recovery",
  Object.fromEntries(KIND_NAMES.map((name) => [name, sectionOf(name, KINDS[name])])),
);
