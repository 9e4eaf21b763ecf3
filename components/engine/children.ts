// Registers the component's children, in the order that an update needs. Their logical names are public.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { JobGoal } from "../contract/goal";
import { adminSecretName, INPUTS_KEY, slug, tenantSecretName } from "../contract/names";
import { ordinals } from "../contract/quorum";
import { backupCronJob } from "../manifests/backup";
import { alternativeNames, certificate } from "../manifests/certificate";
import * as cluster from "../manifests/cluster";
import { metadata } from "../manifests/common";
import { disruptionBudget } from "../manifests/disruption-budget";
import { dashboardConfigMap, podMonitor, prometheusRule } from "../manifests/monitoring";
import { networkPolicy } from "../manifests/network-policy";
import * as services from "../manifests/services";
import { memberTemplate, statefulSet } from "../manifests/stateful-set";
import { role, roleBinding, serviceAccount } from "../manifests/steward-access";
import { applied, fingerprint } from "../manifests/steward-goal";
import { record, stewardFiles, stewardJob } from "../manifests/steward-job";
import { stewardProgram } from "../manifests/steward-program";
import { certificateNames, distinctZones, tenants } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { creationFlag } from "./hooks";
import { narrate, reportOf } from "./narrate";
import { type Child, ifSucceeded, ifUpdated, refuseReplacement } from "./partial";
import { tenantPart } from "./passwords";
import type { Placeholders } from "./placeholders";
import { reviewChange } from "./review";

type Options = pulumi.CustomResourceOptions;
type After = pulumi.Input<pulumi.Resource>[];
type Kind<Args, Resource> = new (name: string, args: Args, options: Options) => Resource;

const { Namespace, NamespacePatch, ConfigMap, Secret, SecretPatch, Service, ServiceAccount } = k8s.core.v1;

function stamped({ metadata, ...rest }: { metadata?: ObjectMeta }, inputs: string): object {
  return { ...rest, metadata: { ...metadata, annotations: { ...metadata?.annotations, [INPUTS_KEY]: inputs } } };
}

export class Children {
  /** Pulumi makes the Jobs' names from their logical ones, so those must be valid in Kubernetes. */
  readonly prefix: string;
  /** What every other child comes after. */
  private readonly first: pulumi.Resource[] = [];
  private readonly record: k8s.core.v1.ConfigMap;
  private readonly recordCreation: ReturnType<typeof creationFlag>;

  constructor(
    private readonly name: string,
    private readonly spec: Spec,
    private readonly placeholders: Placeholders,
    private readonly parent: pulumi.Resource,
  ) {
    this.prefix = slug(name).slice(0, 45).replace(/^-|-$/g, "");
    const namespaceCreation = creationFlag(`${this.prefix}-namespace`);
    const namespace = this.namespace(namespaceCreation.hooks);
    if (namespace) this.first.push(namespace);
    // It decides what a destroy does to the disks, so it is updated before anything can fail, and deleted last.
    this.recordCreation = creationFlag(`${this.prefix}-record`);
    this.record = this.add(ConfigMap, "record", record(spec), [], { hooks: this.recordCreation.hooks });
    this.first.push(this.record);
    if (namespace && spec.storage.reclaimPolicy === "Delete") {
      refuseReplacement(namespace, `${this.prefix}-namespace`, namespaceCreation.isSet, this.record);
    }
  }

  /** Children refer to each other by plain names. An output would drag its reader into any replacement. */
  private add<Args, Resource>(
    kind: Kind<Args, Resource>,
    suffix: string,
    manifest: object,
    after: After = [],
    options: Options = {},
  ): Resource {
    const dependsOn = [...this.first, ...after];
    return new kind(`${this.prefix}-${suffix}`, this.placeholders.fill<Args>(manifest), {
      parent: this.parent,
      dependsOn,
      ...options,
    });
  }

  private addIrreplaceable<Args, Resource extends Child>(
    kind: Kind<Args, Resource>,
    suffix: string,
    manifest: object,
    after?: After,
    options?: Options,
  ): Resource {
    const { hooks, isSet } = creationFlag(`${this.prefix}-${suffix}`);
    const child = this.add(kind, suffix, manifest, after, { ...options, hooks });
    refuseReplacement(child, `${this.prefix}-${suffix}`, isSet, this.record);
    return child;
  }

