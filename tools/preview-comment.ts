// Previews the named stacks and prints a pull request comment in Markdown. Exits with 1 if a preview fails.
import { spawnSync } from "node:child_process";
import { stripVTControlCharacters } from "node:util";

/** The part of `pulumi preview --json` that a reviewer needs. */
export interface Preview {
  steps?: { op: string; urn: string }[];
  diagnostics?: { message: string; severity: string }[];
}

const VERBS = new Set(["create", "update", "replace", "delete", "import"]);
/** The steward's Jobs, CronJob and files, and the component's own notes, change along with anything else. */
const ROUTINE =
  /ZooKeeperEnsemble(\$zookeeper:index:Applied|\$kubernetes:batch\/v1:Job|\$.*:ConfigMap::.*-steward(-tenants)?$|\$.*:CronJob::.*-repair$|::)/;
const NOT_REFRESHED = "**The refresh failed, so this leaves out whatever was changed or deleted by hand.**";
const block = (lines: string[]): string => `~~~~\n${lines.join("\n")}\n~~~~`;

export function describePreview(stack: string, { steps = [], diagnostics = [] }: Preview, failed: boolean): string {
  const messages = (...severities: string[]): string[] => [
    ...new Set(
      diagnostics
        .filter(({ severity }) => severities.includes(severity))
        .map(({ message }) => stripVTControlCharacters(message).trim()),
    ),
  ];
  if (failed) return `### ${stack}: refused or failed\n\n${block(messages("error", "info#err"))}`;

  const effects = messages("info").flatMap((message) => /^Effect: (.*)/.exec(message)?.[1] ?? []);
  const changes = steps
    .filter(({ op, urn }) => VERBS.has(op) && !ROUTINE.test(urn))
    .map(({ op, urn }) => `${op} ${/[^:$]*::[^:]*$/.exec(urn)?.[0].replace("::", " ")}`);
  const isNew = steps.some(({ op, urn }) => op === "create" && urn.includes("ZooKeeperEnsemble::"));
  const summary = [...(isNew ? ["a new ensemble"] : []), ...effects].join("; ");
  const warnings = messages("warning");
  return [
    `### ${stack}: ${summary || "no effect on the members"}`,
    ...(warnings.length > 0 ? [block(warnings)] : []),
    ...(changes.length > 0
      ? [`<details><summary>Objects that change</summary>\n\n${block(changes)}\n\n</details>`]
      : []),
  ].join("\n\n");
}

function attempt(stack: string, ...flags: string[]): { text: string; failed: boolean } {
  const args = ["preview", "--json", "--non-interactive", "--stack", stack, ...flags];
  const { status, stdout, stderr, error } = spawnSync("pulumi", args, { encoding: "utf8", maxBuffer: 2 ** 28 });
  if (error) throw error;
  // Pulumi prints no JSON if it fails before the program starts, as when the stack does not exist.
  const result = (stdout.startsWith("{") ? JSON.parse(stdout) : {}) as Preview;
  const diagnostics = [...(result.diagnostics ?? []), { message: stderr, severity: "error" }];
  return { text: describePreview(stack, { ...result, diagnostics }, status !== 0), failed: status !== 0 };
}

/** A refresh must read every object, Secrets too, which a reviewer's credentials may not. */
function preview(stack: string): string {
  const refreshed = attempt(stack, "--refresh");
  if (!refreshed.failed) return refreshed.text;
  const { text, failed } = attempt(stack);
  if (failed) process.exitCode = 1;
  return failed
    ? text
    : `${text}\n\n${NOT_REFRESHED}\n\n<details>\n\n${refreshed.text.replace(/^.*\n\n/, "")}\n\n</details>`;
}

if (require.main === module) console.log(process.argv.slice(2).map(preview).join("\n\n"));
