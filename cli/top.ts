// `top`: what fills the ensemble, and who keeps it busy.
import type { Pod } from "kubernetes-types/core/v1";
import { containerOf } from "../components/common/contract/member";
import { roleSelector } from "../components/common/contract/names";
import {
  type Answers,
  busiestClients,
  type Client,
  MOST_LISTED_WATCHES,
  unlessRefused,
} from "../components/common/findings/clients";
import { aboutBytes } from "../components/common/values/quantity";
import { ask, type Endpoint } from "../components/common/zookeeper/connection";
import { metricIn, treeIn } from "../components/common/zookeeper/metrics";
import { podAt } from "./clients";
import { goalOf } from "./ensemble";
import type { Kubectl } from "./kubectl";
import { table } from "./table";
import { asAdmin, connections, forward } from "./top/members";
import { largestSubtrees, type Subtree } from "./top/subtrees";

const ROWS = 10;
const ANSWER_MS = 10_000;
const SHOWN_SESSIONS = 2;

export interface Top {
  readonly subtrees: readonly Subtree[];
  readonly clients: readonly Client[];
  readonly members: readonly { pod?: string; role?: string; watches: number; dataBytes: number }[];
  /** What was left out, and why. */
  readonly notes: readonly string[];
}

type Asked = Answers & Top["members"][number] & { member: Pod; endpoint: Endpoint };

async function askMember(kubectl: Kubectl, member: Pod, signal: AbortSignal): Promise<Asked> {
  const endpoint = await forward(kubectl, member, signal);
  const mntr = await ask(endpoint, "mntr", ANSWER_MS);
  const [role, watches] = [/^zk_server_state\t(.*)/m.exec(mntr)?.[1], Number(metricIn(mntr, "watch_count"))];
  if (!role) throw new Error("it is not serving");
  const wchc = watches <= MOST_LISTED_WATCHES ? await ask(endpoint, "wchc", ANSWER_MS) : undefined;
  const answers = {
    cons: await connections(kubectl, member),
    wchc: unlessRefused(wchc),
  };
  return {
    ...answers,
    member,
    endpoint,
    pod: member.metadata?.name,
    role,
    watches,
    dataBytes: treeIn(mntr).bytes,
  };
}

async function measure(kubectl: Kubectl, signal: AbortSignal): Promise<Top> {
  const selector = `--selector=${roleSelector(kubectl.target, "member")}`;
  // Reading the goal refuses an ensemble that is missing, or that an earlier release deployed.
  const [pods] = await Promise.all([kubectl.list<Pod>("pods", selector), goalOf(kubectl)]);
  const notes: string[] = [];
  const answers = pods.map(async (pod) => {
    try {
      if (containerOf(pod)?.state?.running) return [await askMember(kubectl, pod, signal)];
      notes.push(`${pod.metadata?.name} is left out: it is down.`);
    } catch (error) {
      notes.push(`${pod.metadata?.name} is left out: ${(error as Error).message}`);
    }
    return [];
  });
  const asked = (await Promise.all(answers)).flat();
  // A follower does the counting if there is one, because every write passes through the leader.
  const counter = asked.find(({ role }) => role !== "leader") ?? asked[0];
  if (!counter) throw new Error(["No member can be asked. See pulumi-zookeeper status.", ...notes].join("\n"));
  const { subtrees, unopened, uncounted } = await asAdmin(kubectl, counter.member, counter.endpoint, (session) =>
    largestSubtrees(session, ROWS),
  );
  const clients = await Promise.all(
    busiestClients(asked, ROWS).map(async (client) => ({ ...client, pod: await podAt(kubectl, client.address) })),
  );

  if (unopened[0]) notes.push(`To limit the load on the member, these were not examined: ${unopened.join(", ")}.`);
  if (uncounted > 0)
    notes.push(
      `To limit the load on the member, ${uncounted} subtrees were not counted. A + after a count marks a lower bound.`,
    );
  if (asked.some(({ wchc }) => wchc === undefined))
    notes.push(
      `Watches by client need wchc in settings.4lw.commands.whitelist, and at most ${MOST_LISTED_WATCHES} on a member.`,
    );
  const members = asked.map(({ pod, role, watches, dataBytes }) => ({ pod, role, watches, dataBytes }));
  return { subtrees, clients, members, notes };
}

function someSessions({ sessions }: Client): string {
  const more = sessions.length - SHOWN_SESSIONS;
  return sessions.slice(0, SHOWN_SESSIONS).join(" ") + (more > 0 ? ` and ${more} more` : "");
}

function render({ subtrees, clients, members, notes }: Top): string {
  return [
    table(
      ["PATH", "ZNODES", "CHILDREN"],
      subtrees.map((one) => [one.path, `${one.znodes}${one.isExact ? "" : "+"}`, one.children]),
    ),
    table(
      ["CLIENT", "POD", "CONNECTIONS", "REQUESTS", "WATCHES", "SESSIONS"],
      clients.map((one) => [one.address, one.pod, one.connections, one.requests, one.watches, someSessions(one)]),
    ),
    table(
      ["MEMBER", "ROLE", "WATCHES", "DATA"],
      members.map((one) => [one.pod, one.role, one.watches, aboutBytes(one.dataBytes)]),
    ),
    notes.join("\n"),
  ]
    .join("\n\n")
    .trimEnd();
}

export async function top(kubectl: Kubectl, { json }: { json?: boolean }): Promise<void> {
  const forwards = new AbortController();
  const found = await measure(kubectl, forwards.signal).finally(() => forwards.abort());
  console.log(json ? JSON.stringify(found, undefined, 2) : render(found));
}
