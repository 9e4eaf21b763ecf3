// The steward's entry point. The Jobs run `node steward.js prepare|converge|repair`.
import { readFileSync, writeFileSync } from "node:fs";
import type { Job } from "kubernetes-types/batch/v1";
import type { ConfigMap } from "kubernetes-types/core/v1";
import { Failure, Halted } from "../../common/contract/failure";
import {
  type Goal,
  GOAL_FILE,
  type Helpers,
  HELPERS_FILE,
  type JobGoal,
  TENANTS_FILE,
} from "../../common/contract/goal";
import { EXIT_CODES, HALTED_EXIT_CODE, recordName, REPORT_KEY } from "../../common/contract/names";
import { decode } from "../../common/contract/record-format";
import { TIMERS, TIMERS_VARIABLE } from "../../common/contract/timers";
import { findings } from "../../common/findings/findings";
import type { Finding } from "../../common/findings/vitals";
import { ALL_HELPERS } from "../../orders/table";
import { loadAccess } from "../access/credentials";
import { Kube } from "../access/kube";
import { retry } from "../access/retry";
import { Actor } from "./kubernetes/act";
import { Journal } from "./kubernetes/journal";
import { Lease } from "./kubernetes/lease";
import { Observer } from "./kubernetes/observe";
import { gatherVitals } from "./kubernetes/vitals";
import { work } from "./loop";
import { Servers } from "./members/servers";
import { runRepair } from "./repair";
import { UpdateRun } from "./update";

const { JOB_NAME = "", UPDATE = "", DEADLINE_SECONDS } = process.env;
const read = (file: string): unknown => JSON.parse(readFileSync(file, "utf8"));
const helpers = read(`/steward/${HELPERS_FILE}`) as Helpers;
const phase = process.argv[2] as JobGoal["phase"];
const run = phase === "repair" ? JOB_NAME : undefined;
const tenants = phase === "converge" ? (read(`/tenants/${TENANTS_FILE}`) as Goal["tenants"]) : [];
const timers = { ...TIMERS, ...(JSON.parse(process.env[TIMERS_VARIABLE] ?? "{}") as object) };
const goal: JobGoal = { ...(read(`/steward/${GOAL_FILE}`) as Goal), tenants, update: UPDATE, phase, run, timers };
const kube = new Kube(goal.namespace);
const journal = new Journal(goal, kube, JOB_NAME);
/** An error repeats this many of the last steps, in case the Pulumi program could not follow the Events. */
const LAST_STEPS = 3;
let held: Lease | undefined;

const patiently = <Result>(attempt: () => Promise<Result>): Promise<Result> => retry(goal.timeoutSeconds, attempt);

async function update(): Promise<void> {
  const created = (await patiently(() => kube.get<Job>("jobs", JOB_NAME)))?.metadata?.creationTimestamp ?? "";
  const lease = new Lease(goal, kube, { job: JOB_NAME, since: created });
  const access = (await patiently(() => loadAccess(kube, goal))).guardedBy(lease.confirm);
  await patiently(() => lease.take());
  held = lease;
  const observer = new Observer(goal, kube, new Servers(goal, access), created);
  const guarded = new Kube(goal.namespace, lease.confirm);
  const actor = new Actor(goal, guarded, access, helpers);
  const parts = { goal, kube, lease, observer, actor, journal };
  const report = await work(parts, new UpdateRun(parts, access, () => deadline.refresh()));
  // Pulumi goes on as soon as prepare has reported, so the report must be prepare's last call.
  if (phase === "prepare") await patiently(() => lease.release());
  await patiently(() =>
    kube.patch("jobs", JOB_NAME, { metadata: { annotations: { [REPORT_KEY]: JSON.stringify(report) } } }),
  );
  if (phase === "converge") {
    // The helpers' keys go only now, when the report has warned of any work that they left unfinished.
    const keys = ALL_HELPERS.flatMap(({ recordKeys }) => recordKeys);
    const forgotten = { data: Object.fromEntries(keys.map((key) => [key, null])) };
    await patiently(() => guarded.patch("configmaps", recordName(goal), forgotten));
    await patiently(() => lease.release(!report.paused));
  }
  // Pulumi's provider warns about any container that ends, unless its message contains "containers with unready
  // status".
  writeFileSync("/dev/termination-log", "Done, and there are no containers with unready status");
  console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MiB`);
}

async function repair(): Promise<void> {
  const now = new Date().toISOString();
  const lease = new Lease(goal, kube, { job: JOB_NAME, since: now });
  // This access is not guarded by the lease, because comparing digests changes no data.
  const looking = await patiently(() => loadAccess(kube, goal)).catch(async (error: unknown) => {
    const record = decode((await kube.get<ConfigMap>("configmaps", recordName(goal)))?.data?.state);
    if (record.green === goal.update) throw error;
    console.log("A later update has changed how members are reached. Repair waits for that update to succeed.");
  });
  if (!looking) return;
  const observer = new Observer(goal, kube, new Servers(goal, looking), now);
  const actor = new Actor(goal, new Kube(goal.namespace, lease.confirm), looking.guardedBy(lease.confirm), helpers);
  const examine = async (): Promise<Finding[]> => findings(await gatherVitals(kube, looking, goal));
  await runRepair({ goal, kube, lease, observer, actor, journal }, examine);
}

/** Writes the error to the termination log, which `pulumi up` and `status` print. */
async function giveUp(error: unknown): Promise<never> {
  const { topic, message } = error instanceof Failure ? error : new Failure("the-steward-stops-early", String(error));
  const revert = journal.isMidRoll
    ? "\nIf the new spec is at fault, revert it and run pulumi up now: any pod that is recreated takes it."
    : "";
  const words = `${message.slice(0, 3400)}${revert}\nSee docs/runbook.md#${topic}`;
  const steps = Object.values(journal.steps).slice(-LAST_STEPS);
  const before = steps[0] ? `Its last steps: ${steps.join("; ").slice(-300)}.\n` : "";
  writeFileSync("/dev/termination-log", before + words);
  await Promise.allSettled([journal.failure(words), held?.release()]);
  process.exit(error instanceof Halted ? HALTED_EXIT_CODE : 1);
}

const NEXT = run ? "The next repair carries on." : "Run pulumi up again to carry on.";
// The steward keeps nothing in memory that matters, so it can stop at any point.
process.on("SIGTERM", () => {
  writeFileSync(
    "/dev/termination-log",
    `The steward was stopped. ${NEXT}\nSee docs/runbook.md#the-steward-stops-early`,
  );
  process.exit(EXIT_CODES.STOPPED);
});
const late = new Failure(
  "the-steward-stops-early",
  `The ${run ? "repair" : "update"} did not end in ${DEADLINE_SECONDS} s. ${NEXT}`,
);
const deadline = setTimeout(() => void giveUp(late), Number(DEADLINE_SECONDS) * 1000);
(run ? repair() : update()).then(() => process.exit(0), giveUp);
