// Finds the config keys in which a member's pod is out of date. Admission changes pods, so this compares the templates
// in the StatefulSet's ControllerRevisions instead.
import type { ControllerRevision, StatefulSet } from "kubernetes-types/apps/v1";
import { changedKeys, describeChange, partsOf, type TemplateParts } from "../../../common/changes/pod-template";
import type { JobGoal } from "../../../common/contract/goal";
import { CHANGE_CAUSE_KEY, instanceSelector, LABELLED_KEY } from "../../../common/contract/names";
import type { Kube } from "../../access/kube";

const partsIn = ({ data }: ControllerRevision): TemplateParts => partsOf((data as StatefulSet).spec?.template ?? {});

/** The revision's number when the steward labelled it, and the `changeCause` of that time. */
function labelOf({ metadata }: ControllerRevision): { revision?: number; cause?: string } {
  const { [LABELLED_KEY]: label, [CHANGE_CAUSE_KEY]: cause } = metadata?.annotations ?? {};
  return label ? (JSON.parse(label) as object) : { cause };
}

export class Revisions {
  private readonly parts = new Map<string, Promise<TemplateParts | undefined>>();
  private labelled?: string;

  constructor(private readonly kube: Kube) {}

  private partsOf(name: string): Promise<TemplateParts | undefined> | undefined {
    if (!this.parts.has(name)) {
      const revision = this.kube.get<ControllerRevision>("controllerrevisions", name).catch(() => undefined);
      this.parts.set(
        name,
        revision.then((found) => found && partsIn(found)),
      );
    }
    return this.parts.get(name);
  }

  async changes(from?: string, to?: string): Promise<string[]> {
    if (!from || !to || from === to) return [];
    const [old, next] = await Promise.all([this.partsOf(from), this.partsOf(to)]);
    return old && next ? changedKeys(old, next) : [];
  }

  /**
   * Writes the change cause for `kubectl rollout history`. A revert reuses an old revision under a new number, so that
   * revision is labelled again.
   */
  async label(goal: JobGoal, name: string | undefined): Promise<void> {
    if (!name || name === this.labelled) return;
    this.labelled = name;
    const all = await this.kube.list<ControllerRevision>("controllerrevisions", {
      labelSelector: instanceSelector(goal),
    });
    const [newest, previous] = all.sort((a, b) => b.revision - a.revision);
    if (newest?.metadata?.name !== name || labelOf(newest).revision === newest.revision) return;
    const { changeCause: cause } = goal;
    const words = [
      cause !== (previous && labelOf(previous).cause) && cause,
      previous ? describeChange(changedKeys(partsIn(previous), partsIn(newest))) : "first deployment",
    ];
    const annotations = {
      [CHANGE_CAUSE_KEY]: words.filter(Boolean).join(": "),
      [LABELLED_KEY]: JSON.stringify({ revision: newest.revision, cause }),
    };
    await this.kube.patch("controllerrevisions", name, { metadata: { annotations } });
  }
}
