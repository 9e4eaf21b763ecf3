// Registers the children that carry out an update. The promises in docs/design.md depend on their order.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { INPUTS_KEY } from "../../common/contract/names";
import { type Report, reportOf } from "../../common/contract/report";
import { backupCronJob } from "../manifests/backup";
import { fingerprint, withAnnotations } from "../manifests/common";
import { program } from "../manifests/programs";
import { statefulSet } from "../manifests/stateful-set";
import { nodeReader, role, roleBinding, serviceAccount } from "../manifests/steward-access";
import { repairCronJob, stewardFiles, stewardJob, tenantsFile, withoutTenants } from "../manifests/steward-job";
import { saveApplied } from "./applied";
import type { Children } from "./children";
import { HeadStart } from "./head-start";
import { type After, creationFlag, reveal } from "./hooks";
import { narrate } from "./narrate";
import { PartialRun } from "./partial";
import type { PasswordPair } from "./passwords";
import type { Child } from "./replacement";
import { reviewChange } from "./review";

const { ConfigMap, ServiceAccount } = k8s.core.v1;

const stamped = (manifest: { metadata?: ObjectMeta }, inputs: string): object =>
  withAnnotations(manifest, { [INPUTS_KEY]: inputs });

/** A Job that has failed runs again in the next update, even if it has been deleted since. */
function job(
  children: Children,
  run: PartialRun,
  phase: "prepare" | "converge",
  manifest: { metadata?: ObjectMeta },
  after: After,
  beforeCreate: pulumi.ResourceHook[] = [],
): [k8s.batch.v1.Job, After] {
  const { spec, prefix } = children;
  const [name, inputs] = [`${prefix}-${phase}`, fingerprint(phase === "prepare" ? withoutTenants(spec) : spec)];
  const hooks = narrate(name, children.parent);
  const creation = creationFlag(name);
  const options = {
    replaceOnChanges: ["*"],
    hooks: {
      ...hooks,
      beforeCreate: [...(hooks.beforeCreate ?? []), ...(creation.hooks.beforeCreate ?? []), ...beforeCreate],
    },
  };
  const made = children.add(k8s.batch.v1.Job, phase, stamped(manifest, inputs), after, options);
  return [made, [made, run.ifUpdated(made, name, inputs), run.ifSucceeded(made, name, creation.isSet)]];
}

function nodeAccess(children: Children, purpose: "repair" | "adopt"): pulumi.Resource[] {
  const [reader, binding] = nodeReader(children.spec, purpose);
  return [
    children.add(k8s.rbac.v1.ClusterRole, purpose, reader),
    children.add(k8s.rbac.v1.ClusterRoleBinding, purpose, binding),
  ];
}

function repair(children: Children, files: string, after: After): pulumi.Resource[] {
  const { spec } = children;
  if (!spec.repair.enabled) return [];
  const access = spec.repair.replaceLostDisksAfterMinutes ? nodeAccess(children, "repair") : [];
  return [children.add(k8s.batch.v1.CronJob, "repair", repairCronJob(spec, files), [...after, ...access])];
}

function backups(children: Children, report: pulumi.Output<Report>, after: After): pulumi.Resource[] {
  const { spec, placeholders } = children;
  if (!spec.backup) return [];
  // While a canary is paused, backups use the old image, so that they can be read if the change is reverted.
  const ofPause = report.apply(({ paused }) => pulumi.output(paused?.image ?? placeholders.fillText(spec.image)));
  const image = spec.rollout.canary === undefined ? spec.image : placeholders.mark(ofPause);
  return [children.add(k8s.batch.v1.CronJob, "backup", backupCronJob({ ...spec, image }), after)];
}

export interface Update {
  readonly converge: k8s.batch.v1.Job;
  /** Whether this run ends with a change in the config that no update has made, as a refresh may. */
  readonly isPending: Promise<boolean>;
}

