// The ways in which a member stops that have a cure of their own.
import type { ContainerStateTerminated } from "kubernetes-types/core/v1";
import type { Cause } from "../contract/failure";
import { EXIT_CODES } from "../contract/names";
import { MiB } from "../values/quantity";

const FULL_DISK: Cause = { topic: "a-disk-is-filling", message: "has a full disk. Raise storage.size." };
const FULL_HEAP: Cause = {
  topic: "the-heap-is-nearly-full",
  message: "has a full heap. Raise resources.limits.memory, and heap if that is set.",
};
const OVER_ITS_LIMIT: Cause = {
  topic: "the-heap-is-nearly-full",
  message: "was killed at its memory limit. Raise resources.limits.memory, or lower heap.",
};
const DAMAGED: Cause = {
  topic: "a-member-crashes",
  message:
    "cannot load its data, because a snapshot or a log is damaged or missing. While the other members serve, a repair or an " +
    "update syncs it afresh. If that has failed, give it a fresh disk with recovery.replaceDisk.",
};
const TOO_LARGE: Cause = {
  topic: "a-transaction-is-too-large",
  message:
    "cannot read a transaction that is past its limit, as when a session closes with very many ephemeral znodes. " +
    "Nothing is lost. Raise settings.jute.maxbuffer.extrasize, or put back a lowered settings.jute.maxbuffer.",
};

/** For a member that runs, but does not serve. */
export const causeOnDisk = (freeBytes = Infinity): Cause | undefined => (freeBytes < MiB ? FULL_DISK : undefined);

/** Nothing but the exception tells of this one. */
export function causeInLog(log: string): Cause | undefined {
  // In JSON, a stack trace is one line.
  const lines = log.replaceAll("\\n\\t", "\n\t");
  // Any stray client of its port gets the same words, but not from these classes.
  return /Unreasonable length.*\n(\s+at .*\n)*?\s+at .*(QuorumPacket|FileTxnLog)/.test(lines) ? TOO_LARGE : undefined;
}

/** ZooKeeper exits 1 for any exception, so only its stack tells that the data was at fault. */
export function failedToLoad(ended: ContainerStateTerminated | undefined): boolean {
  if (ended?.exitCode !== 1) return ended?.exitCode === EXIT_CODES.DATA_LOST;
  const cause = causeOfCrash(ended);
  return cause === DAMAGED || (cause !== FULL_DISK && cause !== FULL_HEAP && /loadDataBase/.test(ended.message ?? ""));
}

export function causeOfCrash({ exitCode, reason, message = "" }: ContainerStateTerminated): Cause | undefined {
  if (exitCode === EXIT_CODES.DATA_LOST) return DAMAGED;
  if (exitCode === EXIT_CODES.DISK_FULL || message.includes("No space left on device")) return FULL_DISK;
  if (reason === "OOMKilled") return OVER_ITS_LIMIT;
  if (message.includes("OutOfMemoryError")) return FULL_HEAP;
  if (/No snapshot found|Not able to find valid snapshots/.test(message)) return DAMAGED;
  return message.includes("Unreasonable length") ? TOO_LARGE : undefined;
}
