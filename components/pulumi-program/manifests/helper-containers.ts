// The containers of the helper pods.
import type { Container } from "kubernetes-types/core/v1";
import { CATALOG_CONTAINER, REMOTE_VARIABLE } from "../../common/contract/backups";
import { jobResources, resources } from "../spec/derived";
import type { Spec } from "../spec/schema";
import * as common from "./common";

type Verb = "prune" | "choose" | "claim";

export function withMembersMemory(spec: Spec): Container["resources"] {
  const [member, { requests, limits }] = [resources(spec), jobResources(spec)];
  return {
    requests: { ...requests, memory: member.requests.memory },
    limits: { ...limits, memory: member.limits.memory },
  };
}

/** A container that runs a ZooKeeper server of its own. */
export function server(spec: Spec, script: string, mounts: common.Mount[]): Container {
  return {
    ...common.CONTAINER_BASICS,
    name: "zookeeper",
    image: spec.image,
    command: ["bash", `/config/${script}`],
    env: [
      common.fieldEnv("POD_IP", "status.podIP"),
      { name: "TIMEOUT_SECONDS", value: `${spec.rollout.timeoutSeconds}` },
      // The TLS stage in which a restore founds the ensemble.
      { name: "TLS_STAGE", value: spec.tls?.enabled ? "require" : "off" },
    ],
    resources: withMembersMemory(spec),
    volumeMounts: common.volumeMounts(mounts),
  };
}

/**
 * The backup catalog, which decides what is kept and restored. It is a container of its own, since ZooKeeper's image
 * has no Node.
 */
export function catalog(spec: Spec, verb: Verb, mounts: common.Mount[]): Container {
  const { backup, stewardImage } = spec;
  return {
    ...common.CONTAINER_BASICS,
    name: CATALOG_CONTAINER,
    image: stewardImage,
    command: ["node", "/config/catalog.js", verb],
    env: [
      { name: "KEEP", value: `${backup?.keep}` },
      { name: "KEEP_SAFETY_COPIES", value: `${backup?.keepSafetyCopies ?? backup?.keep}` },
    ],
    resources: jobResources(spec),
    volumeMounts: common.volumeMounts(mounts.filter(({ volume }) => !volume.secret)),
  };
}

/**
 * An init container that copies rclone, which is one static file, for the catalog to run. It also copies the trusted
 * CAs, which Node's image lacks.
 */
export function rclone(spec: Spec, mounts: common.Mount[]): Container[] {
  if (!spec.backup?.remote) return [];
  return [
    {
      ...common.CONTAINER_BASICS,
      name: "rclone",
      image: spec.backup.remote.image,
      command: ["sh", "-c", "cp /usr/local/bin/rclone /etc/ssl/certs/ca-certificates.crt /scratch"],
      resources: jobResources(spec),
      volumeMounts: common.volumeMounts(mounts.filter(({ path }) => path === "/scratch")),
    },
  ];
}

/** The catalog with the bucket's settings. It is the only container that gets the bucket's Secret. */
export function catalogWithBucket(spec: Spec, verb: Verb, mounts: common.Mount[]): Container {
  const [container, remote] = [catalog(spec, verb, mounts), spec.backup?.remote];
  if (!remote) return container;
  return {
    ...container,
    env: [
      ...(container.env ?? []),
      // Kubernetes would expand $(…) here. Only the account's annotations may hold a $, so they are left out.
      { name: REMOTE_VARIABLE, value: JSON.stringify({ ...remote, serviceAccount: undefined }) },
      { name: "ENSEMBLE", value: `${spec.namespace}/${spec.name}` },
      { name: "TIMEOUT_SECONDS", value: `${spec.rollout.timeoutSeconds}` },
    ],
    envFrom: remote.secretName ? [{ secretRef: { name: remote.secretName } }] : undefined,
  };
}
