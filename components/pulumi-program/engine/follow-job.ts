// Follows a steward's Job with kubectl, to show what the provider does not.
import { setTimeout as pause } from "node:timers/promises";
import type { Job } from "kubernetes-types/batch/v1";
import type { Event, Pod } from "kubernetes-types/core/v1";
import type { Cause } from "../../common/contract/failure";
import { JOB_KEY } from "../../common/contract/names";
import { TIMERS } from "../../common/contract/timers";
import { schedulingFailure, secondsSince, START_SECONDS, startFailure } from "../../common/diagnosis/start-failure";
import type { Kubectl } from "./kubectl";

/** Most Jobs have ended by the first look. By then a ResourceQuota has also stopped counting the previous Job's pod. */
const LOOK_EVERY_MS = 20_000;

export interface Listener {
  /** It may be called again with the same Event. */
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
      // The last line may be cut short. Its Event comes again with the next watch.
    }
  };
  const watch = ["get", "events", "--watch", ...filters, '-o=jsonpath={@}{"\\n"}'];
  await Promise.allSettled([
    kubectl(watch, { signal, onLine, limitMs: LOOK_EVERY_MS }),
    pause(LOOK_EVERY_MS, null, { ref: false, signal }),
  ]);
}

/**
 * Returns once the Job has ended. If the steward's pod cannot start, this reports why and ends the Job, since the
 * provider would wait for the whole deadline. The Job's name is unique, so even in a wrong cluster no other Job could
 * be ended.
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
