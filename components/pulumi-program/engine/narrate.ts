// Shows the steward's steps as they happen, or at the Job's end if kubectl cannot be used.
import * as pulumi from "@pulumi/pulumi";
import { EVENT_REASONS, reportOf } from "../../common/contract/report";
import { followJob } from "./follow-job";
import { hook, redact, reveal } from "./hooks";
import { kubectlFor } from "./kubectl";

type Fields = { metadata?: { name?: string; namespace?: string; annotations?: Record<string, string> } };

/** `job` is the Job's logical name. */
export function narrate(job: string, component: pulumi.Resource): pulumi.ResourceHookBinding {
  const shown = new Set<string>();
  const ended = new AbortController();
  /** A wait is shown only while it lasts, and is left out of Pulumi's summary. */
  const show = async (id: string, message: string, isWait = false): Promise<void> => {
    if (shown.has(id)) return;
    shown.add(id);
    await pulumi.log.info(message, component, undefined, isWait);
  };

  const follow = async ({ newInputs }: pulumi.ResourceHookArgs): Promise<void> => {
    const revealed = await reveal<Fields>(newInputs);
    const { name = "", namespace = "" } = revealed.inputs.metadata ?? {};
    followJob(await kubectlFor(component, namespace), name, {
      signal: ended.signal,
      onEvent: ({ metadata, message = "", reason }) =>
        void (
          ended.signal.aborted || show(metadata.name ?? "", redact(message, revealed), reason === EVENT_REASONS.wait)
        ),
      onStartFailure: ({ message, topic }) =>
        pulumi.log.error(redact(`The steward ${message}\nSee docs/runbook.md#${topic}`, revealed), component),
    }).catch((error) => pulumi.log.debug(`kubectl no longer follows the Job ${name}: ${String(error)}`));
  };
  const report = async ({ newOutputs }: pulumi.ResourceHookArgs): Promise<void> => {
    ended.abort();
    const revealed = await reveal<Fields>(newOutputs);
    const { steps = {}, notes } = reportOf(revealed.inputs.metadata);
    for (const [id, message] of Object.entries(steps)) await show(id, redact(message, revealed));
    for (const note of notes) await pulumi.log.warn(redact(note, revealed), component);
  };
  return { beforeCreate: hook(`${job}-starts`, follow, false), afterCreate: hook(`${job}-reports`, report, false) };
}
