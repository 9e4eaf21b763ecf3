// One life of an ensemble: a user's updates, with faults falling between and within the steward's steps.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import type { Goal, JobGoal } from "../../../../components/common/contract/goal";
import type { Order } from "../../../../components/common/contract/orders";
import { EMPTY_RECORD, updateBegins } from "../../../../components/common/contract/record";
import { TIMERS } from "../../../../components/common/contract/timers";
import type { membersThatDiffer } from "../../../../components/common/diagnosis/synced";
import { handOverFor } from "../../../../components/common/undo/owners";
import type { Observation } from "../../../../components/in-cluster/steward/plan/observation";
import { fail, type Step } from "../../../../components/in-cluster/steward/plan/step";
import { act } from "./act";
import { followAdvice } from "./advice";
import { Backups } from "./backups";
import { Cluster, EARLIER_RELEASE, hasDeadSidecar, isBad, ORDINALS } from "./cluster";
import { ail, makeHole, strike } from "./faults";
import { Judge } from "./judge";
import { Observer } from "./observer";
import { OldEnsemble } from "./old-ensemble";
import { RepairJudge, type Standing } from "./repair";
import type { Night, Script, Update } from "./script";
import { FOUNDINGS, StackFile, TIMEOUT_SECONDS } from "./stack-file";
import { Tenant } from "./tenant";

export interface Rules {
  readonly policy: (observation: Observation, goal: JobGoal) => Step;
  /** Whether deleting the record under Retain lets go of the claims. */
  readonly recordOrphans: boolean;
  readonly membersThatDiffer?: typeof membersThatDiffer;
  readonly handOverFor?: typeof handOverFor;
}

const MOST_STEPS = 1500;
const MOST_RED_UPDATES = 6;

const replacementIn = ({ orders }: Goal) =>
  orders.find(({ kind }) => kind === "replaceDisk") as (Order & { members: number[] }) | undefined;

export class Story {
  readonly log: string[] = [];
  readonly cluster = new Cluster();
  private readonly backups = new Backups(this.cluster);
  readonly file: StackFile;
  /** When each order to replace disks was first given. */
  private readonly ordered = new Map<string, number>();
  private current: Update & { began: number } = { began: 0 };
  private electionsHeldUntil = 0;
  private callInFlight?: () => void;
  /** Whether the ensemble was whole when this update began, and nothing has gone wrong since. */
  private isUntroubled = false;
  /** What the CronJob has. */
  private scheduled?: JobGoal;
  private standing: Standing = "unfinished";
  /** The StatefulSet in Pulumi's state. */
  private applied?: Cluster["statefulSet"];
  private seed = 0;
  private readonly tenant: Tenant;

  constructor(
    private readonly rules: Rules,
    file?: StackFile,
  ) {
    this.file = file ?? new StackFile(this.backups.nameFor);
    this.tenant = new Tenant(this.cluster, rules.handOverFor ?? handOverFor);
  }

  /** A whole number below `limit`, by the Lehmer generator. */
  private below(limit: number) {
    this.seed = (this.seed * 48271 + 11) % 2147483647;
    return this.seed % limit;
  }

  private chance(percent: number) {
    return this.below(100) < percent;
  }

  /** One second. */
  private tick() {
    const { cluster, file } = this;
    const { faults = [], began } = this.current;
    cluster.time++;
    for (const fault of faults.filter(({ at }) => began + at === cluster.time)) {
      const ordinal = fault.ordinal % Math.max(file.replicas, cluster.statefulSet?.replicas ?? 0);
      this.log.push(`${fault.kind} at ${ordinal}`);
      this.electionsHeldUntil = Math.max(
        this.electionsHeldUntil,
        strike(cluster, { ...fault, ordinal }, file.replicas),
      );
    }
    cluster.servers.electionsAreHeld = cluster.time < this.electionsHeldUntil;
    for (const ordinal of ORDINALS) {
      if (this.chance(35)) cluster.probe(ordinal);
      if (this.chance(70)) cluster.advance(ordinal);
    }
    for (const server of cluster.servers.running) server.lagging &&= this.chance(85);
    if (this.chance(50)) cluster.advanceHelpers();
    this.backups.tick();
    this.tenant.tick();
    cluster.servers.assertSafe();
    if (this.chance(60)) cluster.servers.write();
  }

