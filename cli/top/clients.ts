// The clients, from the members' answers to `cons` and `wchc`. Pure.
export interface Client {
  readonly address: string;
  readonly pod?: string;
  readonly connections: number;
  /** Since each connection began, pings included. */
  readonly requests: number;
  /** Absent unless every member answers `wchc`. */
  readonly watches?: number;
}

export interface Answers {
  readonly cons: string;
  readonly wchc?: string;
}

function watchesBySession(wchc: string): [string, number][] {
  return [...wchc.matchAll(/^(0x\w+)\n((?:\t.*\n)*)/gm)].map(([, id = "", paths = ""]) => [
    id,
    paths.split("\n").length - 1,
  ]);
}

/** The leaders in connections, in requests and in watches, each given an equal share of the rows. */
export function busiestClients(members: readonly Answers[], rows: number): Client[] {
  const knowsWatches = members.every(({ wchc }) => wchc !== undefined);
  const watches = new Map(members.flatMap(({ wchc = "" }) => watchesBySession(wchc)));
  const clients = new Map<string, Client>();
  // A connection with no session is a probe, or this very question.
  const lines = members.flatMap(({ cons }) => [
    ...cons.matchAll(/\/\[?(\S+?)\]?:\d+\[\d+\]\(.*recved=(\d+).*sid=(0x\w+)/g),
  ]);
  for (const [, address = "", received, session = ""] of lines) {
    const before = clients.get(address);
    clients.set(address, {
      address,
      connections: (before?.connections ?? 0) + 1,
      requests: (before?.requests ?? 0) + Number(received),
      watches: knowsWatches ? (before?.watches ?? 0) + (watches.get(session) ?? 0) : undefined,
    });
  }
  const rankings = (["requests", "connections", "watches"] as const).map((key) =>
    [...clients.values()].sort((a, b) => (b[key] ?? 0) - (a[key] ?? 0) || b.requests - a.requests),
  );
  const inTurns = Array.from({ length: rows }, (_, place) => rankings.flatMap((ranking) => ranking[place] ?? []));
  return [...new Set(inTurns.flat())].slice(0, rows).sort((a, b) => b.requests - a.requests);
}
