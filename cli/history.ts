// `history`: who changed what under a path, from a member's own logs.
import type { Pod } from "kubernetes-types/core/v1";
import { containerOf } from "../components/contract/member";
import { roleSelector } from "../components/contract/names";
import { missesNoWrite } from "../components/undo/elections";
import { foldersIn, type Shell } from "../components/undo/folders";
import { outputOf } from "../components/undo/local-shell";
import { earliestTime, provenStarts, survey, type Timeline } from "../components/undo/timeline";
import { statefulSetOf } from "./ensemble";
import { type Burst, Bursts } from "./history/bursts";
import type { Kubectl } from "./kubectl";
import { table } from "./table";

export interface History {
  readonly member?: string;
  /** The earliest moment that an undo can reach. */
  readonly since: string;
  readonly bursts: readonly Burst[];
  /** How many older ones are left out. */
  readonly omitted: number;
}

interface Log {
  readonly member: string;
  readonly timeline: Timeline;
  readonly bursts: Bursts;
}

async function logOf(kubectl: Kubectl, member: string, path: string): Promise<Log> {
  const shell: Shell = (script, ...args) =>
    outputOf("kubectl", [
      ...kubectl.place,
      "exec",
      member,
      "-c",
      "zookeeper",
      "--",
      "bash",
      "-c",
      script,
      "bash",
      ...args,
    ]);
  const bursts = new Bursts(path);
  const timeline = await survey((await foldersIn(shell, "/data"))[0], Infinity, bursts.add);
  return { member, timeline, bursts };
}

/** As far back as an undo would trust this member's log. */
async function historyIn({ member, timeline, bursts }: Log, all: readonly Log[], voters: number): Promise<History[]> {
  const elections = all.map((log) => log.timeline.elections);
  const starts = await provenStarts(timeline, (election) => missesNoWrite(election, elections, voters));
  const earliest = earliestTime(starts);
  return earliest ? [{ member, since: new Date(earliest).toISOString(), ...bursts.after(starts[0]?.zxid ?? 0n) }] : [];
}

function render({ member, since, bursts, omitted }: History, path: string): string {
  const rows = bursts.map(({ time, before, session, operations, path: changed }) => {
    const words = Object.entries(operations).map(([op, count]) => (count > 1 ? `${op} ×${count}` : op));
    return [time, session, words.join(", "), changed, before];
  });
  return [
    ...(omitted > 0 ? [`${omitted} older lines are left out. Name a deeper path.`] : []),
    rows[0] ? table(["TIME", "SESSION", "OPERATIONS", "PATH", "BEFORE"], rows) : `Nothing has changed under ${path}.`,
    "",
    `${member}'s logs reach back to ${since}.`,
    ...(rows[0]
      ? [`To take a line back, with all after it: recovery.undo: {id: <new id>, path: <path>, to: "<BEFORE>"}`]
      : []),
  ].join("\n");
}

export async function history(kubectl: Kubectl, typed: string, { json }: { json?: boolean }): Promise<void> {
  const path = typed.replace(/(?<=.)\/+$/, "");
  if (!path.startsWith("/")) throw new Error(`"${typed}" is not a znode's path. Write it like /yarn/rmstore.`);
  await statefulSetOf(kubectl);
  const pods = await kubectl.list<Pod>("pods", `--selector=${roleSelector(kubectl.target, "member")}`);
  const running = pods.filter((pod) => containerOf(pod)?.state?.running);
  // One that does not serve may lack the latest writes.
  const ready = running.filter((pod) => containerOf(pod)?.ready);
  const names = (ready[0] ? ready : running).map(({ metadata }) => metadata?.name ?? "");
  const answers = await Promise.allSettled(names.map((name) => logOf(kubectl, name, path)));
  const logs = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  const histories = await Promise.all(logs.map((log) => historyIn(log, logs, pods.length)));
  const [longest] = histories.flat().sort((a, b) => a.since.localeCompare(b.since));
  const reasons = answers.map(
    (answer, index) =>
      `${names[index]}: ${(answer as { reason?: Error }).reason?.message ?? "it has no snapshot from which its logs are shown to be whole"}`,
  );
  if (!longest) throw new Error(["No member can be read. See pulumi-zookeeper status.", ...reasons].join("\n"));
  console.log(json ? JSON.stringify(longest, undefined, 2) : render(longest, path));
}
