// Times an operation, and counts the CPU that the whole machine spends on it.
import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";

const IDLE_SECONDS = 10;
/** The cores that an empty cluster keeps busy. */
let background = 0;

function busySeconds() {
  const [user = 0, nice = 0, system = 0, , , irq = 0, softirq = 0] = /^cpu +(.*)/
    .exec(readFileSync("/proc/stat", "utf8"))![1]!
    .split(" ")
    .map(Number);
  return (user + nice + system + irq + softirq) / 100;
}

export async function measured(work: () => Promise<unknown>) {
  const [started, busy] = [performance.now(), busySeconds()];
  await work();
  const seconds = (performance.now() - started) / 1000;
  return { seconds, cpu: busySeconds() - busy - background * seconds };
}

export const timed = async (work: () => Promise<unknown>) => (await measured(work)).seconds;

/** An operation's two rows. */
export const rows = (name: string, { seconds, cpu }: { seconds: number; cpu: number }) => ({
  [`${name}, s`]: seconds,
  [`${name}, CPU s`]: cpu,
});

export async function calibrate() {
  const { seconds, cpu } = await measured(() => pause(IDLE_SECONDS * 1000));
  return (background += cpu / seconds);
}
