// The children that carry out an update, in the order that the promises rest on.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { INPUTS_KEY } from "../contract/names";
import { reportOf } from "../contract/report";
import { backupCronJob } from "../manifests/backup";
import { fingerprint, withAnnotations } from "../manifests/common";
import { program } from "../manifests/programs";
import { statefulSet } from "../manifests/stateful-set";
import { role, roleBinding, serviceAccount, nodeReader } from "../manifests/steward-access";
import { repairCronJob, stewardFiles, stewardJob, tenantsFile, withoutTenants } from "../manifests/steward-job";
import { saveApplied } from "./applied";
import type { After, Children } from "./children";
import { narrate } from "./narrate";
import { ifSucceeded, ifUpdated } from "./partial";
import type { PasswordPair } from "./passwords";
import { reviewChange } from "./review";

const { ConfigMap, ServiceAccount } = k8s.core.v1;

const stamped = (manifest: { metadata?: ObjectMeta }, inputs: string): object =>
  withAnnotations(manifest, { [INPUTS_KEY]: inputs });

/** A Job that ended red runs again, even if it has been deleted since. */
function job(
  children: Children,
  phase: "prepare" | "converge",
  manifest: { metadata?: ObjectMeta },
  after: After,
): [k8s.batch.v1.Job, After] {
  const { spec, prefix } = children;
  const [name, inputs] = [`${prefix}-${phase}`, fingerprint(phase === "prepare" ? withoutTenants(spec) : spec)];
  const options = { replaceOnChanges: ["*"], hooks: narrate(name, children.parent) };
  const made = children.add(k8s.batch.v1.Job, phase, stamped(manifest, inputs), after, options);
  return [made, [made, ifUpdated(made, name, inputs), ifSucceeded(made, name)]];
}

function nodeAccess(children: Children, purpose: "repair" | "adopt"): pulumi.Resource[] {
  const [reader, binding] = nodeReader(children.spec, purpose);
  return [
    children.add(k8s.rbac.v1.ClusterRole, purpose, reader),
    children.add(k8s.rbac.v1.ClusterRoleBinding, purpose, binding),
  ];
}

/** It comes after converge, so it keeps the goal of the last update that ended well. */
function repair(children: Children, files: string, after: After): pulumi.Resource[] {
  const { spec } = children;
  if (!spec.repair.enabled) return [];
  const access = spec.repair.replaceLostDisksAfterMinutes ? nodeAccess(children, "repair") : [];
  return [children.add(k8s.batch.v1.CronJob, "repair", repairCronJob(spec, files), [...after, ...access])];
}

/** prepare, then the StatefulSet, then converge, which it returns. */
export function update(
  children: Children,
  before: pulumi.Resource[],
  watched: (k8s.core.v1.Secret | k8s.core.v1.Service)[],
  passwords: Record<string, PasswordPair>,
): k8s.batch.v1.Job {
  const { spec, placeholders, prefix, takeover } = children;
  const access = [
    children.add(ServiceAccount, "steward", serviceAccount(spec)),
    children.add(k8s.rbac.v1.Role, "steward", role(spec)),
  ];
  const binding = children.add(k8s.rbac.v1.RoleBinding, "steward", roleBinding(spec), access);
  // Marked secret only to keep the code out of every diff.
  const code = placeholders.mark(pulumi.secret(program("steward")));
  const [filesInputs, tenantsInputs] = [fingerprint(withoutTenants(spec)), fingerprint(spec.tenants)];
  const files = children.add(ConfigMap, "steward", stamped(stewardFiles(spec, code), filesInputs));
  const tenants = children.add(ConfigMap, "steward-tenants", stamped(tenantsFile(spec), tenantsInputs));
  const filesName = placeholders.mark(files.metadata.name);
  const uids = (...objects: { metadata: pulumi.Output<{ uid: string }> }[]): string =>
    objects.map((object) => placeholders.mark(object.metadata.uid)).join(" ");

  const prepareJob = stewardJob(spec, "prepare", { files: filesName, trigger: uids(children.record) });
  const [prepare, prepared] = job(children, "prepare", prepareJob, [
    ...[...before, ...watched].filter((child) => !takeover.waiting.includes(child)),
    ...(spec.recovery.adopt && spec.zones[0] ? nodeAccess(children, "adopt") : []),
    binding,
    ifUpdated(files, `${prefix}-steward`, filesInputs),
    ifUpdated(tenants, `${prefix}-steward-tenants`, tenantsInputs),
  ]);
  takeover.follow(prepare, prepared);
  const hooks = reviewChange(children.name, children.parent);
  const manifest = statefulSet(spec);
  const members = children.addIrreplaceable(
    k8s.apps.v1.StatefulSet,
    "members",
    stamped(manifest, fingerprint(manifest)),
    [...prepared, ...takeover.waiting],
    {
      protect: spec.protect || undefined,
      hooks: hooks.members,
    },
  );
  const schedule = (image: string, after: After): pulumi.Resource[] =>
    spec.backup ? [children.add(k8s.batch.v1.CronJob, "backup", backupCronJob({ ...spec, image }), after)] : [];
  const mayPause = spec.rollout.canary !== undefined;
  const backups = mayPause ? [] : schedule(spec.image, prepared);

  const generation = placeholders.mark(members.metadata.generation.apply(String));
  const convergeJob = stewardJob(spec, "converge", {
    files: filesName,
    tenants: placeholders.mark(tenants.metadata.name),
    trigger: `${generation} ${uids(prepare, members, ...watched)}`,
  });
  const [converge, converged] = job(children, "converge", convergeJob, [
    ...backups,
    ifUpdated(members, `${prefix}-members`, fingerprint(manifest)),
  ]);
  const report = converge.id.apply(() => converge.metadata.apply(reportOf));
  // A backup in a pause must be one that the old image can read, should the change be reverted.
  const pausedImage = report.apply(({ paused }) => pulumi.output(paused?.image ?? placeholders.fillText(spec.image)));
  const lateBackups = mayPause ? schedule(placeholders.mark(pausedImage), [converge]) : [];
  // A refused destroy that skips its preview spares only what a protected resource depends on.
  const dependsOn = [...converged, ...lateBackups, ...repair(children, filesName, converged)];
  saveApplied(children, { members, report, passwords }, { dependsOn, hooks: hooks.applied });
  return converge;
}
