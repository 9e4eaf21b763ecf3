// The project's commands, run as a user runs them: from the folder that holds the stack file.
import { join } from "node:path";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Report } from "../../cli/status/report";
import type { Listed } from "../../components/contract/backups";
import { read } from "./api";
import type { Ensemble } from "./ensemble";
import { ROOT, run, until } from "./shell";
import type { Stack } from "./stack";

const npmRun = (stack: Stack, script: string, args: string[]) =>
  run("npm", ["run", "-s", "--prefix", ROOT, script, "--", ...args], { cwd: stack.folder });

/** `pulumi-zookeeper`, from this checkout's source. */
export const command = (stack: Stack, ...args: string[]) =>
  run(join(ROOT, "node_modules/.bin/tsx"), [join(ROOT, "cli/main.ts"), ...args], { cwd: stack.folder });

export const backups = (stack: Stack, ...args: string[]) => npmRun(stack, "backups", [stack.automation.name, ...args]);
export const listBackups = async (stack: Stack) => JSON.parse(await backups(stack, "list", "--json")) as Listed[];
export const takeBackup = async (stack: Stack) => (JSON.parse(await backups(stack, "take", "--json")) as Listed).name;

/** The CronJob's controller makes up for a run that it has missed. */
export async function runSchedule(ensemble: Ensemble, name = "zookeeper-backup", days = 400) {
  const lastSuccess = async () => (await ensemble.get<CronJob>(`cronjob ${name}`)).status?.lastSuccessfulTime;
  const before = await lastSuccess();
  const missed = { status: { lastScheduleTime: new Date(Date.now() - days * 86_400_000).toISOString() } };
  await ensemble.kubectl(`patch cronjob ${name} --subresource=status --type=merge -p`, JSON.stringify(missed));
  await until(`a run of ${name}`, async () => (await lastSuccess()) !== before);
}

/** Runs the repair now, and resolves to its log. A run that fails rejects with that. */
export async function repair(ensemble: Ensemble) {
  const name = `repair-${Date.now()}`;
  await ensemble.kubectl(`create job ${name} --from=cronjob/${ensemble.name}-repair`);
  const path = `/apis/batch/v1/namespaces/${ensemble.namespace}/jobs/${name}`;
  const { type } = await until("the repair to end", async () => (await read<Job>(path)).status?.conditions?.[0], 240);
  const log = await ensemble.kubectl(`logs job/${name} --container=steward`);
  if (type.startsWith("Fail")) throw new Error(log);
  return log;
}

/** By default, for the stack's own name. */
export function status(stack: Stack, args = [stack.automation.name]) {
  return npmRun(stack, "status", args).then(
    (output) => ({ output, exitCode: 0 }),
    (error: Error) => ({ output: error.message, exitCode: (error.cause as { code: number }).code }),
  );
}

export async function statusReport(stack: Stack, args = [stack.automation.name]) {
  const { output } = await status(stack, [...args, "--json"]);
  return JSON.parse(output.slice(output.indexOf("{"))) as Report;
}
