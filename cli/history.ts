// `history`: who changed what under a path, from a member's own logs.
import type { Pod } from "kubernetes-types/core/v1";
import { containerOf } from "../components/common/contract/member";
import { roleSelector } from "../components/common/contract/names";
import { missesNoWrite } from "../components/common/undo/elections";
import { foldersIn } from "../components/common/undo/folders";
import { earliestTime, provenStarts, survey, type Timeline } from "../components/common/undo/timeline";
import { statefulSetOf } from "./ensemble";
import { type Burst, Bursts } from "./history/bursts";
import { readOrder, rehearse, renderRehearsal } from "./history/rehearsal";
import { type Who, withClients } from "./history/sessions";
import type { Kubectl } from "./kubectl";
import { table } from "./table";

export interface History {
  readonly member?: string;
  /** The earliest moment that an undo can reach. */
  readonly since: string;
  readonly bursts: readonly (Burst & Who)[];
  /** How many older bursts are left out. */
  readonly omitted: number;
}

interface Log {
  readonly member: string;
  readonly timeline: Timeline;
  readonly bursts: Bursts;
}

async function logOf(kubectl: Kubectl, member: string, path: string): Promise<Log> {
  const bursts = new Bursts(path);
  const timeline = await survey((await foldersIn(kubectl.shellIn(member), "/data"))[0], Infinity, bursts.add);
  return { member, timeline, bursts };
}

/** The member's history, as far back as an undo would trust its log. */
async function historyIn({ member, timeline, bursts }: Log, all: readonly Log[], voters: number): Promise<History[]> {
  const elections = all.map((log) => log.timeline.elections);
  const starts = await provenStarts(timeline, (election) => missesNoWrite(election, elections, voters));
  const earliest = earliestTime(starts);
  return earliest ? [{ member, since: new Date(earliest).toISOString(), ...bursts.after(starts[0]?.zxid ?? 0n) }] : [];
}

function render({ member, since, bursts, omitted }: History, path: string): string {
  const rows = bursts.map(({ time, before, session, address, pod, operations, path: changed }) => {
    const words = Object.entries(operations).map(([op, count]) => (count > 1 ? `${op} ×${count}` : op));
    return [time, session, address, pod, words.join(", "), changed, before];
  });
  return [
    ...(omitted > 0 ? [`${omitted} older lines are left out. Name a deeper path.`] : []),
    rows[0]
      ? table(["TIME", "SESSION", "CLIENT", "POD", "OPERATIONS", "PATH", "BEFORE"], rows)
      : `Nothing has changed under ${path}.`,
    "",
    `${member}'s logs reach back to ${since}.`,
    ...(rows[0]
      ? ["To see what it would take to undo a line and all after it, run this again with --undo-to <BEFORE>."]
      : []),
  ].join("\n");
}

interface Flags {
  readonly json?: boolean;
  readonly undoTo?: string;
}

export async function history(kubectl: Kubectl, typed: string, { json, undoTo }: Flags): Promise<void> {
  const order = undoTo === undefined ? undefined : readOrder(typed, undoTo);
  const path = typed.replace(/(?<=.)\/+$/, "");
  if (!path.startsWith("/")) throw new Error(`"${typed}" is not a znode's path. Write it like /yarn/rmstore.`);
  await statefulSetOf(kubectl);
  const pods = await kubectl.list<Pod>("pods", `--selector=${roleSelector(kubectl.target, "member")}`);
  const running = pods.filter((pod) => containerOf(pod)?.state?.running);
  // Serving members are preferred, because the others may lack the latest writes.
  const ready = running.filter((pod) => containerOf(pod)?.ready);
  if (order) {
    const rehearsal = await rehearse(kubectl, ready, pods.length, order);
    return console.log(json ? JSON.stringify(rehearsal, undefined, 2) : renderRehearsal(rehearsal));
  }
  const names = (ready[0] ? ready : running).map(({ metadata }) => metadata?.name ?? "");
  const answers = await Promise.allSettled(names.map((name) => logOf(kubectl, name, path)));
  const logs = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  const histories = await Promise.all(logs.map((log) => historyIn(log, logs, pods.length)));
  const [longest] = histories.flat().sort((a, b) => a.since.localeCompare(b.since));
  const reasons = answers.map(
    (answer, index) =>
      `${names[index]}: ${(answer as { reason?: Error }).reason?.message ?? "it has no snapshot after which its logs are shown to be complete"}`,
  );
  if (!longest) throw new Error(["No member can be read. See pulumi-zookeeper status.", ...reasons].join("\n"));
  const found = { ...longest, bursts: await withClients(kubectl, running, longest.bursts) };
  console.log(json ? JSON.stringify(found, undefined, 2) : render(found, path));
}
