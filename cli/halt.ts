// `halt`: asks the steward to stop after its current step, and waits until it has stopped.
import { setTimeout as pause } from "node:timers/promises";
import type { Job } from "kubernetes-types/batch/v1";
import type { PodTemplateSpec } from "kubernetes-types/core/v1";
import { HALT_KEY, instanceSelector, recordName } from "../components/common/contract/names";
import { newestSteward, phaseOf, statefulSetOf } from "./ensemble";
import type { Kubectl } from "./kubectl";
import { stewardWork } from "./status/steward";

const POLL_MS = 500;
/** Pulumi starts converge within this long of prepare's end. */
const BETWEEN_JOBS_MS = 20_000;

const podOf = (job: Job): PodTemplateSpec | undefined => job.spec?.template;

async function runningJob(kubectl: Kubectl): Promise<string | undefined> {
  for (; ; await pause(POLL_MS)) {
    const all = await kubectl.list<Job>("jobs", `--selector=${instanceSelector(kubectl.target)}`);
    const jobs = all.filter((job) => ["prepare", "converge"].includes(phaseOf(podOf(job)) ?? ""));
    const running = newestSteward(
      jobs.filter(({ status }) => !status?.conditions?.length),
      podOf,
    );
    if (running) return running.metadata?.name;
    const last = newestSteward(jobs, podOf);
    const sinceEnd = Date.now() - Date.parse(last?.status?.completionTime ?? "");
    if (!(last && phaseOf(podOf(last)) === "prepare" && sinceEnd < BETWEEN_JOBS_MS)) return undefined;
  }
}

export async function halt(kubectl: Kubectl): Promise<void> {
  let asked: string | undefined;
  for (let job; (job = await runningJob(kubectl)); await pause(POLL_MS)) {
    if (job === asked) continue;
    await kubectl.run(["annotate", "--overwrite", "configmap", recordName(kubectl.target), `${HALT_KEY}=${job}`]);
    if (!asked) console.error("The steward finishes its current step, and then stops.");
    asked = job;
  }
  if (!asked) {
    // This fails if there is no such ensemble, so that a mistyped namespace is not reported as "no update is running".
    await statefulSetOf(kubectl);
    return console.log("No update is running.");
  }
  const { state, steps = [] } = (await stewardWork(kubectl)) ?? {};
  console.log(state === "finished" ? "The update ended before it could be halted." : steps.join("\n"));
  process.exitCode = state === "failed" ? 1 : 0;
}
