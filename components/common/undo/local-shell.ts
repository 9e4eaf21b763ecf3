import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { Shell } from "./folders";

/** Streams what a program prints. The program is killed if the reader stops early. */
export async function* outputOf(program: string, args: readonly string[]): AsyncGenerator<Buffer> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const ended = Promise.all([text(child.stderr), once(child, "close")]);
  try {
    yield* child.stdout;
    const [complaint] = await ended;
    if (child.exitCode !== 0) throw new Error(complaint.trim() || `${program} was stopped`);
  } finally {
    child.kill();
  }
}

export const localShell: Shell = (script, ...args) => outputOf("bash", ["-c", script, "bash", ...args]);
