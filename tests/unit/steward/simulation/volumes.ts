// A model of a CSI driver's ways to grow a disk, with the resizer and the kubelet.
import type { Growth } from "../../../../components/in-cluster/steward/plan/observation";
import type { Claim, Pod } from "./cluster";

/** An older kubelet does not say that the driver has refused it. */
export const DRIVERS = ["in use", "at a mount", "at a mount, silently", "only detached"] as const;
export type Driver = (typeof DRIVERS)[number];

const KUBELET_SECONDS = 12;

export function mount(claim: Claim) {
  claim.capacity = claim.resized?.size ?? claim.capacity ?? claim.disk.size;
  claim.resized = undefined;
}

/** A pod that the StatefulSet makes again is back too soon for the resizer, so its volume `isInUse` all along. */
export function grow(driver: Driver, claim: Claim, isInUse: boolean, time: number) {
  if (!claim.capacity || claim.capacity === claim.disk.size) return;
  if (!claim.resized) {
    if (driver !== "only detached" || !isInUse) claim.resized = { size: claim.disk.size, at: time };
  } else if (driver === "in use" && isInUse && time >= claim.resized.at + KUBELET_SECONDS) mount(claim);
}

export function growthOf(driver: Driver, claim: Claim, pod: Pod, time: number): Growth | undefined {
  if (!claim.capacity || claim.capacity === claim.disk.size) return undefined;
  if (!claim.resized) return { needsDetach: driver === "only detached" };
  if (pod.born > claim.resized.at) return undefined;
  return { awaitsMountSeconds: driver === "at a mount" ? Infinity : time - claim.resized.at };
}
