// Lives many stories, and finds the shortest that fails.
import fc from "fast-check";
import { nextStep } from "../../../../components/in-cluster/steward/next-step";
import type { Member, Observation } from "../../../../components/in-cluster/steward/plan/observation";
import { record } from "../../../../components/pulumi-program/manifests/steward-job";
import { SEED, specOf } from "../../../support/spec";
import { type Script, script } from "./script";
import { type Rules, Story } from "./story";

const STORIES = Number(process.env.STORIES ?? 1000);
export const RULES: Rules = {
  policy: nextStep,
  recordOrphans: Object.values(record(specOf({})).metadata!.annotations!).includes("orphan"),
};

/** The policy, with a wrong idea of each member. */
export const misreading =
  (misread: (member: Member, seen: Observation) => Partial<Member>): Rules["policy"] =>
  (seen, goal) =>
    nextStep({ ...seen, members: seen.members.map((member) => ({ ...member, ...misread(member, seen) })) }, goal);

/** The shortest story that ends in such a verdict, with its last steps. */
export function shortestFailure(
  rules: Rules,
  verdict = /./,
  endOnFailure = false,
  scripts: fc.Arbitrary<Script> = script,
  seed = Number(process.env.STORY_SEED ?? SEED),
) {
  const holds = fc.property(scripts, (drawn) => {
    const story = new Story(rules);
    try {
      story.live(drawn);
    } catch (error) {
      const { message } = error as Error;
      if (verdict.test(message)) throw new Error([message, ...story.log.slice(-40)].join("\n"), { cause: error });
    }
  });
  // A planted bug ends the search, so a longer one costs nothing.
  const numRuns = endOnFailure ? 5 * STORIES : STORIES;
  const result = fc.check(holds, {
    seed,
    numRuns,
    endOnFailure,
  });
  return result.failed ? `${JSON.stringify(result.counterexample)}\n${String(result.errorInstance)}` : undefined;
}
