// How the record is stored as JSON, in its ConfigMap and on the claims. Only this file knows what earlier releases
// wrote.
import { Failure } from "./failure";
import { orderKey } from "./orders";
import { EMPTY_RECORD, type EnsembleRecord, type RecordCopy } from "./record";

const FORMAT = 1;

/** The fields that format 1 stores under another key. */
const STORED_KEYS = [
  ["podsToRestart", "stale"],
  ["claimsToReplace", "doomed"],
  ["currentRevision", "settled"],
] as const;

function withKeys(fields: object, keys: ReadonlyMap<string, string>): object {
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [keys.get(key) ?? key, value]));
}

/**
 * Turns a record that any release has stored into today's.
 * - A missing field gets its empty value. Earlier releases had no login between members, and the first kept no order
 *   summaries.
 * - The first release stored an order's id in Pulumi's own spelling, such as `2026-01-02 00:00:00 +0000 UTC`.
 */
function migrate(stored: object): EnsembleRecord {
  const fields = new Map(STORED_KEYS.map(([field, key]) => [key, field]));
  const { done, founding, ...rest }: EnsembleRecord = { ...EMPTY_RECORD, ...withKeys(stored, fields) };
  const respell = (key: string): string =>
    key.replace(/^(\w+):(.*)/, (_, kind: string, id: string) => orderKey(kind, id));
  const order = founding?.order && { ...founding.order, key: respell(founding.order.key) };
  return { ...rest, done: done.map(respell), ...(founding && { founding: { ...founding, order } }) };
}

export function encode(value: RecordCopy): string {
  return JSON.stringify({ format: FORMAT, ...withKeys(value, new Map(STORED_KEYS)) });
}

/** With no text, the record is empty. */
export function decode(text: string | undefined): EnsembleRecord {
  let stored: { format?: number };
  try {
    stored = JSON.parse(text ?? encode(EMPTY_RECORD)) as typeof stored;
  } catch {
    throw new Failure(
      "damaged-record",
      "The steward's record is not valid JSON. Delete the ConfigMap <name>-record and run pulumi up --refresh, which rebuilds it from the PVCs.",
    );
  }
  const { format, ...record } = stored;
  if (format === FORMAT) return migrate(record);
  throw new Failure("damaged-record", `The steward's record has format ${format}, and this release reads ${FORMAT}.`);
}
