import assert from "node:assert/strict";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import { upgradeScript } from "./simulation/script";
import { RULES, shortestFailure } from "./simulation/search";
import { type Rules, Story } from "./simulation/story";

describe("an upgrade from a release without logins, against a simulated ensemble", () => {
  it("keeps the promises through any mix of changes, faults and kills, and ends with the peer ports shut", () => {
    const failure = shortestFailure(RULES, /./, false, upgradeScript);
    assert.ok(!failure, failure);
  });

  it("is caught leaving out a stage", () => {
    const policy: Rules["policy"] = (seen, goal) => {
      const step = nextStep(seen, goal);
      const skips = step.do === "writeRecord" && step.change.peerLogin === "accept";
      return skips ? { ...step, change: { ...step.change, peerLogin: "prefer" } } : step;
    };
    assert.ok(shortestFailure({ ...RULES, policy }, /login stages that cannot talk/, true, upgradeScript));
  });

  it("stops no member while the config does not say whether clients need a login", () => {
    const story = new Story({ ...RULES, policy: (seen, goal) => nextStep(seen, { ...goal, isAccessUndecided: true }) });
    story.live({ rounds: [], pace: 1, upgrades: { replicas: 3 } });
    const before = [story.cluster.statefulSet, story.cluster.pods.map((pod) => pod?.uid)];
    assert.match(story.update() ?? "", /^allowAnonymous: is not set/);
    assert.deepEqual([story.cluster.statefulSet, story.cluster.pods.map((pod) => pod?.uid)], before);
  });
});
