// Registers the component's children, in the order that an update needs. Their logical names are public.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { backupCronJob } from "../manifests/backup";
import { certificate } from "../manifests/certificate";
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
import { distinctZones } from "../spec/derived";
import { adminSecretName, slug, tenantSecretName } from "../spec/names";
import { ordinals } from "../spec/quorum";
import type { Spec } from "../spec/schema";
import { narrate, reviewChange } from "./hooks";
import { generatePassword } from "./passwords";
import type { Placeholders } from "./placeholders";

type Options = pulumi.CustomResourceOptions;
type Kind<Args, Resource> = new (name: string, args: Args, options: Options) => Resource;

const { Namespace, NamespacePatch, ConfigMap, Secret, Service, ServiceAccount } = k8s.core.v1;

export class Children {
  /** Pulumi makes the Jobs' names from their logical ones, so those must be valid in Kubernetes. */
  readonly prefix: string;
  private readonly inNamespace: pulumi.Resource[] = [];

  constructor(
    private readonly name: string,
    private readonly spec: Spec,
    private readonly placeholders: Placeholders,
    private readonly parent: pulumi.Resource,
  ) {
    this.prefix = slug(name).slice(0, 45).replace(/^-|-$/g, "");
  }

  /** Children refer to each other by plain names. An output would drag its reader into any replacement. */
  private add<Args, Resource>(
    kind: Kind<Args, Resource>,
    suffix: string,
    manifest: object,
    after: pulumi.Resource[] = [],
    options: Options = {},
  ): Resource {
    const dependsOn = [...this.inNamespace, ...after];
    return new kind(`${this.prefix}-${suffix}`, this.placeholders.fill<Args>(manifest), {
      parent: this.parent,
      dependsOn,
      ...options,
    });
  }

  /**
   * A namespace that is kept may exist already, from Hadoop's stack or an earlier one of ours, and only a patch takes
   * up an existing object. The aliases let `reclaimPolicy` change the type without deleting anything.
   */
  namespace(): void {
    const { createNamespace, storage, protect } = this.spec;
    if (!createNamespace) return;
    const isKept = storage.reclaimPolicy === "Retain";
    const aliases = [{ type: `kubernetes:core/v1:${isKept ? "Namespace" : "NamespacePatch"}` }];
    const options = { aliases, retainOnDelete: isKept, protect: protect || undefined };
    this.inNamespace.push(
      this.add<never, pulumi.Resource>(
        isKept ? NamespacePatch : Namespace,
        "namespace",
        cluster.namespace(this.spec),
        [],
        options,
      ),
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

  secrets(tenants: Record<string, pulumi.Output<string[]>>): k8s.core.v1.Secret[] {
    const secret = (suffix: string, name: string, passwords: pulumi.Output<string[]>): k8s.core.v1.Secret => {
      const stringData = passwords.apply(([password, previous]) => ({ password, "previous-password": previous }));
      return this.add(Secret, suffix, { metadata: metadata(this.spec, name), stringData });
    };
    return [
      secret("admin", adminSecretName(this.spec), pulumi.all([generatePassword(`${this.prefix}-admin`, this.parent)])),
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
        this.add(Service, `member-${ordinal}`, services.memberService(spec, ordinal)),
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
    return [
      this.add(k8s.policy.v1.PodDisruptionBudget, "pdb", disruptionBudget(spec)),
      spec.networkPolicy.enabled && this.add(k8s.networking.v1.NetworkPolicy, "network-policy", networkPolicy(spec)),
      spec.tls?.issuer && this.add(k8s.apiextensions.CustomResource, "certificate", certificate(spec)),
      spec.metrics.podMonitor && this.add(k8s.apiextensions.CustomResource, "monitor", podMonitor(spec)),
      spec.metrics.prometheusRule && this.add(k8s.apiextensions.CustomResource, "alerts", prometheusRule(spec)),
      spec.metrics.dashboard && this.add(ConfigMap, "dashboard", dashboardConfigMap(spec)),
    ].filter((resource) => typeof resource === "object");
  }

  /** prepare, then the StatefulSet, then converge, which it returns. */
  members(before: pulumi.Resource[], watched: (k8s.core.v1.Secret | k8s.core.v1.Service)[]): k8s.batch.v1.Job {
    const { spec, placeholders } = this;
    const access = [
      this.add(ServiceAccount, "steward", serviceAccount(spec)),
      this.add(k8s.rbac.v1.Role, "steward", role(spec)),
    ];
    const binding = this.add(k8s.rbac.v1.RoleBinding, "steward", roleBinding(spec), access);
    const recordMap = this.add(ConfigMap, "record", record(spec));
    // Marked secret only to keep the code out of every diff.
    const files = this.add(
      ConfigMap,
      "steward",
      stewardFiles(spec, placeholders.mark(pulumi.secret(stewardProgram()))),
    );
    const filesName = placeholders.mark(files.metadata.name);
    const uids = (...objects: { metadata: pulumi.Output<{ uid: string }> }[]): string =>
      objects.map((object) => placeholders.mark(object.metadata.uid)).join(" ");

    const prepareJob = stewardJob(spec, "prepare", filesName, uids(recordMap));
    const prepare = this.add(k8s.batch.v1.Job, "prepare", prepareJob, [...before, ...watched, binding]);
    const members = this.add(k8s.apps.v1.StatefulSet, "members", statefulSet(spec), [prepare], {
      protect: spec.protect || undefined,
    });
    const backups = spec.backup ? [this.add(k8s.batch.v1.CronJob, "backup", backupCronJob(spec), [prepare])] : [];

    const generation = placeholders.mark(members.metadata.generation.apply(String));
    const convergeJob = stewardJob(spec, "converge", filesName, `${generation} ${uids(prepare, members, ...watched)}`);
    return this.add(k8s.batch.v1.Job, "converge", convergeJob, backups, {
      hooks: narrate(this.prefix, spec.name, this.parent),
    });
  }

  /** What preview compares with. It is saved only after a green update, so a change that failed can be taken back. */
  applied(converge: pulumi.Resource): pulumi.Resource {
    const { spec, placeholders, parent } = this;
    // From the template alone, so that an unknown or secret Output elsewhere neither fakes a restart nor hides one.
    const pods = pulumi.unsecret(pulumi.output(placeholders.fill<object>(memberTemplate(spec))).apply(fingerprint));
    const state = { ...placeholders.fill<object>(applied(spec)), pods };
    return new pulumi.ComponentResource("zookeeper:index:Applied", `${this.prefix}-applied`, state, {
      parent,
      dependsOn: converge,
      // A destroy begins here, so one that skips its preview stops before it has deleted anything.
      protect: spec.protect || undefined,
      hooks: reviewChange(this.name, parent),
    });
  }
}
