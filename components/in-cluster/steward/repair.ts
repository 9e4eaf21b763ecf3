// The loop of a repair. It only looks, and takes the lease once there is something to change.
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../common/contract/failure";
import { WATCH_SECONDS, workSeconds } from "../../common/contract/repair";
import { type Finding, withRunbook } from "../../common/findings/vitals";
import { retry } from "../access/retry";
import { nextStep } from "./next-step";
import type { Parts } from "./update";

const POLL_MS = 500;

/** The next look shows who has the record now. */
function unlessTakenOver(error: unknown): void {
  if (!(error instanceof Failure && error.topic === "the-steward-stops-early")) throw error;
}

export class Repairer {
  private hasLease = false;
  private isAtWork = false;
  private lastProgress = Date.now();

  constructor(
    private readonly parts: Omit<Parts, "access">,
    private readonly examine: () => Promise<Finding[]>,
  ) {}

  /** Reports the findings before a cure can hide their cause. A failure to examine must not hold the cure up. */
  private async warn(): Promise<void> {
    const { goal, observer, journal } = this.parts;
    // An Event needs the StatefulSet's uid.
    journal.follow(await retry(goal.timeoutSeconds, () => observer.observe()));
    for (const finding of (await this.examine().catch(console.log)) ?? []) await journal.finding(withRunbook(finding));
  }

  /** Resolves to whether the run is over. */
  private async turn(): Promise<boolean> {
    const { goal, kube, lease, observer, actor, journal } = this.parts;
    const { run = "", timeoutSeconds } = goal;
    const cluster = await observer.observe();
    const { holder, repairs } = cluster.observation.record;
    journal.follow(cluster);
    this.hasLease &&= holder?.job === run;
    if (!this.isAtWork && repairs?.some((repair) => repair.run === run)) {
      await kube.patch("jobs", run, { spec: { activeDeadlineSeconds: workSeconds(timeoutSeconds) } });
      this.isAtWork = true;
    }
    if (this.hasLease) await actor.widenServices(cluster).catch(unlessTakenOver);
    const step = nextStep(cluster.observation, goal);
    if (step.do === "finish") return true;
    if (step.do === "fail") throw new Failure(step.topic, step.message);
    if (step.do === "wait") {
      const limit = Math.min(timeoutSeconds, this.isAtWork ? Infinity : WATCH_SECONDS - 120);
      if (Date.now() - this.lastProgress > limit * 1000)
        throw new Failure(step.topic, `Waited ${limit} s for ${step.why}.`);
      if (this.isAtWork) await journal.waiting(step.why);
      await pause(POLL_MS);
    } else if (this.hasLease) {
      if (step.why) await journal.step(step.why);
      await actor.act(step, cluster).catch(unlessTakenOver);
      this.lastProgress = Date.now();
    } else {
      await lease.borrow(cluster.record);
      this.hasLease = true;
    }
    return false;
  }

  async work(): Promise<void> {
    await this.warn();
    while (!(await retry(this.parts.goal.timeoutSeconds, () => this.turn())));
  }
}
