// `doctor`: lists everything that is nearing a limit, each with its fix.
import { findings } from "../components/common/findings/findings";
import { type Finding, type TreeSummary, withRunbook } from "../components/common/findings/vitals";
import { foldersIn } from "../components/common/undo/folders";
import { readTree } from "./doctor/read-tree";
import { goalOf } from "./ensemble";
import type { Kubectl } from "./kubectl";
import { gather } from "./status/gather";
import { type MemberReport, report, type Report } from "./status/report";

export interface Diagnosis {
  readonly state: Report["state"];
  readonly findings: readonly Finding[];
  /** Set if the checks of single znodes could not be made. It says why. */
  readonly unchecked?: string;
}

/** A follower is read first, since every write passes through the leader. */
async function treeOf(kubectl: Kubectl, members: readonly MemberReport[]): Promise<TreeSummary | string> {
  const { tenants } = await goalOf(kubectl);
  const inOrder = ["follower", "leader", "looking"].flatMap((role) =>
    members.filter((one) => one.role === role && !one.differs),
  );
  const reasons: string[] = [];
  for (const { pod } of inOrder) {
    try {
      return await readTree((await foldersIn(kubectl.shellIn(pod), "/data"))[0], tenants);
    } catch (error) {
      reasons.push(` ${pod}: ${(error as Error).message}.`);
    }
  }
  return `The znodes were not checked, because no member's disk can be read.${reasons.join("")}`;
}

export async function doctor(kubectl: Kubectl, { json }: { json?: boolean }): Promise<void> {
  const facts = await gather(kubectl, { listsWatches: true });
  const { state, members } = report(facts);
  const tree = await treeOf(kubectl, members);
  const isRead = typeof tree !== "string";
  const found = findings({ ...facts.vitals, tree: isRead ? tree : undefined });
  const diagnosis: Diagnosis = { state, findings: found, unchecked: isRead ? undefined : tree };
  const lines = [
    ...(state === "healthy" || state === "paused"
      ? []
      : [`The ensemble's state is "${state}". Run pulumi-zookeeper status.`]),
    ...found.map(withRunbook),
    ...(isRead ? [] : [tree]),
  ];
  console.log(json ? JSON.stringify(diagnosis, undefined, 2) : lines.join("\n\n") || "Nothing is near a limit.");
  process.exitCode = lines.length > 0 ? 1 : 0;
}
