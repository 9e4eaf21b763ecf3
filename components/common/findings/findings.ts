// Names what is nearing a limit, for `doctor`, `status` and the repair alike. Each check is one pure function of the
// Vitals, and `findings` runs them from the most urgent to the least.
import { type Amounts, heapInUse, heapTakenBy, manyWatches, memoryWhere, NEARLY_FULL } from "../contract/heap";
import { plural } from "../values/problems";
import { aboutBytes, fromBytes } from "../values/quantity";
import { metricIn, quotasIn, treeIn } from "../zookeeper/metrics";
import { clientsOf, connectionsIn } from "./clients";
import type { Finding, Measured, MemberVitals, TreeSummary, Vitals } from "./vitals";

type Check = (vitals: Vitals) => Finding[];

const HOUR_MS = 3_600_000;
const RESTART_HOURS = 6;
const CERTIFICATE_DAYS = 14;
const LAST_SEQUENCE_NUMBER = 2 ** 31 - 1;
/** Only this many findings of one kind are shown. The worst come first. */
const MOST_OF_A_KIND = 10;

const isNear = (used: number, limit = Infinity): boolean => used > NEARLY_FULL * limit;
const percent = (used: number, limit: number): string => `${Math.floor((100 * used) / Math.max(1, limit))}%`;
const largest = <Item>(items: readonly Item[], sizeOf: (item: Item) => number): Item | undefined =>
  items.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0];

/** One serving member's answer to `mntr`. All members hold the same tree, so any will do. */
const anyMntr = ({ members }: Vitals): string => members.find(({ mntr = "" }) => treeIn(mntr).znodes > 0)?.mntr ?? "";

/** The largest subtree below `top`. It goes deeper for as long as one child holds most of its parent. */
function largestBelow(tree: TreeSummary, top: string, sizeOf: (amounts: Amounts) => number): string | undefined {
  const childrenOf = (parent: string): TreeSummary["subtrees"] =>
    tree.subtrees.filter(({ path }) => path.slice(0, path.lastIndexOf("/")) === parent);
  let found = largest(childrenOf(top), sizeOf);
  for (let next; found && (next = largest(childrenOf(found.path), sizeOf)) && 2 * sizeOf(next) > sizeOf(found);)
    found = next;
  const whole = tree.subtrees.find(({ path }) => path === top);
  if (found && whole && 10 * sizeOf(found) < sizeOf(whole)) found = undefined;
  return found && `${found.path}, with about ${plural(found.znodes, "znode")} and ${aboutBytes(found.bytes)}`;
}

/** Names who holds the most data. If the tree has not been read, only the tenants' quotas show that. */
function whoHoldsMost(vitals: Vitals): string {
  const subtree = vitals.tree && largestBelow(vitals.tree, "", heapTakenBy);
  if (subtree) return `The largest subtree is ${subtree}.`;
  const uses = quotasIn(anyMntr(vitals)).map(({ tenant, znodes, bytes }) => ({
    tenant,
    znodes: znodes.used,
    bytes: bytes.used,
  }));
  const [most, all] = [largest(uses, heapTakenBy), heapTakenBy(treeIn(anyMntr(vitals)))];
  const uncounted = all - uses.reduce((sum, use) => sum + heapTakenBy(use), 0);
  if (!most || heapTakenBy(most) < uncounted) return "pulumi-zookeeper doctor names the largest subtree.";
  return `The tenant ${most.tenant} holds most, with ${plural(most.znodes, "znode")} and ${aboutBytes(most.bytes)}.`;
}

const stuckLeader: Check = ({ members }) =>
  members
    .filter(({ commitsNothing }) => commitsNothing)
    .map(({ pod }) => ({
      topic: "the-leader-commits-nothing",
      message: `The leader ${pod} answers, but has committed no write in 5 s, so every client's writes hang. Check the members' disks. If they are well, delete the pod ${pod}.`,
    }));

