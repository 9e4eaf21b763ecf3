// `npm run status`: each member's state, and what the ensemble can survive. Exits 1 unless it is healthy.
import { fromCurrentFolder, runCommand, UsageError } from "./command";
import { Kubectl } from "./kubectl";
import { gather } from "./status/gather";
import { render } from "./status/render";
import { report } from "./status/report";
import { findTarget } from "./target";

void runCommand("Usage: npm run status -- STACK [--json]", async ([stack, extra], flags) => {
  if (extra) throw new UsageError(`"${extra}" is one argument too many.`);
  const status = report(await gather(new Kubectl(findTarget(fromCurrentFolder("."), stack, flags))));
  console.log(flags.json ? JSON.stringify(status, undefined, 2) : render(status));
  return status.state === "healthy" ? 0 : 1;
});
