// Registers the monitoring objects. They come last, so that a problem with them does not hold up ZooKeeper.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { recordName } from "../../common/contract/names";
import { dashboardConfigMap, OPERATOR_GROUP, podMonitor, prometheusRule } from "../manifests/monitoring";
import type { Children } from "./children";
import { hook, reveal } from "./hooks";
import { kubectlFor } from "./kubectl";

/**
 * Fails early if the CRD is missing. The provider would try for over a minute, and then not say what to install.
 * Without kubectl, that still happens.
 */
function requireKind(children: Children, key: string, resource: string): pulumi.ResourceHookBinding {
  const check = async (): Promise<void> => {
    const { inputs } = await reveal<{ metadata?: { namespace?: string; uid?: string } }>({
      metadata: children.record.metadata,
    });
    const { namespace = "", uid } = inputs.metadata ?? {};
    const kubectl = await kubectlFor(children.parent, namespace);
    const [served, recordUid] = await Promise.all([
      kubectl(["api-resources", `--api-group=${OPERATOR_GROUP}`, "-o=name"]),
      // This checks that kubectl sees the provider's cluster. A provider that only renders YAML has none.
      kubectl(["get", "configmap", recordName(children.spec), "-o=jsonpath={.metadata.uid}"]),
    ]).catch((): string[] => []);
    if (!uid || recordUid !== uid || served?.includes(resource)) return;
    throw new Error(
      `metrics.${key}: true needs the Prometheus Operator, and this cluster lacks its CRD ${resource}.${OPERATOR_GROUP}. ` +
        "Install that, or remove the key. ZooKeeper itself is up to date.",
    );
  };
  return { beforeCreate: hook(`${children.prefix}-finds-${resource}`, check, false) };
}

export function extras(children: Children, after: pulumi.Resource): void {
  const { spec } = children;
  const { CustomResource } = k8s.apiextensions;
  if (spec.metrics.podMonitor)
    children.add(CustomResource, "monitor", podMonitor(spec), [after], {
      hooks: requireKind(children, "podMonitor", "podmonitors"),
    });
  if (spec.metrics.prometheusRule)
    children.add(CustomResource, "alerts", prometheusRule(spec), [after], {
      hooks: requireKind(children, "prometheusRule", "prometheusrules"),
    });
  if (spec.metrics.dashboard) children.add(k8s.core.v1.ConfigMap, "dashboard", dashboardConfigMap(spec), [after]);
}
