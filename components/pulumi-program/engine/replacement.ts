// Refuses `--replace` for the children that the quorum would go with.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { withoutStack } from "../../common/values/problems";

type Metadata = Partial<k8s.types.output.meta.v1.ObjectMeta> | undefined;
export type Child = pulumi.CustomResource & { metadata: pulumi.Output<Metadata>; status?: pulumi.Output<unknown> };

/** What is known of a child in this run. */
export interface Creation {
  /** Whether Pulumi creates it, once its outputs are known. */
  readonly isCreated: () => boolean;
  /** Whether kubectl finds this ensemble's object in the cluster. */
  readonly exists: () => Promise<boolean>;
}

/**
 * Refuses to create an object that exists. Before 4.29 the provider would then delete it, and its dry run shows the
 * stored object's version. A later provider's dry run shows nothing, so kubectl is asked too.
 * The record's id is known unless the whole stack is new.
 */
export function refuseReplacement(child: Child, name: string, { isCreated, exists }: Creation, record: Child): void {
  pulumi.all([record.id, child.metadata]).apply(async ([, metadata]) => {
    if (!(pulumi.runtime.isDryRun() && isCreated() && (metadata?.resourceVersion ?? (await exists())))) return;
    throw withoutStack(
      new pulumi.RunError(
        `${name} cannot be replaced, since the quorum would go with it. Run the update without --replace, and restart ` +
          "members with rollout.restartedAt. If Pulumi has only lost track of the object, add --skip-preview.",
      ),
    );
  });
}