/** The order is: the Job prepare, the StatefulSet, the Job converge, and then the CronJobs. */
export function update(
  children: Children,
  before: pulumi.Resource[],
  watched: (k8s.core.v1.Secret | k8s.core.v1.Service)[],
  passwords: Record<string, PasswordPair>,
): Update {
  const { spec, placeholders, prefix, takeover } = children;
  const run = new PartialRun(children);
  const access = [
    children.add(ServiceAccount, "steward", serviceAccount(spec)),
    children.add(k8s.rbac.v1.Role, "steward", role(spec)),
  ];
  const binding = children.add(k8s.rbac.v1.RoleBinding, "steward", roleBinding(spec), access);
  // The code is marked secret only to keep it out of every diff.
  const code = placeholders.mark(pulumi.secret(program("steward")));
  const [filesInputs, tenantsInputs] = [fingerprint(withoutTenants(spec)), fingerprint(spec.tenants)];
  const files = children.add(ConfigMap, "steward", stamped(stewardFiles(spec, code), filesInputs));
  const tenants = children.add(ConfigMap, "steward-tenants", stamped(tenantsFile(spec), tenantsInputs));
  const filesName = placeholders.mark(files.metadata.name);
  // A uid is used only once the object has an id. A dry run makes up a uid, and an update plan would then demand that
  // one.
  const uids = (...objects: Child[]): string =>
    objects
      .map(({ id, metadata }) => placeholders.mark(id.apply(() => metadata.apply((own) => own?.uid ?? ""))))
      .join(" ");

  const prepareJob = stewardJob(spec, "prepare", { files: filesName, trigger: uids(children.record) });
  const provided = [...[...before, ...watched].filter((child) => !takeover.waiting.includes(child)), binding];
  const needed = [
    ...provided,
    ...(spec.recovery.adopt && spec.zones[0] ? nodeAccess(children, "adopt") : []),
    run.ifUpdated(files, `${prefix}-steward`, filesInputs),
    run.ifUpdated(tenants, `${prefix}-steward-tenants`, tenantsInputs),
  ];
  const headStart = new HeadStart(`${prefix}-prepare`, children.parent);
  const [prepare, prepareHasEnded] = job(children, run, "prepare", prepareJob, needed, headStart.beforeCreate);
  takeover.follow(prepare, prepareHasEnded, (manifest, after) => children.add(ConfigMap, "adoption", manifest, after));
  const prepared = headStart.follow(prepare, prepareHasEnded, binding);
  const hooks = reviewChange(children.name, children.parent);
  const manifest = statefulSet(spec);
  const members = children.addIrreplaceable(
    k8s.apps.v1.StatefulSet,
    "members",
    stamped(manifest, fingerprint(manifest)),
    [...provided, prepared.after, ...takeover.waiting],
    {
      protect: spec.protect || undefined,
      hooks: hooks.members,
    },
  );

  const generation = placeholders.mark(members.metadata.generation.apply(String));
  const convergeJob = stewardJob(spec, "converge", {
    files: filesName,
    tenants: placeholders.mark(tenants.metadata.name),
    trigger: `${generation} ${placeholders.mark(prepared.uid)} ${uids(members, ...watched)}`,
  });
  const [converge, converged] = job(children, run, "converge", convergeJob, [
    run.ifUpdated(members, `${prefix}-members`, fingerprint(manifest)),
  ]);
  const report = converge.id.apply(() => converge.metadata.apply(reportOf));
  const ended = [...prepareHasEnded, ...converged];
  // The CronJobs come after converge, so they keep the settings of the last successful update.
  const cronJobs = [...backups(children, report, ended), ...repair(children, filesName, ended)];
  // If a destroy skips its preview and is refused, only what a protected resource depends on is spared. So `applied`
  // depends on the CronJobs too.
  const dependsOn = [...ended, ...cronJobs];
  const isPending = run.leavesChangePending(ended).then(async (pending) => {
    // A refresh must not store the pending change as applied.
    if (!pending) saveApplied(children, { members, report, passwords }, { dependsOn, hooks: hooks.applied });
    // Under --continue-on-error, Pulumi skips converge if something before it has failed.
    const { id } = (await reveal<{ id?: string }>({ id: converge.id })).inputs;
    return pending || (!id && !pulumi.runtime.isDryRun());
  });
  return { converge, isPending };
}
