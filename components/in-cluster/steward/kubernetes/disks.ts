// Finds out what the members' disks hold, and how much free space they have.
import type { DiskReport } from "../../../common/contract/member";
import type { MemberVitals } from "../../../common/findings/vitals";
import type { Kube } from "../../access/kube";
import type { Member } from "../plan/observation";

/** An older report of the disk is ignored, since the member may have served in between. */
const FRESH_SECONDS = 10;

/** How far back to look for a report of a full disk. A serving member logs one every 20 s. */
const FULL_DISK_SECONDS = 45;
/** A limit is needed, because with `audit` or debug lines a log may grow by megabytes in that time. */
const MOST_LOG_BYTES = 2 ** 24;

/** The last line `{"KEY": …}` that the member has logged within `seconds`. */
async function lastReport<Report>(kube: Kube, pod: string, key: string, seconds: number): Promise<Report | undefined> {
  const path = `/${pod}/log?container=zookeeper&sinceSeconds=${seconds}&limitBytes=${MOST_LOG_BYTES}`;
  const output = await kube.text("GET", "pods", path).catch(() => "");
  const line = output.split("\n").findLast((one) => one.startsWith(`{"${key}":`) && one.endsWith("}}"));
  return line === undefined ? undefined : (JSON.parse(line) as Record<string, Report>)[key];
}

/** What a member that runs but does not serve has logged about its disk. */
export async function reportedDisk(kube: Kube, pod: string): Promise<Pick<Member, "freeBytes" | "lastZxid">> {
  const report = await lastReport<DiskReport>(kube, pod, "disk", FRESH_SECONDS);
  if (!report) return {};
  const { freeBytes, lastZxid } = report;
  return { freeBytes, lastZxid: lastZxid === "blank" ? lastZxid : BigInt(lastZxid) };
}

export const reportedFullDisk = (kube: Kube, pod: string): Promise<MemberVitals["disk"]> =>
  lastReport(kube, pod, "diskNearlyFull", FULL_DISK_SECONDS);

/**
 * The last number that a command prints in the pod. A failure is no error: a cluster may forbid exec, and an order can
 * still be withdrawn later.
 */
async function measure(kube: Kube, pod: string, ...command: string[]): Promise<number | undefined> {
  const digits = /(\d+)\s*$/.exec(await kube.exec(pod, ...command).catch(() => ""))?.[1];
  return digits ? Number(digits) : undefined;
}

export const freeBytesOf = (kube: Kube, pod: string): Promise<number | undefined> =>
  measure(kube, pod, "df", "--block-size=1", "--output=avail", "/data");

/** The size of the data that the restore pod serves. */
export const servedBytesOf = (kube: Kube, pod: string): Promise<number | undefined> =>
  measure(kube, pod, "cat", "/tmp/ready");
