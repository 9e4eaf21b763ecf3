#!/usr/bin/env node
// The command `pulumi-zookeeper`. Any error is printed as one message, with exit code 2.
import { readFileSync } from "node:fs";
import { Command, type CommanderError } from "commander";
import { backups, BACKUPS_HELP, splitWords } from "./backups";
import { bundle } from "./bundle";
import { doctor } from "./doctor";
import { halt } from "./halt";
import { history } from "./history";
import { Kubectl } from "./kubectl";
import { shell } from "./shell";
import { status } from "./status";
import { findTarget, type Where } from "./target";
import { top } from "./top";

type Flags = Where & { json?: boolean; watch?: boolean; tenant?: string; output?: string; undoTo?: string };

const STACK = "the Pulumi stack, of the project in this folder. Not needed with --namespace";
const JSON_HELP = "print JSON";

async function connect(stack: string | undefined, flags: Flags): Promise<Kubectl> {
  if (stack && flags.stack) throw new Error(`"${stack}" is one argument too many, beside --stack.`);
  const kubectl = new Kubectl(await findTarget(process.cwd(), { ...flags, stack: stack ?? flags.stack }));
  await kubectl.announce();
  return kubectl;
}

// The package's own name leads to its package.json, from the source and from dist/.
const { version } = JSON.parse(readFileSync(require.resolve("pulumi-zookeeper/package.json"), "utf8")) as {
  version: string;
};

const program = new Command("pulumi-zookeeper")
  .description("Inspects and operates a ZooKeeper ensemble that Pulumi deployed. It needs kubectl.")
  .version(version)
  .exitOverride(({ exitCode }: CommanderError) => process.exit(exitCode && 2));

function command(name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option("-s, --stack <stack>", "the same as the argument")
    .option("-n, --namespace <namespace>", "the ensemble's namespace")
    .option("--name <name>", "the ensemble's name")
    .option("--context <context>", "the kubeconfig context of its cluster")
    .option("--kubeconfig <file>", "the kubeconfig file, in place of the stack's");
}

command(
  "status",
  "Show each member, what the ensemble can survive, and the steward's work. Exits 1 if a member is not well",
)
  .argument("[stack]", STACK)
  .option("--json", JSON_HELP)
  .option("-w, --watch", "print it again whenever it changes")
  .action(async (stack: string | undefined, flags: Flags) => status(await connect(stack, flags), flags));

command("doctor", "List what is nearing a limit, each with its fix. Exits 1 if there is anything")
  .argument("[stack]", STACK)
  .option("--json", JSON_HELP)
  .action(async (stack: string | undefined, flags: Flags) => doctor(await connect(stack, flags), flags));

// The arguments after `--` are a command for ZooKeeper's shell, and must not be read as a stack's name.
const dashes = process.argv[2] === "shell" && process.argv.includes("--") ? process.argv.indexOf("--") : Infinity;
command("shell", "Open ZooKeeper's own shell, logged in, or run one of its commands")
  .usage("[options] [stack] [-- ls /]")
  .argument("[stack]", STACK)
  .option("--tenant <name>", "log in as this tenant, in its subtree, and not as the super user")
  .action(async (stack: string | undefined, flags: Flags) =>
    shell(await connect(stack, flags), flags.tenant, process.argv.slice(dashes + 1)),
  );

command("top", "List the largest subtrees and the busiest clients")
  .argument("[stack]", STACK)
  .option("--json", JSON_HELP)
  .action(async (stack: string | undefined, flags: Flags) => top(await connect(stack, flags), flags));

command("backups", "Take and list backups, and copy them out of the cluster and in")
  .usage("[options] [stack] take | list | export NAME DIR | import DIR")
  .argument("[words...]")
  .option("--json", JSON_HELP)
  .addHelpText("after", BACKUPS_HELP)
  .action(async (words: string[], flags: Flags) => {
    const { stack, ...request } = splitWords(words);
    await backups(await connect(stack, flags), request, flags);
  });

command("history", "List who changed what under a path, and when, to choose a moment for recovery.undo")
  .usage("[options] [stack] PATH")
  .argument("<stack-or-path>", STACK)
  .argument("[path]")
  .option("--undo-to <moment>", "say what an undo to this time, zxid or backup would do, and change nothing")
  .option("--json", JSON_HELP)
  .action(async (first: string, second: string | undefined, flags: Flags) =>
    history(await connect(second && first, flags), second ?? first, flags),
  );

command("halt", "Stop the running update after its current step. The next pulumi up carries on")
  .argument("[stack]", STACK)
  .action(async (stack: string | undefined, flags: Flags) => halt(await connect(stack, flags)));

command("bundle", "Write one archive for a bug report, with no secret and no znode's data")
  .argument("[stack]", STACK)
  .option("-o, --output <file>", "where to write it")
  .action(async (stack: string | undefined, flags: Flags) => bundle(await connect(stack, flags), flags.output));

// `npm run` starts a script in its package's folder. INIT_CWD is the folder in which the user typed the command.
if (/^(status|backups)$/.test(process.env.npm_lifecycle_event ?? "")) process.chdir(process.env.INIT_CWD ?? ".");

program.parseAsync(process.argv.slice(0, dashes)).catch(({ message }: Error) => {
  console.error(`error: ${message}`);
  process.exit(2);
});
