// `status`: each member's state, and what the ensemble can survive.
import { setTimeout as pause } from "node:timers/promises";
import type { Kubectl } from "./kubectl";
import { gather } from "./status/gather";
import { render } from "./status/render";
import { type Report, report } from "./status/report";

const WATCH_MS = 2000;

/** The parts of a report whose change makes `--watch` print it again. Figures that change all the time are left out. */
const stablePartOf = ({ state, members, steward, repair, findings }: Report): string =>
  JSON.stringify([
    state,
    members.map(({ role, voter, revision, problem }) => [role, voter, revision, problem]),
    steward?.state,
    steward?.steps,
    repair?.repairs.map(({ isMended }) => isMended),
    repair?.failure,
    findings.map(({ topic }) => topic),
  ]);

/**
 * `status --watch`. An error is printed and the watch goes on, since the API server may fail now and then during an
 * incident.
 */
async function follow(kubectl: Kubectl, json?: boolean): Promise<never> {
  const isScreen = process.stdout.isTTY && !json;
  for (let shown = ""; ; await pause(WATCH_MS)) {
    const found = await gather(kubectl).then(report, ({ message }: Error) => console.error(`error: ${message}`));
    if (!found || (!isScreen && stablePartOf(found) === shown)) continue;
    if (isScreen) console.clear();
    console.log(json ? JSON.stringify(found) : `${new Date().toISOString()}\n${render(found)}\n`);
    shown = stablePartOf(found);
  }
}

export async function status(kubectl: Kubectl, { json, watch }: { json?: boolean; watch?: boolean }): Promise<void> {
  if (watch) await follow(kubectl, json);
  const found = report(await gather(kubectl));
  console.log(json ? JSON.stringify(found, undefined, 2) : render(found));
  process.exitCode = found.state === "healthy" || found.state === "paused" ? 0 : 1;
}