  /** Ends with no step if the steward is killed. */
  private job(goal: JobGoal): Step | undefined {
    const { cluster } = this;
    const { blurred, killedAt = Infinity, haltedAt = Infinity, began } = this.current;
    const [observer, judge] = [new Observer(cluster, goal, this.rules.membersThatDiffer), new Judge(cluster, goal)];
    // The lease makes a new steward outwait the last one's call.
    this.tick();
    this.callInFlight?.();
    this.callInFlight = undefined;
    const repair = goal.run ? new RepairJudge(cluster, goal, this.standing) : undefined;
    const holder = { job: goal.run ?? goal.update, since: "", finished: false };
    if (!repair) cluster.record = { ...cluster.record, ...updateBegins(goal), holder };
    for (let steps = 0, waited = 0, awaited = ""; steps < MOST_STEPS; steps++) {
      this.tick();
      const isHalted = cluster.time > began + haltedAt;
      const seen = observer.observe(blurred && this.chance(10) ? this.below(goal.disks.length) : -1, isHalted);
      const step = this.rules.policy(Object.assign(seen, { isOverdue: waited >= TIMEOUT_SECONDS - 1 }), goal);
      if (step.do !== "wait" || step.why !== awaited) this.log.push(JSON.stringify(step));
      awaited = step.do === "wait" ? step.why : "";
      repair?.judge(step);
      judge.judge(step);
      this.backups.judge(step, goal);
      if (isHalted) judge.judgeHalted(step, this.isUntroubled);
      if (step.do === "finish" || step.do === "fail") return step;
      waited = step.do === "wait" ? waited + 1 : 0;
      if (step.do === "wait" && waited >= TIMEOUT_SECONDS) return fail(step.topic, `Waited for ${step.why}`);
      if (step.do !== "wait" && cluster.record.holder?.job !== holder.job) {
        cluster.record = {
          ...cluster.record,
          holder: { ...holder, finished: cluster.record.holder?.finished ?? true },
        };
        continue;
      }
      const call = () => step.do !== "wait" && act(cluster, step, seen);
      if (cluster.time > began + killedAt) return void (this.callInFlight = call);
      if (blurred && this.chance(30)) this.tick();
      call();
    }
    return undefined;
  }

  /** One run of the CronJob. */
  repair({ ailments = [], ...troubles }: Night = {}) {
    const { cluster, scheduled } = this;
    if (!scheduled) return;
    this.log.push(`REPAIR ${JSON.stringify(ailments)}`);
    this.current = { ...troubles, began: cluster.time };
    this.isUntroubled = false;
    for (const [kind, ordinal] of ailments) ail(cluster, kind, ordinal % scheduled.disks.length);
    this.job({ ...scheduled, run: `repair-${cluster.time}` });
  }

  /** Whatever leaves a quorum, and needs no change of spec, is repaired by repairs alone. */
  private leaveUnattended(night: Night) {
    const { cluster, file } = this;
    const faults = night.faults?.filter(({ kind }) => !["full disk", "backups fail", "store down"].includes(kind));
    this.repair({ ...night, faults });
    const isWhole = () =>
      ORDINALS.slice(0, file.replicas).every((ordinal) => {
        const [claim, server] = [cluster.claims[ordinal], cluster.pods[ordinal]?.server];
        return server?.leader && cluster.servers.voters.includes(ordinal) && !claim?.terminating && !server.disk.hole;
      });
    for (let runs = 0; !isWhole() && runs < 12; runs++) this.repair();
    const hasMajority = cluster.servers.leader && !/nothing tells which/.test(this.log.at(-1)!);
    assert.ok(isWhole() || !hasMajority || file.replicas < 3, "the repairs did not mend the ensemble");
  }

