// An object that someone else made under one of our names. The provider would fail half way through the update, or,
// before 4.29, take the object over and delete it with the stack.
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { instanceLabels, recordName } from "../contract/names";
import type { Spec } from "../spec/schema";
import { hook, redact, reveal } from "./hooks";
import { kubectlFor, providerSettings } from "./kubectl";
import type { Placeholders } from "./placeholders";

interface Found {
  readonly kind: string;
  readonly metadata: ObjectMeta;
}

const OF_ANOTHER =
  "Give this ensemble another name or namespace. To move in from a running one, see docs/migration.md.";
const WAYS_FORWARD: Record<string, [key: string, advice: string] | undefined> = {
  Namespace: ["createNamespace", "Set createNamespace: false to use it."],
  PriorityClass: ["priorityClass.name", "Set priorityClass.name to it and priorityClass.create: false to use it."],
  ServiceAccount: ["serviceAccount.name", "Set serviceAccount.name to it and serviceAccount.create: false to use it."],
  ...Object.fromEntries(
    ["StorageClass", "StatefulSet", "Service", "PodDisruptionBudget", "NetworkPolicy", "CronJob"].map((kind) => [
      kind,
      ["name", OF_ANOTHER],
    ]),
  ),
};

/** A namespace or a PriorityClass may serve others, so it is ours only beside our record. */
function isOurs(spec: Spec, { kind, metadata }: Found, all: readonly Found[]): boolean {
  const hasRecord = all.some((other) => other.kind === "ConfigMap");
  const hasLabels = Object.entries(instanceLabels(spec)).every(([key, value]) => metadata.labels?.[key] === value);
  return kind === "Namespace" ? hasRecord : hasLabels && (hasRecord || kind !== "PriorityClass");
}

export class ExistingObjects {
  private readonly wanted: string[] = [];
  private found?: Promise<Found[]>;
  private readonly check: pulumi.ResourceHook[];

  constructor(
    prefix: string,
    private readonly spec: Spec,
    private readonly placeholders: Placeholders,
    private readonly component: pulumi.Resource,
  ) {
    this.check = hook(`${prefix}-takes-nothing-over`, (args) => this.refuse(args));
  }

  /** The hooks to run before this object is created. */
  guard(kind: string, name?: string): pulumi.ResourceHook[] {
    if (!name || !WAYS_FORWARD[kind]) return [];
    this.wanted.push(`${kind}/${name}`);
    return this.check;
  }

  /** One call for all. Without kubectl or a cluster, the provider has the last word. */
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
    // It prints what it may read, even if it then fails on the rest.
    const json = await kubectl(["get", ...names, "--ignore-not-found", "--request-timeout=5s", "-o=json"]).catch(
      ({ stdout }: { stdout?: string }) => stdout,
    );
    return json ? (JSON.parse(json) as { items: Found[] }).items : [];
  }

  private async refuse({ newInputs }: pulumi.ResourceHookArgs): Promise<void> {
    const revealed = await reveal<Found>(newInputs);
    const { kind, metadata } = revealed.inputs;
    const all = await (this.found ??= this.lookUp());
    const twin = all.find((one) => one.kind === kind && one.metadata.name === metadata.name);
    if (!twin || twin.metadata.deletionTimestamp || isOurs(this.spec, twin, all)) return;
    const [key, advice] = WAYS_FORWARD[kind] ?? [];
    const message = `${key}: the ${kind} ${metadata.name} exists already, and is not this ensemble's. ${advice}`;
    throw new Error(redact(message, revealed));
  }
}
