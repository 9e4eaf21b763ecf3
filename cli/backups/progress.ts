import type { ReadStream, WriteStream } from "node:fs";
import { aboutBytes } from "../../components/common/values/quantity";

const EVERY_MS = 2000;

/** Prints how far a copy has come, every two seconds while the file is open. */
export function withProgress<File extends ReadStream | WriteStream>(file: File, total = 0, everyMs = EVERY_MS): File {
  const timer = setInterval(() => {
    const done = "bytesRead" in file ? file.bytesRead : file.bytesWritten;
    console.error(`Copied ${aboutBytes(done)} of ${aboutBytes(total)}`);
  }, everyMs);
  timer.unref();
  (file as NodeJS.EventEmitter).once("close", () => clearInterval(timer));
  return file;
}
