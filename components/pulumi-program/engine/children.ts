// Registers the component's children. Their logical names are public.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { INPUTS_KEY, slug } from "../../common/contract/names";
import { ordinals } from "../../common/contract/quorum";
import { bucketAccount } from "../manifests/backup";
import { alternativeNames, certificate } from "../manifests/certificate";
import * as cluster from "../manifests/cluster";
import { fingerprint, metadata, NO_AWAIT, withAnnotations } from "../manifests/common";
import { disruptionBudget } from "../manifests/disruption-budget";
import { networkPolicy } from "../manifests/network-policy";
import * as services from "../manifests/services";
import { record } from "../manifests/steward-job";
import { accountName, certificateNames, distinctZones, externalOrdinals } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { Takeover } from "./adoption";
import { type ChildAliases, prefixOf } from "./aliases";
import { ExistingObjects } from "./existing";
import { withoutFalseDryRun } from "./first-update";
import { type After, creationFlag } from "./hooks";
import type { Placeholders } from "./placeholders";
import { type Child, type Creation, refuseReplacement } from "./replacement";

type Options = pulumi.CustomResourceOptions;
type Kind<Args, Resource> = new (name: string, args: Args, options: Options) => Resource;

const { Namespace, NamespacePatch, ConfigMap, Service, ServiceAccount } = k8s.core.v1;

/** Replaces the object when these fields change. Kubernetes cannot change them, and the provider does not know that. */
const replaced = (...replaceOnChanges: string[]): Options => ({ replaceOnChanges, deleteBeforeReplace: true });

const nameIn = (manifest: object): string | undefined => (manifest as { metadata?: { name?: string } }).metadata?.name;

export class Children {
  readonly prefix: string;
  /** The children that every other child depends on. */
  private readonly first: pulumi.Resource[] = [];
  private readonly existing: ExistingObjects;
  readonly takeover: Takeover;
  readonly record: k8s.core.v1.ConfigMap;
  readonly recordCreation: ReturnType<typeof creationFlag>;

  constructor(
    readonly name: string,
    readonly spec: Spec,
    readonly placeholders: Placeholders,
    readonly parent: pulumi.Resource,
    private readonly aliases: ChildAliases,
  ) {
    this.prefix = prefixOf(name);
    this.takeover = new Takeover(spec, placeholders);
    this.existing = new ExistingObjects(this.prefix, spec, placeholders, parent);
    const namespaceCreation = creationFlag(`${this.prefix}-namespace`);
    const { place } = this.existing;
    const namespace = this.namespace({ beforeCreate: [...place, ...(namespaceCreation.hooks.beforeCreate ?? [])] });
    if (namespace) this.first.push(namespace);
    // The record decides what a destroy does to the disks. So it is updated before anything can fail, and deleted last.
    this.recordCreation = creationFlag(`${this.prefix}-record`);
    const hooks = { beforeCreate: [...place, ...(this.recordCreation.hooks.beforeCreate ?? [])], beforeUpdate: place };
    this.record = this.add(ConfigMap, "record", record(spec), [], { hooks });
    this.first.push(this.record);
    if (namespace && spec.storage.reclaimPolicy === "Delete") {
      const creation = this.creation(namespaceCreation.isSet, "Namespace", cluster.namespace(spec));
      refuseReplacement(namespace, `${this.prefix}-namespace`, creation, this.record);
    }
  }

  private creation(isCreated: () => boolean, kind: string, manifest: object): Creation {
    return { isCreated, exists: () => this.existing.hasOurs(kind, nameIn(manifest)) };
  }

  /** A child's logical name, and its parent and aliases. */
  identify(suffix: string): [string, pulumi.ResourceOptions] {
    return [`${this.prefix}-${suffix}`, { parent: this.parent, aliases: this.aliases(suffix) }];
  }

