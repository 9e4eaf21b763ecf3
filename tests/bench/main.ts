import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { STORAGE } from "../support/ensemble";
import { kubectl } from "../support/shell";
import { withAdoption } from "./adoption";
import { withCopy } from "./copy";
import { calibrate } from "./cpu";
import { withBucket, withData } from "./data";
import { type Figures, ownFigures, type Trace, trial } from "./measures";
import { withQuota } from "./quota";
import { chart, table } from "./report";
import { handWritten, type Subject, thisProject, tuned, tunedByPulumi } from "./subjects";
import { tunedWithTree, withTop, withTree } from "./trees";
import { withUndo } from "./undo";

const { values: options } = parseArgs({
  options: {
    runs: { type: "string", default: "5" },
    rolls: { type: "string", default: "3" },
    sizes: { type: "string", default: "50,500" },
    znodes: { type: "string", default: "1000000" },
    memory: { type: "string", default: "512Mi,2Gi" },
    bytes: { type: "string", default: "450,5000,100000,530000,1000000" },
    only: { type: "string" },
    chart: { type: "string" },
  },
});

type Columns = Record<string, Figures[]>;
const [BASELINE, TUNED, BY_PULUMI, PROJECT] = ["Hand-written", "Tuned", "Tuned, by Pulumi", "This project"];
const sizes = options.sizes.split(",").map(Number);
const trees = [Number(options.znodes) / 10, Number(options.znodes)];

const TRIALS = ["deploy", "roll", "write", "cutOff", "deleteAll", "knock"] as const;
/** What varies little is measured only in the first runs. */
const FULL_RUNS = 2;

async function measure(subject: Subject, trials: number = TRIALS.length, more?: () => Promise<Figures>) {
  const { result, remove, ...parts } = trial(subject);
  for (const name of TRIALS.slice(0, trials)) await parts[name]();
  const figures = { ...result.figures, ...(await more?.()) };
  console.error(subject.namespace, figures);
  await remove();
  return { figures, trace: result.trace };
}

/** What the logins cost a write: a client that logs in, beside one that need not. */
async function withLogins(): Promise<Columns> {
  const contenders = Object.entries({
    "With allowAnonymous": (run: number) => thisProject(`open-${run}`, { allowAnonymous: true }),
    "With the login": (run: number) => thisProject(`closed-${run}`),
  });
  const columns: Columns = Object.fromEntries(contenders.map(([column]) => [column, []]));
  for (let run = 0; run < Number(options.runs); run++) {
    for (const [column, make] of run % 2 ? contenders.toReversed() : contenders) {
      const subject = await make(run);
      const { write, remove, result } = trial(subject);
      await subject.deploy();
      await write();
      columns[column]!.push(result.figures);
      await remove();
    }
  }
  return columns;
}

async function threeMembers(): Promise<Columns> {
  type Result = Awaited<ReturnType<typeof measure>>;
  const results: Record<string, Result[]> = { [TUNED]: [], [BY_PULUMI]: [], [PROJECT]: [] };
  const contenders: Record<string, (run: number, trials?: number) => Promise<Result>> = {
    [TUNED]: (run, trials) => measure(tuned(`tuned-${run}`), trials),
    [BY_PULUMI]: async (run) => measure(await tunedByPulumi(`by-pulumi-${run}`), 2),
    async [PROJECT](run, trials) {
      const project = await thisProject(`bench-${run}`, { storage: { ...STORAGE, reclaimPolicy: "Retain" } });
      return measure(project, trials, run === 0 ? () => ownFigures(project) : undefined);
    },
  };
  // So that no contender has the cold caches, which a user has only once.
  await (await thisProject("warm")).preview();
  const turns = Object.keys(contenders);
  for (let run = 0; run < Number(options.runs); run++) {
    for (const column of run % 2 ? turns.toReversed() : turns)
      results[column]!.push(await contenders[column]!(run, run < FULL_RUNS ? undefined : 3));
  }
  const median = (column: string): Trace =>
    results[column]!.map(({ trace }) => trace).sort((a, b) => a.summed - b.summed)[results[column]!.length >> 1]!;
  if (options.chart) writeFileSync(options.chart, chart({ [TUNED]: median(TUNED), [PROJECT]: median(PROJECT) }));
  return Object.fromEntries(
    Object.entries(results).map(([column, all]) => [column, all.map(({ figures }) => figures)]),
  );
}

async function each(amounts: number[], unit: string, measure: (amount: number) => Promise<Figures>) {
  const columns: Columns = {};
  for (const amount of amounts) columns[`${amount} ${unit}`] = [await measure(amount)];
  return columns;
}

const PARTS: Record<string, () => Promise<Columns>> = {
  three: threeMembers,
  logins: withLogins,
  /** It spends its time on timers, so one run tells all. Its members have no Services to knock at. */
  async usual() {
    return { [BASELINE]: [(await measure(handWritten("hadoop"), TRIALS.length - 1)).figures] };
  },
  adopt: withAdoption,
  copy: () => each(trees.slice(0, 1), "znodes", withCopy),
  async trees() {
    const columns: Columns = {};
    for (const znodes of trees) {
      console.error((columns[`${TUNED}, ${znodes}`] = await tunedWithTree(znodes, Number(options.rolls))));
      console.error((columns[`${PROJECT}, ${znodes}`] = await withTree(znodes, Number(options.rolls))));
    }
    return columns;
  },
  data: () => each(sizes, "MB", withData),
  top: () => each(trees.slice(1), "znodes", withTop),
  async quota() {
    const columns: Columns = {};
    for (const memory of options.memory.split(","))
      for (const bytes of options.bytes.split(","))
        columns[`${memory}, ${bytes} B`] = [await withQuota(memory, Number(bytes))];
    return columns;
  },
  bucket: () => each(sizes, "MB", withBucket),
  undo: () => each(trees, "znodes", withUndo),
};

async function main() {
  const names = options.only?.split(",") ?? Object.keys(PARTS);
  const unknown = names.find((name) => !PARTS[name]);
  if (unknown) throw new Error(`--only: ${unknown} is no part. Use some of ${Object.keys(PARTS).join()}.`);
  await kubectl("create priorityclass hadoop-namenode-high --value=1000000");
  console.log(`The empty cluster keeps ${(await calibrate()).toFixed(2)} cores busy.\n`);
  for (const name of names) console.log(`${table(await PARTS[name]!())}\n`);
}

main().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
