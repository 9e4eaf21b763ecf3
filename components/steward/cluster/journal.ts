// Tells the user each step, in the Job's log and as an Event on the StatefulSet.
import type { JobGoal } from "../../contract/goal";
import type { Kube } from "./kube";
import type { ClusterState } from "./observe";

export class Journal {
  private last?: string;
  private statefulSetUid?: string;
  /** Whether some members are on a template that the others are not. */
  isMidRoll = false;

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
  ) {}

  follow({ statefulSet, observation }: ClusterState): void {
    this.statefulSetUid = statefulSet?.metadata?.uid;
    const { currentRevision } = observation.record;
    this.isMidRoll = currentRevision !== undefined && currentRevision !== statefulSet?.status?.updateRevision;
  }

  private log(message: string): boolean {
    if (message === this.last) return false;
    this.last = message;
    console.log(new Date().toISOString(), message);
    return true;
  }

  waiting(why: string): void {
    this.log(`Waiting for ${why}`);
  }

  async step(message: string, type: "Normal" | "Warning" = "Normal"): Promise<void> {
    if (!this.log(message)) return;
    const { name, namespace } = this.goal;
    const time = new Date().toISOString();
    const event = {
      metadata: { name: `${name}.${process.hrtime.bigint().toString(16)}` },
      involvedObject: { apiVersion: "apps/v1", kind: "StatefulSet", name, namespace, uid: this.statefulSetUid },
      source: { component: "zookeeper-steward" },
      reason: "Steward",
      firstTimestamp: time,
      lastTimestamp: time,
      type,
      message,
    };
    // The log has the step too, so a lost Event is no reason to stop.
    await this.kube.create("events", event).catch(() => undefined);
  }
}
