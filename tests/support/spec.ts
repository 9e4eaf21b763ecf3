import assert from "node:assert/strict";
import { parse } from "../../components/pulumi-program/spec/parse";

/** Property tests draw the same cases on every run. */
export const SEED = 2181;

export function specOf(config: object) {
  const { spec, problems } = parse(config);
  assert.ok(spec, JSON.stringify(problems));
  return spec;
}
