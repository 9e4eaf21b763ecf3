// A model of an ensemble that something else made. Its log is in its containers, so a member that stops loses its writes.
import assert from "node:assert/strict";
import type { JobGoal } from "../../../../components/common/contract/goal";
import type { OldEnsemble as Seen, OldServer } from "../../../../components/in-cluster/steward/plan/old-ensemble";
import type { Step } from "../../../../components/in-cluster/steward/plan/step";
import { type Cluster, ORDINALS } from "./cluster";
import { isMajority, UNVERSIONED } from "./servers";

export interface Layout {
  readonly replicas: number;
  /** Other claims than ours, and other labels. */
  readonly isChart: boolean;
}

/** What the checks let pass. */
export function suitedServer(ordinal: number, { replicas, isChart }: Layout): OldServer {
  const lines = ORDINALS.slice(0, replicas).map((other) => [`server.${other + 1}`, `zk-${other}.zk:2888:3888`]);
  const name = `${isChart ? "data" : "zookeeper-data"}-zk-${ordinal}`;
  return {
    id: `${ordinal + 1}`,
    version: "3.9.6",
    settings: { clientPort: "2181", dataDir: "/data", tickTime: "2000", ...(Object.fromEntries(lines) as object) },
    claim: { name, size: "1Gi", storageClass: "standard", freeBytes: 2 ** 29, snapshotBytes: 1000 },
  };
}

export class OldEnsemble {
  private readonly voters: number[];
  private readonly labelled = new Set<string>();
  private services: string[];
  private budgets = ["zk-pdb"];
  /** Whether the steward has decided to stop a member, and has not looked since. */
  private isAboutToStop = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly layout: Layout,
  ) {
    this.voters = ORDINALS.slice(0, layout.replicas);
    this.services = layout.isChart ? ["zk"] : [];
    cluster.statefulSet = {
      replicas: layout.replicas,
      revision: "old",
      deletesClaims: false,
      isForeign: true,
      serviceName: "zk",
    };
    for (const ordinal of layout.isChart ? [] : this.voters)
      cluster.claims[ordinal] = cluster.newClaim({ capacity: "1Gi" });
    for (let moves = 0; moves < 3; moves++) for (const ordinal of this.voters) this.advance(ordinal);
  }

  get remains() {
    return this.cluster.pods.some((pod) => pod?.isForeign);
  }

  /** No fault takes a second member's data while one is losing its own. */
  mayBreak(ordinal: number) {
    const { servers, pods } = this.cluster;
    const others = servers.syncedVoters().filter((server) => server.ordinal !== ordinal);
    return !this.isAboutToStop && !pods.some((pod) => pod?.terminating) && isMajority(others.length, this.voters);
  }

  /** Returns whether the move was its to make. */
  advance(ordinal: number) {
    const { cluster, voters } = this;
    const { pods, servers, statefulSet } = cluster;
    const pod = pods[ordinal];
    if (!pod && statefulSet?.isForeign && voters.includes(ordinal))
      pods[ordinal] = { ...cluster.newPod(), isForeign: true, scheduled: true };
    // The controller stops at a pod whose volumes it cannot change.
    else if (!pod) return this.layout.isChart && pods.slice(0, ordinal).some((other) => other?.isForeign);
    else if (!pod.isForeign || pod.terminating) return false;
    else if (pod.server) servers.advance(pod.server);
    else if (cluster.time >= pod.frozenUntil) {
      const disk = { epoch: 1, writes: 0, config: { voters, version: UNVERSIONED } };
      servers.running.add((pod.server = { ordinal, disk, tlsStage: 0, loginStage: 0, lagging: false, isStatic: true }));
    }
    return true;
  }

  private get unlabelled() {
    const { pods } = this.cluster;
    return this.voters.filter((at) => this.layout.isChart && pods[at]?.isForeign && !this.labelled.has(pods[at].uid));
  }

  observe(): Seen {
    const { statefulSet, pods } = this.cluster;
    return {
      statefulSet: statefulSet?.isForeign ? { uid: "old", terminating: false } : undefined,
      servers: this.voters.map((ordinal) => (pods[ordinal] ? suitedServer(ordinal, this.layout) : "it is not running")),
      sameNamedServices: [],
      unlabelled: this.unlabelled,
      services: this.services,
      budgets: this.budgets,
    };
  }

  judge(step: Step, { update, backup }: JobGoal) {
    const { servers, pods, record, statefulSet, backupsFail } = this.cluster;
    const stopsPod = step.do === "restart" || step.do === "stop";
    this.isAboutToStop = stopsPod;
    if (!this.remains) return;
    const changes = !["wait", "fail", "writeRecord"].includes(step.do);
    assert.ok(!changes || record.adopting, "something was changed before the checks had passed");
    assert.ok(!/^(setVoters|stampClaim|ownClaim|deleteClaim)$/.test(step.do), "the way back was shut too soon");
    assert.ok(step.do !== "redirectService" || this.unlabelled.length === 0, "a Service lost an old member");
    const isInTheWay = statefulSet?.isForeign || this.budgets.length + this.services.length > 0;
    assert.ok(step.do !== "finish" || !isInTheWay, "Pulumi was left to create what exists");
    const isSpent = this.voters.some((ordinal) => !this.cluster.isReady(ordinal));
    assert.ok(step.do !== "stop" || isSpent, "a pod was deleted that could have been evicted");
    if (!stopsPod || !pods[step.member]?.isForeign) return;
    const others = servers
      .syncedVoters()
      .filter(({ ordinal }) => ordinal !== step.member && !pods[ordinal]?.terminating);
    assert.ok(
      isMajority(others.length, this.voters),
      "an old member was stopped while the others were no synced majority",
    );
    assert.ok(record.backedUp === update || backupsFail || !backup, "an old member was stopped before the backup");
    const isLast = pods.filter((pod) => pod?.isForeign).length === 1;
    assert.ok(servers.leader?.ordinal !== step.member || isLast, "the old leader did not go last");
  }

  act(step: Step) {
    const { cluster } = this;
    if (step.do === "labelPod") this.labelled.add(cluster.pods[step.member]?.uid ?? "");
    if (step.do === "createPod") cluster.pods[step.member] ??= cluster.newPod();
    if (step.do === "redirectService") this.services = [];
    if (step.do === "deleteBudget") this.budgets = [];
    if (step.do === "orphanPods" && cluster.statefulSet?.isForeign) cluster.statefulSet = undefined;
  }
}