const fullHeap: Check = (vitals) => {
  const used = ({ mntr = "" }: MemberVitals): number =>
    mntr ? heapInUse(treeIn(mntr), metricIn(mntr, "watch_count") ?? 0) : 0;
  const member = largest(vitals.members, (one) => used(one) / one.heapBytes || 0);
  if (!member || !isNear(used(member), member.heapBytes)) return [];
  // The advised size leaves a quarter more room, so that the fix lasts a while.
  const memory = fromBytes(memoryWhere((heap) => !isNear(1.25 * used(member), heap)));
  const state = `about ${percent(used(member), member.heapBytes)} of ${member.pod}'s heap of ${aboutBytes(member.heapBytes)}`;
  const cure = `Delete znodes, or raise resources.limits.memory to ${memory}, and heap if that is set.`;
  return [{ topic: "the-heap-is-nearly-full", message: `The data fills ${state}. ${whoHoldsMost(vitals)} ${cure}` }];
};

const fullDisks: Check = (vitals) =>
  vitals.members.flatMap(({ pod, disk }) => {
    if (!disk || !isNear(disk.usedBytes, disk.sizeBytes)) return [];
    const state = `${percent(disk.usedBytes, disk.sizeBytes)} of ${aboutBytes(disk.sizeBytes)}`;
    const message = `The disk of ${pod} is at ${state}. ${whoHoldsMost(vitals)} Raise storage.size.`;
    return { topic: "a-disk-is-filling", message };
  });

const fullQuotas: Check = (vitals) =>
  quotasIn(anyMntr(vitals)).flatMap(({ tenant, ...uses }) =>
    (["znodes", "bytes"] as const).flatMap((unit) => {
      const { used, limit } = uses[unit];
      if (limit === undefined || !isNear(used, limit)) return [];
      const quota = unit === "znodes" ? plural(limit, "znode") : `${aboutBytes(limit)} of data`;
      const subtree = vitals.tree && largestBelow(vitals.tree, `/${tenant}`, (amounts) => amounts[unit]);
      const message =
        `The tenant ${tenant} uses ${percent(used, limit)} of its quota of ${quota}. At the limit it can neither write nor fail over. ` +
        `${subtree ? `Its largest subtree is ${subtree}. ` : ""}Delete znodes, or raise tenants.${tenant}.quota.${unit} if the heap has room.`;
      return { topic: "a-client-floods", message };
    }),
  );

const restarts: Check = ({ members, now }) =>
  members.flatMap(({ pod, restart }) => {
    if (!restart || now - restart.time > RESTART_HOURS * HOUR_MS) return [];
    const message = `${pod} restarted at ${new Date(restart.time).toISOString()}, because it ${restart.message}`;
    return { topic: restart.topic, message };
  });

const nearing = (measured: readonly Measured[] = [], limit: number): Measured[] =>
  measured.filter(({ amount }) => isNear(amount, limit));

const largeAnswers: Check = ({ members, tree }) => {
  const limit = Math.min(...members.map(({ maxBuffer }) => maxBuffer));
  const state = (bytes: number): string =>
    `${aboutBytes(bytes)}, which is ${percent(bytes, limit)} of jute.maxbuffer (${aboutBytes(limit)})`;
  const raise = "or raise settings.jute.maxbuffer and the clients' own.";
  return [
    ...nearing(tree?.lists, limit).map(
      ({ path, amount }) =>
        `The list of the children of ${path} takes ${state(amount)}. Past that, clients cannot list them. Delete some, ${raise}`,
    ),
    ...nearing(tree?.data, limit).map(
      ({ path, amount }) =>
        `The znode ${path} holds ${state(amount)}. Past that, it cannot be written. Have its client store less, ${raise}`,
    ),
  ].map((message) => ({ topic: "a-znode-is-too-large", message }));
};

const endingCounters: Check = ({ tree }) =>
  nearing(tree?.counters, LAST_SEQUENCE_NUMBER).map(({ path, amount }) => ({
    topic: "a-sequence-counter-is-running-out",
    message: `The sequence counter of ${path} is at ${amount}, which is ${percent(amount, LAST_SEQUENCE_NUMBER)} of its limit of ${LAST_SEQUENCE_NUMBER}. Stop its clients, and delete and create that znode.`,
  }));

/** The addresses that are near maxClientCnxns. That limit is for each address on each member. */
function crowding({ members }: Pick<Vitals, "members">): { address: string; count: number; member: MemberVitals }[] {
  const all = members.flatMap((member) => {
    const counts = new Map<string, number>();
    for (const { address } of connectionsIn(member.cons)) counts.set(address, (counts.get(address) ?? 0) + 1);
    return [...counts].map(([address, count]) => ({ address, count, member }));
  });
  return all
    .filter(({ count, member }) => isNear(count, member.maxClientCnxns || Infinity))
    .sort((a, b) => b.count - a.count)
    .filter(({ address }, index, near) => near.findIndex((one) => one.address === address) === index);
}

