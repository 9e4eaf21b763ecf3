// Hooks see a resource's old inputs beside the new, in preview too, and need no cluster.
import * as pulumi from "@pulumi/pulumi";
import { type Applied, changeProblems, type Foundation, foundationProblems } from "../spec/change";
import { effects } from "../spec/effects";
import { REPORT_KEY } from "../spec/names";
import { listProblems, type Problem } from "../spec/problems";
import type { Report } from "../steward/goal";
import { isDeferred, mapLeaves } from "./placeholders";

type Hooks = pulumi.ResourceHookBinding | undefined;

/** The mock monitor has no address, and fails on any hook. */
const hasEngine = (): boolean =>
  Boolean(pulumi.runtime.getMonitor() && "registerResourceHook" in (pulumi.runtime.getMonitor() ?? {}));

/** Drops what is secret or not yet known. */
function known<Inputs>(inputs: object | undefined): Inputs {
  return mapLeaves(inputs ?? {}, (leaf) => (isDeferred(leaf) || pulumi.isUnknown(leaf) ? undefined : leaf)) as Inputs;
}

function veto(subject: string, problems: readonly Problem[]): void {
  if (problems.length > 0) throw new Error(listProblems(subject, problems));
}

/** A hook's name must be unique in the stack, and two components under different parents may share theirs. */
const taken = new Map<string, number>();

function hook(name: string, callback: pulumi.ResourceHookFunction, onDryRun = true): pulumi.ResourceHook[] {
  const count = (taken.get(name) ?? 0) + 1;
  taken.set(name, count);
  return [new pulumi.ResourceHook(count === 1 ? name : `${name}-${count}`, callback, { onDryRun })];
}

export function guardFoundation(subject: string): Hooks {
  if (!hasEngine()) return undefined;
  return {
    beforeUpdate: hook(`${subject}-keeps-its-name`, ({ oldInputs, newInputs }) =>
      veto(subject, foundationProblems(known<Foundation>(oldInputs), known<Foundation>(newInputs))),
    ),
  };
}

export function reviewChange(subject: string, component: pulumi.Resource): Hooks {
  if (!hasEngine()) return undefined;
  const review = hook(`${subject}-changes-safely`, async ({ oldInputs, newInputs }) => {
    const old = oldInputs?.disks ? known<Applied>(oldInputs) : undefined;
    const next = known<Applied>(newInputs);
    if (old) veto(subject, changeProblems(old, next));
    const words = effects(old, next);
    if (words.length > 0 && pulumi.runtime.isDryRun()) await pulumi.log.info(`Effect: ${words.join("; ")}`, component);
  });
  return { beforeCreate: review, beforeUpdate: review };
}

export function reportOf(metadata: { annotations?: Record<string, string> } | undefined): Report {
  const text = metadata?.annotations?.[REPORT_KEY];
  return text ? (JSON.parse(text) as Report) : { nodeAddresses: [], notes: [] };
}

/** Pulumi shows no Job's log, so the user is told where to look, and afterwards what the steward had to say. */
export function narrate(subject: string, name: string, component: pulumi.Resource): Hooks {
  if (!hasEngine()) return undefined;
  type Fields = { metadata?: { namespace?: string; annotations?: Record<string, string> } };
  const follow = ({ newInputs }: pulumi.ResourceHookArgs): Promise<void> => {
    const command = `kubectl -n ${known<Fields>(newInputs).metadata?.namespace} events --for statefulset/${name} --watch`;
    return pulumi.log.info(`Follow each step with: ${command}`, component, undefined, true);
  };
  const report = async ({ newOutputs }: pulumi.ResourceHookArgs): Promise<void> => {
    for (const note of reportOf(known<Fields>(newOutputs).metadata).notes) await pulumi.log.warn(note, component);
  };
  return {
    beforeCreate: hook(`${subject}-starts`, follow, false),
    afterCreate: hook(`${subject}-reports`, report, false),
  };
}
