// Asks the members themselves who leads, who has caught up, and who holds the same data.
import { setTimeout as pause } from "node:timers/promises";
import type { Pod } from "kubernetes-types/core/v1";
import { type Cause, newCause } from "../../../common/contract/failure";
import type { JobGoal } from "../../../common/contract/goal";
import { containerOf, isForeign } from "../../../common/contract/member";
import { membershipIn } from "../../../common/contract/membership";
import { memberHost } from "../../../common/contract/names";
import { ordinals } from "../../../common/contract/quorum";
import { type DataSample, leaderAmong, whoIsSynced } from "../../../common/diagnosis/synced";
import { ask, type Endpoint, type Status, status } from "../../../common/zookeeper/connection";
import { treeIn } from "../../../common/zookeeper/metrics";
import type { Access } from "../../access/members";
import type { Leader } from "../plan/observation";
import { Comparison } from "./comparison";

export interface Server extends Status {
  readonly synced: boolean;
  readonly addressable: boolean;
  readonly nameTrouble?: NameTrouble;
  /** Whether the member holds the leader's data. Absent until it has caught up. */
  readonly likeLeader?: boolean;
  readonly differs?: boolean;
}

const epochOf = (zxid: bigint): number => Number(zxid >> 32n);
const CATCH_UP_TRIES = 5;

/** For each znode, a snapshot holds its path, its data and less than this many bytes besides. */
const BYTES_PER_ZNODE = 100;
/** The margin on a copy's size. The data may grow until it is copied, and the log needs space too. */
const ROOM = { factor: 1.1, bytes: 2 ** 22 };

/** The membership as this server has it. Absent while the server is not serving. */
async function membership(endpoint: Endpoint): Promise<Omit<Leader, "epoch"> | undefined> {
  const conf = await ask(endpoint, "conf");
  const version = /^version=(\w+)/m.exec(conf)?.[1];
  if (!version) return undefined;
  const ordinal = Number(/^serverId=(\d+)/m.exec(conf)?.[1]) - 1;
  return { ordinal, ...membershipIn(conf), configVersion: BigInt(`0x${version}`) };
}

/**
 * The cause for a member whose data differs. While no majority is equal, there is none as long as a voter that has not
 * been compared could break the tie.
 */
export function causeOfDifference(
  servers: readonly Server[],
  ordinal: number,
  voters: readonly number[],
): Cause | undefined {
  const [own, rest] = [servers[ordinal], servers.find(({ synced }) => synced)];
  if (!own?.differs || (!rest && voters.some((voter) => !servers[voter]?.differs))) return undefined;
  const message = rest
    ? `holds other data than the rest (${own.znodes} znodes against ${rest.znodes}). ` +
      `If a repair does not fix it, give it a fresh disk with recovery.replaceDisk: {id: <new id>, member: ${ordinal}}.`
    : `holds ${own.znodes} znodes. No majority of the voters holds the same data, so nothing tells which member is right.`;
  return newCause("differs", message, { advisesNewDisk: Boolean(rest) });
}

/** Why a member's DNS name does not lead to it. */
export interface NameTrouble {
  readonly reason: string;
  /** True if DNS or another server has answered, so that waiting will not help. */
  readonly isWrongName: boolean;
}

export const nameTroubleOf = ({ message, code }: NodeJS.ErrnoException): NameTrouble => ({
  reason: message,
  isWrongName: code === "ENOTFOUND",
});

export class Servers {
  /** The uids of the pods that have been reached by their DNS names. That does not change while a pod lives. */
  private readonly reached = new Set<string | undefined>();
  private readonly comparison: Comparison;

  constructor(
    private readonly goal: JobGoal,
    private readonly access: Access,
  ) {
    this.comparison = new Comparison(access);
  }

  private status(pod: Pod | undefined): Promise<Status> {
    // A pod's phase stays Pending until every sidecar has started, so the container's own state counts too.
    const isUp = pod?.status?.podIP && (pod.status.phase === "Running" || containerOf(pod)?.state?.running);
    return isUp ? status(this.access.endpoint(pod)) : Promise.resolve({ role: "silent", zxid: 0n });
  }

  /** A follower is always a little behind a busy leader, so it gets a moment to reach the leader's last write. */
  private async catchesUp(pod: Pod | undefined, first: Status, target: bigint): Promise<boolean> {
    // Until a new leader's first write, its followers show the zxid of the epoch before.
    const isFresh = BigInt.asUintN(32, target) === 0n;
    for (let seen = first, tries = 0; seen.role === "follower"; seen = await this.status(pod)) {
      if (isFresh || seen.zxid >= target) return true;
      if (++tries > CATCH_UP_TRIES) break;
      await pause(20 * tries);
    }
    return false;
  }