/**
 * The members with too many watches, and the client that has most of them. Only `wchc` shows that. Without it, the
 * client with the most requests is the best guess.
 */
function watching({ members }: Pick<Vitals, "members">): { address?: string; watches: number; member: MemberVitals }[] {
  return members.flatMap((member) => {
    const watches = metricIn(member.mntr ?? "", "watch_count") ?? 0;
    if (!(watches > manyWatches(member.heapBytes))) return [];
    const clients = clientsOf([{ cons: member.cons ?? "", wchc: member.wchc }]);
    const most = largest(clients, (client) => client.watches ?? client.requests);
    const hasMost = most && 2 * (most.watches ?? most.requests) > watches;
    return { address: hasMost ? most.address : undefined, watches, member };
  });
}

/** The clients that the findings will name, so that the caller can look up their pods. */
export function suspects(vitals: Pick<Vitals, "members">): string[] {
  const named = [...crowding(vitals).slice(0, MOST_OF_A_KIND), ...watching(vitals)];
  return [...new Set(named.flatMap(({ address }) => address ?? []))];
}

function clientAt({ podsByAddress }: Vitals, address: string): string {
  const pod = podsByAddress?.get(address);
  return `The client at ${address}${pod ? `, the pod ${pod},` : ""}`;
}

const crowdingClients: Check = (vitals) =>
  crowding(vitals).map(({ address, count, member }) => ({
    topic: "a-client-has-too-many-connections-or-watches",
    message: `${clientAt(vitals, address)} has ${count} connections to ${member.pod}, which refuses any past maxClientCnxns (${member.maxClientCnxns}). Restart it if it leaks them. If many clients share that address, raise settings.maxClientCnxns.`,
  }));

const watchingClients: Check = (vitals) =>
  watching(vitals).map(({ address, watches, member }) => {
    const guess = member.wchc === undefined ? " has sent the most requests, so it probably" : "";
    const culprit = address
      ? `${clientAt(vitals, address)}${guess} has most of them. Restart it if it leaks them, or raise`
      : "No one client is known to have most of them. Raise";
    return {
      topic: "a-client-has-too-many-connections-or-watches",
      message: `${member.pod} holds ${watches} watches, and more than ${manyWatches(member.heapBytes)} are a risk to its heap. ${culprit} resources.limits.memory.`,
    };
  });

const expiringCertificate: Check = ({ certificate, now }) => {
  if (!certificate || certificate.expires - now > CERTIFICATE_DAYS * 24 * HOUR_MS) return [];
  const when = `${certificate.expires < now ? "expired" : "expires"} at ${new Date(certificate.expires).toISOString()}`;
  const message = `A certificate in the Secret ${certificate.secretName} ${when}. After that no client or member can connect. Renew it, which restarts no member.`;
  return [{ topic: "a-certificate-is-refused", message }];
};

const exposedZnodes: Check = ({ tree }) =>
  [...(tree?.exposed ?? [])].map(([tenant, paths]) => ({
    topic: "other-tenants-can-write",
    message: `Other tenants can write to at least ${plural(paths.length, "znode")} of the tenant ${tenant}, such as ${paths.slice(0, 3).join(", ")}. Close them with setAcl, and have its clients create znodes with CREATOR_ALL_ACL.`,
  }));

/** The most urgent check comes first. */
const CHECKS = [
  ...[stuckLeader, fullHeap, fullDisks, fullQuotas, restarts, expiringCertificate],
  ...[largeAnswers, endingCounters, crowdingClients, watchingClients, exposedZnodes],
];

export function findings(vitals: Vitals): Finding[] {
  return CHECKS.flatMap((check) => {
    const found = check(vitals);
    const [next, left] = [found[MOST_OF_A_KIND], found.length - MOST_OF_A_KIND];
    const rest = next && {
      topic: next.topic,
      message: `${left} more ${left === 1 ? "finding of this kind is" : "findings of this kind are"} left out.`,
    };
    return [...found.slice(0, MOST_OF_A_KIND), ...(rest ? [rest] : [])];
  });
}
