// Puts the user's `labels` and `annotations` on the claims, which Pulumi does not manage.
import type { PersistentVolumeClaim } from "kubernetes-types/core/v1";
import type { Goal } from "../../../common/contract/goal";
import { GIVEN_KEY, givenIn } from "../../../common/contract/user-keys";

type Changes = Record<string, string | null>;

function changes(has: Record<string, string> = {}, given: readonly string[] = [], wanted: Changes = {}): Changes {
  const all = { ...Object.fromEntries(given.map((key) => [key, null])), ...wanted };
  return Object.fromEntries(Object.entries(all).filter(([key, value]) => (has[key] ?? null) !== value));
}

/**
 * The labels and annotations that a patch must set and remove. The claim lists the keys that came from the config, so
 * nobody else's key is removed.
 */
export function metadataChanges(
  { labels = {}, annotations = {} }: Goal,
  { metadata }: PersistentVolumeClaim = {},
): { labels: Changes; annotations: Changes } | undefined {
  const [given, keys] = [givenIn(metadata), { labels: Object.keys(labels), annotations: Object.keys(annotations) }];
  const list = keys.labels.length + keys.annotations.length > 0 ? JSON.stringify(keys) : null;
  const patch = {
    labels: changes(metadata?.labels, given.labels, labels),
    annotations: changes(metadata?.annotations, given.annotations, { ...annotations, [GIVEN_KEY]: list }),
  };
  return Object.keys({ ...patch.labels, ...patch.annotations }).length > 0 ? patch : undefined;
}
