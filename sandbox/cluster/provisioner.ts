// Plays the EBS driver: zonal volumes that are folders, made, grown and deleted as claims ask.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Node, PersistentVolume, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import type { StorageClass } from "kubernetes-types/storage/v1";
import { Api } from "./api";
import { inPasses } from "./passes";

const DRIVER = "ebs.csi.aws.com";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const SELECTED_NODE = "volume.kubernetes.io/selected-node";
/** On a class: provisioning fails with this text for as long as it is there. */
const FAILS_WITH = "sandbox/fails-with";
const ZONE = "topology.kubernetes.io/zone";
const VOLUMES = "/api/v1/persistentvolumes";

const state = process.argv[2] ?? ".";
const api = new Api(join(state, "kubeconfig"));
const schedule: () => void = inPasses(() => [
  ...[...claims.values()].map((claim) => () => (claim.spec?.volumeName ? expand(claim) : provision(claim))),
  ...[...volumes.values()].map((volume) => () => reclaim(volume)),
]);
const nodes = api.mirror<Node>("/api/v1/nodes", schedule);
const classes = api.mirror<StorageClass>("/apis/storage.k8s.io/v1/storageclasses", schedule);
const claims = api.mirror<PersistentVolumeClaim>("/api/v1/persistentvolumeclaims", schedule);
const volumes = api.mirror<PersistentVolume>(VOLUMES, schedule);

function named<T extends Node | StorageClass | PersistentVolume>(
  objects: Map<string, T>,
  name?: string,
): T | undefined {
  return [...objects.values()].find((object) => object.metadata?.name === name);
}

function isOurs(volume?: PersistentVolume): boolean {
  return volume?.metadata?.annotations?.[PROVISIONED_BY] === DRIVER;
}

function allows({ allowedTopologies }: StorageClass, node: Node): boolean {
  if (!allowedTopologies?.length) return true;
  return allowedTopologies.some(({ matchLabelExpressions = [] }) =>
    matchLabelExpressions.every(({ key, values }) => values.includes(node.metadata?.labels?.[key] ?? "")),
  );
}

function chooseZone(claim: PersistentVolumeClaim, storageClass: StorageClass): string | undefined {
  const selected = claim.metadata?.annotations?.[SELECTED_NODE];
  const candidates = [...nodes.values()].filter((node) =>
    storageClass.volumeBindingMode === "WaitForFirstConsumer" ? node.metadata?.name === selected : true,
  );
  return candidates.find((node) => allows(storageClass, node))?.metadata?.labels?.[ZONE];
}

/** As the CSI sidecar does when a zone is short of room: it says so, and asks the scheduler to choose again. */
async function refuse({ metadata = {} }: PersistentVolumeClaim, message: string): Promise<void> {
  const { name, namespace, uid } = metadata;
  await api.write("POST", `/api/v1/namespaces/${namespace}/events`, {
    metadata: { generateName: `${name}.` },
    involvedObject: { kind: "PersistentVolumeClaim", name, namespace, uid },
    type: "Warning",
    reason: "ProvisioningFailed",
    message,
    lastTimestamp: new Date().toISOString(),
  });
  await api.write("PATCH", `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`, {
    metadata: { annotations: { [SELECTED_NODE]: null } },
  });
}

async function provision(claim: PersistentVolumeClaim): Promise<void> {
  const { metadata = {}, spec = {} } = claim;
  const name = `pvc-${metadata.uid}`;
  const storageClass = named(classes, spec.storageClassName);
  if (storageClass?.provisioner !== DRIVER || metadata.deletionTimestamp || named(volumes, name)) return;
  // Kubernetes asks for a volume only after it has found no existing one to bind.
  if (metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] !== DRIVER) return;
  if (spec.accessModes?.some((mode) => mode.endsWith("Many"))) return;
  const zone = chooseZone(claim, storageClass);
  if (!zone) return;
  const error = storageClass.metadata?.annotations?.[FAILS_WITH];
  if (error) return refuse(claim, error);

  const path = join(state, "volumes", name);
  mkdirSync(path, { recursive: true, mode: 0o755 });
  mkdirSync(join(path, "lost+found"), { recursive: true, mode: 0o700 });
  await api.write("POST", VOLUMES, {
    metadata: { name, annotations: { [PROVISIONED_BY]: DRIVER } },
    spec: {
      accessModes: spec.accessModes,
      capacity: { storage: spec.resources?.requests?.storage ?? "" },
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      storageClassName: spec.storageClassName,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      local: { path },
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] }] },
      },
    },
  } satisfies PersistentVolume);
}

function bytes(quantity = "0"): number {
  const [, number, prefix, binary] = /^(.+?)([mkKMGTPE]?)(i?)$/.exec(quantity) ?? [];
  const power = prefix ? "m_KMGTPE".indexOf(prefix.replace("k", "K")) - 1 : 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}

async function expand({ metadata = {}, spec = {}, status = {} }: PersistentVolumeClaim): Promise<void> {
  const storage = spec.resources?.requests?.storage;
  if (status.phase !== "Bound") return;
  // A kept volume may be larger than the claim that adopts it, and must not shrink to fit.
  if (!isOurs(named(volumes, spec.volumeName)) || bytes(storage) <= bytes(status.capacity?.storage)) return;
  await api.write("PATCH", `${VOLUMES}/${spec.volumeName}`, { spec: { capacity: { storage } } });
  await api.write("PATCH", `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}/status`, {
    status: { capacity: { storage } },
  });
}

async function reclaim(volume: PersistentVolume): Promise<void> {
  const { metadata = {}, spec = {}, status = {} } = volume;
  if (!isOurs(volume) || status.phase !== "Released" || spec.persistentVolumeReclaimPolicy !== "Delete") return;
  const path = join(state, "volumes", metadata.name ?? "unnamed");
  spawnSync("umount", ["--lazy", path]); // A test may have mounted a small disk here.
  await rm(path, { recursive: true, force: true });
  await api.write("DELETE", `${VOLUMES}/${metadata.name}`);
}
