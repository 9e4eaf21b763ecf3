// What the commands share: their flags, and how they end.
import { resolve } from "node:path";
import { parseArgs } from "node:util";

export interface Flags {
  readonly name?: string;
  readonly namespace?: string;
  readonly context?: string;
  readonly json?: boolean;
}

const OPTIONS = {
  name: { type: "string" },
  namespace: { type: "string", short: "n" },
  context: { type: "string" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

const FLAGS_HELP = `
STACK names the file Pulumi.STACK.yaml in the current folder. It may be left out when --namespace is given.
  --namespace, --name, --context   override that file
  --json                           prints JSON`;

/** An error after which the usage is printed. */
export class UsageError extends Error {}

/** npm runs a script in its package's folder, and says where it was called from. */
export const fromCurrentFolder = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);

/** `main` resolves to the exit code. Any error is one message and exit code 2. */
export async function runCommand(
  usage: string,
  main: (words: string[], flags: Flags) => Promise<number>,
): Promise<void> {
  try {
    const { positionals, values } = parseArgs({ options: OPTIONS, allowPositionals: true });
    if (values.help) console.log(usage + FLAGS_HELP);
    else process.exitCode = await main(positionals, values);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    const isMisuse = error instanceof UsageError || code?.startsWith("ERR_PARSE_ARGS");
    console.error(`error: ${message}${isMisuse ? `\n${usage}${FLAGS_HELP}` : ""}`);
    process.exitCode = 2;
  }
}
