// Mocha root hooks for cluster tests: a failure prints what the cluster looked like, since the sandbox then goes.
import { kubectl } from "./shell";

export const mochaHooks = {
  async afterEach(this: Mocha.Context) {
    if (this.currentTest?.state !== "failed") return;
    console.log(this.currentTest.err?.message.slice(-2000));
    const steps = "get events --all-namespaces --field-selector reason=Steward --sort-by .metadata.resourceVersion";
    console.log(await kubectl("get pods --all-namespaces -o wide"));
    console.log(await kubectl("get pods --all-namespaces -o jsonpath={..lastState.terminated}"));
    console.log(
      await kubectl(steps, "-o", "custom-columns=TIME:.lastTimestamp,NAMESPACE:.metadata.namespace,STEP:.message"),
    );
  },
};
