// Tells the user each step: in the Job's log, as an Event on the StatefulSet, and at the end in the report.
import type { JobGoal } from "../../../common/contract/goal";
import { instanceLabels, JOB_KEY } from "../../../common/contract/names";
import { EVENT_REASONS } from "../../../common/contract/report";
import type { Kube } from "../../access/kube";
import type { ClusterState } from "./cluster-state";

/** A wait gets an Event only once it has lasted this long. */
const LONG_WAIT_MS = 5000;

export class Journal {
  private last = { message: "", since: 0, isTold: false };
  private hasToldHowToHalt = false;
  private statefulSetUid?: string;
  /** The steps so far, by the names of their Events. */
  readonly steps: Record<string, string> = {};
  /** Whether the StatefulSet has a new template that not every member has run yet. */
  isMidRoll = false;

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly job: string,
  ) {}

  follow({ statefulSet, observation }: ClusterState): void {
    this.statefulSetUid = statefulSet?.metadata?.uid;
    const { currentRevision } = observation.record;
    const isNew = currentRevision !== undefined && currentRevision !== statefulSet?.status?.updateRevision;
    this.isMidRoll = !this.goal.run && isNew && !observation.statefulSet?.rollback;
  }

  private log(message: string): boolean {
    if (message === this.last.message) return false;
    this.last = { message, since: Date.now(), isTold: false };
    console.log(new Date().toISOString(), message);
    return true;
  }

  private async tell(reason: string, message: string, type = "Normal"): Promise<string> {
    const { name, namespace } = this.goal;
    const time = new Date().toISOString();
    const event = {
      metadata: {
        name: `${name}.${process.hrtime.bigint().toString(16)}`,
        labels: { ...this.goal.labels, ...instanceLabels(this.goal), [JOB_KEY]: this.job },
        annotations: this.goal.annotations,
      },
      involvedObject: { apiVersion: "apps/v1", kind: "StatefulSet", name, namespace, uid: this.statefulSetUid },
      source: { component: "zookeeper-steward" },
      firstTimestamp: time,
      lastTimestamp: time,
      reason: this.goal.run && reason !== EVENT_REASONS.finding ? EVENT_REASONS.repair : reason,
      type,
      message,
    };
    // The log has the step too, so a lost Event is no reason to stop.
    await this.kube.create("events", event).catch(() => undefined);
    return event.metadata.name;
  }

  /** A helper's progress gets its Event at once, because its text changes too often ever to become a long wait. */
  async waiting(why: string, isProgress = false): Promise<void> {
    this.log(`Waiting for ${why}`);
    if (this.last.isTold || (!isProgress && Date.now() - this.last.since < LONG_WAIT_MS)) return;
    this.last.isTold = true;
    await this.tell(EVENT_REASONS.wait, this.last.message);
  }

  async step(message: string): Promise<void> {
    if (this.log(message)) this.steps[await this.tell(EVENT_REASONS.step, message)] = message;
  }

  async howToHalt(): Promise<void> {
    const { name, namespace } = this.goal;
    const message = `Ctrl-C does not stop this update. This does: npx pulumi-zookeeper halt --namespace ${namespace} --name ${name}`;
    if (!this.hasToldHowToHalt) await this.step(message);
    this.hasToldHowToHalt = true;
  }

  async finding(message: string): Promise<void> {
    this.log(message);
    await this.tell(EVENT_REASONS.finding, message, "Warning");
  }

  async failure(message: string): Promise<void> {
    this.log(message);
    await this.tell(EVENT_REASONS.step, message, "Warning");
  }
}
