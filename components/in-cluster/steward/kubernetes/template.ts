// Puts an earlier pod template back into the StatefulSet, as `kubectl rollout undo` does.
//
// The note of a rollback replaces the annotation that holds the fingerprint of Pulumi's inputs. So any apply by Pulumi
// erases the note. And after a refresh Pulumi sees a difference, even if the failed template had only removed a field.
import type { ControllerRevision, StatefulSet } from "kubernetes-types/apps/v1";
import { Failure } from "../../../common/contract/failure";
import { HANDED_OVER_MANAGER, INPUTS_KEY } from "../../../common/contract/names";
import type { Kube } from "../../access/kube";
import type { Rollback } from "../plan/observation";

interface Note {
  readonly rolledBack?: Rollback;
  /** Pulumi's fingerprint, which is put back when the failed template is tried again. */
  readonly inputs?: string;
}

function noteOn(statefulSet: StatefulSet | undefined): Note {
  const stamp = statefulSet?.metadata?.annotations?.[INPUTS_KEY];
  return stamp?.startsWith("{") ? (JSON.parse(stamp) as Note) : { inputs: stamp };
}

export const rollbackOf = (statefulSet: StatefulSet): Rollback | undefined => noteOn(statefulSet).rolledBack;

export async function setTemplate(
  kube: Kube,
  statefulSet: StatefulSet | undefined,
  revision: string,
  rolledBack?: Rollback,
): Promise<unknown> {
  const stored = await kube.get<ControllerRevision>("controllerrevisions", revision);
  if (!stored)
    throw new Failure("the-steward-stops-early", `The revision ${revision} is gone. Run pulumi up --refresh.`);
  const { name = "", resourceVersion } = statefulSet?.metadata ?? {};
  const { inputs } = noteOn(statefulSet);
  const stamp = rolledBack ? JSON.stringify({ rolledBack, inputs }) : inputs;
  // A revision's data is a patch that replaces the whole template.
  const patch = { ...(stored.data as object), metadata: { resourceVersion, annotations: { [INPUTS_KEY]: stamp } } };
  // Under any other field manager, a field that a rollback has put back could never be removed through the config.
  return kube.patch("statefulsets", `${name}?fieldManager=${HANDED_OVER_MANAGER}`, patch);
}
