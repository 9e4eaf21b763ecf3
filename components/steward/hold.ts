// A cancelled update leaves its steward running, so stewards take turns: the newest holds the record.
import { setTimeout as pause } from "node:timers/promises";
import type { ConfigMap } from "kubernetes-types/core/v1";
import { recordName } from "../spec/names";
import { writeRecord } from "./act";
import { Failure } from "./failure";
import type { Run } from "./goal";
import type { Kube } from "./kube";
import { decode, type EnsembleRecord } from "./record";

/** Longer than a steward takes from its last look at the record to the step that follows. */
const HANDOVER_MS = 3000;

export class Hold {
  constructor(
    private readonly run: Run,
    private readonly kube: Kube,
    private readonly job: string,
    private readonly since: string,
  ) {}

  private async read(): Promise<[ConfigMap, EnsembleRecord]> {
    const object = (await this.kube.get<ConfigMap>("configmaps", recordName(this.run))) ?? {};
    return [object, decode(object.data?.state)];
  }

  check({ holder }: EnsembleRecord): void {
    if (holder?.job === this.job) return;
    throw new Failure(
      "the-steward-stops-early",
      `${holder ? `The newer Job ${holder.job}` : "Something else"} has taken over the record.`,
    );
  }

  async take(): Promise<void> {
    const [object, record] = await this.read();
    if (record.holder && record.holder.since > this.since) this.check(record);
    await writeRecord(this.kube, this.run, object, { holder: { job: this.job, since: this.since, finished: false } });
    if (record.holder?.finished === false) await pause(HANDOVER_MS);
  }

  async release(): Promise<void> {
    const [object, record] = await this.read();
    this.check(record);
    await writeRecord(this.kube, this.run, object, {
      holder: { job: this.job, since: this.since, finished: true },
      // A later run of the same goal needs a backup of its own.
      backedUp: this.run.phase === "prepare" ? record.backedUp : undefined,
    });
  }
}
