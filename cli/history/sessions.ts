// Finds the client behind a session. The transaction logs hold only the session's id. Its address comes from the
// members' list of connections while the session lasts, and afterwards from the members' pod logs.
import type { Pod } from "kubernetes-types/core/v1";
import { connectionsIn } from "../../components/common/findings/clients";
import { nameOfClient } from "../../components/common/findings/pods";
import { podsWithAddress } from "../clients";
import type { Kubectl } from "../kubectl";
import { connections } from "../top/members";
import type { Burst } from "./bursts";

export interface Who {
  readonly address?: string;
  /** The client's pod, as NAMESPACE/NAME. */
  readonly pod?: string;
}

/** Each look-up of a pod is a call to the API server. */
const MOST_ADDRESSES = 30;

/**
 * Matches a log line from its start, in the text or the JSON format. A match later in the line could be forged, since a
 * client chooses the paths that are logged.
 */
const logged = (logger: string, message: RegExp): RegExp =>
  new RegExp(`^(?:\\S+ \\S+ \\w+ +${logger}: |\\{[^,]*,[^,]*,"logger":"${logger}","message":")${message.source}`, "gm");

/**
 * A server logs the first line when a client sends a tenant's password, and the second at each change if `audit` is on.
 */
const LOG_LINES = [
  logged("ZooKeeperServer", /Session (0x\w+): auth success for scheme \S+ and address \S*\/\[?([^\]\s]+)\]?:\d+/),
  logged("Slf4jAuditLogger", /session=(0x\w+)(?:\t|\\t)user=.*?(?:\t|\\t)ip=([\da-f.:]+)/),
];

export function addressesInLog(log: string): [session: string, address: string][] {
  return LOG_LINES.flatMap((line) => [...log.matchAll(line)]).map(([, session = "", address = ""]) => [
    session,
    address,
  ]);
}

/**
 * Pairs of a session and its address. A source that cannot be read is skipped, and its sessions then have no address.
 */
async function addressesKnownTo(kubectl: Kubectl, member: Pod): Promise<[string, string][]> {
  const log = (...flags: string[]): Promise<string> =>
    kubectl
      .run(["logs", member.metadata?.name ?? "", "-c", "zookeeper", ...flags], { timeoutSeconds: 30 })
      .catch(() => "");
  const [cons, ...logs] = await Promise.all([connections(kubectl, member).catch(() => ""), log("--previous"), log()]);
  const live = connectionsIn(cons).flatMap(({ session, address }): [string, string][] =>
    session ? [[session, address]] : [],
  );
  return [...logs.flatMap(addressesInLog), ...live];
}

export async function withClients(
  kubectl: Kubectl,
  members: readonly Pod[],
  bursts: readonly Burst[],
): Promise<(Burst & Who)[]> {
  const addresses = new Map((await Promise.all(members.map((member) => addressesKnownTo(kubectl, member)))).flat());
  const newest = [...new Set(bursts.toReversed().flatMap(({ session }) => addresses.get(session) ?? []))];
  const pods = new Map<string | undefined, Pod[]>();
  for (const address of newest.slice(0, MOST_ADDRESSES)) pods.set(address, await podsWithAddress(kubectl, address));
  return bursts.map((burst) => {
    const address = addresses.get(burst.session);
    // A pod that started after the change has only inherited the address, and did not make the change.
    const thenRunning = pods
      .get(address)
      ?.filter(({ status }) => Date.parse(status?.startTime ?? "") <= Date.parse(burst.time));
    return { ...burst, address, pod: nameOfClient(thenRunning ?? []) };
  });
}
