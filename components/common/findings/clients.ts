// Lists the clients, from the members' answers to `cons` and `wchc`.

/** Watches are listed only up to this many, because a member lists them under a lock that writes need too. */
export const MOST_LISTED_WATCHES = 100_000;

export interface Client {
  readonly address: string;
  readonly pod?: string;
  readonly connections: number;
  /** The requests since each connection began, including pings. */
  readonly requests: number;
  /** Absent unless every member answers `wchc`. */
  readonly watches?: number;
  /** The ids of the client's sessions as `history` shows them, the busiest first. */
  readonly sessions: readonly string[];
}

export interface Answers {
  readonly cons: string;
  readonly wchc?: string;
}

/**
 * Drops the answer if it is a refusal. A member that does not allow `wchc` answers with a sentence that begins with
 * that word.
 */
export const unlessRefused = (wchc?: string): string | undefined => (wchc?.startsWith("wchc ") ? undefined : wchc);

interface Connection {
  readonly address: string;
  readonly requests: number;
  /** Absent for a probe's connection, and for the one that asked this question. */
  readonly session?: string;
}

export function connectionsIn(cons = ""): Connection[] {
  const lines = [...cons.matchAll(/\/\[?(\S+?)\]?:\d+\[\d+\]\(.*recved=(\d+)(?:.*sid=(0x\w+))?/g)];
  return lines.map(([, address = "", received, session]) => ({ address, requests: Number(received), session }));
}

function watchesBySession(wchc: string): [string, number][] {
  return [...wchc.matchAll(/^(0x\w+)\n((?:\t.*\n)*)/gm)].map(([, id = "", paths = ""]) => [
    id,
    paths.split("\n").length - 1,
  ]);
}

export function clientsOf(members: readonly Answers[]): Client[] {
  const knowsWatches = members.every(({ wchc }) => wchc !== undefined);
  const watches = new Map(members.flatMap(({ wchc = "" }) => watchesBySession(wchc)));
  const clients = new Map<string, Client & { sessions: string[] }>();
  const connections = members.flatMap(({ cons }) => connectionsIn(cons)).sort((a, b) => b.requests - a.requests);
  for (const { address, requests, session } of connections) {
    if (!session) continue;
    const before = clients.get(address);
    const sessions = before?.sessions ?? [];
    clients.set(address, {
      address,
      connections: sessions.push(session),
      requests: (before?.requests ?? 0) + requests,
      watches: knowsWatches ? (before?.watches ?? 0) + (watches.get(session) ?? 0) : undefined,
      sessions,
    });
  }
  return [...clients.values()];
}

/** The top clients by requests, by connections and by watches. Each ranking gets an equal share of the rows. */
export function busiestClients(members: readonly Answers[], rows: number): Client[] {
  const clients = clientsOf(members);
  const rankings = (["requests", "connections", "watches"] as const).map((key) =>
    clients.toSorted((a, b) => (b[key] ?? 0) - (a[key] ?? 0) || b.requests - a.requests),
  );
  const inTurns = Array.from({ length: rows }, (_, place) => rankings.flatMap((ranking) => ranking[place] ?? []));
  return [...new Set(inTurns.flat())].slice(0, rows).sort((a, b) => b.requests - a.requests);
}
