import type { ConfigMap } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { Spec } from "../spec/schema";
import { alerts } from "./alerts";
import type { CustomManifest } from "./certificate";
import { memberSelector, metadata, type Strings } from "./common";
import { DASHBOARD } from "./dashboard";

export const OPERATOR_GROUP = "monitoring.coreos.com";
const OPERATOR_API = `${OPERATOR_GROUP}/v1`;

/** Metadata with the labels by which the user's Prometheus or Grafana finds the object. */
function discoverable(spec: Spec, name: string, defaults: Strings = {}): ObjectMeta {
  const plain = metadata(spec, name);
  return { ...plain, labels: { ...defaults, ...plain.labels, ...spec.metrics.labels } };
}

export function podMonitor(spec: Spec): CustomManifest {
  return {
    apiVersion: OPERATOR_API,
    kind: "PodMonitor",
    metadata: discoverable(spec, spec.name),
    spec: {
      selector: { matchLabels: memberSelector(spec) },
      podMetricsEndpoints: [{ port: "metrics", path: "/metrics" }],
    },
  };
}

export function prometheusRule(spec: Spec): CustomManifest {
  return {
    apiVersion: OPERATOR_API,
    kind: "PrometheusRule",
    metadata: discoverable(spec, spec.name),
    spec: { groups: [{ name: "zookeeper", rules: alerts(spec) }] },
  };
}

export function dashboardConfigMap(spec: Spec): ConfigMap {
  return {
    metadata: discoverable(spec, `${spec.name}-dashboard`, { grafana_dashboard: "1" }),
    data: { "pulumi-zookeeper.json": JSON.stringify(DASHBOARD) },
  };
}