  /**
   * Registers one child. Children refer to each other by plain names, because a child that reads another's output is
   * replaced along with it.
   */
  add<Args, Resource extends pulumi.Resource>(
    kind: Kind<Args, Resource>,
    suffix: string,
    manifest: object,
    after: After = [],
    options: Options = {},
  ): Resource {
    const { takeover } = this;
    const waits = takeover.concerns(kind.name, nameIn(manifest));
    const dependsOn = [...this.first, ...after, ...(waits ? takeover.after(this.record) : [])];
    const [name, own] = this.identify(suffix);
    const aliases = [...(own.aliases ?? []), ...(options.aliases ?? [])];
    const guard = this.existing.guard(kind.name, nameIn(manifest));
    const hooks = { ...options.hooks, beforeCreate: [...guard, ...(options.hooks?.beforeCreate ?? [])] };
    const filled = this.placeholders.fill<object>(waits ? takeover.annotated(manifest) : manifest);
    const args = withoutFalseDryRun(kind.name, filled, () => this.existing.find(kind.name, nameIn(manifest))) as Args;
    const transforms = waits ? takeover.transforms(kind.name, manifest) : undefined;
    // An imported Service has its clusterIP among its inputs, and would be replaced because our manifest lacks it.
    const ignoreChanges = kind.name === "Service" ? ["spec.clusterIP"] : undefined;
    const child = new kind(name, args, { ...own, dependsOn, transforms, ignoreChanges, ...options, aliases, hooks });
    if (waits) takeover.waiting.push(child);
    return child;
  }

  addIrreplaceable<Args, Resource extends Child>(
    kind: Kind<Args, Resource>,
    suffix: string,
    manifest: object,
    after?: After,
    options?: Options,
  ): Resource {
    const { hooks, isSet } = creationFlag(`${this.prefix}-${suffix}`);
    const beforeCreate = [...(hooks.beforeCreate ?? []), ...(options?.hooks?.beforeCreate ?? [])];
    const child = this.add(kind, suffix, manifest, after, { ...options, hooks: { ...options?.hooks, beforeCreate } });
    refuseReplacement(child, `${this.prefix}-${suffix}`, this.creation(isSet, kind.name, manifest), this.record);
    return child;
  }

  /**
   * A namespace that is retained may exist already, from Hadoop's stack or an earlier one of ours. Only a
   * NamespacePatch can manage an existing object. The aliases let `reclaimPolicy` change the type without deleting
   * anything.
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

  classes(): pulumi.Resource[] {
    const { spec } = this;
    const { provisioner } = spec.storage;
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

  internalServices(): k8s.core.v1.Service[] {
    const { spec } = this;
    return [
      this.add(Service, "headless", services.headlessService(spec)),
      ...ordinals(spec.replicas).map((ordinal) =>
        this.addIrreplaceable(Service, `member-${ordinal}`, services.memberService(spec, ordinal)),
      ),
    ];
  }

  /** The shared outside Service comes first, and then each member's own. */
  externalServices(): k8s.core.v1.Service[] {
    const { spec } = this;
    return externalOrdinals(spec).map((ordinal) => {
      const manifest = services.externalService(spec, ordinal);
      const stamped = withAnnotations(manifest, { [INPUTS_KEY]: fingerprint(manifest) });
      const suffix = ordinal === undefined ? "external" : `external-${ordinal}`;
      return this.add(Service, suffix, stamped, [], replaced("spec.loadBalancerClass"));
    });
  }

  account(): pulumi.Resource[] {
    const { spec } = this;
    if (!spec.serviceAccount?.create) return [];
    const annotations = { ...spec.serviceAccount.annotations, ...NO_AWAIT };
    return [this.add(ServiceAccount, "account", { metadata: metadata(spec, accountName(spec), annotations) })];
  }

  bucketAccount(): pulumi.Resource[] {
    const manifest = bucketAccount(this.spec);
    return manifest ? [this.add(ServiceAccount, "bucket-account", manifest)] : [];
  }

  safeguards(): pulumi.Resource[] {
    const { spec } = this;
    // Whether a name is an IP address is known only once its Output has a value.
    const { dnsNames, ipAddresses } = pulumi
      .output(this.placeholders.fill<string[]>(certificateNames(spec)))
      .apply(alternativeNames);
    return [
      this.add(k8s.policy.v1.PodDisruptionBudget, "pdb", disruptionBudget(spec)),
      spec.networkPolicy.enabled && this.add(k8s.networking.v1.NetworkPolicy, "network-policy", networkPolicy(spec)),
      spec.tls?.issuer &&
        this.add(k8s.apiextensions.CustomResource, "certificate", certificate(spec, { dnsNames, ipAddresses })),
    ].filter((resource) => typeof resource === "object");
  }
}
