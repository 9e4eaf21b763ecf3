// The loop: observe, pick one step, act.
import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Failure, type Topic } from "../../common/contract/failure";
import type { JobGoal } from "../../common/contract/goal";
import { heapMiBOf } from "../../common/contract/member";
import { memberHost, podName } from "../../common/contract/names";
import type { Report } from "../../common/contract/report";
import { MiB } from "../../common/values/quantity";
import { OPEN } from "../../common/zookeeper/acl";
import { halfDoneUndos, undoWarnings } from "../../orders/undo";
import type { Kube } from "../access/kube";
import type { Access } from "../access/members";
import { retry } from "../access/retry";
import type { Actor } from "./kubernetes/act";
import { balancerAddresses } from "./kubernetes/balancers";
import type { Journal } from "./kubernetes/journal";
import type { Lease } from "./kubernetes/lease";
import type { ClusterState, Observer } from "./kubernetes/observe";
import { nextStep } from "./next-step";
import { freeBackupVolume } from "./plan/backup";
import { rollbackWords } from "./plan/rollback";
import type { Step } from "./plan/step";
import { tenantsToClose, withClosed } from "./plan/tenants";
import { applyTenants, closeTenant } from "./tenants/apply";

/** A soak or an image pull may take minutes, and each look lists the namespace's claims. */
const QUIET = { afterSeconds: 20, pollMs: 1000 };

const DISTURBING: readonly Step["do"][] = ["restart", "stop", "startBackup", "startRestore"];

export interface Parts {
  readonly goal: JobGoal;
  readonly kube: Kube;
  readonly lease: Lease;
  readonly observer: Observer;
  readonly actor: Actor;
  readonly access: Access;
  readonly journal: Journal;
}

export class Steward {
  private readonly notes: string[] = [];
  private lastProgress = Date.now();
  private undoProgress?: string;

  /** `onUndoProgress` puts off the update's deadline, since an undo's work has no bound that the config could know. */
  constructor(
    private readonly parts: Parts,
    private readonly onUndoProgress?: () => void,
  ) {}

  private async giveUp(cluster: ClusterState, topic: Topic, message: string): Promise<never> {
    for (const step of freeBackupVolume(cluster.observation))
      await this.parts.actor.act(step, cluster).catch(console.log);
    const { observation } = cluster;
    throw new Failure(topic, [...rollbackWords(observation), message, ...halfDoneUndos(observation)].join("\n"));
  }

  private async wait(cluster: ClusterState, why: string, topic: Topic, isBounded = false): Promise<void> {
    const { goal, actor, journal } = this.parts;
    const { progress } = cluster.observation.undoPod ?? {};
    const hasAdvanced = progress !== undefined && progress !== this.undoProgress;
    if (hasAdvanced) {
      [this.undoProgress, this.lastProgress] = [progress, Date.now()];
      this.onUndoProgress?.();
    }
    if (isBounded) this.lastProgress = Date.now();
    else if (cluster.observation.isOverdue && !hasAdvanced) {
      return this.giveUp(cluster, topic, `Waited ${goal.timeoutSeconds} s (rollout.timeoutSeconds) for ${why}.`);
    }
    await journal.waiting(why, hasAdvanced);
    await actor.nudge(cluster);
    await pause(cluster.observation.quietSeconds > QUIET.afterSeconds ? QUIET.pollMs : goal.timers.pollMs);
  }

  /** Through a member's name, as a client would. */
  private async proveWrite(cluster: ClusterState, isPaused: boolean): Promise<Report["nodeAddresses"]> {
    const { goal, access, actor, journal } = this.parts;
    const { pods, statefulSet, observation } = cluster;
    const { record } = observation;
    const { epoch, sweeps = {}, quotas = {} } = record;
    // While a roll is paused, the members' heaps may differ, and a pod that is recreated takes the template's.
    const members = goal.disks.map((_, ordinal) => pods.get(podName(goal, ordinal)));
    const heapBytes = Math.min(...[...members, statefulSet?.spec?.template].map(heapMiBOf).filter(Boolean)) * MiB;
    await access.asAdmin(access.withLogin(pods.get(podName(goal, 0)), memberHost(goal, 0)), async (session) => {
      // First, since it also makes a local session one that any leader knows.
      await session.create(`/zookeeper/steward-${randomUUID()}`, Buffer.alloc(0), OPEN, "ephemeral");
      const warn = (warning: string): unknown => this.notes.includes(warning) || this.notes.push(warning);
      const removed = tenantsToClose(record, goal.tenants);
      for (const tenant of removed) await closeTenant(session, tenant);
      const occasion = `${epoch} ${goal.reconciledAt ?? ""}`;
      const applied = await applyTenants(session, goal.tenants, occasion, sweeps, { heapBytes, warn });
      if (removed.length > 0 || !isDeepStrictEqual(applied, { sweeps, quotas }))
        await actor.act({ do: "writeRecord", change: { ...applied, tenants: withClosed(record, removed) } }, cluster);
    });
    await journal.step(`The ensemble ${isPaused ? "is paused by rollout.canary," : "meets its spec"} and takes writes`);
    return members.map((pod) => pod?.status?.hostIP ?? "");
  }

  private async turn(): Promise<Report | undefined> {
    const { goal, kube, lease, observer, actor, journal } = this.parts;
    const seen = await observer.observe();
    const isOverdue = Date.now() - this.lastProgress > goal.timeoutSeconds * 1000;
    const cluster = { ...seen, observation: { ...seen.observation, isOverdue } };
    lease.check(cluster.observation.record);
    journal.follow(cluster);
    // First, since a policy may refuse any other change to a claim that lacks a label.
    if (await actor.labelClaims(cluster)) return undefined;
    if (await actor.widenServices(cluster)) return undefined;
    // The history is no reason to stop.
    if (goal.phase === "converge")
      await observer.revisions.label(goal, cluster.observation.statefulSet?.revision).catch(console.log);
    const step = nextStep(cluster.observation, goal);
    if (step.do === "fail") return this.giveUp(cluster, step.topic, step.message);
    if (step.do === "finish") {
      const balancers = goal.phase === "converge" ? await balancerAddresses(kube, goal) : [];
      if (typeof balancers === "string")
        return void (await this.wait(cluster, balancers, "a-balancer-gets-no-address"));
      const nodeAddresses = goal.phase === "converge" ? await this.proveWrite(cluster, Boolean(step.paused)) : [];
      const { done, orders } = cluster.observation.record;
      const ran = Object.fromEntries(done.map((key) => [key, orders?.[key] ?? ""]));
      const undos = goal.phase === "converge" ? undoWarnings(cluster.observation, goal) : [];
      const notes = [...this.notes, ...undos, ...(step.note ? [step.note] : [])];
      return {
        nodeAddresses,
        balancers,
        notes,
        ran,
        paused: step.paused,
        existing: step.existing,
        steps: journal.steps,
      };
    }
    if (step.do === "wait") {
      await this.wait(cluster, step.why, step.topic, step.bounded);
      return undefined;
    }
    if (DISTURBING.includes(step.do)) await journal.howToHalt();
    if (step.why) await journal.step(step.why);
    await actor.act(step, cluster);
    if (step.do === "writeRecord" && step.note) this.notes.push(step.note);
    this.lastProgress = Date.now();
    return undefined;
  }

  async work(): Promise<Report> {
    for (;;) {
      const report = await retry(this.parts.goal.timeoutSeconds, () => this.turn());
      if (report) return report;
    }
  }
}
