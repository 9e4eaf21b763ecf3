// One seeded life of an ensemble: a user's updates, with faults falling between the steward's steps.
import assert from "node:assert/strict";
import type { Goal, Run } from "../../../../components/steward/goal";
import type { Observation } from "../../../../components/steward/observation";
import type { Step } from "../../../../components/steward/plan/step";
import { EMPTY_RECORD } from "../../../../components/steward/record";
import { Cluster, ORDINALS } from "./cluster";
import { isMajority } from "./servers";

export type Policy = (observation: Observation, run: Run) => Step;

const TLS = { secretName: "tls", names: [], issued: false };
const MOST_STEPS = 1500;
const TIMEOUT_STEPS = 60;

export class Story {
  readonly cluster = new Cluster();
  readonly log: (string | Step)[] = [];
  private revision = "first";
  private ids = 0;
  private goal: Goal = {
    ...{ name: "zk", namespace: "ns", clusterDomain: "local", deleteDisksWithStack: false },
    ...{ disks: [], minReadySeconds: 0, timeoutSeconds: 600, tenants: [] },
  };

  constructor(
    private seed: number,
    private readonly policy: Policy,
  ) {}

  /** A whole number below `limit`, by the Lehmer generator. */
  private below(limit: number) {
    this.seed = (this.seed * 48271 + 11) % 2147483647;
    return this.seed % limit;
  }

  private chance(percent: number) {
    return this.below(1000) < percent * 10;
  }

  private get template() {
    return this.revision + (this.goal.tls ? `-certificate-${this.goal.tls.enabled}` : "");
  }

  private changeGoal() {
    const { goal, cluster } = this;
    const replicas =
      goal.disks.length === 0 || this.chance(40) ? 1 + this.below(this.chance(70) ? 5 : 9) : goal.disks.length;
    const size = `${parseInt(goal.disks[0]?.size ?? "1") + Number(this.chance(10))}Gi`;
    const backup = this.chance(10) ? { beforeUpdates: this.chance(70) } : goal.backup;
    const restores = backup && cluster.backup !== undefined && this.chance(15);
    if (this.chance(40)) this.revision = `${this.chance(20) ? "bad" : "good"}-${this.ids++}`;
    this.goal = {
      ...goal,
      backup,
      disks: Array.from({ length: replicas }, () => ({ size })),
      deleteDisksWithStack: this.chance(20),
      canary: this.chance(15) ? this.below(3) : undefined,
      tls: this.chance(12) ? { ...TLS, enabled: !goal.tls?.enabled } : goal.tls,
      replaceDisk:
        replicas > 1 && this.chance(20)
          ? { key: `disk-${this.ids++}`, members: [this.below(replicas), this.below(replicas)] }
          : undefined,
      founding: restores ? { kind: "restore", key: `restore-${this.ids++}`, backup: "latest" } : undefined,
    };
  }

  /** Whether the ensemble could lose this disk and still elect a leader that has every write. */
  private canSpare(ordinal: number) {
    const { servers, claims, record } = this.cluster;
    const holders = servers
      .syncedVoters()
      .filter((server) => server.ordinal !== ordinal && !claims[server.ordinal]?.terminating);
    return !record.founding && isMajority(holders.length, servers.voters);
  }

  private fault() {
    const { cluster } = this;
    const ordinal = this.below(this.goal.disks.length);
    const [pod, claim] = [cluster.pods[ordinal], cluster.claims[ordinal]];
    const kind = this.below(10);
    this.log.push(`fault ${kind} at ${ordinal}`);
    if (kind < 3) cluster.stopServer(ordinal);
    else if (kind < 5 && pod) pod.terminating = true;
    else if (kind < 7 && pod?.server) pod.server.lagging = true;
    else if (kind === 7 && claim && this.canSpare(ordinal)) {
      cluster.stopServer(ordinal);
      claim.data = { epoch: 0 };
    } else if (kind === 8 && claim && this.goal.disks.length > 1 && this.canSpare(ordinal)) claim.terminating = true;
    else if (kind === 9) cluster.backupsFail = !cluster.backupsFail;
  }

