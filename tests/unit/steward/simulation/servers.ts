// A model of ZooKeeper and of start.sh: disks, elections, syncing and writes.
import assert from "node:assert/strict";
import { belowVoters } from "../../../../components/common/contract/membership";
import { type EnsembleRecord, STAGES } from "../../../../components/common/contract/record";

export interface Disk {
  /** The founding that it belongs to. */
  epoch: number;
  /** How many writes it holds; absent while it is blank. */
  writes?: number;
  /** Names the writes that are missing, which only a comparison of digests shows. A copy has the same hole. */
  hole?: string;
  /** It does not load. */
  isDamaged?: boolean;
  /** The last repair that it was set aside for. */
  repaired?: number;
  tlsStage?: number;
  loginStage?: number;
  config?: { voters: readonly number[]; weightless?: readonly number[]; version: number };
}

/** No voter logs in to these, so they find no leader. */
export const unlistedIn = ({ voters, weightless = [] }: NonNullable<Disk["config"]>) =>
  belowVoters(voters).filter((ordinal) => !weightless.includes(ordinal));

export interface Server {
  readonly ordinal: number;
  readonly disk: Disk;
  readonly tlsStage: number;
  readonly loginStage: number;
  /** Whom it follows, or itself. */
  leader?: Server;
  lagging: boolean;
  /** Its Service was made again since it started. */
  hasMoved?: boolean;
  /** It runs, and takes part in nothing. */
  isWedged?: boolean;
  /** An old member, whose membership is in its zoo.cfg. */
  isStatic?: boolean;
}

/** A membership that no new member has led under. It is above a joiner's here only so that it elects. */
export const UNVERSIONED = 0.5;

const BLANK = { writes: undefined, config: undefined, isDamaged: false, hole: undefined };

export const isMajority = (count: number, of: readonly number[]) => count * 2 > of.length;

export class Servers {
  readonly running = new Set<Server>();
  acknowledged = 0;
  electionsAreHeld = false;
  /** The orders that have replaced the data, as they stood then. */
  readonly carriedOut = new Set<string>();

  get leaders() {
    return [...this.running].filter((server) => server.leader === server);
  }

  get leader() {
    return this.leaders[0];
  }

  get voters() {
    return this.leader?.disk.config?.voters ?? [];
  }

  isSynced(server?: Server) {
    return Boolean(server?.leader && server.leader === this.leader && server.disk.writes === server.leader.disk.writes);
  }

  syncedVoters() {
    return [...this.running].filter((server) => this.isSynced(server) && this.voters.includes(server.ordinal));
  }

  /** Starts a member as start.sh would, unless it has to wait. `backup` is what it can copy from a restore pod. */
  boot(
    ordinal: number,
    disk: Disk,
    record: EnsembleRecord,
    template: { hasCertificate: boolean; hasLogin: boolean },
    backup?: number,
  ): Server | "not founded" | undefined {
    const { epoch, founding, voters } = record;
    if (record.setAside?.member === ordinal && record.setAside.at > (disk.repaired ?? 0))
      Object.assign(disk, { ...BLANK, repaired: record.setAside.at });
    if (disk.isDamaged && disk.epoch >= epoch) return undefined;
    const hasLeft = voters.length > 0 && !voters.includes(ordinal);
    if (disk.epoch >= epoch && disk.writes !== undefined && disk.config?.voters.includes(ordinal) && !hasLeft) {
      // It starts from its own disk.
    } else if (disk.epoch < epoch && founding?.announced && founding.founder === ordinal) {
      if (founding.withdrawn && disk.epoch <= founding.previous!.epoch) return "not founded";
      const writes = founding.source ? backup : (disk.writes ?? (founding.order ? undefined : 0));
      if (writes === undefined) return undefined;
      assert.ok(
        [...this.running].every((other) => other.disk.epoch >= epoch),
        "founded while an older member still ran",
      );
      // Only the user's order may go back in time.
      if (founding.order) this.acknowledged = writes;
      // The founder's data is whole by the user's word.
      if (founding.order) disk.hole = undefined;
      if (founding.source) disk.isDamaged = false;
      if (founding.order) this.carriedOut.add(JSON.stringify(founding.order));
      Object.assign(disk, { epoch, writes, config: { voters: [ordinal], version: 1 } });
    } else if (record.adopting) {
      if (disk.epoch < epoch) Object.assign(disk, { ...BLANK, epoch });
      disk.config = { voters, version: UNVERSIONED };
    } else if (voters.some((voter) => voter !== ordinal)) {
      if (disk.epoch < epoch) Object.assign(disk, { epoch, writes: undefined, isDamaged: false });
      disk.config = { voters: voters.filter((voter) => voter !== ordinal), version: 0 };
    } else return undefined;
    if (epoch > 0) disk.tlsStage = STAGES.indexOf(record.tls);
    if (epoch > 0 && record.peerLogin) disk.loginStage = STAGES.indexOf(record.peerLogin);
    const tlsStage = template.hasCertificate ? disk.tlsStage! : 0;
    const server = {
      ordinal,
      disk,
      lagging: false,
      tlsStage,
      loginStage: template.hasLogin ? (disk.loginStage ?? 0) : 0,
    };
    for (const [what, stage] of [
      ["TLS", "tlsStage"],
      ["login", "loginStage"],
    ] as const) {
      const isSplit = [...this.running].some(
        (other) => other.disk.epoch === disk.epoch && Math.abs(other[stage] - server[stage]) > 1,
      );
      assert.ok(!isSplit, `members ran in ${what} stages that cannot talk to each other`);
    }
    this.running.add(server);
    return server;
  }

