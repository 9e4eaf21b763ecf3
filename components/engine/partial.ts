// The promises rest on the order of a whole update, so one cut up by --target, --exclude or --replace is refused.
// A program that throws deletes nothing, which no hook could ensure.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { INPUTS_KEY } from "../contract/names";
import { withoutStack } from "../contract/problems";

type Metadata = Partial<k8s.types.output.meta.v1.ObjectMeta> | undefined;
export type Child = pulumi.CustomResource & { metadata: pulumi.Output<Metadata>; status?: pulumi.Output<unknown> };

function leftOut(name: string): never {
  throw withoutStack(
    new pulumi.RunError(
      `This update leaves out ${name}, which the ensemble's pending change needs. ` +
        "Run it without --target or --exclude, or take that change back first.",
    ),
  );
}

/** For `dependsOn`. A child that is left out keeps its old outputs, and so its old fingerprint. */
export function ifUpdated(child: Child, name: string, fingerprint: string): pulumi.Output<pulumi.Resource> {
  return child.metadata.apply((metadata) =>
    metadata?.uid && metadata.annotations?.[INPUTS_KEY] !== fingerprint ? leftOut(name) : child,
  );
}

/** For `dependsOn`. A Job that failed has the right fingerprint too. Its id is unknown while it has yet to run. */
export function ifSucceeded(job: k8s.batch.v1.Job, name: string): pulumi.Output<pulumi.Resource> {
  return job.id.apply(() => job.status.apply((status) => (status && !status.succeeded ? leftOut(name) : job)));
}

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
