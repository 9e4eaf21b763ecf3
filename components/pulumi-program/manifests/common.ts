import { createHash } from "node:crypto";
import type * as core from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import {
  instanceLabels,
  NO_SIDECAR,
  ONE_SHOT_LABEL,
  OS_LABEL,
  type Role,
  roleLabels,
} from "../../common/contract/names";
import { priorityClassName } from "../spec/derived";
import { overlayOf } from "../spec/pod-spec";
import type { Spec } from "../spec/schema";

export type Strings = Record<string, string>;

export const fingerprint = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

/** The steward judges health. Pulumi's own waiting would time out on a bad image, or block a repair. */
export const NO_AWAIT = { "pulumi.com/skipAwait": "true" };
/** This lets `pulumi up --refresh` undo an edit that was made with kubectl. */
export const FORCE = { "pulumi.com/patchForce": "true" };
export const PROPAGATION = "pulumi.com/deletionPropagationPolicy";

export function clusterMetadata(spec: Spec, name: string | undefined, annotations: Strings = {}): ObjectMeta {
  return {
    name,
    labels: { ...spec.labels, ...instanceLabels(spec) },
    annotations: { ...spec.annotations, ...FORCE, ...annotations },
  };
}

/** With no name, Pulumi generates one. A replacement is then created before the old object is deleted. */
export function metadata(spec: Spec, name: string | undefined, annotations?: Strings): ObjectMeta {
  return { ...clusterMetadata(spec, name, annotations), namespace: spec.namespace };
}

export function withAnnotations({ metadata, ...rest }: { metadata?: ObjectMeta }, added: Strings): object {
  return { ...rest, metadata: { ...metadata, annotations: { ...metadata?.annotations, ...added } } };
}

export const memberSelector = (spec: Spec): Strings => ({ app: spec.name });

export function oneShotMetadata(spec: Spec, role: Role, annotations: Strings = {}): ObjectMeta {
  const optOut = spec.jobs.allowSidecars ? undefined : NO_SIDECAR;
  return {
    labels: { ...spec.labels, ...roleLabels(spec, role), [ONE_SHOT_LABEL]: "true", ...optOut?.labels },
    annotations: { ...spec.annotations, ...optOut?.annotations, ...annotations },
  };
}

/** Leaves out empty lists and maps, which the API server drops and a refresh would show as drift. */
export function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

/** What every pod shares. It passes the `restricted` Pod Security level. */
export function podBasics(spec: Spec): Omit<core.PodSpec, "containers"> {
  const user = spec.runAsUser === "auto" ? undefined : Number(spec.runAsUser);
  return {
    nodeSelector: { [OS_LABEL]: "linux", ...spec.placement.nodeSelector },
    priorityClassName: priorityClassName(spec),
    tolerations: unlessEmpty(spec.placement.tolerations),
    imagePullSecrets: unlessEmpty(spec.imagePullSecrets.map((name) => ({ name }))),
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // ZooKeeper has no clean shutdown, and is safe to kill. A longer grace period would gain nothing.
    terminationGracePeriodSeconds: 5,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: user,
      runAsGroup: user,
      fsGroup: user,
      fsGroupChangePolicy: "OnRootMismatch",
      seccompProfile: { type: "RuntimeDefault" },
    },
  };
}

/** The Jobs and helper pods may use the same nodes as the members, and resolve names as they do. */
export function oneShotBasics(spec: Spec): Omit<core.PodSpec, "containers"> {
  const { affinity: { nodeAffinity } = {}, dnsConfig, dnsPolicy, hostAliases, runtimeClassName } = overlayOf(spec);
  return {
    ...podBasics(spec),
    affinity: nodeAffinity && { nodeAffinity },
    dnsConfig,
    dnsPolicy,
    hostAliases,
    runtimeClassName,
    restartPolicy: "Never",
  };
}

export const CONTAINER_BASICS = {
  terminationMessagePolicy: "FallbackToLogsOnError",
  securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
};

export interface Mount {
  readonly path: string;
  readonly volume: core.Volume;
}

export function secretMount(name: string, secretName: string): Mount {
  return { path: `/${name}`, volume: { name, secret: { secretName, defaultMode: 0o440 } } };
}

export function volumeMounts(mounts: readonly Mount[]): core.VolumeMount[] {
  return mounts.map(({ path, volume }) => ({ name: volume.name, mountPath: path }));
}

export function fieldEnv(name: string, fieldPath: string): core.EnvVar {
  return { name, valueFrom: { fieldRef: { apiVersion: "v1", fieldPath } } };
}
