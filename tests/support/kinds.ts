// The custom resource kinds of operators that the sandbox does not run. They accept any object.
import { apply, kubectl, until } from "./shell";

export async function installKind(group: string, kind: string) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await apply({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  });
  await until(`the ${kind} kind`, () => kubectl(`get ${plural}.${group} -o json`));
}

export const installPrometheusKinds = () =>
  Promise.all(["PodMonitor", "PrometheusRule"].map((kind) => installKind("monitoring.coreos.com", kind)));
