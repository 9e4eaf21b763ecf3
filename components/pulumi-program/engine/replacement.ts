// Refuses `--replace` for the children whose replacement would end the quorum.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { withoutStack } from "../../common/values/problems";

type Metadata = Partial<k8s.types.output.meta.v1.ObjectMeta> | undefined;
export type Child = pulumi.CustomResource & { metadata: pulumi.Output<Metadata>; status?: pulumi.Output<unknown> };

/** What is known of a child in this run. */
export interface Creation {
  /** Whether Pulumi creates the child. It is valid once the child's outputs are known. */
  readonly isCreated: () => boolean;
  /** Whether kubectl finds this ensemble's object in the cluster. */
  readonly exists: () => Promise<boolean>;
}

/**
 * Refuses to create an object that already exists, which is what a replacement looks like in preview. Before 4.29 the
 * provider's dry run shows the stored object's version. A later provider's shows nothing, so kubectl is asked too. The
 * check waits for the record's id, so it does not run for a new stack.
 */
export function refuseReplacement(child: Child, name: string, { isCreated, exists }: Creation, record: Child): void {
  pulumi.all([record.id, child.metadata]).apply(async ([, metadata]) => {
    if (!(pulumi.runtime.isDryRun() && isCreated() && (metadata?.resourceVersion ?? (await exists())))) return;
    throw withoutStack(
      new pulumi.RunError(
        `${name} cannot be replaced, because that would end the quorum. Run the update without --replace, and restart ` +
          "members with rollout.restartedAt. If Pulumi has only lost track of the object, add --skip-preview.",
      ),
    );
  });
}