  /**
   * A namespace that is kept may exist already, from Hadoop's stack or an earlier one of ours, and only a patch takes
   * up an existing object. The aliases let `reclaimPolicy` change the type without deleting anything.
   */
  private namespace(hooks: pulumi.ResourceHookBinding): Child | undefined {
    const { createNamespace, storage, protect } = this.spec;
    if (!createNamespace) return undefined;
    const isKept = storage.reclaimPolicy === "Retain";
    const aliases = [{ type: `kubernetes:core/v1:${isKept ? "Namespace" : "NamespacePatch"}` }];
    const options = { aliases, hooks, retainOnDelete: isKept, protect: protect || undefined };
    return this.add<never, Child>(
      isKept ? NamespacePatch : Namespace,
      "namespace",
      cluster.namespace(this.spec),
      [],
      options,
    );
  }

  /** Kubernetes cannot change the fields in `replaceOnChanges`, and the provider does not know that. */
  classes(): pulumi.Resource[] {
    const { spec } = this;
    const { provisioner } = spec.storage;
    const replaced = (...replaceOnChanges: string[]): Options => ({ replaceOnChanges, deleteBeforeReplace: true });
    const zones = spec.zones.length > 0 ? distinctZones(spec) : [undefined];
    const storage = zones.flatMap((zone) => {
      if (!provisioner) return [];
      const manifest = cluster.storageClass(spec, provisioner, zone);
      return this.add(
        k8s.storage.v1.StorageClass,
        zone ? `storage-${slug(zone)}` : "storage",
        manifest,
        [],
        replaced("reclaimPolicy"),
      );
    });
    if (!spec.priorityClass.create) return storage;
    return [
      ...storage,
      this.add(k8s.scheduling.v1.PriorityClass, "priority", cluster.priorityClass(spec), [], replaced("value")),
    ];
  }

  /** If the record was there before this stack made it, an ensemble is running, and its clients have its passwords. */
  foundPasswords(): pulumi.Output<Record<string, string> | undefined> {
    const { spec } = this;
    // Unlike a read, a patch that sets nothing does not fail on a Secret that is missing.
    const peek = (suffix: string, name: string, ...parts: string[]): pulumi.Output<[string, string][]> =>
      this.add(SecretPatch, `found-${suffix}`, { metadata: { name, namespace: spec.namespace } }, [], {
        retainOnDelete: true,
      }).data.apply((data) =>
        parts.flatMap((part, index): [string, string][] => {
          const password = data?.[index === 0 ? "password" : "previous-password"];
          return password ? [[part, atob(password)]] : [];
        }),
      );
    return this.record.data.apply((data): pulumi.Output<Record<string, string> | undefined> => {
      if (!data?.state || !this.recordCreation.isSet() || pulumi.runtime.isDryRun()) return pulumi.output(undefined);
      void pulumi.log.warn(
        `${spec.name} is running already. This stack takes it over, with its passwords.`,
        this.parent,
      );
      const found = tenants(spec)
        .filter(({ auth }) => auth === "digest")
        .map(({ name, passwordVersion: version }) =>
          peek(
            `tenant-${name}`,
            tenantSecretName(spec, name),
            tenantPart(name, version),
            tenantPart(name, version - 1),
          ),
        );
      return pulumi.secret(
        pulumi
          .all([peek("admin", adminSecretName(spec), "admin"), ...found])
          .apply((all) => Object.fromEntries(all.flat())),
      );
    });
  }

  secrets(admin: pulumi.Output<string>, tenants: Record<string, pulumi.Output<string[]>>): k8s.core.v1.Secret[] {
    const secret = (suffix: string, name: string, passwords: pulumi.Output<string[]>): k8s.core.v1.Secret => {
      const stringData = passwords.apply(([password, previous]) => ({ password, "previous-password": previous }));
      return this.add(Secret, suffix, { metadata: metadata(this.spec, name), stringData });
    };
    return [
      secret("admin", adminSecretName(this.spec), pulumi.all([admin])),
      ...Object.entries(tenants).map(([name, passwords]) =>
        secret(`tenant-${name}`, tenantSecretName(this.spec, name), passwords),
      ),
    ];
  }

  internalServices(): k8s.core.v1.Service[] {
    const { spec } = this;
    return [
      this.add(Service, "headless", services.headlessService(spec)),
      ...ordinals(spec.replicas).map((ordinal) =>
        this.addIrreplaceable(Service, `member-${ordinal}`, services.memberService(spec, ordinal)),
      ),
    ];
  }

  /** The shared NodePort first, then any member's own. */
  externalServices(): k8s.core.v1.Service[] {
    const { spec } = this;
    if (!spec.external.enabled) return [];
    return [
      this.add(Service, "external", services.externalService(spec)),
      ...ordinals(spec.external.perMember ? spec.replicas : 0).map((ordinal) =>
        this.add(Service, `external-${ordinal}`, services.externalMemberService(spec, ordinal)),
      ),
    ];
  }

