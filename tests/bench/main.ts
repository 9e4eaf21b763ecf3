import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { kubectl } from "../support/shell";
import { calibrate } from "./cpu";
import { withBucket, withData } from "./data";
import { type Figures, ownFigures, type Trace, trial } from "./measures";
import { chart, table } from "./report";
import { firstRelease, handWritten, type Subject, thisProject, tuned } from "./subjects";
import { tunedWithTree, withTop, withTree } from "./trees";
import { withUndo } from "./undo";

const { values: options } = parseArgs({
  options: {
    runs: { type: "string", default: "5" },
    rolls: { type: "string", default: "3" },
    sizes: { type: "string", default: "50,500" },
    znodes: { type: "string", default: "1000000" },
    only: { type: "string" },
    chart: { type: "string" },
  },
});

type Columns = Record<string, Figures[]>;
const [BASELINE, TUNED, FIRST, PROJECT] = ["Hand-written", "Tuned", "First release", "This project"];
const sizes = options.sizes.split(",").map(Number);
const trees = [Number(options.znodes) / 10, Number(options.znodes)];

async function threeMembers(): Promise<Columns> {
  const columns: Columns = { [BASELINE]: [], [TUNED]: [], [FIRST]: [], [PROJECT]: [] };
  const traces: Record<string, Trace[]> = { [BASELINE]: [], [TUNED]: [], [PROJECT]: [] };
  const measure = async (column: string, subject: Subject, more?: () => Promise<Figures>) => {
    const { deploy, roll, disturb, deleteAll, remove, result } = trial(subject);
    for (const part of column === FIRST ? [deploy, roll] : [deploy, roll, disturb, deleteAll]) await part();
    columns[column]!.push({ ...result.figures, ...(await more?.()) });
    traces[column]?.push(result.trace);
    console.error(column, columns[column]!.at(-1));
    await remove();
  };
  const contenders = [
    (run: number) => measure(TUNED, tuned(`tuned-${run}`)),
    async (run: number) => {
      const project = await thisProject(`bench-${run}`);
      await measure(PROJECT, project, run % 2 ? undefined : () => ownFigures(project));
    },
    async (run: number) => (run % 2 ? undefined : measure(FIRST, await firstRelease(`first-${run}`))),
  ];
  // So that no contender has the cold caches, which a user has only once.
  for (const make of [thisProject, firstRelease]) await (await make(`warm-${make.name.toLowerCase()}`)).preview();
  for (let run = 0; run < Number(options.runs); run++)
    for (const [turn] of contenders.entries()) await contenders[(run + turn) % contenders.length]!(run);
  // It spends its time on timers, so one run tells all.
  await kubectl("create priorityclass hadoop-namenode-high --value=1000000");
  await measure(BASELINE, handWritten("hadoop"));

  const median = (runs: Trace[]) => runs.toSorted((a, b) => a.summed - b.summed)[Math.floor(runs.length / 2)]!;
  const typical = Object.entries(traces).map(([column, runs]) => [column, median(runs)] as const);
  if (options.chart) writeFileSync(options.chart, chart(Object.fromEntries(typical)));
  return columns;
}

async function each(amounts: number[], unit: string, measure: (amount: number) => Promise<Figures>) {
  const columns: Columns = {};
  for (const amount of amounts) columns[`${amount} ${unit}`] = [await measure(amount)];
  return columns;
}

const PARTS: Record<string, () => Promise<Columns>> = {
  three: threeMembers,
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
  bucket: () => each(sizes, "MB", withBucket),
  undo: () => each(trees, "znodes", withUndo),
};

async function main() {
  const names = options.only?.split(",") ?? Object.keys(PARTS);
  const unknown = names.find((name) => !PARTS[name]);
  if (unknown) throw new Error(`--only: ${unknown} is no part. Use some of ${Object.keys(PARTS).join()}.`);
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
