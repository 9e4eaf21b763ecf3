import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { kubectl } from "../support/shell";
import { type Figures, ownFigures, type Trace, trial, withBucket, withData, withManyZnodes } from "./measures";
import { chart, table } from "./report";
import { handWritten, thisProject } from "./subjects";
import { withUndo } from "./undo";

const { values: options } = parseArgs({
  options: {
    runs: { type: "string", default: "3" },
    sizes: { type: "string", default: "50,500" },
    znodes: { type: "string", default: "1000000" },
    only: { type: "string" },
    chart: { type: "string" },
  },
});

const [BASELINE, PROJECT] = ["Hand-written manifest", "This project"];

async function main() {
  const sizes = options.sizes.split(",").filter(Boolean).map(Number);
  const undone: Record<string, Figures[]> = {};
  const trees = options.only === "bucket" ? [] : [Number(options.znodes) / 10, Number(options.znodes)].filter(Boolean);
  for (const znodes of trees) console.error((undone[`${znodes} znodes`] = [await withUndo(znodes)]));
  if (options.only === "undo") return console.log(table(undone));

  const inBucket: Record<string, Figures[]> = {};
  for (const size of sizes) console.error((inBucket[`${size} MB`] = [await withBucket(size)]));
  if (options.only === "bucket") return console.log(table(inBucket));

  const results: Record<string, Figures[]> = {};
  const traces: Record<string, Trace[]> = {};
  const keep = (column: string, figures: Figures, trace?: Trace) => {
    console.error(column, figures);
    (results[column] ??= []).push(figures);
    if (trace) (traces[column] ??= []).push(trace);
  };

  const runs = Array.from({ length: Number(options.runs) }, (_, index) => index + 1);
  for (const run of runs) {
    const project = await thisProject(`bench-${run}`);
    const { deploy, disturb, deleteAll, result } = trial(project);
    for (const part of [deploy, disturb, deleteAll]) await part();
    keep(PROJECT, { ...result.figures, ...(await ownFigures(project)) }, result.trace);
    await project.remove();
  }

  // The hand-written manifest spends its deploy and its recovery waiting on timers, so its runs share those minutes.
  await kubectl("create priorityclass hadoop-namenode-high --value=1000000");
  const baselines = runs.map((run) => handWritten(`hadoop-${run}`));
  const trials = baselines.map(trial);
  await Promise.all(trials.map(({ deploy }) => deploy()));
  for (const { disturb } of trials) await disturb();
  await Promise.all(trials.map(({ deleteAll }) => deleteAll()));
  for (const { result } of trials) keep(BASELINE, result.figures, result.trace);
  await Promise.all(baselines.map((baseline) => baseline.remove()));

  const median = (runs: Trace[] = []) => runs.toSorted((a, b) => a.summed - b.summed)[Math.floor(runs.length / 2)]!;
  if (options.chart && runs[0])
    writeFileSync(options.chart, chart({ [BASELINE]: median(traces[BASELINE]), [PROJECT]: median(traces[PROJECT]) }));

  for (const size of sizes) keep(`${size} MB`, await withData(size));
  if (Number(options.znodes)) keep(`${options.znodes} znodes`, await withManyZnodes(Number(options.znodes)));

  const { [BASELINE]: baseline = [], [PROJECT]: project = [], ...sized } = results;
  console.log(
    [
      table({ [BASELINE]: baseline, [PROJECT]: project }),
      table(sized),
      table(inBucket),
      table(undone),
      JSON.stringify(results, null, 2),
    ].join("\n\n"),
  );
}

main().then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
