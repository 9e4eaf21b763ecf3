import assert from "node:assert/strict";
import { nextStep } from "../../../components/steward/plan/next-step";
import { type Policy, Story } from "./simulation/story";

const STORIES = 300;
const ROUNDS = 4;

/** Yields what went wrong in each story that did. */
function* failures(policy: Policy) {
  for (let seed = 1; seed <= STORIES; seed++) {
    const story = new Story(seed, policy);
    try {
      story.live(ROUNDS);
    } catch (error) {
      const lastSteps = story.log.slice(-25).map((entry) => JSON.stringify(entry));
      yield [`Seed ${seed}: ${(error as Error).message}`, ...lastSteps].join("\n");
    }
  }
}

describe("the steward, against a simulated ensemble", () => {
  it("keeps its promises through thousands of goals and faults, and converges once the faults stop", () => {
    const taken = new Set<string>();
    const [failure] = failures((observation, run) => {
      const step = nextStep(observation, run);
      taken.add(step.do);
      return step;
    });
    assert.ok(!failure, failure);
    assert.equal(taken.size, 14, `only these kinds of step were taken: ${[...taken].join()}`);
  });

  const planted: [string, RegExp, Policy][] = [
    [
      "restarting the leader first",
      /leader was restarted/,
      (seen, run) => {
        const step = nextStep(seen, run);
        const isRoll = step.do === "restart" && seen.members[step.member]?.synced;
        return isRoll && seen.leader ? { ...step, member: seen.leader.ordinal } : step;
      },
    ],
    [
      "adding two voters at once",
      /one at a time/,
      (seen, run) => {
        const step = nextStep(seen, run);
        const synced = seen.members.filter((member) => member.synced).map(({ ordinal }) => ordinal);
        const isJoin = step.do === "setVoters" && step.voters.length > (seen.leader?.voters.length ?? 0);
        return isJoin ? { ...step, voters: [...new Set([...step.voters, ...synced])].sort() } : step;
      },
    ],
    [
      "taking any follower for a synced one",
      /not synced got a vote|no synced majority/,
      (seen, run) => {
        const members = seen.members.map((member) => ({
          ...member,
          synced: member.synced || member.role === "follower",
        }));
        return nextStep(
          { ...seen, members: members.map((member) => ({ ...member, addressable: member.synced })) },
          run,
        );
      },
    ],
    [
      "founding before the old members have stopped",
      /older member still ran/,
      (seen, run) => nextStep(seen.record.founding ? { ...seen, record: { ...seen.record, stale: [] } } : seen, run),
    ],
    [
      "letting pods go that still vote",
      /voter's pod was removed/,
      (seen, run) => (run.phase === "prepare" && seen.leader ? { do: "finish" } : nextStep(seen, run)),
    ],
  ];

  for (const [bug, verdict, policy] of planted) {
    it(`is caught ${bug}`, () => {
      for (const failure of failures(policy)) if (verdict.test(failure)) return;
      assert.fail(`no story ended in ${verdict}`);
    });
  }
});
