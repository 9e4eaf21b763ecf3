// Why a member's pod is out of date, in the user's words.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { PodTemplateSpec } from "kubernetes-types/core/v1";
import { serverOf } from "../../contract/member";
import { fileKey, PROTOCOL_KEY, RESTARTED_AT_KEY } from "../../contract/names";
import type { Kube } from "./kube";

function parts(template: PodTemplateSpec): Record<string, unknown> {
  const { metadata: { annotations = {}, labels } = {}, spec } = template;
  const { image, resources } = serverOf(template) ?? {};
  return {
    image,
    resources,
    "JVM flags": annotations[fileKey("jvm.args")],
    settings: annotations[fileKey("zoo.cfg")],
    TLS: [annotations[PROTOCOL_KEY], spec?.volumes?.find(({ name }) => name === "tls")],
    Kerberos: [annotations[fileKey("jaas.conf")], annotations[fileKey("krb5.conf")]],
    "log level": annotations[fileKey("logback.xml")],
    placement: [spec?.affinity, spec?.nodeSelector, spec?.tolerations, spec?.priorityClassName],
    labels,
    scripts: Object.entries(annotations).filter(([key]) => key.endsWith(".sh")),
    restartedAt: annotations[RESTARTED_AT_KEY],
  };
}

export function changedParts(old: PodTemplateSpec, next: PodTemplateSpec): string[] {
  const [before, after] = [parts(old), parts(next)];
  return Object.keys(after).filter((part) => JSON.stringify(before[part]) !== JSON.stringify(after[part]));
}

/** A pod has been through admission, so the templates are compared, as the StatefulSet's history keeps them. */
export class Revisions {
  private readonly templates = new Map<string, Promise<PodTemplateSpec | undefined>>();

  constructor(private readonly kube: Kube) {}

  private template(name: string): Promise<PodTemplateSpec | undefined> | undefined {
    if (!this.templates.has(name)) {
      const revision = this.kube.get<{ data?: StatefulSet }>("controllerrevisions", name).catch(() => undefined);
      this.templates.set(
        name,
        revision.then((found) => found?.data?.spec?.template),
      );
    }
    return this.templates.get(name);
  }

  async changes(from?: string, to?: string): Promise<string[]> {
    if (!from || !to || from === to) return [];
    const [old, next] = await Promise.all([this.template(from), this.template(to)]);
    return old && next ? changedParts(old, next) : [];
  }
}