  private tick(faulty: boolean) {
    const { cluster } = this;
    cluster.time++;
    if (faulty && this.chance(6)) this.fault();
    for (const ordinal of ORDINALS) if (this.chance(faulty ? 50 : 90)) cluster.advance(ordinal);
    for (const server of cluster.servers.running) server.lagging &&= faulty && this.chance(85);
    if (this.chance(50)) cluster.advanceHelpers();
    cluster.servers.assertSafe();
    if (this.chance(60)) cluster.servers.write();
  }

  private job(phase: Run["phase"], update: string, faulty: boolean): Step | undefined {
    const run = { ...this.goal, phase, update };
    this.cluster.stewardBorn = ++this.cluster.time;
    for (let steps = 0, waited = 0; steps < MOST_STEPS && waited < TIMEOUT_STEPS; steps++) {
      this.tick(faulty);
      if (faulty && this.chance(1)) return undefined;
      const step = this.policy(this.cluster.observe(run), run);
      if (step.do !== "wait" || waited === 0) this.log.push(step);
      if (step.do === "finish" || step.do === "fail") return step;
      waited = step.do === "wait" ? waited + 1 : 0;
      if (step.do !== "wait") this.cluster.act(step, run);
    }
    return undefined;
  }

  /** One `pulumi up`. A steward that is killed or times out ends it with no step. */
  private update(faulty: boolean) {
    const { cluster, goal } = this;
    const update = `update-${this.ids++}`;
    this.log.push(`${update}: ${this.template} ${JSON.stringify({ ...goal, disks: goal.disks.length })}`);
    const prepared = this.job("prepare", update, faulty);
    if (prepared?.do !== "finish") return prepared;
    const leaversVote = cluster.servers.voters.some((voter) => voter >= goal.disks.length);
    assert.ok(!leaversVote || goal.founding, "a voter's pod was removed");
    cluster.statefulSet = { replicas: goal.disks.length, revision: this.template };
    return this.job("converge", update, faulty);
  }

  /** With no more faults, a user who follows the steward's advice gets a green update that meets the goal. */
  private mend() {
    const { cluster } = this;
    cluster.backupsFail = false;
    if (this.revision.includes("bad")) this.revision = `good-${this.ids++}`;
    const goal = (this.goal = { ...this.goal, canary: undefined });
    if (this.update(false)?.do !== "finish") {
      // Members are repaired first, at the size they have.
      const replicas = Math.max(goal.disks.length, cluster.statefulSet?.replicas ?? 0);
      this.goal = { ...goal, disks: Array.from({ length: replicas }, () => goal.disks[0]!) };
      assert.equal(this.update(false)?.do, "finish", "the ensemble was not repaired");
      this.goal = goal;
      assert.equal(this.update(false)?.do, "finish", "the update did not converge");
    }
    const wanted = ORDINALS.slice(0, goal.disks.length);
    assert.deepEqual(cluster.servers.voters, wanted);
    for (const ordinal of wanted) {
      assert.equal(cluster.pods[ordinal]?.revision, this.template);
      assert.equal(cluster.pods[ordinal]?.server?.tlsStage, goal.tls?.enabled ? 3 : 0);
      assert.equal(cluster.claims[ordinal]?.capacity, goal.disks[0]?.size);
    }
    cluster.backup = cluster.servers.acknowledged;
  }

  /** Most disks are wiped. No empty ensemble may form, and the order that the steward names must work. */
  private disaster() {
    const { cluster, goal } = this;
    const survivor = this.below(goal.disks.length);
    for (const ordinal of goal.disks.keys()) {
      cluster.stopServer(ordinal);
      if (ordinal !== survivor) cluster.claims[ordinal]!.data = { epoch: 0 };
    }
    const step = this.update(false);
    assert.match(
      step?.do === "fail" ? step.message : "",
      new RegExp(`recovery.fromMember: \\{id: <new id>, member: ${survivor}\\}`),
    );
    this.goal = { ...goal, founding: { kind: "fromMember", key: `rebuild-${this.ids++}`, member: survivor } };
    this.update(true);
    this.mend();
  }

  live(rounds: number) {
    for (let round = 0; round < rounds; round++) {
      do {
        this.changeGoal();
        this.update(true);
      } while (this.chance(40));
      this.mend();
      if (this.goal.disks.length >= 3 && this.chance(10)) this.disaster();
      // As after a destroy under Retain, or a kubectl delete.
      if (this.chance(10)) this.cluster.record = EMPTY_RECORD;
    }
  }
}