  /** The free space that another member needs for a copy of this member's data. */
  async snapshotBytes(pod: Pod | undefined): Promise<number> {
    const { znodes, bytes } = treeIn(await ask(this.access.endpoint(pod), "mntr"));
    return Math.ceil(ROOM.factor * (bytes + BYTES_PER_ZNODE * znodes)) + ROOM.bytes;
  }

  /** Followers that differ from the leader are also compared with each other. */
  private async samples(
    servers: readonly Pick<Server, "likeLeader">[],
    pods: readonly (Pod | undefined)[],
    zxid: bigint,
  ): Promise<DataSample[]> {
    const samples = servers.flatMap(({ likeLeader }, ordinal) =>
      likeLeader === undefined ? [] : { ordinal, likeLeader },
    );
    const unlike = samples.filter(({ likeLeader }) => !likeLeader);
    if (unlike.length < 2) return samples;
    const digests = await this.comparison.digestsOf(
      unlike.map(({ ordinal }) => pods[ordinal]),
      epochOf(zxid),
      zxid,
    );
    return samples.map((sample) => ({ ...sample, digests: digests[unlike.indexOf(sample)] }));
  }

  private async reach(pod: Pod | undefined, ordinal: number): Promise<NameTrouble | undefined> {
    if (this.reached.has(pod?.metadata?.uid)) return undefined;
    try {
      const answer = await membership(this.access.endpoint(pod, memberHost(this.goal, ordinal)));
      if (answer?.ordinal !== ordinal) return { reason: "another server answers", isWrongName: true };
      this.reached.add(pod?.metadata?.uid);
      return undefined;
    } catch (error) {
      return nameTroubleOf(error as Error);
    }
  }

  /**
   * An old member's Service is created only after prepare. It is not looked up earlier, because DNS would cache the
   * missing name.
   */
  private async reachOld(pod: Pod | undefined, ordinal: number): Promise<NameTrouble | undefined> {
    if (this.goal.phase === "prepare") return undefined;
    return ask(this.access.endpoint(pod, memberHost(this.goal, ordinal)), "srvr").then(() => undefined, nameTroubleOf);
  }

  /**
   * `pods` is by ordinal. While the steward `adopts` an ensemble, its old members are asked only `srvr`, and all count
   * as voters.
   */
  async observe(pods: readonly (Pod | undefined)[], adopts = false): Promise<{ servers: Server[]; leader?: Leader }> {
    const isOld = (pod?: Pod): boolean => adopts && isForeign(pod);
    const seen = await Promise.all(pods.map(async (pod, ordinal) => ({ pod, ordinal, ...(await this.status(pod)) })));
    const leading = leaderAmong(seen);
    const config =
      leading &&
      (isOld(leading.pod)
        ? { ordinal: leading.ordinal, voters: ordinals(this.goal.disks.length), configVersion: 0n }
        : await membership(this.access.endpoint(leading.pod)).catch(() => undefined));
    // A leader that is no longer in the membership is handing over, and does not count. A leader with a weight of 0 has
    // been handed the lead, and keeps it.
    const isListed = (ordinal: number, { voters, unlisted }: Omit<Leader, "epoch">): boolean =>
      voters.some((voter) => voter >= ordinal) && !unlisted?.includes(ordinal);
    const leader =
      leading && config && isListed(leading.ordinal, config) ? { ...config, epoch: epochOf(leading.zxid) } : undefined;
    const servers = await Promise.all(
      seen.map(async (server): Promise<Omit<Server, "synced">> => {
        const { pod, ordinal } = server;
        const follows = leader && leading && (server === leading || (await this.catchesUp(pod, server, leading.zxid)));
        const behind = { ...server, addressable: false };
        if (!follows || pod?.metadata?.deletionTimestamp) return behind;
        const likeLeader =
          server === leading ||
          isOld(pod) ||
          (await this.comparison.isLikeLeader(pod, leader.epoch).catch(() => undefined));
        if (likeLeader === undefined) return behind;
        const nameTrouble = await (isOld(pod) ? this.reachOld(pod, ordinal) : this.reach(pod, ordinal));
        return { ...server, addressable: !nameTrouble, nameTrouble, likeLeader };
      }),
    );
    const samples = await this.samples(servers, pods, leading?.zxid ?? 0n);
    const { synced, differing } = whoIsSynced(samples, leader?.voters ?? []);
    const judged = servers.map((server, ordinal) => ({
      ...server,
      synced: synced.includes(ordinal),
      ...(differing.includes(ordinal) && { differs: true }),
    }));
    return { servers: judged, leader };
  }
}