  private assertOrdersRan(goal: Goal) {
    const [replaceDisk, undo] = [replacementIn(goal), goal.orders.find(({ kind }) => kind === "undo")];
    const founding = goal.orders.find(({ kind }) => FOUNDINGS.includes(kind));
    const { claims, servers } = this.cluster;
    const since = this.ordered.get(replaceDisk?.key ?? "") ?? 0;
    const kept = replaceDisk?.members.filter((member) => (claims[member]?.born ?? Infinity) < since) ?? [];
    const skipped = [
      kept.length > 0 && replaceDisk,
      !servers.carriedOut.has(JSON.stringify(founding)) && founding,
      !this.cluster.undone.has(JSON.stringify(undo)) && undo,
    ];
    // The steward says so when an order means nothing to a new ensemble.
    const isMoot = (key: string) => this.log.some((line) => line.includes("nothing to do") && line.includes(key));
    assert.ok(
      skipped.every((order) => !order || isMoot(order.key)),
      "an order was skipped in silence",
    );
  }

  /** Without a refresh, Pulumi knows nothing of a rollback, and leaves a StatefulSet alone that the config has not changed. */
  private applyStatefulSet(refreshes = false) {
    const { cluster, file } = this;
    assert.ok(cluster.time >= cluster.deletionEnds, "Pulumi applied a StatefulSet that was being deleted");
    const wanted = { replicas: file.replicas, revision: file.template, deletesClaims: file.deleteDisks };
    if (refreshes || !cluster.statefulSet?.rollback || !isDeepStrictEqual(wanted, this.applied))
      cluster.statefulSet = this.applied = wanted;
  }

  /** One `pulumi up`. Returns nothing if it is green, and otherwise what the user reads. */
  update(troubles: Update = {}): string | undefined {
    const { cluster, file } = this;
    const { goal, template } = file;
    const update = file.newId();
    this.current = { ...troubles, began: cluster.time };
    this.isUntroubled &&=
      !troubles.faults?.length && !troubles.blurred && !troubles.holes && !isBad(template) && !hasDeadSidecar(template);
    const wasUntroubled = this.isUntroubled;
    const { key } = replacementIn(goal) ?? {};
    if (key && !this.ordered.has(key)) this.ordered.set(key, cluster.time);
    this.log.push(`UPDATE ${JSON.stringify({ ...file, lastIds: undefined, ids: undefined, made: undefined })}`);
    for (const phase of ["prepare", "converge"] as const) {
      const end = this.job({ ...goal, phase, update, timers: TIMERS });
      const isGreen = phase === "converge" && end?.do === "finish" && !end.paused;
      const holder = { job: update, since: "", finished: true };
      if (end) cluster.record = { ...cluster.record, holder, green: isGreen ? update : undefined };
      this.standing = end ? (isGreen ? "green" : "unfinished") : "killed";
      if (phase === "prepare" && end?.do === "finish" && troubles.nights) {
        const { current } = this;
        this.repair({ killedAt: 15 });
        this.current = current;
      }
      this.isUntroubled = wasUntroubled && end?.do === "finish";
      if (end?.do !== "finish") return end?.do === "fail" ? end.message : "The steward was stopped.";
      // A founding ends every vote.
      const leavers = ORDINALS.slice(file.replicas, cluster.statefulSet?.replicas ?? 0);
      const leaversVote = !cluster.record.founding && leavers.some((leaver) => cluster.servers.voters.includes(leaver));
      assert.ok(!leaversVote, "a voter's pod was removed");
      this.applyStatefulSet(troubles.refreshes);
    }
    this.tenant.apply(file.login);
    this.scheduled = { ...goal, phase: "repair", update, timers: TIMERS };
    this.assertOrdersRan(goal);
    assert.equal(cluster.statefulSet?.revision, template, "an update was green without its pod template");
    assert.ok(!file.bucket || cluster.proved.has(file.bucket), "an update was green with a bucket that was not proved");
    return undefined;
  }

