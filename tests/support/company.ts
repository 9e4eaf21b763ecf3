// A namespace as a company would hand it out.
import type { Pod } from "kubernetes-types/core/v1";
import { apply, failure, kubectl, until } from "./shell";
import { changePods } from "./webhook";

export const ASSIGNED_UID = 5002;

/** Its name sorts before ours, so whatever reads a pod's first container reads this one. */
export const sidecar = (name: string, image = "node:24-slim") => ({
  name: `a-${name}`,
  image,
  command: ["bash", "-c", "trap exit TERM; sleep infinity & wait"],
  resources: { requests: { cpu: "10m" }, limits: { cpu: "100m", memory: "32Mi" } },
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
});

/** As OpenShift assigns a uid, and as a mesh injects a native sidecar into each pod that has not opted out. */
function changesTo({ metadata, spec }: Pod) {
  const add = (path: string, value: unknown) => ({ op: "add", path: `/spec/${path}`, value });
  const assigned = ["runAsUser", "fsGroup"].map((field) => add(`securityContext/${field}`, ASSIGNED_UID));
  const injected = [{ ...sidecar("proxy"), restartPolicy: "Always" }, ...(spec?.initContainers ?? [])];
  const isMeshed = spec?.restartPolicy === "Never" && metadata?.labels?.["sidecar.istio.io/inject"] !== "false";
  return [
    ...(spec?.securityContext?.runAsUser ? [] : assigned),
    ...(isMeshed ? [add("initContainers", injected)] : []),
  ];
}

const RULED = `pods persistentvolumeclaims services secrets configmaps serviceaccounts statefulsets jobs cronjobs roles
  rolebindings poddisruptionbudgets networkpolicies`.split(/\s+/);

/** With `restricted` enforced, a quota, a LimitRange, and a policy that demands the label `team` and a uid from 5000 to 5999. */
export async function companyNamespace(name: string) {
  await kubectl(`create namespace ${name}`);
  await kubectl(`label namespace ${name} pod-security.kubernetes.io/enforce=restricted`);
  await until("Kubernetes' own objects", () =>
    kubectl(`-n ${name} get serviceaccount/default configmap/kube-root-ca.crt`),
  );
  const metadata = { name, namespace: name };
  const admission = (kind: string) => ({ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name } });
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": name } };
  const rule = { apiGroups: ["*"], apiVersions: ["*"], resources: RULED, operations: ["CREATE", "UPDATE"] };
  const hard = { "requests.cpu": 2, "limits.cpu": 12, "limits.memory": "6Gi", "requests.storage": "4Gi" };
  const validations = [
    { expression: "has(object.metadata.labels) && 'team' in object.metadata.labels", message: "no team label" },
    { expression: "object.kind != 'Pod' || object.spec.securityContext.runAsUser / 1000 == 5", message: "no such uid" },
  ];
  await apply(
    { apiVersion: "v1", kind: "ResourceQuota", metadata, spec: { hard } },
    { apiVersion: "v1", kind: "LimitRange", metadata, spec: { limits: [{ type: "Container", min: { cpu: "10m" } }] } },
    {
      ...admission("ValidatingAdmissionPolicy"),
      spec: { matchConstraints: { namespaceSelector, resourceRules: [rule] }, validations },
    },
    { ...admission("ValidatingAdmissionPolicyBinding"), spec: { policyName: name, validationActions: ["Deny"] } },
  );
  await changePods(name, { namespaceSelector }, changesTo);
  await until("the policy to hold", async () =>
    /no team label/.test(await failure(kubectl(`-n ${name} create configmap plain --dry-run=server`))),
  );
}
