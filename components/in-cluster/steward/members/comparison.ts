// Gathers the samples from which common/diagnosis/synced.ts tells which members hold the same data.
import type { Pod } from "kubernetes-types/core/v1";
import { hasLocalSessions } from "../../../common/contract/member";
import { DIGEST_INTERVAL } from "../../../common/contract/quorum";
import { type DataSample, digestsIn, newestZxid } from "../../../common/diagnosis/synced";
import { OPEN } from "../../../common/zookeeper/acl";
import { ask } from "../../../common/zookeeper/connection";
import { metricIn } from "../../../common/zookeeper/metrics";
import { CODES, Session, unless } from "../../../common/zookeeper/session";
import type { Access } from "../../access/members";

/** A local session causes no transaction until it asks for an ephemeral znode, even one that cannot be created. */
export const makeGlobal = (session: Session): Promise<unknown> =>
  session.create("/zookeeper", Buffer.alloc(0), OPEN, "ephemeral").catch(unless(CODES.NodeExists));

/** Identifies one life of a member. What is known of its data holds until it restarts, or another leader is elected. */
const lifeOf = (pod: Pod | undefined, epoch: number): string =>
  `${pod?.metadata?.uid} ${pod?.status?.containerStatuses?.map(({ restartCount }) => restartCount).join()} ${epoch}`;

export class Comparison {
  private readonly likeLeader = new Set<string>();
  private digests = { lives: "", ofEach: [] as DataSample["digests"][] };

  constructor(private readonly access: Access) {}

  /** Opening and closing a session are two transactions that leave nothing behind. */
  private async transact(pod: Pod | undefined): Promise<void> {
    const endpoint = this.access.withLogin(pod);
    if (hasLocalSessions(pod)) return this.access.asAdmin(endpoint, makeGlobal);
    const session = new Session(endpoint);
    // A member that has an older admin password refuses the login, but only after the first transaction.
    await session
      .open()
      .catch(unless(CODES.SessionClosedRequireSaslAuth))
      .finally(() => session.close());
  }

  private async countsMismatch(pod: Pod | undefined): Promise<boolean> {
    const count = async (): Promise<number> => {
      const found = metricIn(await ask(this.access.endpoint(pod), "mntr"), "digest_mismatches_count");
      return found ?? Promise.reject(new Error("it has stopped serving"));
    };
    const before = await count();
    await this.transact(pod);
    return (await count()) !== before;
  }

  async isLikeLeader(pod: Pod | undefined, epoch: number): Promise<boolean> {
    const life = lifeOf(pod, epoch);
    if (!this.likeLeader.has(life) && (await this.countsMismatch(pod)) && (await this.countsMismatch(pod)))
      return false;
    this.likeLeader.add(life);
    return true;
  }

  /**
   * Causes transactions until the member has recorded a digest after `zxid`. An idle ensemble would never record one.
   */
  private async digestsAfter(pod: Pod | undefined, zxid: bigint): Promise<DataSample["digests"]> {
    for (let sessions = 0n; sessions <= DIGEST_INTERVAL; sessions++) {
      const answer = await ask(this.access.endpoint(pod), "hash");
      // A member that does not allow `hash` cannot be shown to equal another.
      if (answer.includes("whitelist")) break;
      const digests = digestsIn(answer);
      if (newestZxid({ digests }) > zxid) return digests;
      await this.transact(pod);
    }
    return undefined;
  }

  /** The digests of these members' trees, from after the leader's `zxid`. */
  async digestsOf(pods: readonly (Pod | undefined)[], epoch: number, zxid: bigint): Promise<DataSample["digests"][]> {
    const lives = pods.map((pod) => lifeOf(pod, epoch)).join();
    if (this.digests.lives !== lives)
      this.digests = { lives, ofEach: await Promise.all(pods.map((pod) => this.digestsAfter(pod, zxid))) };
    return this.digests.ofEach;
  }
}
