// Preview's words against what the real policy does to a simulated ensemble.
import assert from "node:assert/strict";
import fc from "fast-check";
import { TIMERS } from "../../../components/common/contract/timers";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import { goal } from "../../../components/pulumi-program/manifests/steward-goal";
import { changeProblems } from "../../../components/pulumi-program/preview/change";
import { restarts } from "../../../components/pulumi-program/preview/restarts";
import { parse } from "../../../components/pulumi-program/spec/parse";
import type { Spec } from "../../../components/pulumi-program/spec/schema";
import { change, stateOf } from "../../support/preview";
import { SAMPLES } from "../../support/samples";
import { SEED } from "../../support/spec";
import { act } from "../steward/simulation/act";
import { Cluster, ORDINALS } from "../steward/simulation/cluster";
import { Observer } from "../steward/simulation/observer";
import { revisionOf } from "../steward/simulation/spec-file";

const edit = fc.oneof(
  ...Object.entries(SAMPLES).map(([key, values]) => ({
    weight: key === "rollout" || key === "replicas" ? 5 : 1,
    arbitrary: fc.constantFrom<unknown>(undefined, ...values).map((value) => [key, value] as const),
  })),
);
const edits = (maxLength: number) => fc.array(edit, { minLength: 1, maxLength });

/** A green update. Returns how many of the members that stay it has restarted. */
function up(cluster: Cluster, spec: Spec) {
  const before = cluster.pods.slice(0, spec.replicas).map((pod) => pod?.uid);
  const asked = { ...goal(spec), backup: spec.backup && { beforeUpdates: true }, update: cluster.newUid() };
  const run = (phase: "prepare" | "converge") => {
    const jobGoal = { ...asked, phase, timers: TIMERS };
    const observer = new Observer(cluster, jobGoal);
    for (const deadline = cluster.time + 1000; ++cluster.time < deadline;) {
      for (const ordinal of ORDINALS) cluster.advance(ordinal);
      for (const ordinal of ORDINALS) cluster.probe(ordinal);
      for (const server of cluster.servers.running) server.lagging = false;
      cluster.advanceHelpers();
      const seen = observer.observe(-1);
      const step = nextStep(seen, jobGoal);
      if (step.do === "finish") return step;
      if (step.do === "fail") assert.fail(step.message);
      if (step.do !== "wait") act(cluster, step, seen);
    }
    return assert.fail("the update did not end");
  };
  run("prepare");
  cluster.statefulSet = {
    replicas: spec.replicas,
    revision: revisionOf(spec),
    deletesClaims: asked.deleteDisksWithStack,
  };
  const { paused } = run("converge");
  return { paused, restarted: before.filter((uid, ordinal) => uid && uid !== cluster.pods[ordinal]?.uid).length };
}

describe("preview and the steward", () => {
  it("agree, for any two specs, on whether members restart and how many, and then on the rest of a paused roll", () => {
    const counts = new Set<number>();
    const agree = fc.property(edits(8), edits(4), fc.option(fc.nat(5), { nil: undefined }), (first, second, canary) => {
      const [from, to] = [first, [...first, ...second]].map((all) => parse(Object.fromEntries(all)).spec);
      fc.pre(from !== undefined && to !== undefined);
      fc.pre(changeProblems(stateOf(from), stateOf(to)).length === 0);
      const cluster = new Cluster();
      const compare = (old: Spec, next: Spec, { paused }: ReturnType<typeof up>) => {
        const words = restarts(...change(old, next, stateOf(old, { paused })));
        const done = up(cluster, next);
        assert.equal(Number(/restart of (\d)/.exec(words ?? "restart of 0")?.[1]), done.restarted, words);
        if (old !== to) assert.doesNotMatch(words ?? "", /the pod template/);
        counts.add(done.restarted);
        return done;
      };
      compare(to, { ...to, rollout: { ...to.rollout, canary } }, compare(from, to, up(cluster, from)));
    });
    fc.assert(agree, { seed: SEED, numRuns: 600 });
    assert.deepEqual([...counts].sort(), [0, 1, 2, 3, 4, 5]);
  });
});
