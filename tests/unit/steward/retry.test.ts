import assert from "node:assert/strict";
import { ApiError } from "../../../components/in-cluster/access/kube";
import { retry } from "../../../components/in-cluster/access/retry";

describe("an API server that is busy", () => {
  it("is asked again no sooner than it says", async () => {
    const calls: number[] = [];
    await retry(60, () => {
      if (calls.push(performance.now()) === 1) throw new ApiError(429, "Too many requests", 1);
      return Promise.resolve();
    });
    assert.ok(calls[1]! - calls[0]! > 900);
  });
});
