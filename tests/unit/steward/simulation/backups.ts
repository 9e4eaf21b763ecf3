// The backup volume under `keep: 1`, pruned by the real policy. It fails a story in which an order loses its backup.
import assert from "node:assert/strict";
import {
  type Listed,
  type Pin,
  SAFETY_REASONS,
  type SafetyReason,
} from "../../../../components/common/contract/backups";
import type { JobGoal } from "../../../../components/common/contract/goal";
import type { Order } from "../../../../components/common/contract/orders";
import { EMPTY_RECORD } from "../../../../components/common/contract/record";
import { pushedOut, toRestore } from "../../../../components/in-cluster/backup-catalog/policy";
import { nextStep } from "../../../../components/in-cluster/steward/next-step";
import { BACKUP_POD } from "../../../../components/in-cluster/steward/plan/helpers";
import type { Observation } from "../../../../components/in-cluster/steward/plan/observation";
import type { Step } from "../../../../components/in-cluster/steward/plan/step";
import type { Cluster } from "./cluster";

const SCHEDULE_SECONDS = 25;

/** A pending order, what it asks for, and the backup which that meant when the order was given. */
interface Reliance {
  readonly key: string;
  readonly asked: string;
  readonly name?: string;
}

const backupAt = (second: number, reason?: SafetyReason): Listed => ({
  name: `b${second}${reason ? `-${reason}` : ""}`,
  time: new Date(Date.UTC(2025, 0) + second * 1000).toISOString(),
  format: 1,
});

/** The policy of a steward that never writes its pins down. */
export function withoutPins(seen: Observation, goal: JobGoal): Step {
  const step = nextStep(seen, goal);
  const pins = step.do === "writeRecord" && step.change.pins;
  return pins ? nextStep({ ...seen, record: { ...seen.record, pins } }, goal) : step;
}

export class Backups {
  private held = [...SAFETY_REASONS, undefined].map((reason, index) => backupAt(index - 2, reason));
  private readonly named = new Map<string, string>();
  private relied: Reliance[] = [];
  private update = "";
  /** What the steward told the pod of its safety copy. That pod reads the record too. */
  private safetyCopy?: { reason: SafetyReason; pins: readonly Pin[] };

  constructor(private readonly cluster: Cluster) {}

  /** What the user writes in an order: in turn, each backup that is on the volume, and for a restore also `latest`. */
  readonly nameFor = (kind: "restore" | "undo", id: string) => {
    const choices = [...this.held.map(({ name }) => name), ...(kind === "restore" ? ["latest", "latest"] : [])];
    if (!this.named.has(id)) this.named.set(id, choices[this.cluster.time % choices.length]!);
    return this.named.get(id)!;
  };

  private take(pins: readonly Pin[], reason?: SafetyReason) {
    const taken = backupAt(this.cluster.time, reason);
    const all = [...this.held, taken];
    const deleted = pushedOut(all, taken.name, { keep: 1, keepSafetyCopies: 1, pins });
    this.held = all.filter(({ name }) => !deleted.includes(name));
    const lost = this.relied.find(({ key, name = "" }) => deleted.includes(name) && this.isPending(key));
    assert.ok(!lost, `${reason ? "a safety copy" : "the schedule"} deleted the backup that ${lost?.key} relies on`);
  }

  private isPending(key: string) {
    return !this.cluster.record.done.includes(key);
  }

  /** The schedule knows nothing of the update under way, so all that it has is the record. */
  tick() {
    const { record, helpers, servers, time, backupsFail } = this.cluster;
    if (record === EMPTY_RECORD) this.relied = [];
    if (this.safetyCopy && helpers[BACKUP_POD.name]?.succeeded) {
      this.take([...this.safetyCopy.pins, ...(record.pins ?? [])], this.safetyCopy.reason);
      this.safetyCopy = undefined;
    }
    if (time % SCHEDULE_SECONDS === 0 && servers.leader && !backupsFail) this.take(record.pins ?? []);
  }

  /** An order counts from its update's second step on. Before that, no steward could have done anything for it. */
  judge(step: Step, { orders: given, update, run }: JobGoal) {
    if (run) return;
    const { pins = [] } = this.cluster.record;
    const orders = (given as (Order & { backup?: string; to?: string })[]).flatMap(({ key, backup, to }) => {
      const asked = backup ?? to;
      return asked ? { key, asked } : [];
    });
    this.relied = orders.flatMap(({ key, asked }) => {
      const known = this.relied.find((one) => one.key === key && one.asked === asked);
      return known ?? (update === this.update ? { key, asked, name: this.meaningOf(asked, pins) } : []);
    });
    this.update = update;
    if (step.do !== "startHelper") return;
    if (step.template === "backup") this.safetyCopy = { reason: step.args[0] as SafetyReason, pins };
    if (step.template !== "restore") return;
    const { name } = this.relied.find(({ key }) => key === (JSON.parse(step.task) as Order).key) ?? {};
    assert.ok(!name || name === this.meaningOf(step.args[0]!, pins), "a later try restored another backup");
  }

  private meaningOf(backup: string, pins: readonly Pin[]) {
    if (backup !== "latest") return this.held.find(({ name }) => name === backup)?.name;
    return toRestore(this.held, pins.find((pin) => pin.backup === backup) ?? { backup }).name;
  }
}
