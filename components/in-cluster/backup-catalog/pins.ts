// Reads the pins: the backups that pending orders rely on.
import * as fs from "node:fs";
import { join } from "node:path";
import { type Pin, PINS_VARIABLE } from "../../common/contract/backups";
import { decode } from "../../common/contract/record-format";

/**
 * The pins that the steward passed come first, then those in the mounted record. A damaged record is an error, so that
 * nothing is deleted in doubt.
 */
export function readPins(recordFolder: string, env: NodeJS.ProcessEnv): Pin[] {
  const file = join(recordFolder, "state");
  const { pins = [] } = decode(fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);
  return [...(JSON.parse(env[PINS_VARIABLE] ?? "[]") as Pin[]), ...pins];
}
