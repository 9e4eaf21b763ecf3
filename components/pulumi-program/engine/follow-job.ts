// Follows a steward's Job from outside, for what the provider does not show.
import { setTimeout as pause } from "node:timers/promises";
import type { Job } from "kubernetes-types/batch/v1";
import type { Event, Pod } from "kubernetes-types/core/v1";
import type { Cause } from "../../common/contract/failure";
import { JOB_KEY } from "../../common/contract/names";
import { TIMERS } from "../../common/contract/timers";
import { schedulingFailure, secondsSince, START_SECONDS, startFailure } from "../../common/diagnosis/start-failure";
import type { Kubectl } from "./kubectl";

/** Most Jobs have ended by the first look, and a quota has by then counted the last one out. */
const LOOK_EVERY_MS = 20_000;

export interface Listener {
  /** May be given the same Event again. */
  readonly onEvent: (event: Event) => void;
  readonly onStartFailure: (cause: Cause) => Promise<void>;
  readonly signal: AbortSignal;
}

async function watchEvents(kubectl: Kubectl, name: string, { onEvent, signal }: Listener): Promise<void> {
  const filters = [`--selector=${JOB_KEY}=${name}`, "--field-selector=type=Normal"];
  const onLine = (line: string): void => {
    try {
      onEvent(JSON.parse(line) as Event);
    } catch {
      // The last line may be cut short, and then comes again.
    }
  };
  const watch = ["get", "events", "--watch", ...filters, '-o=jsonpath={@}{"\\n"}'];
  await Promise.allSettled([
    kubectl(watch, { signal, onLine, limitMs: LOOK_EVERY_MS }),
    pause(LOOK_EVERY_MS, null, { ref: false, signal }),
  ]);
}

/**
 * Returns once the Job has ended. A steward that cannot start cannot say why, and the provider would wait out the
 * deadline, so this ends such a Job. Its name is unique, so no other cluster's could be meant.
 */
export async function followJob(kubectl: Kubectl, name: string, listener: Listener): Promise<void> {
  const get = async <Reply>(...what: string[]): Promise<Reply> =>
    JSON.parse(await kubectl(["get", ...what, "-o=json"], listener)) as Reply;
  for (;;) {
    await watchEvents(kubectl, name, listener);
    const job = await get<Job>("job", name);
    if (job.status?.conditions?.length) return;
    if (job.status?.ready) continue;
    const [pod] = (await get<{ items: Pod[] }>("pods", `--selector=batch.kubernetes.io/job-name=${name}`)).items;
    const about = `--field-selector=involvedObject.uid=${(pod ?? job).metadata?.uid}`;
    const { items: events } = await get<{ items: Event[] }>("events", about);
    const { graceSeconds } = TIMERS;
    const evidence = { pod, events, ownerUid: job.metadata?.uid, now: Date.now(), watchingSince: 0, graceSeconds };
    const cause = startFailure(evidence) ?? schedulingFailure(evidence);
    if (!cause || (cause.mayPass && secondsSince(evidence, job.metadata?.creationTimestamp) < START_SECONDS)) continue;
    await listener.onStartFailure(cause);
    await kubectl(["patch", "job", name, "--patch", '{"spec":{"activeDeadlineSeconds":1}}']);
    return;
  }
}
