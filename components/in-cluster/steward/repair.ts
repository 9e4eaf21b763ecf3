// What a run of the repair CronJob adds to the steward's loop. It only observes, until it has something to change.
// Only then does it take the record, and it gives way to any update that takes the record back.
import { TakenOver } from "../../common/contract/failure";
import { WATCH_SECONDS, workSeconds } from "../../common/contract/repair";
import { type Finding, withRunbook } from "../../common/findings/vitals";
import { retry } from "../access/retry";
import type { ClusterState } from "./kubernetes/cluster-state";
import { type Parts, type Run, work } from "./loop";
import type { Action, Wait } from "./plan/step";

/** A run that only observes ends this long before its Job's deadline, so that it can still say why. */
const MARGIN_SECONDS = 120;

class RepairRun implements Run<undefined> {
  readonly pollMs = 500;
  private hasLease = false;
  private isRepairing = false;

  constructor(private readonly parts: Parts) {}

  get limitSeconds(): number {
    return Math.min(this.parts.goal.timeoutSeconds, this.isRepairing ? Infinity : WATCH_SECONDS - MARGIN_SECONDS);
  }

  async beforeStep(cluster: ClusterState): Promise<boolean> {
    const { goal, kube, actor } = this.parts;
    const { run = "", timeoutSeconds } = goal;
    const { holder, repairs } = cluster.observation.record;
    this.hasLease &&= holder?.job === run;
    if (!this.isRepairing && repairs?.some((repair) => repair.run === run)) {
      await kube.patch("jobs", run, { spec: { activeDeadlineSeconds: workSeconds(timeoutSeconds) } });
      this.isRepairing = true;
    }
    if (this.hasLease) await actor.widenServices(cluster);
    return false;
  }

  /**
   * A step that was picked without the lease may be out of date by the time the lease is held, so it is picked again.
   */
  async mayAct(_step: Action, cluster: ClusterState): Promise<boolean> {
    if (this.hasLease) return true;
    await this.parts.lease.borrow(cluster.record);
    this.hasLease = true;
    return false;
  }

  async whileWaiting({ why }: Wait): Promise<void> {
    if (this.isRepairing) await this.parts.journal.waiting(why);
  }

  finish(): Promise<{ result: undefined }> {
    return Promise.resolve({ result: undefined });
  }

  beforeFailing(message: string): Promise<string> {
    return Promise.resolve(message);
  }
}

/**
 * It reports the findings first, because a repair may hide their cause. A failure to get them does not hold the repair
 * up.
 */
export async function runRepair(parts: Parts, examine: () => Promise<Finding[]>): Promise<void> {
  const { goal, observer, journal } = parts;
  // An Event needs the StatefulSet's uid, which the journal takes from an observation.
  journal.follow(await retry(goal.timeoutSeconds, () => observer.observe()));
  for (const finding of (await examine().catch(console.log)) ?? []) await journal.finding(withRunbook(finding));
  for (const run = new RepairRun(parts); ;) {
    try {
      return await work(parts, run);
    } catch (error) {
      // The next observation shows who holds the record now.
      if (!(error instanceof TakenOver)) throw error;
    }
  }
}