  stop(server?: Server) {
    if (!server) return;
    this.running.delete(server);
    const { leader } = server;
    const voters = leader?.disk.config?.voters ?? [];
    const rest = [...this.running].filter((other) => leader && other.leader === leader);
    const keepsQuorum =
      leader !== server && isMajority(rest.filter(({ ordinal }) => voters.includes(ordinal)).length, voters);
    if (!keepsQuorum) for (const other of rest) other.leader = undefined;
  }

  /** A looking server takes the newest membership it hears of, then follows a leader or tries to elect one. */
  advance(server: Server) {
    if (server.isWedged) return;
    if (server.leader) return this.follow(server, server.leader);
    // An old member that hears of a version starts its election again, for ever.
    const hasVersion = [...this.running].some(({ disk }) => disk.config!.version > UNVERSIONED);
    if (server.isStatic && hasVersion) return;
    const peers = [...this.running].filter(
      ({ disk, isWedged, isStatic, leader }) =>
        !isWedged && disk.epoch === server.disk.epoch && !(isStatic && hasVersion && !leader),
    );
    const heard = peers.filter(({ ordinal }) => server.disk.config?.voters.includes(ordinal));
    for (const { disk } of heard)
      if (disk.config!.version > server.disk.config!.version) server.disk.config = disk.config;
    const { voters, version } = server.disk.config!;
    const leader = peers.find((peer) => peer.leader === peer && voters.includes(peer.ordinal));
    if (leader && unlistedIn(leader.disk.config!).includes(server.ordinal)) return;
    if (leader) return this.follow(server, leader);
    const electors = peers.filter(
      ({ ordinal, disk, leader }) => !leader && voters.includes(ordinal) && disk.writes !== undefined,
    );
    if (
      this.electionsAreHeld ||
      version === 0 ||
      !isMajority(electors.length, voters) ||
      electors.some(({ disk }) => disk.config!.version > version)
    )
      return;
    const [winner] = electors.sort((a, b) => b.disk.writes! - a.disk.writes! || b.ordinal - a.ordinal) as [Server];
    winner.disk.config = version === UNVERSIONED && !winner.isStatic ? { voters, version: 1 } : server.disk.config;
    for (const elector of electors) this.follow(elector, winner);
  }

  private follow(server: Server, leader: Server) {
    if (server.leader && server.lagging) return;
    if (server.disk.writes === undefined) server.disk.hole = leader.disk.hole;
    Object.assign(server, { leader, lagging: false });
    Object.assign(server.disk, { writes: leader.disk.writes, config: (server.isStatic ? server : leader).disk.config });
  }

  private keepingUp() {
    return [...this.running].filter((server) => this.isSynced(server) && (!server.lagging || server === this.leader));
  }

  write() {
    const takers = this.keepingUp();
    if (!isMajority(takers.filter(({ ordinal }) => this.voters.includes(ordinal)).length, this.voters)) return;
    this.acknowledged = this.leader!.disk.writes! + 1;
    for (const { disk } of takers) disk.writes = this.acknowledged;
  }

  /** A write that needs a majority of the old voters and of the new. */
  reconfigure(voters: readonly number[]) {
    const [old, takers] = [this.leader!, this.keepingUp()];
    const agree = (set: readonly number[]) =>
      isMajority(takers.filter(({ ordinal }) => set.includes(ordinal)).length, set);
    if (!agree(voters) || !agree(this.voters)) return;
    const weightless = belowVoters(voters).filter((ordinal) => ordinal !== old.ordinal);
    const next = {
      writes: old.disk.writes! + 1,
      config: { voters, weightless, version: old.disk.config!.version + 1 },
    };
    for (const { disk } of takers) Object.assign(disk, next);
    if (voters.includes(old.ordinal)) return;
    for (const server of this.running) server.leader = undefined;
    const heir = takers.find(({ ordinal }) => voters.includes(ordinal))!;
    for (const server of takers) if (server !== old) this.follow(server, heir);
  }

  assertSafe() {
    assert.ok(this.leaders.length <= 1, "there were two leaders");
    assert.ok((this.leader?.disk.writes ?? Infinity) >= this.acknowledged, "an acknowledged write was lost");
  }
}
