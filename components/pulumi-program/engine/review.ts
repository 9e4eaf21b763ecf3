// Checks a change against what the stack's state holds.
import * as pulumi from "@pulumi/pulumi";
import type { StatefulSet } from "kubernetes-types/apps/v1";
import { listProblems, type Problem } from "../../common/values/problems";
import { type Applied, migrate, type StoredApplied } from "../preview/applied";
import { changeProblems, fixedFieldProblems, type FixedFields } from "../preview/change";
import { effects, risks } from "../preview/effects";
import { summarize, type Summary, type TemplateUpdate } from "../preview/template";
import { hasEngine, hook, redact, reveal, type Revealed } from "./hooks";
import { mapLeaves } from "./placeholders";
import { refuse } from "./read-args";

type Change = Pick<pulumi.ResourceHookArgs, "oldInputs" | "newInputs">;

function veto(subject: string, problems: readonly Problem[], ...sources: Revealed<unknown>[]): void {
  if (problems.length > 0) throw new Error(redact(listProblems(subject, problems), ...sources));
}

export async function judgeFixedFields(subject: string, { oldInputs, newInputs }: Change): Promise<void> {
  const [old, next] = await Promise.all([reveal<FixedFields>(oldInputs), reveal<FixedFields>(newInputs)]);
  veto(subject, fixedFieldProblems(old.inputs, next.inputs), old, next);
}

/** Resolves to the change's effects and risks, unless it is refused. */
export async function judgeChange(
  subject: string,
  { oldInputs, newInputs }: Change,
  update?: TemplateUpdate,
): Promise<{ effects: string[]; risks: string[] }> {
  const [old, next] = await Promise.all([reveal<StoredApplied>(oldInputs), reveal<Applied>(newInputs)]);
  const before = oldInputs?.disks ? migrate(old.inputs) : undefined;
  veto(subject, changeProblems(before, next.inputs), old, next);
  return { effects: effects(before, next.inputs, update), risks: before ? risks(before, next.inputs, update) : [] };
}

export function guardFixedFields(subject: string): pulumi.ResourceHook[] {
  return hook(`${subject}-keeps-its-name`, (change) => judgeFixedFields(subject, change));
}

async function templateIn(statefulSet: object | undefined): Promise<Summary> {
  const { inputs } = await reveal<StatefulSet>(statefulSet);
  // A transform may add a whole container or volume that preview cannot know yet.
  const known = mapLeaves(inputs.spec?.template, (leaf, path) => leaf ?? (/^\d+$/.test(path.at(-1) ?? "") ? {} : leaf));
  return summarize(known ?? {});
}

/**
 * Only a hook on the StatefulSet sees the pod template after the user's transforms. That hook passes the template on to
 * the hook on `applied`.
 */
export function reviewChange(
  subject: string,
  component: pulumi.Resource,
): Record<"members" | "applied", pulumi.ResourceHookBinding> {
  let update: TemplateUpdate | undefined;
  const watch = hook(`${subject}-shows-its-template`, async ({ oldInputs, oldOutputs, newInputs }) => {
    const [from, stored, to] = await Promise.all([
      templateIn(oldInputs),
      templateIn(oldOutputs),
      templateIn(newInputs),
    ]);
    update = oldInputs?.spec ? { from, stored, to } : { isCreated: true, to };
  });
  const review = hook(`${subject}-changes-safely`, async (change) => {
    const { effects, risks } = await judgeChange(subject, change, update);
    if (!pulumi.runtime.isDryRun()) return;
    if (effects.length > 0) await pulumi.log.info(`Effect: ${effects.join("; ")}`, component);
    for (const risk of risks) await pulumi.log.warn(risk, component);
  });
  return {
    members: { beforeCreate: watch, beforeUpdate: watch },
    applied: { beforeCreate: review, beforeUpdate: review },
  };
}

export interface Place {
  readonly subject: string;
  readonly provider: unknown;
  readonly name: string;
  /** Text, or an Output whose value is not known yet. */
  readonly namespace: unknown;
}

/** The places are kept for each monitor, since the Automation API runs many programs in one process. */
const places = new WeakMap<object, Place[]>();

/**
 * Refuses a second ensemble with the same name, namespace and provider, since the two would share every object. Under
 * mocks there is no check, so a user's unit tests may create as many as they like.
 */
export function claimPlace(place: Place, run = hasEngine() ? pulumi.runtime.getMonitor() : undefined): void {
  if (!run) return;
  const others = places.get(run) ?? [];
  const sameNamed = others.find((other) =>
    (["provider", "name", "namespace"] as const).every((key) => other[key] === place[key]),
  );
  if (sameNamed) {
    const message = `${place.name} is also the name of "${sameNamed.subject}", in the same namespace. Give one of them another name or namespace.`;
    refuse(place.subject, [{ key: "name", message }]);
  }
  places.set(run, [...others, place]);
}
