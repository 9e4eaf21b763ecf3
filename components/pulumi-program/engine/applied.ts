// Saves what the next preview compares with. That happens only after a successful update, so a change that has failed
// can be taken back.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Report } from "../../common/contract/report";
import { applied } from "../manifests/applied";
import { fingerprint } from "../manifests/common";
import { memberTemplate } from "../manifests/stateful-set";
import { summarize } from "../preview/template";
import type { Children } from "./children";
import type { PasswordPair } from "./passwords";

interface Outcome {
  readonly members: k8s.apps.v1.StatefulSet;
  readonly report: pulumi.Output<Report>;
  readonly passwords: Record<string, PasswordPair>;
}

export function saveApplied(
  children: Children,
  { members, report, passwords }: Outcome,
  options: pulumi.ResourceOptions,
): void {
  const { spec, placeholders } = children;
  const asked = applied(spec);
  const logins = Object.entries(asked.logins ?? {}).map(([name, login]) => [
    name,
    { ...login, passwords: passwords[name]?.map((one) => one.apply((password) => password && fingerprint(password))) },
  ]);
  const state = {
    ...placeholders.fill<object>(asked),
    // This depends on the template alone, so that an unknown or secret Output elsewhere neither fakes a restart nor
    // hides one.
    pods: pulumi.unsecret(pulumi.output(placeholders.fill<object>(memberTemplate(spec))).apply(fingerprint)),
    // This stays unknown while the StatefulSet has no id. Preview would lack the API server's defaults, and an update
    // plan would then demand a template without them.
    template: pulumi
      .all([members.id, members.metadata, members.spec])
      .apply(([, , stored]) => stored && summarize(stored.template)),
    logins: Object.fromEntries(logins) as object,
    ran: report.ran,
    paused: report.paused,
  };
  const [name, own] = children.identify("applied");
  // A destroy deletes this child first. It is protected, so that a destroy which skips its preview stops before it has
  // deleted anything.
  new pulumi.ComponentResource("zookeeper:index:Applied", name, state, {
    ...own,
    ...options,
    protect: spec.protect || undefined,
  });
}
