// Asks the members themselves who leads and who is synced.
import { setTimeout as pause } from "node:timers/promises";
import type { Pod } from "kubernetes-types/core/v1";
import { type Identity, memberHost } from "../spec/names";
import type { Leader } from "./observation";
import type { Access } from "./zookeeper/access";
import { membership, type Status, status } from "./zookeeper/connection";

export interface Server extends Status {
  readonly synced: boolean;
  readonly addressable: boolean;
}

const epochOf = (zxid: bigint): number => Number(zxid >> 32n);
const CATCH_UP_TRIES = 5;

export class Servers {
  /** The pods that their Service's name has led to. That does not change while a pod lives. */
  private readonly reached = new Set<string | undefined>();

  constructor(
    private readonly id: Identity,
    private readonly access: Access,
  ) {}

  private status(pod: Pod | undefined): Promise<Status> {
    const isUp = pod?.status?.podIP && pod.status.phase === "Running";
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

  private async reach(pod: Pod | undefined, ordinal: number): Promise<string | undefined> {
    if (this.reached.has(pod?.metadata?.uid)) return undefined;
    try {
      const answer = await membership(this.access.endpoint(pod, memberHost(this.id, ordinal)));
      if (answer?.ordinal !== ordinal) return "another server answers";
      this.reached.add(pod?.metadata?.uid);
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** `pods` is by ordinal. */
  async observe(pods: readonly (Pod | undefined)[]): Promise<{ servers: Server[]; leader?: Leader }> {
    const seen = await Promise.all(pods.map(async (pod, ordinal) => ({ pod, ordinal, ...(await this.status(pod)) })));
    // A leader that has been cut off says so for a few seconds more.
    const [leading] = seen.filter(({ role }) => role === "leader").sort((a, b) => Number(b.zxid - a.zxid));
    const config = leading && (await membership(this.access.endpoint(leading.pod)).catch(() => undefined));
    const leader =
      leading && config?.voters.includes(leading.ordinal) ? { ...config, epoch: epochOf(leading.zxid) } : undefined;
    const servers = await Promise.all(
      seen.map(async (server): Promise<Server> => {
        const { pod, ordinal } = server;
        const follows = leader && leading && (server === leading || (await this.catchesUp(pod, server, leading.zxid)));
        if (!follows || pod?.metadata?.deletionTimestamp) return { ...server, synced: false, addressable: false };
        const error = await this.reach(pod, ordinal);
        return { ...server, synced: true, addressable: !error, error };
      }),
    );
    return { servers, leader };
  }
}
