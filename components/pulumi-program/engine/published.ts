// Keeps the stack's outputs as the last successful update has left them. A refresh with --run-program stores them
// again, and so does a failed update with --continue-on-error. They must not then follow a config that the ensemble has
// not reached.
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

/** Returns `fresh`, unless this run leaves a change pending and the state has the component's earlier outputs. */
export function published(component: pulumi.Resource, fresh: Outputs, isPending: Promise<boolean>): Outputs {
  const keys = Object.keys(fresh);
  const source = isPending.then(async (pending) => (pending ? await stored(component, keys) : undefined) ?? fresh);
  return Object.fromEntries(keys.map((key) => [key, pulumi.output(source.then((outputs) => outputs[key]))]));
}
