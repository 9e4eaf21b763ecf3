// The project's commands, as the package has them, run from the folder that holds the stack file.
import { join } from "node:path";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Report } from "../../cli/status/report";
import type { Listed } from "../../components/common/contract/backups";
import { read } from "./api";
import type { Config, Ensemble } from "./ensemble";
import { fetched } from "./fetched";
import { ROOT, run, until } from "./shell";
import { quickStart, type Stack } from "./stack";

export const commandFile = () => fetched("projects", "source/dist/cli/main.js");

/** `pulumi-zookeeper NAME`, for this ensemble. */
export const command = (ensemble: Ensemble, name: string, ...args: string[]) =>
  run("node", [commandFile(), name, ...ensemble.target, ...args], {
    cwd: ensemble.folder,
  });

export const backups = (ensemble: Ensemble, ...args: string[]) => command(ensemble, "backups", ...args);

export const listBackups = async (ensemble: Ensemble) =>
  JSON.parse(await backups(ensemble, "list", "--json")) as Listed[];

export const takeBackup = async (ensemble: Ensemble) =>
  (JSON.parse(await backups(ensemble, "take", "--json")) as Listed).name;

/** `npm run SCRIPT -- ARGS` of a checkout, typed in the stack's folder. It needs no packed copy of the project. */
export const npmRun = (stack: Stack, script: string, args: string[], checkout = ROOT) =>
  run("npm", ["run", "-s", "--prefix", checkout, script, "--", ...args], { cwd: stack.folder });

export async function takeBackupWithNpm(stack: Stack, checkout = ROOT) {
  return (JSON.parse(await npmRun(stack, "backups", [stack.automation.name, "take", "--json"], checkout)) as Listed)
    .name;
}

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

export function status(ensemble: Ensemble, ...args: string[]) {
  return command(ensemble, "status", ...args).then(
    (output) => ({ output, exitCode: 0 }),
    (error: Error) => ({ output: error.message, exitCode: (error.cause as { code: number }).code }),
  );
}

/** The sandbox's disks are folders on this machine's, which may be nearly full. Any other warning stays. */
export const apartFromHostDisk = (output: string) =>
  output.replace(/(?<=\n\n)(Warning: The disk of .*\n)+State: serving, with \d+ warnings?/, "State: healthy");

export async function statusReport(ensemble: Ensemble) {
  const { output } = await status(ensemble, "--json");
  return JSON.parse(output.slice(output.indexOf("{"))) as Report;
}

/** The comment that the workflow would post. `change` is for this preview alone. */
export function comment(stack: Stack, change: Config, env: Record<string, string> = {}) {
  stack.writeConfig({ ...stack.config, ...change });
  const args = [join(ROOT, "tools/preview-comment.ts"), stack.automation.name];
  return run(join(ROOT, "node_modules/.bin/tsx"), args, { cwd: stack.folder, env: { ...quickStart(), ...env } });
}
