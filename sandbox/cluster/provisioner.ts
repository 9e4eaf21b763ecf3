// Plays the EBS driver: zonal volumes, made and deleted as claims ask. docs/sandbox.md lists a class's parameters.
import { join } from "node:path";
import type { Node, PersistentVolume, PersistentVolumeClaim, PersistentVolumeSpec } from "kubernetes-types/core/v1";
import type { StorageClass } from "kubernetes-types/storage/v1";
import { Api, named } from "./api";
import { Disk, SMALLEST_BLOCK_DISK } from "./disk";
import { inPasses, Retries } from "./passes";
import { BLOCK_DRIVER, bytes, claimPath, DRIVER, isOurs, PROVISIONED_BY, VOLUMES } from "./volumes";

const SELECTED_NODE = "volume.kubernetes.io/selected-node";
/** On a class: provisioning fails with this text for as long as it is there. */
const FAILS_WITH = "sandbox/fails-with";
const ZONE = "topology.kubernetes.io/zone";

const state = process.argv[2] ?? ".";
const api = new Api(join(state, "kubeconfig"));
const schedule: () => void = inPasses(() => [
  ...[...claims.values()].map((claim) => () => provision(claim)),
  ...[...volumes.values()].map((volume) => () => reclaim(volume)),
]);
const failures = new Retries(schedule);
const readyTimes = new Map<string, number>();
const nodes = api.mirror<Node>("/api/v1/nodes", schedule);
const classes = api.mirror<StorageClass>("/apis/storage.k8s.io/v1/storageclasses", schedule);
const claims = api.mirror<PersistentVolumeClaim>("/api/v1/persistentvolumeclaims", schedule);
const volumes = api.mirror<PersistentVolume>(VOLUMES, schedule);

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
async function refuse(claim: PersistentVolumeClaim, message: string): Promise<void> {
  await api.tell(claim, "Warning", "ProvisioningFailed", message);
  await api.write("PATCH", claimPath(claim.metadata ?? {}), { metadata: { annotations: { [SELECTED_NODE]: null } } });
}

function hasTaken(seconds: number, name: string): boolean {
  const readyTime = readyTimes.get(name) ?? Date.now() + seconds * 1000;
  readyTimes.set(name, readyTime);
  const left = readyTime - Date.now();
  if (left > 0) setTimeout(schedule, left);
  return left <= 0;
}

function makeDisk(name: string, wanted: string, options: Record<string, string>): PersistentVolumeSpec {
  const disk = new Disk(state, name);
  if (options.type !== "block") {
    disk.makeFolder();
    return { capacity: { storage: wanted }, local: { path: disk.folder } };
  }
  const storage = bytes(wanted) < bytes(SMALLEST_BLOCK_DISK) ? SMALLEST_BLOCK_DISK : wanted;
  disk.makeBlock(bytes(storage));
  return { capacity: { storage }, flexVolume: { driver: BLOCK_DRIVER, options } };
}

async function provision(claim: PersistentVolumeClaim): Promise<void> {
  const { metadata = {}, spec = {} } = claim;
  const name = `pvc-${metadata.uid}`;
  const storageClass = named(classes, spec.storageClassName);
  if (storageClass?.provisioner !== DRIVER || metadata.deletionTimestamp) return;
  if (spec.volumeName || named(volumes, name) || failures.isWaiting(name)) return;
  // Kubernetes asks for a volume only after it has found no existing one to bind.
  if (metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] !== DRIVER) return;
  if (spec.accessModes?.some((mode) => mode.endsWith("Many"))) return;
  const zone = chooseZone(claim, storageClass);
  if (!zone) return;
  const error = storageClass.metadata?.annotations?.[FAILS_WITH];
  if (error) return refuse(claim, error);
  const { parameters = {} } = storageClass;
  if (failures.count(name) < Number(parameters.provisionFailures ?? 0)) {
    failures.fail(name);
    return refuse(claim, "rpc error: code = ResourceExhausted desc = the zone is short of room");
  }
  if (!hasTaken(Number(parameters.provisionSeconds ?? 0), name)) return;

  await api.write("POST", VOLUMES, {
    metadata: { name, annotations: { [PROVISIONED_BY]: DRIVER } },
    spec: {
      accessModes: spec.accessModes,
      ...makeDisk(name, spec.resources?.requests?.storage ?? "", parameters),
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      storageClassName: spec.storageClassName,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] }] },
      },
    },
  } satisfies PersistentVolume);
}

async function reclaim(volume: PersistentVolume): Promise<void> {
  const { metadata = {}, spec = {}, status = {} } = volume;
  if (!isOurs(volume) || status.phase !== "Released" || spec.persistentVolumeReclaimPolicy !== "Delete") return;
  await new Disk(state, metadata.name ?? "unnamed").remove();
  await api.write("DELETE", `${VOLUMES}/${metadata.name}`);
}
