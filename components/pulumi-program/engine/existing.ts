// Refuses to create an object if someone else has one of the same name. The provider would fail half way through the
// update. Before 4.29 it would take the object over, and delete it with the stack.
import * as pulumi from "@pulumi/pulumi";
import type { StatefulSetSpec } from "kubernetes-types/apps/v1";
import type { ServiceSpec } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { conflictProblem, serviceNameProblem } from "../../common/changes/refusals";
import { ADOPTION_REMOVED, membersPolicyName, suggestAdoption } from "../../common/contract/adoption";
import { instanceLabels, recordName } from "../../common/contract/names";
import { decode } from "../../common/contract/record-format";
import type { Problem } from "../../common/values/problems";
import { FORCE } from "../manifests/common";
import { headlessName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { hook, redact, reveal } from "./hooks";
import { kubectlFor, providerSettings } from "./kubectl";
import type { Placeholders } from "./placeholders";

export interface Found {
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly spec?: Partial<StatefulSetSpec & ServiceSpec>;
  readonly data?: { readonly state?: string };
}

const ADOPTED_KINDS = ["StatefulSet", "Service", "PodDisruptionBudget"];
const OF_ANOTHER =
  "Give this ensemble another name or namespace. To move in from a running one, see docs/migration.md.";
const WAYS_FORWARD: Record<string, [key: string, advice: string] | undefined> = {
  Namespace: ["createNamespace", "Set createNamespace: false to use it."],
  PriorityClass: ["priorityClass.name", "Set priorityClass.name to it and priorityClass.create: false to use it."],
  ServiceAccount: ["serviceAccount.name", "Set serviceAccount.name to it and serviceAccount.create: false to use it."],
  NetworkPolicy: [
    "networkPolicy",
    "If it is left from a chart or a manifest that this ensemble replaced, delete it with kubectl delete networkpolicy. " +
      "If a pod still needs it, copy it under another name first. See docs/migration.md#network-policies.",
  ],
  ...Object.fromEntries(["StorageClass", "CronJob", ...ADOPTED_KINDS].map((kind) => [kind, ["name", OF_ANOTHER]])),
};

/** A Namespace or a PriorityClass may be shared with others, so it counts as ours only if our record exists too. */
function isOurs(spec: Spec, { kind, metadata }: Found, all: readonly Found[]): boolean {
  const hasRecord = all.some((other) => other.kind === "ConfigMap");
  // Our annotation is required too, since a chart's objects may have the same labels.
  const has = { ...metadata.labels, ...metadata.annotations };
  const hasLabels = Object.entries({ ...instanceLabels(spec), ...FORCE }).every(([key, value]) => has[key] === value);
  return kind === "Namespace" ? hasRecord : hasLabels && (hasRecord || kind !== "PriorityClass");
}

function stop({ key, message }: Problem): never {
  throw new Error(`${key}: ${message}`);
}

export class ExistingObjects {
  private readonly wanted: string[] = [];
  private found?: Promise<Found[]>;
  private readonly check: pulumi.ResourceHook[];
  /** Hooks for the first children, so that nothing is created beside an ensemble that would have to be adopted. */
  readonly place: pulumi.ResourceHook[];

  constructor(
    prefix: string,
    private readonly spec: Spec,
    private readonly placeholders: Placeholders,
    private readonly component: pulumi.Resource,
  ) {
    this.check = hook(`${prefix}-takes-nothing-over`, (args) => this.refuse(args));
    this.place = hook(`${prefix}-has-its-place`, () => this.refuseWithoutOrder());
  }

  /** The hooks to run before this object is created. */
  guard(kind: string, name?: string): pulumi.ResourceHook[] {
    if (!name || !WAYS_FORWARD[kind]) return [];
    this.wanted.push(`${kind}/${name}`);
    if (kind === "NetworkPolicy") this.wanted.push(`${kind}/${membersPolicyName(this.spec)}`);
    return this.spec.recovery.adopt && ADOPTED_KINDS.includes(kind) ? [] : this.check;
  }

  /**
   * The object as the cluster had it when this run first looked. Absent if it does not exist, or if the cluster cannot
   * be asked.
   */
  async find(kind: string, name?: string): Promise<Found | undefined> {
    const all = await (this.found ??= this.lookUp());
    return all.find((one) => one.kind === kind && one.metadata.name === name);
  }

  async hasOurs(kind: string, name?: string): Promise<boolean> {
    const found = await this.find(kind, name);
    return Boolean(found && !found.metadata.deletionTimestamp && isOurs(this.spec, found, (await this.found) ?? []));
  }

  /** Reads all the objects in one call. Without kubectl or a cluster, the check is left to the provider. */
  private async lookUp(): Promise<Found[]> {
    const { spec, placeholders, component } = this;
    const { inputs } = await reveal<{ namespace?: string; names: (string | undefined)[] }>({
      namespace: placeholders.fillText(spec.namespace),
      names: pulumi.all(this.wanted.map((name) => placeholders.fillText(name))),
    });
    const { isKnown, renderYamlToDirectory } = await providerSettings(component);
    if (!inputs.namespace || !isKnown || renderYamlToDirectory) return [];
    const names = [`ConfigMap/${recordName(spec)}`, ...(inputs.names ?? []).filter((name) => name !== undefined)];
    const kubectl = await kubectlFor(component, inputs.namespace);
    // kubectl prints the objects that it may read, even if it then fails on the rest.
    const json = await kubectl(["get", ...names, "--ignore-not-found", "--show-managed-fields", "-o=json"]).catch(
      ({ stdout }: { stdout?: string }) => stdout,
    );
    return json ? (JSON.parse(json) as { items: Found[] }).items : [];
  }

  private async refuseWithoutOrder(): Promise<void> {
    const { spec } = this;
    if (spec.recovery.adopt) return;
    const all = await (this.found ??= this.lookUp());
    const [record, members] = ["ConfigMap", "StatefulSet"].map((kind) => all.find((one) => one.kind === kind));
    if (members && !members.metadata.deletionTimestamp && !isOurs(spec, members, all))
      stop({
        key: "name",
        message: `the StatefulSet ${spec.name} exists already, and is not this ensemble's. ${suggestAdoption(spec.name)}`,
      });
    if (decode(record?.data?.state).adopting) stop(ADOPTION_REMOVED);
  }

  private async judgePolicy(): Promise<void> {
    const { spec } = this;
    // During an adoption, the usual advice to delete a policy of the same name would leave the old members unprotected.
    const [members, sameNamed] = await Promise.all([
      this.find("StatefulSet", spec.name),
      this.find("NetworkPolicy", spec.name),
    ]);
    if (sameNamed && spec.recovery.adopt && members && !(await this.hasOurs("StatefulSet", spec.name)))
      stop(conflictProblem("networkPolicy", "adopt"));
    if (!(await this.find("NetworkPolicy", membersPolicyName(spec)))) return;
    const warning =
      `networkPolicy: policies add up, so the NetworkPolicy ${membersPolicyName(spec)} from the adoption still lets its clients in. ` +
      "Delete it after this update.";
    await pulumi.log.warn(warning, this.component);
  }

  private async refuse({ newInputs }: pulumi.ResourceHookArgs): Promise<void> {
    const revealed = await reveal<Found>(newInputs);
    const { kind, metadata } = revealed.inputs;
    const all = await (this.found ??= this.lookUp());
    if (kind === "NetworkPolicy") await this.judgePolicy();
    const sameNamed = await this.find(kind, metadata.name);
    if (!sameNamed || sameNamed.metadata.deletionTimestamp || isOurs(this.spec, sameNamed, all)) return;
    // If the ensemble is already running, the advice to use another name would not help. The real cause is a changed
    // serviceName.
    const has = all.find((one) => one.kind === "StatefulSet")?.spec?.serviceName;
    if (has && has !== headlessName(this.spec)) stop(serviceNameProblem(has, headlessName(this.spec)));
    const [key = "", advice] = WAYS_FORWARD[kind] ?? [];
    const message = `the ${kind} ${metadata.name} exists already, and is not this ensemble's. ${advice}`;
    stop({ key, message: redact(message, revealed) });
  }
}
