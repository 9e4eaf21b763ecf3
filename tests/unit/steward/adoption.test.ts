import assert from "node:assert/strict";
import fc from "fast-check";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import { adoptionScript, lasting, layout } from "./simulation/script";
import { misreading, RULES, shortestFailure } from "./simulation/search";
import type { Rules } from "./simulation/story";

const lagging = fc
  .tuple(fc.nat(2), layout, fc.nat())
  .map(([victim, adopts, pace]) => ({ rounds: [{ updates: [{ faults: lasting("lag", victim) }] }], adopts, pace }));

describe("an adoption, against a simulated ensemble", () => {
  it("keeps the promises through any mix of changes, faults and kills, and leaves an ensemble like any other", () => {
    const taken = new Set<string>();
    const policy: Rules["policy"] = (seen, goal) => {
      const step = nextStep(seen, goal);
      taken.add(step.do);
      return step;
    };
    const failure = shortestFailure({ ...RULES, policy }, /./, false, adoptionScript);
    assert.ok(!failure, failure);
    assert.deepEqual(
      ["labelPod", "redirectService", "deleteBudget", "orphanPods", "createPod"].filter((kind) => !taken.has(kind)),
      [],
    );
  });

  const planted: [string, RegExp, Rules["policy"], typeof lagging?][] = [
    [
      "trusting an old member's probe",
      /no synced majority/,
      misreading(({ pod }) =>
        pod?.isForeign && pod.readySeconds !== undefined ? { synced: true, addressable: true } : {},
      ),
      lagging,
    ],
    [
      "stopping the old leader early",
      /did not go last/,
      misreading(({ role }, { old }) => (old && role === "leader" ? { role: "follower" } : {})),
    ],
    ["leaving out the backup", /before the backup/, (seen, goal) => nextStep(seen, { ...goal, backup: undefined })],
    [
      "counting on the controller for a chart's pods",
      /did not converge/,
      (seen, goal) => {
        const step = nextStep(seen, goal);
        return step.do === "createPod" ? { do: "wait", why: "the controller", topic: "an-adoption-stalls" } : step;
      },
    ],
  ];
  for (const [bug, verdict, policy, narrowed] of planted) {
    it(`is caught ${bug}`, () => {
      assert.ok(
        shortestFailure({ ...RULES, policy }, verdict, true, narrowed ?? adoptionScript),
        `no story ended in ${verdict}`,
      );
    });
  }
});
