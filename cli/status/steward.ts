// What the steward is doing, or last did.
import type { Job } from "kubernetes-types/batch/v1";
import type { Event, Pod } from "kubernetes-types/core/v1";
import { HALTED_EXIT_CODE, JOB_KEY, roleSelector } from "../../components/common/contract/names";
import { reportOf } from "../../components/common/contract/report";
import { newestSteward } from "../ensemble";
import type { Kubectl } from "../kubectl";

export interface StewardWork {
  readonly state: "starting" | "working" | "finished" | "halted" | "failed";
  readonly since?: string;
  /** The steps so far, oldest first. After a failure, these are the lines of the error. */
  readonly steps: readonly string[];
}

export async function stewardWork(kubectl: Kubectl): Promise<StewardWork | undefined> {
  const pods = await kubectl.list<Pod>("pods", `--selector=${roleSelector(kubectl.target, "steward")}`);
  const pod = newestSteward(pods, (one) => one);
  if (!pod) return undefined;
  const job = pod.metadata?.labels?.["batch.kubernetes.io/job-name"] ?? "";
  const { running, terminated } = pod.status?.containerStatuses?.find(({ name }) => name === "steward")?.state ?? {};
  if (running) {
    const events = await kubectl.list<Event>("events", `--selector=${JOB_KEY}=${job}`);
    return { state: "working", since: running.startedAt, steps: events.map(({ message = "" }) => message) };
  }
  if (!terminated) return { state: "starting", since: pod.metadata?.creationTimestamp, steps: [] };
  const since = terminated.finishedAt;
  if (terminated.exitCode !== 0)
    return {
      state: terminated.exitCode === HALTED_EXIT_CODE ? "halted" : "failed",
      since,
      steps: terminated.message?.split("\n") ?? [],
    };
  // The steps come from the Job's report, because Events last only an hour.
  const { steps = {}, notes } = reportOf((await kubectl.get<Job>("job", job))?.metadata);
  return { state: "finished", since, steps: [...Object.values(steps), ...notes] };
}
