import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, scratchFolder } from "./shell";

/** The commit that wrote format 1 of everything that is stored. */
export const FIRST_RELEASE = "9578167";
/** It added the repair, undo, adoption and the bucket. */
export const SECOND_RELEASE = "40b07ab";

/** A folder with that commit's files, from git history. */
export async function checkOut(commit: string) {
  const folder = scratchFolder(commit);
  await run("git", ["archive", "--output", join(folder, "release.tar"), commit], { cwd: ROOT });
  await run("tar", ["-xf", "release.tar"], { cwd: folder });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}
