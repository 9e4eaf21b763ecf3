// The steward's loop, for an update and a repair alike: observe, let `nextStep` pick one step, carry it out, and start
// over. The loop keeps nothing in memory that matters, so the steward can be killed at any point.
import { setTimeout as pause } from "node:timers/promises";
import { Failure, Halted } from "../../common/contract/failure";
import type { JobGoal } from "../../common/contract/goal";
import { Kube } from "../access/kube";
import { retry } from "../access/retry";
import { Actor } from "./kubernetes/act";
import type { ClusterState } from "./kubernetes/cluster-state";
import { Journal } from "./kubernetes/journal";
import { Lease } from "./kubernetes/lease";
import { Observer } from "./kubernetes/observe";
import { nextStep } from "./next-step";
import { type Action, type Fail, fail, type Finish, type Wait } from "./plan/step";

/**
 * While nothing has changed for this long, the steward looks less often. Each look lists all claims in the namespace.
 */
const QUIET = { afterSeconds: 20, pollMs: 1000 };

export interface Parts {
  readonly goal: JobGoal;
  readonly kube: Kube;
  readonly lease: Lease;
  readonly observer: Observer;
  readonly actor: Actor;
  readonly journal: Journal;
}

/** All that differs between an update and a repair. */
export interface Run<Result> {
  /** How long the run may wait without progress. */
  readonly limitSeconds: number;
  readonly pollMs: number;
  /** Runs after each observation. It resolves to true if it has changed something, and the loop then observes again. */
  beforeStep(cluster: ClusterState): Promise<boolean>;
  /** Resolves to false if the step must not be carried out yet. */
  mayAct(step: Action, cluster: ClusterState): Promise<boolean>;
  /** `hasAdvanced` is true if a helper pod has reported new progress. */
  whileWaiting(step: Wait, cluster: ClusterState, hasAdvanced: boolean): Promise<void>;
  /** `notes` are the warnings of the steps so far. The run may still have something to wait for. */
  finish(step: Finish, cluster: ClusterState, notes: readonly string[]): Promise<{ result: Result } | Wait>;
  /** Cleans up after a failure, and resolves to the whole message for the user. */
  beforeFailing(message: string, cluster: ClusterState): Promise<string>;
}

class Loop<Result> {
  private readonly notes: string[] = [];
  private lastProgress = Date.now();
  private helperProgress = "";

  constructor(
    private readonly parts: Parts,
    private readonly run: Run<Result>,
  ) {}

  private async giveUp({ topic, message, isHalt }: Fail, cluster: ClusterState): Promise<never> {
    throw new (isHalt ? Halted : Failure)(topic, await this.run.beforeFailing(message, cluster));
  }

  private async wait(step: Wait, cluster: ClusterState): Promise<undefined> {
    const { run } = this;
    const { helpers, isOverdue, quietSeconds } = cluster.observation;
    const progress = Object.values(helpers)
      .flatMap((pod) => pod?.progress ?? [])
      .join();
    const hasAdvanced = progress !== "" && progress !== this.helperProgress;
    if (hasAdvanced) this.helperProgress = progress;
    if (hasAdvanced || step.bounded) this.lastProgress = Date.now();
    else if (isOverdue) {
      const key = run.limitSeconds === this.parts.goal.timeoutSeconds ? " (rollout.timeoutSeconds)" : "";
      return this.giveUp(fail(step.topic, `Waited ${run.limitSeconds} s${key} for ${step.why}.`), cluster);
    }
    await run.whileWaiting(step, cluster, hasAdvanced);
    return pause(quietSeconds > QUIET.afterSeconds ? QUIET.pollMs : run.pollMs, undefined);
  }

  private async act(step: Action, cluster: ClusterState): Promise<undefined> {
    if (!(await this.run.mayAct(step, cluster))) return;
    if (step.why) await this.parts.journal.step(step.why);
    await this.parts.actor.act(step, cluster);
    if (step.do === "writeRecord" && step.note) this.notes.push(step.note);
    this.lastProgress = Date.now();
  }

  /** Resolves to a result once the run is over. */
  async turn(): Promise<{ result: Result } | undefined> {
    const { goal, observer, journal } = this.parts;
    const seen = await observer.observe();
    const isOverdue = Date.now() - this.lastProgress > this.run.limitSeconds * 1000;
    const cluster = { ...seen, observation: { ...seen.observation, isOverdue } };
    journal.follow(cluster);
    if (await this.run.beforeStep(cluster)) return undefined;
    const step = nextStep(cluster.observation, goal);
    if (step.do === "fail") return this.giveUp(step, cluster);
    if (step.do === "wait") return this.wait(step, cluster);
    if (step.do !== "finish") return this.act(step, cluster);
    const end = await this.run.finish(step, cluster, this.notes);
    return "result" in end ? end : this.wait(end, cluster);
  }
}

export async function work<Result>(parts: Parts, run: Run<Result>): Promise<Result> {
  const loop = new Loop(parts, run);
  for (;;) {
    const end = await retry(parts.goal.timeoutSeconds, () => loop.turn());
    if (end) return end.result;
  }
}
