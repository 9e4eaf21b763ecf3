// What the members' disks hold, and how much room they have.
import type { DiskReport } from "../../contract/member";
import type { Member } from "../plan/observation";
import type { Kube } from "./kube";

/** An older report may be from before the member last served. */
const FRESH_SECONDS = 10;

/** For a member that runs and does not serve. */
export async function reportedDisk(kube: Kube, pod: string): Promise<Pick<Member, "freeBytes" | "lastZxid">> {
  const output = await kube
    .text("GET", "pods", `/${pod}/log?container=zookeeper&sinceSeconds=${FRESH_SECONDS}`)
    .catch(() => "");
  const line = output.split("\n").findLast((one) => one.startsWith('{"disk":'));
  if (!line) return {};
  const { freeBytes, lastZxid } = (JSON.parse(line) as { disk: DiskReport }).disk;
  return { freeBytes, lastZxid: lastZxid === "blank" ? lastZxid : BigInt(lastZxid) };
}

/** The last number that a command prints. A cluster may forbid exec, and an order can be withdrawn, so none is no error. */
async function measure(kube: Kube, pod: string, ...command: string[]): Promise<number | undefined> {
  const digits = /(\d+)\s*$/.exec(await kube.exec(pod, ...command).catch(() => ""))?.[1];
  return digits ? Number(digits) : undefined;
}

export const freeBytesOf = (kube: Kube, pod: string): Promise<number | undefined> =>
  measure(kube, pod, "df", "--block-size=1", "--output=avail", "/data");

/** The size of the data that the restore pod serves. */
export const servedBytesOf = (kube: Kube, pod: string): Promise<number | undefined> =>
  measure(kube, pod, "cat", "/tmp/ready");
