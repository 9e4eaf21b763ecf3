import assert from "node:assert/strict";
import { goalOf, newestSteward } from "../../../cli/ensemble";
import { Kubectl } from "../../../cli/kubectl";
import { GOAL_FILE, GOAL_VERSION } from "../../../components/common/contract/goal";

const pod = (phase: string, creationTimestamp: string) => ({
  metadata: { creationTimestamp },
  spec: { containers: [{ name: "steward", command: ["node", "steward.js", phase] }] },
});

describe("the newest steward", () => {
  it("is converge if its prepare was made in the same second, and else the later one", () => {
    const [prepare, converge, next] = [pod("prepare", "1"), pod("converge", "1"), pod("prepare", "2")];
    const newestOf = (...pods: (typeof next)[]) => newestSteward(pods, (one) => one);
    assert.deepEqual(
      [newestOf(converge, prepare), newestOf(prepare, converge), newestOf(next, converge)],
      [converge, converge, next],
    );
  });
});

describe("a command that reads the steward's goal", () => {
  const clusterWith = (goal: object) =>
    ({
      target: { name: "zk", namespace: "hadoop" },
      list: () => Promise.resolve([{ data: { [GOAL_FILE]: JSON.stringify(goal) } }]),
    }) as unknown as Kubectl;

  it("says to upgrade a stack that an earlier release deployed", async () => {
    assert.equal((await goalOf(clusterWith({ name: "zk", version: GOAL_VERSION }))).name, "zk");
    await assert.rejects(goalOf(clusterWith({ name: "zk" })), /Upgrade the stack first: run pulumi up/);
  });
});
