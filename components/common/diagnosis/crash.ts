// Recognises the kinds of crash that have a fix of their own.
import type { ContainerStateTerminated } from "kubernetes-types/core/v1";
import { type Cause, type Fault, newCause } from "../contract/failure";
import { EXIT_CODES, LEAST_FREE_BYTES } from "../contract/names";

/** `now` describes a member that is down, and `earlier` one that has since been restarted. */
interface Crash {
  readonly now: Cause;
  readonly earlier: string;
}

function crash(fault: Fault, now: string, earlier: string, fix: string): Crash {
  return { now: newCause(fault, `${now}${fix}`), earlier: `${earlier}${fix}` };
}

const FULL_DISK = crash("diskFull", "has a full disk.", "had a full disk.", " Raise storage.size.");
const FULL_HEAP = crash(
  "heapFull",
  "has a full heap.",
  "had a full heap.",
  " Raise resources.limits.memory, and heap if that is set.",
);
const KILLED = "was killed at its memory limit.";
const OVER_ITS_LIMIT = crash("heapFull", KILLED, KILLED, " Raise resources.limits.memory, or lower heap.");
const TOO_LARGE = crash(
  "transactionTooLarge",
  "cannot read",
  "could not read",
  " a transaction that is past its limit, as when a session closes with very many ephemeral znodes. " +
    "Nothing is lost. Raise settings.jute.maxbuffer.extrasize, or put back a lowered settings.jute.maxbuffer.",
);
const DAMAGED: Crash = {
  now: newCause(
    "damagedData",
    "cannot load its data, because a snapshot or a log is damaged or missing. While the other members serve, a repair or an " +
      "update syncs it from the leader. If that has failed, give it a fresh disk with recovery.replaceDisk.",
    { advisesNewDisk: true },
  ),
  // The safe fix for damaged data depends on the other members, so this message offers none.
  earlier: "found a snapshot or a log damaged or missing. If it is still down, pulumi-zookeeper status names the fix.",
};

/** The cause for a member that runs but does not serve, if its disk is full. */
export const causeOnDisk = (freeBytes = Infinity): Cause | undefined =>
  freeBytes < LEAST_FREE_BYTES ? FULL_DISK.now : undefined;

/**
 * The cause for a member that runs but does not serve, if its log shows a transaction that is too large. Nothing else
 * shows that.
 */
export function causeInLog(log: string): Cause | undefined {
  // In the JSON log format, a stack trace is on one line.
  const lines = log.replaceAll("\\n\\t", "\n\t");
  // A stray connection to the port causes the same exception, but not in these two classes.
  return /Unreasonable length.*\n(\s+at .*\n)*?\s+at .*(QuorumPacket|FileTxnLog)/.test(lines)
    ? TOO_LARGE.now
    : undefined;
}

/**
 * Whether the member stopped because it could not load its data. ZooKeeper exits with 1 for any exception, so only the
 * stack trace shows that.
 */
export function failedToLoad(ended: ContainerStateTerminated | undefined): boolean {
  if (ended?.exitCode !== 1) return ended?.exitCode === EXIT_CODES.DATA_LOST;
  const known = knownCrash(ended);
  return known === DAMAGED || (known !== FULL_DISK && known !== FULL_HEAP && /loadDataBase/.test(ended.message ?? ""));
}

export function knownCrash({ exitCode, reason, message = "" }: ContainerStateTerminated): Crash | undefined {
  if (exitCode === EXIT_CODES.DATA_LOST) return DAMAGED;
  if (exitCode === EXIT_CODES.DISK_FULL || message.includes("No space left on device")) return FULL_DISK;
  if (reason === "OOMKilled") return OVER_ITS_LIMIT;
  if (message.includes("OutOfMemoryError")) return FULL_HEAP;
  if (/No snapshot found|Not able to find valid snapshots/.test(message)) return DAMAGED;
  return message.includes("Unreasonable length") ? TOO_LARGE : undefined;
}

export const causeOfCrash = (ended: ContainerStateTerminated): Cause | undefined => knownCrash(ended)?.now;

/** Whether a member's files are at fault. A transaction that is too large may be the fault of a setting instead. */
export const hasDamagedFiles = (cannotLoad: boolean | undefined, cause: Cause | undefined): boolean =>
  Boolean(cannotLoad) && cause?.fault !== "transactionTooLarge";
