import type { StatefulSet } from "kubernetes-types/apps/v1";
import type * as core from "kubernetes-types/core/v1";
import { CLIENT_LOGINS_VOLUME, loginUser } from "../../common/contract/logins";
import { plaintextPort } from "../../common/contract/member";
import * as names from "../../common/contract/names";
import { TIMERS } from "../../common/contract/timers";
import { type Given, GIVEN_KEY } from "../../common/contract/user-keys";
import { memberFiles } from "../member-files/files";
import { memberFlags } from "../member-files/jvm";
import { acceptedLogins, accountName, clientProtocol, distinctZones, headlessName, resources } from "../spec/derived";
import { overlayOf } from "../spec/pod-spec";
import type { Spec } from "../spec/schema";
import * as common from "./common";
import { overlaid } from "./overlay";
import { fileAnnotations, serverMounts } from "./server-pod";

function affinity(spec: Spec): core.Affinity {
  const apart = (topologyKey: string): core.PodAffinityTerm => ({
    topologyKey,
    labelSelector: { matchLabels: common.memberSelector(spec) },
  });
  const { topologyKey } = spec.storage;
  const host = apart("kubernetes.io/hostname");
  const preferred = [apart(topologyKey), ...(spec.placement.allowSharedHosts ? [host] : [])];
  const inZones = { matchExpressions: [{ key: topologyKey, operator: "In", values: distinctZones(spec) }] };
  return {
    nodeAffinity: spec.zones[0]
      ? { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [inZones] } }
      : undefined,
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: spec.placement.allowSharedHosts ? undefined : [host],
      preferredDuringSchedulingIgnoredDuringExecution: preferred.map((podAffinityTerm) => ({
        weight: 100,
        podAffinityTerm,
      })),
    },
  };
}

function probes(spec: Spec): Pick<core.Container, "startupProbe" | "livenessProbe" | "readinessProbe"> {
  const probe = (check: string, periodSeconds: number, failureThreshold: number): core.Probe => ({
    exec: { command: ["bash", "/config/probe.sh", check, `${plaintextPort(clientProtocol(spec))}`] },
    timeoutSeconds: 6,
    periodSeconds,
    failureThreshold,
  });
  // Each try lasts about 3 s, so a member has an hour to load its data.
  return {
    startupProbe: probe("alive", 1, 1200),
    livenessProbe: probe("alive", 10, 3),
    readinessProbe: probe("ready", 3, 1),
  };
}

/** Escapes text for a variable or an argument, in which Kubernetes would expand $(NAME). */
const literal = (text: string): string => text.split("$").join("$$");

function variables(spec: Spec): core.EnvVar[] {
  return [
    common.fieldEnv("POD_NAME", "metadata.name"),
    { name: "SERVICE_DOMAIN", value: names.serviceDomain(spec) },
    { name: "PLAINTEXT_PORT", value: `${plaintextPort(clientProtocol(spec))}` },
    { name: "LINGER_SECONDS", value: `${TIMERS.lingerSeconds}` },
    ...(spec.logFormat === "json" ? [{ name: "LOG_FORMAT", value: "json" }] : []),
    ...Object.entries(spec.env).map(([name, value]) => ({ name, value: literal(value) || undefined })),
  ];
}

function givenParts({ labels, podLabels, annotations, podAnnotations, env, podSpec }: Spec): common.Strings {
  const keysOf = (map: object, overridden = {}): string[] | undefined =>
    common.unlessEmpty(Object.keys(map).filter((key) => !(key in overridden)));
  const given: Given = {
    labels: keysOf(labels, podLabels),
    annotations: keysOf(annotations, podAnnotations),
    env: keysOf(env),
    podSpec: common.unlessEmpty(podSpec) && common.fingerprint(podSpec),
  };
  return Object.values(given).some(Boolean) ? { [GIVEN_KEY]: JSON.stringify(given) } : {};
}

/**
 * A server reads its users only when it starts. Each version has a Secret of its own, so a new version is a new
 * template.
 */
function clientLogins(spec: Spec): common.Mount {
  const sources = acceptedLogins(spec).map((version) => ({
    secret: { name: names.loginSecretName(spec, version), items: [{ key: "password", path: loginUser(version) }] },
  }));
  const name = CLIENT_LOGINS_VOLUME;
  return { path: `/${name}`, volume: { name, projected: { sources, defaultMode: 0o440 } } };
}

/** The template does not depend on `replicas`, so resizing restarts nobody. */
export function memberTemplate(spec: Spec): core.PodTemplateSpec {
  const files = memberFiles(spec);
  const mounts = [
    ...serverMounts(spec, files),
    common.secretMount("admin", names.adminSecretName(spec)),
    spec.kerberos ? common.secretMount("kerberos", spec.kerberos.keytabSecretName) : clientLogins(spec),
  ];
  const ports = ["client", "peer", "election", ...(spec.metrics.enabled ? (["metrics"] as const) : [])] as const;
  const metadata = {
    labels: { ...spec.labels, ...spec.podLabels, ...common.memberSelector(spec), ...names.roleLabels(spec, "member") },
    annotations: {
      ...spec.annotations,
      ...spec.podAnnotations,
      ...givenParts(spec),
      ...fileAnnotations(files),
      ...(spec.rollout.restartedAt && { [names.RESTARTED_AT_KEY]: spec.rollout.restartedAt }),
      [names.PROTOCOL_KEY]: clientProtocol(spec),
    },
  };
  const pod = {
    ...common.podBasics(spec),
    affinity: affinity(spec),
    serviceAccountName: accountName(spec),
    volumes: mounts.map(({ volume }) => volume),
    containers: [
      {
        ...common.CONTAINER_BASICS,
        ...probes(spec),
        name: "zookeeper",
        image: spec.image,
        command: ["bash", "/config/start.sh"],
        args: common.unlessEmpty(memberFlags(spec).map(literal)),
        env: variables(spec),
        ports: ports.map((name) => ({ name, containerPort: names.PORTS[name] })),
        resources: resources(spec),
        volumeMounts: [{ name: names.DATA_VOLUME, mountPath: "/data" }, ...common.volumeMounts(mounts)],
      },
    ],
  };
  return { metadata, spec: overlaid(pod, overlayOf(spec)) };
}

export function statefulSet(spec: Spec): StatefulSet {
  return {
    metadata: common.metadata(spec, spec.name, common.NO_AWAIT),
    spec: {
      replicas: spec.replicas,
      template: memberTemplate(spec),
      updateStrategy: { type: "OnDelete" },
      persistentVolumeClaimRetentionPolicy: { whenScaled: "Retain", whenDeleted: spec.storage.reclaimPolicy },
      // A change to any of the fields below would replace the StatefulSet, and so stop every member.
      serviceName: headlessName(spec),
      selector: { matchLabels: common.memberSelector(spec) },
      podManagementPolicy: "Parallel",
      volumeClaimTemplates: [
        {
          metadata: { name: names.DATA_VOLUME },
          spec: {
            accessModes: ["ReadWriteOnce"],
            storageClassName: names.PLACEHOLDER_CLASS,
            resources: { requests: { storage: "1Gi" } },
          },
        },
      ],
    },
  };
}
