import type { Figures, Trace } from "./measures";

const round = (value: number) =>
  value >= 100 ? value.toFixed(0) : value.toFixed(value >= 10 ? 1 : 2).replace(/\.0+$/, "");

function cell(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b).map(round);
  const [least, median = "", most] = [sorted[0], sorted[Math.floor(sorted.length / 2)], sorted.at(-1)];
  return least === most ? median : `${median} (${least}-${most})`;
}

/** A Markdown table with one column for each set of runs: the median, and the range in brackets. */
export function table(columns: Record<string, Figures[]>) {
  const runs = Object.values(columns);
  const names = [...new Set(runs.flat().flatMap(Object.keys))];
  const rows = names.map((name) => [name, ...runs.map((figures) => cell(figures.flatMap((one) => one[name] ?? [])))]);
  return [["", ...Object.keys(columns)], ["-", ...runs.map(() => "-")], ...rows]
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n");
}

/** One lane for each roll, on shared scales: a line as long as the roll, and a bar for each gap in the writes. */
export function chart(traces: Record<string, Trace>) {
  const [left, width, lane] = [20, 680, 130];
  const all = Object.values(traces);
  const seconds = Math.max(...all.map((trace) => trace.seconds));
  const tallest = Math.max(1, ...all.flatMap(({ gaps }) => gaps.map(([, gap]) => gap)));
  const x = (time: number) => Math.round(left + (time / seconds) * (width - 60));
  const lanes = Object.entries(traces).map(([name, trace], index) => {
    const base = 25 + lane * (index + 1) - 20;
    const bars = trace.gaps.map(([end, gap]) => {
      const height = Math.round((gap / tallest) * 70);
      const label = gap >= 0.25 ? `<text x="${x(end - gap)}" y="${base - height - 4}">${gap.toFixed(1)} s</text>` : "";
      return `<rect x="${x(end - gap)}" y="${base - height}" width="${Math.max(2, x(end) - x(end - gap))}" height="${height}" fill="#c2410c"/>${label}`;
    });
    return `<text x="${left}" y="${base - 92}" font-weight="bold">${name}</text>
<path d="M${left} ${base}H${x(trace.seconds)}" stroke="#0f766e" stroke-width="3"/><text x="${x(trace.seconds) + 6}" y="${base + 4}">${trace.seconds.toFixed(0)} s</text>
${bars.join("\n")}`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width + left} ${25 + lane * all.length}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="${left}" y="20">A rolling restart from start to end, with a bar for each gap of over 0.1 s between acknowledged writes</text>
${lanes.join("\n")}
</svg>
`;
}
