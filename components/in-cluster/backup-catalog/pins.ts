// Which backups pending orders rely on, as a backup's or a restore's pod learns it.
import * as fs from "node:fs";
import { join } from "node:path";
import { type Pin, PINS_VARIABLE } from "../../common/contract/backups";
import { decode } from "../../common/contract/record-format";

/** The steward's word comes first. A damaged record is an error, so that nothing is deleted in doubt. */
export function readPins(recordFolder: string, env: NodeJS.ProcessEnv): Pin[] {
  const file = join(recordFolder, "state");
  const { pins = [] } = decode(fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);
  return [...(JSON.parse(env[PINS_VARIABLE] ?? "[]") as Pin[]), ...pins];
}
