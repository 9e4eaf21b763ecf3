import { closest, distance } from "fastest-levenshtein";

/** Advice for a key that is not one of the known ones. */
export function suggest(key: string, known: string[]): string {
  const lowered = known.map((candidate) => candidate.toLowerCase());
  const typed = key.toLowerCase();
  const [parent = "", ...nested] = key.split(".");
  if (nested.length > 0 && known.includes(parent)) return `Write ${nested.join(".")} indented below ${parent}.`;
  const nearest = closest(typed, lowered);
  const guess =
    distance(typed, nearest) <= Math.max(2, typed.length / 3)
      ? nearest
      : lowered.find((candidate) => candidate.startsWith(typed) || typed.startsWith(candidate));
  return guess ? `Did you mean "${known[lowered.indexOf(guess)]}"?` : `Use one of: ${known.join(", ")}.`;
}