  /** With no more faults, a user who follows the steward's advice gets a green update that meets the goal. */
  private mend() {
    const { cluster, file } = this;
    const { replicas } = file;
    cluster.backupsFail = cluster.storeIsDown = false;
    cluster.volumeReadyAt.fill(0);
    for (const claim of cluster.claims) if (claim) claim.tightAt = undefined;
    file.canary = undefined;
    if (isBad(file.revision) || hasDeadSidecar(file.revision)) file.revision = `good-${file.newId()}`;
    // An update names one cause, so each standing fault may take one of its own. No advice may be needed again and again.
    const told: string[] = [];
    for (let message: string | undefined; (message = this.update()) || file.replicas !== replicas;) {
      // The advice may have kept another size for a while. The green update that ends that is no further try.
      if (!message) {
        file.replicas = replicas;
        continue;
      }
      const isProgress = told.length < MOST_RED_UPDATES && told.filter((earlier) => earlier === message).length < 2;
      assert.ok(isProgress, `the update did not converge: ${[...told, message].join("\n")}`);
      told.push(message);
      followAdvice(cluster, file, message);
    }
    this.assertMeetsGoal();
    cluster.backup = cluster.servers.acknowledged;
    this.isUntroubled = true;
  }

  assertMeetsGoal() {
    const { cluster, file } = this;
    const wanted = ORDINALS.slice(0, file.replicas);
    assert.deepEqual(cluster.servers.voters, wanted);
    for (const ordinal of wanted) {
      const [pod, claim] = [cluster.pods[ordinal], cluster.claims[ordinal]];
      assert.deepEqual(
        [
          pod?.revision,
          pod?.server?.tlsStage,
          pod?.server?.loginStage,
          claim?.capacity,
          claim?.ownedByRecord,
          !claim?.data.hole,
        ],
        [file.template, file.tls ? 3 : 0, 3, `${file.gibibytes}Gi`, file.deleteDisks, true],
      );
    }
  }

  /** No empty ensemble may form, and the order that the steward names must work. */
  private loseMostDisks(troubles: Update, areDamaged: boolean) {
    const { cluster, file } = this;
    const member = this.below(file.replicas);
    for (const ordinal of ORDINALS.slice(0, file.replicas)) {
      cluster.stopServer(ordinal);
      const claim = cluster.claims[ordinal]!;
      if (ordinal !== member) claim.data = areDamaged ? { ...claim.data, isDamaged: true } : { epoch: 0 };
    }
    const advice = new RegExp(`recovery.fromMember: \\{id: <new id>, member: ${member}\\}`);
    this.repair();
    assert.match(this.log.at(-1)!, advice, "the repair did not name the survivor");
    assert.match(this.update() ?? "", advice, "the update did not name the survivor");
    file.founding = { id: file.newId(), text: "fromMember", member };
    this.update(troubles);
    this.mend();
  }

  live({ rounds, driver = "in use", pace, adopts, upgrades }: Script) {
    const { cluster, file } = this;
    if (adopts) [cluster.old, file.replicas, file.adopts] = [new OldEnsemble(cluster, adopts), adopts.replicas, true];
    [this.seed, cluster.driver] = [pace, driver];
    if (upgrades) {
      [file.replicas, file.revision] = [upgrades.replicas, EARLIER_RELEASE];
      assert.equal(this.update(), undefined);
      cluster.forgetLogins();
      cluster.backup = cluster.servers.acknowledged;
      file.revision = "upgraded";
    }
    for (const { updates, then, unattended } of rounds) {
      for (const update of updates) {
        for (const night of update.nights ?? []) this.repair(night);
        for (const member of cluster.old?.remains ? [] : (update.holes ?? []))
          makeHole(cluster, member % file.replicas);
        file.edit(update);
        this.update(update);
        if (!update.thenDestroy || file.deleteDisks || (adopts && cluster.record.done.length === 0)) continue;
        this.log.push("DESTROY");
        this.callInFlight = this.scheduled = undefined;
        this.isUntroubled = false;
        cluster.destroy(this.rules.recordOrphans);
      }
      this.mend();
      if (unattended) this.leaveUnattended(unattended);
      if (unattended && then) this.mend();
      if (then?.endsWith("most disks") && file.replicas >= 3)
        this.loseMostDisks(updates[0]!, then === "damage most disks");
      if (then) this.isUntroubled = false;
      if (then === "lose the record") [cluster.record, this.standing] = [EMPTY_RECORD, "unfinished"];
    }
  }
}
