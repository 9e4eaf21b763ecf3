// Judges a change against what the stack's state holds.
import * as pulumi from "@pulumi/pulumi";
import { listProblems, type Problem } from "../contract/problems";
import { type Applied, changeProblems, type FixedFields, fixedFieldProblems } from "../preview/change";
import { effects } from "../preview/effects";
import { hasEngine, hook, redact, reveal, type Revealed } from "./hooks";
import { refuse } from "./read-args";

type Change = Pick<pulumi.ResourceHookArgs, "oldInputs" | "newInputs">;

function veto(subject: string, problems: readonly Problem[], ...sources: Revealed<unknown>[]): void {
  if (problems.length > 0) throw new Error(redact(listProblems(subject, problems), ...sources));
}

export async function judgeFixedFields(subject: string, { oldInputs, newInputs }: Change): Promise<void> {
  const [old, next] = await Promise.all([reveal<FixedFields>(oldInputs), reveal<FixedFields>(newInputs)]);
  veto(subject, fixedFieldProblems(old.inputs, next.inputs), old, next);
}

/** Resolves to the change's effects, unless it is refused. */
export async function judgeChange(subject: string, { oldInputs, newInputs }: Change): Promise<string[]> {
  const [old, next] = await Promise.all([reveal<Applied>(oldInputs), reveal<Applied>(newInputs)]);
  const before = oldInputs?.disks ? old.inputs : undefined;
  if (before) veto(subject, changeProblems(before, next.inputs), old, next);
  return effects(before, next.inputs);
}

export function guardFixedFields(subject: string): pulumi.ResourceHook[] {
  return hook(`${subject}-keeps-its-name`, (change) => judgeFixedFields(subject, change));
}

export function reviewChange(subject: string, component: pulumi.Resource): pulumi.ResourceHookBinding {
  const review = hook(`${subject}-changes-safely`, async (change) => {
    const words = await judgeChange(subject, change);
    if (words.length > 0 && pulumi.runtime.isDryRun()) await pulumi.log.info(`Effect: ${words.join("; ")}`, component);
  });
  return { beforeCreate: review, beforeUpdate: review };
}

export interface Place {
  readonly subject: string;
  readonly provider: unknown;
  readonly name: string;
  /** Text, or an Output whose value is not known yet. */
  readonly namespace: unknown;
}

/** By monitor, since the Automation API runs many programs in one process. */
const places = new WeakMap<object, Place[]>();

/** Two ensembles in one place would share every object. A user's unit tests may make as many as they like. */
export function claimPlace(place: Place, run = hasEngine() ? pulumi.runtime.getMonitor() : undefined): void {
  if (!run) return;
  const others = places.get(run) ?? [];
  const twin = others.find((other) =>
    (["provider", "name", "namespace"] as const).every((key) => other[key] === place[key]),
  );
  if (twin) {
    const message = `${place.name} is also the name of "${twin.subject}", in the same namespace. Give one of them another name or namespace.`;
    refuse(place.subject, [{ key: "name", message }]);
  }
  places.set(run, [...others, place]);
}