  safeguards(): pulumi.Resource[] {
    const { spec } = this;
    // Only its value tells whether an Output is an address.
    const { dnsNames, ipAddresses } = pulumi
      .output(this.placeholders.fill<string[]>(certificateNames(spec)))
      .apply(alternativeNames);
    return [
      this.add(k8s.policy.v1.PodDisruptionBudget, "pdb", disruptionBudget(spec)),
      spec.networkPolicy.enabled && this.add(k8s.networking.v1.NetworkPolicy, "network-policy", networkPolicy(spec)),
      spec.tls?.issuer &&
        this.add(k8s.apiextensions.CustomResource, "certificate", certificate(spec, { dnsNames, ipAddresses })),
      spec.metrics.podMonitor && this.add(k8s.apiextensions.CustomResource, "monitor", podMonitor(spec)),
      spec.metrics.prometheusRule && this.add(k8s.apiextensions.CustomResource, "alerts", prometheusRule(spec)),
      spec.metrics.dashboard && this.add(ConfigMap, "dashboard", dashboardConfigMap(spec)),
    ].filter((resource) => typeof resource === "object");
  }

  /** A Job that ended red runs again, even if it has been deleted since. */
  private job(phase: JobGoal["phase"], manifest: { metadata?: ObjectMeta }, after: After): [k8s.batch.v1.Job, After] {
    const [name, inputs] = [`${this.prefix}-${phase}`, fingerprint(this.spec)];
    const options = { replaceOnChanges: ["*"], hooks: narrate(name, this.spec.name, this.parent) };
    const job = this.add(k8s.batch.v1.Job, phase, stamped(manifest, inputs), after, options);
    return [job, [job, ifUpdated(job, name, inputs), ifSucceeded(job, name)]];
  }

  /** prepare, then the StatefulSet, then converge, which it returns. */
  members(before: pulumi.Resource[], watched: (k8s.core.v1.Secret | k8s.core.v1.Service)[]): k8s.batch.v1.Job {
    const { spec, placeholders, prefix } = this;
    const access = [
      this.add(ServiceAccount, "steward", serviceAccount(spec)),
      this.add(k8s.rbac.v1.Role, "steward", role(spec)),
    ];
    const binding = this.add(k8s.rbac.v1.RoleBinding, "steward", roleBinding(spec), access);
    // Marked secret only to keep the code out of every diff.
    const program = placeholders.mark(pulumi.secret(stewardProgram()));
    const files = this.add(ConfigMap, "steward", stamped(stewardFiles(spec, program), fingerprint(spec)));
    const filesName = placeholders.mark(files.metadata.name);
    const uids = (...objects: { metadata: pulumi.Output<{ uid: string }> }[]): string =>
      objects.map((object) => placeholders.mark(object.metadata.uid)).join(" ");

    const [prepare, prepared] = this.job("prepare", stewardJob(spec, "prepare", filesName, uids(this.record)), [
      ...before,
      ...watched,
      binding,
      ifUpdated(files, `${prefix}-steward`, fingerprint(spec)),
    ]);
    const manifest = statefulSet(spec);
    const members = this.addIrreplaceable(
      k8s.apps.v1.StatefulSet,
      "members",
      stamped(manifest, fingerprint(manifest)),
      prepared,
      {
        protect: spec.protect || undefined,
      },
    );
    const backups = spec.backup ? [this.add(k8s.batch.v1.CronJob, "backup", backupCronJob(spec), prepared)] : [];

    const generation = placeholders.mark(members.metadata.generation.apply(String));
    const convergeJob = stewardJob(spec, "converge", filesName, `${generation} ${uids(prepare, members, ...watched)}`);
    const [converge, converged] = this.job("converge", convergeJob, [
      ...backups,
      ifUpdated(members, `${prefix}-members`, fingerprint(manifest)),
    ]);
    this.applied(converge, converged);
    return converge;
  }

  /** What preview compares with. It is saved only after a green update, so a change that failed can be taken back. */
  private applied(converge: k8s.batch.v1.Job, converged: After): pulumi.Resource {
    const { spec, placeholders, parent } = this;
    // From the template alone, so that an unknown or secret Output elsewhere neither fakes a restart nor hides one.
    const pods = pulumi.unsecret(pulumi.output(placeholders.fill<object>(memberTemplate(spec))).apply(fingerprint));
    const ran = converge.id.apply(() => converge.metadata.apply(reportOf).ran);
    const state = { ...placeholders.fill<object>(applied(spec)), pods, ran };
    return new pulumi.ComponentResource("zookeeper:index:Applied", `${this.prefix}-applied`, state, {
      parent,
      dependsOn: converged,
      // A destroy begins here, so one that skips its preview stops before it has deleted anything.
      protect: spec.protect || undefined,
      hooks: reviewChange(this.name, parent),
    });
  }
}
