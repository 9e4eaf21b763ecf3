// What can go wrong at any moment. No fault takes the last copies of a write, since nothing could survive that.
import assert from "node:assert/strict";
import type { Ailment } from "../../../../components/common/contract/repair";
import { type Cluster, ORDINALS } from "./cluster";
import type { Fault } from "./script";
import { isMajority } from "./servers";

const SLOW_ELECTION_SECONDS = 30;
const SLOW_VOLUME_SECONDS = 40;

/** Whether the ensemble could lose this disk, and any that is on its way out, and still elect a leader with every write. */
function canSpare({ servers, claims, record }: Cluster, ordinal: number) {
  const holders = servers
    .syncedVoters()
    .filter((server) => server.ordinal !== ordinal && !claims[server.ordinal]?.terminating);
  return !record.founding && !claims.some((claim) => claim?.data.hole) && isMajority(holders.length, servers.voters);
}

function drain(cluster: Cluster, ordinal: number, replicas: number) {
  const { servers, pods } = cluster;
  if (!pods[ordinal] || !cluster.mayEvict(ordinal)) return;
  const ready = ORDINALS.filter((other) => cluster.isReady(other));
  // A probe that has yet to notice another fault misleads the budget, and the steward cannot help that. Nor can the budget
  // count voters that have had no pod since a destroy, when the stack comes back with fewer replicas.
  if (
    servers.voters.every((voter) => voter < cluster.statefulSet!.replicas) &&
    ready.includes(ordinal) &&
    ready.every((other) => pods[other]?.server?.leader) &&
    replicas >= 3 &&
    cluster.statefulSet!.replicas >= 3
  ) {
    const left = servers.voters.filter((voter) => voter !== ordinal && pods[voter]?.server?.leader);
    assert.ok(isMajority(left.length, servers.voters), "the budget let a drain take the quorum");
  }
  pods[ordinal].terminating = true;
}

/** Each hole is another. Most members may get one, so long as one whole copy is left and no member has yet to copy any. */
export function makeHole(cluster: Cluster, ordinal: number) {
  const { servers, claims, record } = cluster;
  const synced = servers.syncedVoters();
  const isSteady =
    !record.founding &&
    synced.length === cluster.statefulSet?.replicas &&
    !claims.some((claim) => claim?.terminating) &&
    synced.some((server) => server.ordinal !== ordinal && !server.disk.hole);
  const disk = claims[ordinal]?.data;
  const isSecond = claims.some((claim) => claim?.data.hole) && !record.setAside;
  if (disk?.writes && (canSpare(cluster, ordinal) || (isSecond && isSteady))) disk.hole = cluster.newUid();
}

function lose({ pods, claims, time }: Cluster, ordinal: number) {
  Object.assign(claims[ordinal]!, { lostAt: time, data: { epoch: 0 } });
  if (pods[ordinal]) pods[ordinal].terminating = true;
}

/** While it has yet to copy the data, so that it takes no write with it. */
function loseFounder(cluster: Cluster, replicas: number) {
  const { record, claims, pods } = cluster;
  const { founder = 0, order } = record.founding ?? {};
  const isAlone = replicas < 3 || claims.some((claim) => claim?.lostAt);
  const hasCopied = claims[founder]?.data.epoch === record.epoch;
  if (
    order &&
    order.kind !== "fromMember" &&
    claims[founder]?.capacity &&
    !pods[founder]?.server &&
    !isAlone &&
    !hasCopied
  )
    lose(cluster, founder);
}

/** What a repair is for. */
export function ail(cluster: Cluster, kind: Ailment, ordinal: number) {
  const [pod, claim] = [cluster.pods[ordinal], cluster.claims[ordinal]];
  if (kind === "differs" && pod?.server) return makeHole(cluster, ordinal);
  if (!pod?.server || !claim || !canSpare(cluster, ordinal)) return;
  const { server } = pod;
  if (kind === "claim") claim.terminating = true;
  if (kind === "voteless" && cluster.servers.voters.length > 3 && server !== cluster.servers.leader)
    cluster.servers.reconfigure(cluster.servers.voters.filter((voter) => voter !== ordinal));
  if (kind !== "damaged" && kind !== "lost" && kind !== "stuck") return;
  cluster.stopServer(ordinal);
  if (kind === "damaged") claim.data.isDamaged = true;
  if (kind === "lost") lose(cluster, ordinal);
  if (kind === "stuck") cluster.servers.running.add((pod.server = { ...server, leader: undefined, isWedged: true }));
}

/** Returns the time until which no election ends. */
export function strike(cluster: Cluster, { kind, ordinal }: Fault, replicas: number) {
  const [pod, claim] = [cluster.pods[ordinal], cluster.claims[ordinal]];
  if (cluster.old?.remains) {
    const victim = kind === "slow election" ? (cluster.servers.leader?.ordinal ?? ordinal) : ordinal;
    const isModelled =
      !pod?.isForeign || !/claim|disk|wipe|damage|pod$|volume|Service/.test(kind) || kind === "delete pod";
    const losesData = kind !== "lag" && (cluster.pods[victim]?.isForeign || /wipe|damage|claim/.test(kind));
    if (!isModelled || (losesData && !cluster.old.mayBreak(victim)) || (kind === "drain" && !cluster.statefulSet))
      return 0;
  }
  if (kind === "crash" || kind === "freeze") cluster.stopServer(ordinal);
  if (kind === "freeze" && pod) pod.frozenUntil = cluster.time + SLOW_ELECTION_SECONDS;
  if (kind === "delete pod" && pod) pod.terminating = true;
  if (kind === "slow volume") cluster.volumeReadyAt[ordinal] = cluster.time + SLOW_VOLUME_SECONDS;
  if (kind === "drain") drain(cluster, ordinal, replicas);
  if (kind === "lag" && pod?.server) pod.server.lagging = true;
  if (kind === "new Service" && pod?.server) pod.server.hasMoved = true;
  if (kind === "stuck pod" && pod && claim?.placeholder) pod.scheduled = true;
  if (kind === "backups fail") cluster.backupsFail = true;
  if (kind === "store down") cluster.storeIsDown = true;
  if (kind === "disks fill") for (const each of cluster.claims) if (each) each.tightAt = each.capacity;
  if (kind === "full disk" && claim?.capacity) {
    cluster.stopServer(ordinal);
    claim.fullAt = claim.capacity;
  }
  if (kind === "delete claim" && claim && replicas > 1 && canSpare(cluster, ordinal)) claim.terminating = true;
  if (kind === "wipe" && claim && canSpare(cluster, ordinal)) {
    cluster.stopServer(ordinal);
    claim.data = { epoch: 0 };
  }
  if (kind === "damage") ail(cluster, "damaged", ordinal);
  if (kind === "lose the founder") loseFounder(cluster, replicas);
  if (kind !== "slow election") return 0;
  cluster.stopServer(cluster.servers.leader?.ordinal ?? ordinal);
  return cluster.time + SLOW_ELECTION_SECONDS;
}
