// Makes sure that only one steward acts at a time. A cancelled update leaves its steward running, so there may be two.
//
// 1. Each steward writes its Job's name into the record. The newest one holds the lease.
// 2. A steward starts a call that changes something only within 5 s of seeing its own name there. A call lasts at most
//    10 s.
// 3. A new steward therefore waits 15 s before it acts, or until no other steward's pod is running.
import { setTimeout as pause } from "node:timers/promises";
import type { ConfigMap, ContainerStatus, Pod } from "kubernetes-types/core/v1";
import { TakenOver } from "../../../common/contract/failure";
import type { JobGoal } from "../../../common/contract/goal";
import { recordName, roleSelector } from "../../../common/contract/names";
import { type EnsembleRecord, updateBegins } from "../../../common/contract/record";
import { decode } from "../../../common/contract/record-format";
import { CALL_MS } from "../../../common/zookeeper/session";
import type { Kube } from "../../access/kube";
import { writeRecord } from "./act";

/** For how long a read of the record is trusted, and the longest that a call lasts. */
const TIMING = { freshMs: 5000, callMs: CALL_MS };
const POLL_MS = 200;

export class Lease {
  private confirmed = -Infinity;

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly holder: { readonly job: string; readonly since: string },
    private readonly timing = TIMING,
  ) {}

  private async read(): Promise<[ConfigMap, EnsembleRecord]> {
    const object = (await this.kube.get<ConfigMap>("configmaps", recordName(this.goal))) ?? {};
    return [object, decode(object.data?.state)];
  }

  private async othersRun(): Promise<boolean> {
    const lists = (["steward", "repair"] as const).map((role) =>
      this.kube.list<Pod>("pods", {
        labelSelector: `${roleSelector(this.goal, role)},batch.kubernetes.io/job-name!=${this.holder.job}`,
      }),
    );
    // The container's state is used, since the pod's phase changes only a second later.
    const hasEnded = ({ name, state }: ContainerStatus): boolean => name === "steward" && Boolean(state?.terminated);
    return (await Promise.all(lists))
      .flat()
      .some(({ status }) => status?.phase === "Running" && !status.containerStatuses?.some(hasEnded));
  }

  private async claim(object: ConfigMap, change: Partial<EnsembleRecord>): Promise<void> {
    await writeRecord(this.kube, this.goal, object, change);
    const outwaited = performance.now() + this.timing.freshMs + this.timing.callMs;
    while (performance.now() < outwaited && (await this.othersRun())) await pause(POLL_MS);
  }

  check({ holder }: EnsembleRecord): void {
    if (holder?.job === this.holder.job) return;
    throw new TakenOver(
      "the-steward-stops-early",
      `${holder ? `The newer Job ${holder.job}` : "Something else"} has taken over the record.`,
    );
  }

  /** Fails unless this steward still holds the lease. It runs before each call that changes anything. */
  readonly confirm = async (): Promise<void> => {
    const asked = performance.now();
    if (asked - this.confirmed < this.timing.freshMs) return;
    this.check((await this.read())[1]);
    if (performance.now() - asked >= this.timing.freshMs) throw new Error("the API server answers too slowly");
    this.confirmed = asked;
  };

  /** Takes the lease for an update, and returns once no other steward can act. */
  async take(): Promise<void> {
    const [object, record] = await this.read();
    if (record.holder && record.holder.since > this.holder.since) this.check(record);
    await this.claim(object, { ...updateBegins(this.goal), holder: { ...this.holder, finished: false } });
  }

  /**
   * Takes the lease for a repair. It fails if the record has changed since `seen`. It keeps `since` as it is, so that
   * any update can take the lease back.
   */
  borrow(seen: ConfigMap): Promise<void> {
    const { since = "", finished = true } = decode(seen.data?.state).holder ?? {};
    return this.claim(seen, { holder: { job: this.holder.job, since, finished } });
  }

  async release(isGreen = false): Promise<void> {
    const [object, record] = await this.read();
    this.check(record);
    await writeRecord(this.kube, this.goal, object, {
      holder: { ...this.holder, finished: true },
      green: isGreen ? this.goal.update : undefined,
      // A later run of the same goal needs a backup of its own.
      backedUp: this.goal.phase === "prepare" ? record.backedUp : undefined,
    });
  }
}
