// What the user is told about the steward's Jobs, whose logs Pulumi does not show.
import * as pulumi from "@pulumi/pulumi";
import type { Report } from "../contract/goal";
import { REPORT_KEY } from "../contract/names";
import { hook, redact, reveal } from "./hooks";
import { clusterOf, watchStart } from "./job-start";

type Fields = { metadata?: { name?: string; namespace?: string; annotations?: Record<string, string> } };

export function reportOf(metadata: Fields["metadata"]): Report {
  const text = metadata?.annotations?.[REPORT_KEY];
  return text ? (JSON.parse(text) as Report) : { nodeAddresses: [], notes: [] };
}

/** `name` is the ensemble's, and `job` the Job's logical one. */
export function narrate(job: string, name: string, component: pulumi.Resource): pulumi.ResourceHookBinding {
  const follow = async ({ newInputs }: pulumi.ResourceHookArgs): Promise<void> => {
    const revealed = await reveal<Fields>(newInputs);
    const { name: jobName = "", namespace = "" } = revealed.inputs.metadata ?? {};
    const tell = (message: string): Promise<void> => pulumi.log.error(redact(message, revealed), component);
    void watchStart({ ...(await clusterOf(component)), namespace }, jobName, tell);
    const command = `kubectl -n ${namespace} events --for statefulset/${name} --watch`;
    await pulumi.log.info(redact(`Follow each step with: ${command}`, revealed), component, undefined, true);
  };
  const report = async ({ newOutputs }: pulumi.ResourceHookArgs): Promise<void> => {
    const revealed = await reveal<Fields>(newOutputs);
    for (const note of reportOf(revealed.inputs.metadata).notes)
      await pulumi.log.warn(redact(note, revealed), component);
  };
  return { beforeCreate: hook(`${job}-starts`, follow, false), afterCreate: hook(`${job}-reports`, report, false) };
}
