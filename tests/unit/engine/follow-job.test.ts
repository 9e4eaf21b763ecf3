import assert from "node:assert/strict";
import { followJob } from "../../../components/pulumi-program/engine/follow-job";

/** What the user is told of a Job of this age whose pull fails, and which has ended by the second look. */
async function toldOf(ageSeconds: number, answer: string, conditions?: object[]) {
  const time = new Date(Date.now() - ageSeconds * 1000).toISOString();
  const jobs = [{ metadata: { creationTimestamp: time } }, { status: { conditions: [{ type: "Complete" }] } }];
  const waiting = { reason: "ErrImagePull", message: answer };
  const pod = {
    status: conditions
      ? { conditions }
      : { startTime: time, containerStatuses: [{ name: "steward", image: "node", state: { waiting } }] },
  };
  const told: string[] = [];
  const kubectl = ([verb, kind]: readonly string[]) => {
    if (verb === "patch") told.push("ended");
    return Promise.resolve(JSON.stringify(kind === "job" ? jobs.shift() : { items: kind === "pods" ? [pod] : [] }));
  };
  await followJob(kubectl, "job", {
    // Cuts short the pause between looks.
    signal: AbortSignal.abort(),
    onEvent: () => undefined,
    onStartFailure: ({ message }) => Promise.resolve(void told.push(message)),
  });
  return told;
}

describe("a steward that no node suits", () => {
  it("is ended with the scheduler's reason", async () => {
    const conditions = [{ type: "PodScheduled", status: "False", message: "no node has the label" }];
    assert.deepEqual(await toldOf(20, "", conditions), ["cannot be scheduled: no node has the label", "ended"]);
  });
});

describe("a steward whose own image is not pulled", () => {
  it("is ended at once for a missing tag", async () => {
    assert.deepEqual(await toldOf(20, "not found"), ["cannot pull node: not found", "ended"]);
  });

  it("is given ten minutes for a rate limit", async () => {
    assert.deepEqual(await toldOf(500, "429"), []);
    assert.deepEqual(await toldOf(700, "429"), ["cannot pull node: 429", "ended"]);
  });
});
