// Detects a run in which a child keeps its old state although the config has changed.
//
// An update with --target or --exclude is refused, because safety depends on the order of a whole update. The refusal
// is a thrown error, since Pulumi then deletes nothing, which no hook could ensure.
// A refresh or a destroy with --run-program also leaves every child out. It goes ahead, since it applies no change.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { INPUTS_KEY } from "../../common/contract/names";
import { withoutStack } from "../../common/values/problems";
import type { Children } from "./children";
import { type After, hook, reveal } from "./hooks";
import type { Child } from "./replacement";

export class PartialRun {
  /** Set once a child has been left out. The promise rejects if the run is refused. */
  private verdict?: Promise<void>;

  constructor(private readonly children: Children) {}

  /**
   * Pulumi does not tell a program which command runs it, so two probe resources find that out. Only a refresh and a
   * destroy skip the creation of a custom resource, and still create a component. The next update deletes that
   * component.
   */
  private async refuseUnlessNothingIsApplied(leftOut: string): Promise<void> {
    const refusal = new pulumi.RunError(
      `This update leaves out ${leftOut}, which the ensemble's pending change needs. ` +
        "Run it without --target or --exclude, or take that change back first.",
    );
    const [name, own] = this.children.identify("pending-change");
    const acted = { onCustom: false, onComponent: false };
    const stop = hook(`${name}-is-refused`, () => {
      acted.onCustom = true;
      throw refusal;
    });
    await reveal({
      urn: new random.RandomPassword(name, { length: 1 }, { ...own, hooks: { beforeCreate: stop } }).urn,
    });
    if (acted.onCustom) throw withoutStack(refusal);
    const note = hook(`${name}-is-noted`, () => void (acted.onComponent = true));
    const options = { ...own, hooks: { beforeCreate: note, beforeUpdate: note } };
    // An earlier refresh may have left the component, so its input is new each time.
    await reveal({ urn: new pulumi.ComponentResource("zookeeper:index:Probe", name, { at: Date.now() }, options).urn });
    if (!acted.onComponent) throw withoutStack(refusal);
  }

  private async leftOut(child: Child, name: string): Promise<pulumi.Resource> {
    await (this.verdict ??= this.refuseUnlessNothingIsApplied(name));
    return child;
  }

  /**
   * A value for `dependsOn` that fails if the child was left out. Such a child keeps its old outputs, and so its old
   * fingerprint.
   */
  ifUpdated(child: Child, name: string, fingerprint: string): pulumi.Output<pulumi.Resource> {
    return child.metadata.apply(async (metadata) =>
      metadata?.uid && metadata.annotations?.[INPUTS_KEY] !== fingerprint ? this.leftOut(child, name) : child,
    );
  }

  /**
   * A value for `dependsOn` that fails unless the Job has succeeded. A failed Job has the right fingerprint, so
   * `ifUpdated` is not enough. The program sees a Job fail in this very run only under --continue-on-error, which must
   * not go on to delete anything.
   */
  ifSucceeded(job: k8s.batch.v1.Job, name: string, hasRun: () => boolean): pulumi.Output<pulumi.Resource> {
    return job.id.apply(() =>
      job.status.apply(async (status) => {
        if (!status || status.succeeded) return job;
        if (hasRun()) throw withoutStack(new pulumi.RunError(`${name} has failed, so the update goes no further.`));
        return this.leftOut(job, name);
      }),
    );
  }

  /**
   * Waits for `checks`. Resolves to whether this is a refresh or a destroy, while the config has a change that no
   * update has made.
   */
  async leavesChangePending(checks: After): Promise<boolean> {
    await Promise.all(checks.map((check) => reveal({ passed: pulumi.output(check).apply(() => true) })));
    await this.verdict;
    return this.verdict !== undefined;
  }
}
