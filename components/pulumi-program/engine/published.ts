// A refresh with --run-program stores the stack's outputs anew, and so does a red update with --continue-on-error.
// They must stay as the last green update has left them, and not follow a config that the ensemble has yet to meet.
import * as pulumi from "@pulumi/pulumi";
import { COMPONENT_TYPE } from "../../common/contract/names";
import { reveal } from "./hooks";

type Outputs = Record<string, pulumi.Output<unknown>>;

/** The outputs that Pulumi's state holds for the component, if any. */
async function stored(component: pulumi.Resource, keys: string[]): Promise<Outputs | undefined> {
  const { urn } = (await reveal<{ urn: string }>({ urn: component.urn })).inputs;
  const wanted = Object.fromEntries(keys.map((key) => [key, undefined]));
  const outputs = new pulumi.ComponentResource(COMPONENT_TYPE, "stored", wanted, { urn }) as unknown as Outputs;
  return (await reveal<{ any?: string }>({ any: outputs.connectString })).inputs.any ? outputs : undefined;
}

/** `fresh`, unless this run leaves a change pending and the state has the component's earlier outputs. */
export function published(component: pulumi.Resource, fresh: Outputs, isPending: Promise<boolean>): Outputs {
  const keys = Object.keys(fresh);
  const source = isPending.then(async (pending) => (pending ? await stored(component, keys) : undefined) ?? fresh);
  return Object.fromEntries(keys.map((key) => [key, pulumi.output(source.then((outputs) => outputs[key]))]));
}
