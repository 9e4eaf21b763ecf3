// What the engine hands to preview's rules, with no engine.
import { applied } from "../../components/pulumi-program/manifests/applied";
import { memberTemplate } from "../../components/pulumi-program/manifests/stateful-set";
import type { Applied } from "../../components/pulumi-program/preview/applied";
import { summarize } from "../../components/pulumi-program/preview/template";
import { tenants } from "../../components/pulumi-program/spec/derived";
import type { Spec } from "../../components/pulumi-program/spec/schema";

export const summaryOf = (spec: Spec) => summarize(memberTemplate(spec));

export function stateOf(spec: Spec, more: Partial<Applied> = {}): Applied {
  const logins = tenants(spec).map(({ name, auth, passwordVersion: version, acceptPrevious }) => {
    const passwords = auth === "digest" ? [`v${version}`, acceptPrevious ? `v${version - 1}` : ""] : undefined;
    return [name, { ...applied(spec).logins![name]!, passwords }] as const;
  });
  return { ...applied(spec), template: summaryOf(spec), logins: Object.fromEntries(logins), ...more };
}

/** The arguments of `effects` and `risks`, when the StatefulSet has the spec `from`. */
export function change(from: Spec, to: Spec, green = stateOf(from)) {
  return [green, stateOf(to), { from: summaryOf(from), stored: summaryOf(from), to: summaryOf(to) }] as const;
}
