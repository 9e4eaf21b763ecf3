// The children that carry out an update, in the order that the promises rest on.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { JobGoal } from "../contract/goal";
import { INPUTS_KEY } from "../contract/names";
import { reportOf } from "../contract/report";
import { backupCronJob } from "../manifests/backup";
import { program } from "../manifests/programs";
import { memberTemplate, statefulSet } from "../manifests/stateful-set";
import { role, roleBinding, serviceAccount } from "../manifests/steward-access";
import { applied, fingerprint } from "../manifests/steward-goal";
import { stewardFiles, stewardJob } from "../manifests/steward-job";
import type { After, Children } from "./children";
import { narrate } from "./narrate";
import { ifSucceeded, ifUpdated } from "./partial";
import { reviewChange } from "./review";

const { ConfigMap, ServiceAccount } = k8s.core.v1;

function stamped({ metadata, ...rest }: { metadata?: ObjectMeta }, inputs: string): object {
  return { ...rest, metadata: { ...metadata, annotations: { ...metadata?.annotations, [INPUTS_KEY]: inputs } } };
}

/** A Job that ended red runs again, even if it has been deleted since. */
function job(
  children: Children,
  phase: JobGoal["phase"],
  manifest: { metadata?: ObjectMeta },
  after: After,
): [k8s.batch.v1.Job, After] {
  const [name, inputs] = [`${children.prefix}-${phase}`, fingerprint(children.spec)];
  const options = { replaceOnChanges: ["*"], hooks: narrate(name, children.parent) };
  const made = children.add(k8s.batch.v1.Job, phase, stamped(manifest, inputs), after, options);
  return [made, [made, ifUpdated(made, name, inputs), ifSucceeded(made, name)]];
}

/** prepare, then the StatefulSet, then converge, which it returns. */
export function update(
  children: Children,
  before: pulumi.Resource[],
  watched: (k8s.core.v1.Secret | k8s.core.v1.Service)[],
): k8s.batch.v1.Job {
  const { spec, placeholders, prefix } = children;
  const access = [
    children.add(ServiceAccount, "steward", serviceAccount(spec)),
    children.add(k8s.rbac.v1.Role, "steward", role(spec)),
  ];
  const binding = children.add(k8s.rbac.v1.RoleBinding, "steward", roleBinding(spec), access);
  // Marked secret only to keep the code out of every diff.
  const code = placeholders.mark(pulumi.secret(program("steward")));
  const files = children.add(ConfigMap, "steward", stamped(stewardFiles(spec, code), fingerprint(spec)));
  const filesName = placeholders.mark(files.metadata.name);
  const uids = (...objects: { metadata: pulumi.Output<{ uid: string }> }[]): string =>
    objects.map((object) => placeholders.mark(object.metadata.uid)).join(" ");

  const [prepare, prepared] = job(children, "prepare", stewardJob(spec, "prepare", filesName, uids(children.record)), [
    ...before,
    ...watched,
    binding,
    ifUpdated(files, `${prefix}-steward`, fingerprint(spec)),
  ]);
  const manifest = statefulSet(spec);
  const members = children.addIrreplaceable(
    k8s.apps.v1.StatefulSet,
    "members",
    stamped(manifest, fingerprint(manifest)),
    prepared,
    {
      protect: spec.protect || undefined,
    },
  );
  const backups = spec.backup ? [children.add(k8s.batch.v1.CronJob, "backup", backupCronJob(spec), prepared)] : [];

  const generation = placeholders.mark(members.metadata.generation.apply(String));
  const convergeJob = stewardJob(spec, "converge", filesName, `${generation} ${uids(prepare, members, ...watched)}`);
  const [converge, converged] = job(children, "converge", convergeJob, [
    ...backups,
    ifUpdated(members, `${prefix}-members`, fingerprint(manifest)),
  ]);
  saveApplied(children, converge, converged);
  return converge;
}

/** What preview compares with. It is saved only after a green update, so a change that failed can be taken back. */
function saveApplied(children: Children, converge: k8s.batch.v1.Job, converged: After): pulumi.Resource {
  const { spec, placeholders, parent } = children;
  // From the template alone, so that an unknown or secret Output elsewhere neither fakes a restart nor hides one.
  const pods = pulumi.unsecret(pulumi.output(placeholders.fill<object>(memberTemplate(spec))).apply(fingerprint));
  const ran = converge.id.apply(() => converge.metadata.apply(reportOf).ran);
  const state = { ...placeholders.fill<object>(applied(spec)), pods, ran };
  return new pulumi.ComponentResource("zookeeper:index:Applied", `${children.prefix}-applied`, state, {
    parent,
    dependsOn: converged,
    // A destroy begins here, so one that skips its preview stops before it has deleted anything.
    protect: spec.protect || undefined,
    hooks: reviewChange(children.name, parent),
  });
}
