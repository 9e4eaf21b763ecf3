// Warns of a config that is valid, but probably not what the user means.
import { criticalZone, ordinals } from "../../common/contract/quorum";
import { when } from "../../common/values/problems";
import { crowdedBackups } from "./cron";
import { distinctZones, hasExternal, zoneOf } from "./derived";
import { overlayOf } from "./pod-spec";
import type { Spec } from "./schema";
import { settingsWarnings } from "./settings-warnings";

export function specWarnings(spec: Spec): string[] {
  const { replicas, external, networkPolicy, backup } = spec;
  const crowded = backup?.schedule && crowdedBackups(backup.schedule, backup.keep);
  const zone = criticalZone(ordinals(replicas).map((ordinal) => zoneOf(spec, ordinal) ?? ""));
  return [
    when(
      replicas % 2 === 0,
      "replicas",
      `${replicas} members survive no more failures than ${replicas - 1}. Use an odd number.`,
    ),
    when(
      zone && distinctZones(spec).length > 1,
      "zones",
      `losing ${zone} would lose the quorum. Spread the members over three zones.`,
    ),
    when(
      hasExternal(spec) && networkPolicy.enabled && networkPolicy.cidrs.length === 0,
      "networkPolicy.cidrs",
      "is empty, so NodePort clients are shut out. List the nodes' range, or set external.enabled: false.",
    ),
    when(
      hasExternal(spec) && spec.tls?.enabled && external.hosts.length === 0,
      "external.hosts",
      "is empty, so outside TLS clients dial addresses that the certificate may not name. List the hosts they use.",
    ),
    when(
      hasExternal(spec) &&
        external.type === "LoadBalancer" &&
        external.sourceRanges.length === 0 &&
        !/internal/i.test(JSON.stringify(external.annotations)),
      "external.sourceRanges",
      "is empty, and a balancer may face the internet. List your clients' ranges, or make it internal by external.annotations.",
    ),
    ...[...(overlayOf(spec).initContainers ?? []), ...(overlayOf(spec).containers ?? [])].map(
      ({ name, readinessProbe }) =>
        when(
          readinessProbe,
          "podSpec",
          `while ${name} fails its readinessProbe, the member gets no outside clients and no protection from the PodDisruptionBudget. Remove the probe.`,
        ),
    ),
    when(crowded, "backup.schedule", crowded ?? ""),
    ...settingsWarnings(spec.settings),
  ].flatMap((warning) => (warning ? [`${warning.key}: ${warning.message}`] : []));
}
