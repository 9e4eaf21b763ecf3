// Plays the CSI resizer, with its conditions and Events. The kubelet then grows a block volume's file system.
import { join } from "node:path";
import type { Node, PersistentVolume, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { Api, named } from "./api";
import { Disk } from "./disk";
import { inPasses, Retries } from "./passes";
import { BLOCK_DRIVER, bytes, claimPath, DRIVER, isOurs, VOLUMES } from "./volumes";

const state = process.argv[2] ?? ".";
const api = new Api(join(state, "kubeconfig"));
const schedule: () => void = inPasses(() => [...claims.values()].map((claim) => () => expand(claim)));
const refusals = new Retries(schedule);
const nodes = api.mirror<Node>("/api/v1/nodes", schedule);
const claims = api.mirror<PersistentVolumeClaim>("/api/v1/persistentvolumeclaims", schedule);
const volumes = api.mirror<PersistentVolume>(VOLUMES, schedule);

const condition = (type: string, message?: string): object => ({
  type,
  status: "True",
  lastTransitionTime: new Date().toISOString(),
  message,
});

/** Only on the claim as it was seen, since the kubelet may have moved on. A newer one brings another pass. */
function setStatus({ metadata = {} }: PersistentVolumeClaim, status: object): Promise<void> {
  const { resourceVersion } = metadata;
  return api.write("PATCH", `${claimPath(metadata)}/status`, { metadata: { resourceVersion }, status });
}

const isAttached = (volumeName: string): boolean =>
  [...nodes.values()].some(({ status }) =>
    status?.volumesAttached?.some(({ name }) => name === `${BLOCK_DRIVER}/${volumeName}`),
  );

/** The driver is asked once. After that, the resizer knows the answer for as long as the volume is in use. */
async function refuseInUse(claim: PersistentVolumeClaim, name: string, storage: string): Promise<void> {
  const key = `${name} ${storage}`;
  if (refusals.isWaiting(key)) return;
  if (refusals.fail(key) > 1) {
    const { namespace, name } = claim.metadata ?? {};
    const message = `Unable to expand ${namespace}/${name} because CSI driver ${DRIVER} only supports offline expansion and volume is currently in-use`;
    return api.tell(claim, "Warning", "VolumeResizeFailed", message);
  }
  const error = "rpc error: code = FailedPrecondition desc = the volume is attached to a node";
  await setStatus(claim, {
    conditions: [condition("Resizing"), condition("ControllerResizeError", `failed to expand pvc with ${error}`)],
    allocatedResources: { storage },
    allocatedResourceStatuses: { storage: "ControllerResizeInProgress" },
  });
  const message = `resize volume "${name}" by resizer "${DRIVER}" failed: ${error}`;
  await api.tell(claim, "Warning", "VolumeResizeFailed", message);
}

async function expand(claim: PersistentVolumeClaim): Promise<void> {
  const { spec = {}, status = {} } = claim;
  const [name = "", storage = ""] = [spec.volumeName, spec.resources?.requests?.storage];
  const volume = named(volumes, name);
  // A kept volume may be larger than the claim that adopts it, and must not shrink to fit.
  if (status.phase !== "Bound" || !isOurs(volume) || bytes(storage) <= bytes(status.capacity?.storage)) return;
  const block = volume?.spec?.flexVolume;
  if (block && status.conditions?.some(({ type }) => type === "FileSystemResizePending")) return;
  if (block?.options?.expansion === "detached" && isAttached(name)) return refuseInUse(claim, name, storage);

  if (block) new Disk(state, name).growBlock(bytes(storage));
  await api.write("PATCH", `${VOLUMES}/${name}`, { spec: { capacity: { storage } } });
  if (!block) return setStatus(claim, { capacity: { storage } });
  const message = "Waiting for user to (re-)start a pod to finish file system resize of volume on node.";
  await setStatus(claim, {
    conditions: [condition("Resizing"), condition("FileSystemResizePending", message)],
    allocatedResources: { storage },
    allocatedResourceStatuses: { storage: "NodeResizePending" },
  });
  await api.tell(claim, "Normal", "FileSystemResizeRequired", "Require file system resize of volume on node");
}
