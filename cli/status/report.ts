// From what the members said to a verdict. Pure.
import type { Cause } from "../../components/contract/failure";
import { dissenters, majority } from "../../components/contract/quorum";
import { causeOnDisk } from "../../components/steward/cluster/crash";
import { quotasIn, type QuotaUse } from "./quotas";
import type { RepairWork } from "./repair";
import type { StewardWork } from "./steward";

export interface MemberFacts {
  readonly ordinal: number;
  readonly pod: string;
  readonly zone?: string;
  readonly node?: string;
  readonly revision?: string;
  /** What member.sh printed, or else the `problem` that kept it from running. */
  readonly answer?: string;
  readonly problem?: string;
  /** Why it last stopped, if that has a cure of its own. A report has it only while the member is down. */
  readonly cause?: Cause;
}

export interface Facts {
  readonly members: readonly MemberFacts[];
  /** The newest pod template's. */
  readonly revision?: string;
  /** Absent while backups are off. */
  readonly backup?: { readonly last?: string; readonly remote?: { readonly url: string; readonly last?: string } };
  readonly steward?: StewardWork;
  readonly repair?: RepairWork;
  readonly now: number;
}

export interface MemberReport extends Omit<MemberFacts, "answer"> {
  readonly role: "leader" | "follower" | "looking" | "down";
  /** Only a leader knows. */
  readonly voter?: boolean;
  /** ZooKeeper's, as the member says it. */
  readonly version?: string;
  readonly outdated: boolean;
  /** Whether its data is other than most voters'. */
  readonly differs?: boolean;
  /** Transactions behind the leader. */
  readonly lag?: number;
  readonly clients?: number;
  readonly disk?: { readonly usedBytes: number; readonly sizeBytes: number };
  /** The last set-aside folder that it has deleted, and how full its disk was. */
  readonly cleared?: { readonly folder: string; readonly usedPercent: number; readonly ageSeconds: number };
}

export interface Report {
  readonly state: "healthy" | "paused" | "degraded" | "no quorum";
  readonly members: readonly MemberReport[];
  readonly canLoseMember: boolean;
  /** Null if a voter's zone is not known. */
  readonly canLoseZone: boolean | null;
  /** The zones whose loss would end the quorum now. */
  readonly criticalZones: readonly string[];
  readonly backup: {
    readonly enabled: boolean;
    readonly last?: string;
    readonly ageSeconds?: number;
    readonly remote?: { readonly url: string; readonly last?: string; readonly ageSeconds?: number };
  };
  readonly quotas: readonly QuotaUse[];
  readonly steward?: StewardWork & { readonly ageSeconds?: number };
  readonly repair?: RepairWork;
}

const field = ({ answer }: MemberFacts, key: string): string | undefined =>
  new RegExp(`^${key}: +(.*)$`, "m").exec(answer ?? "")?.[1];
const zxidOf = (member: MemberFacts): bigint => BigInt(field(member, "Zxid") ?? 0);

function roleOf(member: MemberFacts): MemberReport["role"] {
  const mode = field(member, "Mode");
  if (mode) return mode === "leader" ? "leader" : "follower";
  return member.answer?.includes("not currently serving") ? "looking" : "down";
}

/** A zxid is an epoch and a count, and followers show the old epoch until a new leader's first write. */
function lag(leader: bigint, follower: bigint): number {
  const epochStart = (leader >> 32n) << 32n;
  return Math.max(0, Number(leader - (follower > epochStart ? follower : epochStart)));
}

function describe(facts: Facts, member: MemberFacts, leader?: MemberFacts, voters?: number[]): MemberReport {
  const { answer, problem, ...place } = member;
  const role = roleOf(member);
  const connections = field(member, "Connections");
  const [usedBytes, sizeBytes] = field(member, "Disk")?.split(/ +/).map(Number) ?? [];
  const [time, percent, folder] = field(member, "Cleared")?.split(" ") ?? [];
  const isServing = role === "leader" || role === "follower";
  return {
    ...place,
    role,
    cause: isServing
      ? undefined
      : (causeOnDisk(Number(field(member, "Free"))) ?? (role === "down" ? member.cause : undefined)),
    problem: role === "down" && answer !== undefined ? "ZooKeeper does not answer" : problem,
    voter: voters?.includes(member.ordinal),
    version: field(member, "Zookeeper version")?.match(/^[\d.]+/)?.[0],
    outdated: member.revision !== undefined && member.revision !== facts.revision,
    lag: leader && field(member, "Zxid") ? lag(zxidOf(leader), zxidOf(member)) : undefined,
    // One of them is the question itself.
    clients: connections ? Math.max(0, Number(connections) - 1) : undefined,
    disk: usedBytes !== undefined && sizeBytes ? { usedBytes, sizeBytes } : undefined,
    ...(folder && {
      cleared: { folder, usedPercent: Number(percent), ageSeconds: Math.max(0, facts.now / 1000 - Number(time)) },
    }),
  };
}

export function report(facts: Facts): Report {
  // A leader that has been cut off says so for a few seconds more.
  const [leader] = facts.members
    .filter((member) => roleOf(member) === "leader")
    .sort((a, b) => Number(zxidOf(b) - zxidOf(a)));
  const voters =
    leader && [...(leader.answer ?? "").matchAll(/^server\.(\d+)=.*:participant/gm)].map(([, id]) => Number(id) - 1);
  const compared = facts.members.filter((member) => field(member, "Data") || member === leader);
  const likeLeader = new Map(
    compared.map((member) => [member.ordinal, member === leader || field(member, "Data") === "same"]),
  );
  const odd = voters ? dissenters(likeLeader, voters) : [];
  const members = facts.members.map((member) => ({
    ...describe(facts, member, leader, voters),
    ...(odd.includes(member.ordinal) && { differs: true }),
  }));
  const serving = members.filter(
    ({ voter, role, ordinal, differs }) => voter && !differs && (role === "follower" || ordinal === leader?.ordinal),
  );
  const needed = majority(voters?.length ?? 0);
  const zones = [...new Set(serving.flatMap(({ zone }) => zone ?? []))];
  const criticalZones = zones.filter((lost) => serving.filter(({ zone }) => zone !== lost).length < needed);
  const canLoseMember = serving.length > needed;
  const isWhole = serving.length === members.length && serving.length === voters?.length;
  const isPaused = members.some(({ outdated }) => outdated) && !/^(starting|working)$/.test(facts.steward?.state ?? "");
  const { last, remote } = facts.backup ?? {};
  const secondsSince = (time?: string): number | undefined =>
    time ? Math.max(0, Math.floor((facts.now - Date.parse(time)) / 1000)) : undefined;
  return {
    state: isWhole ? (isPaused ? "paused" : "healthy") : leader ? "degraded" : "no quorum",
    members,
    canLoseMember,
    canLoseZone: canLoseMember && criticalZones.length === 0 && (serving.every(({ zone }) => zone) || null),
    criticalZones,
    backup: {
      enabled: Boolean(facts.backup),
      last,
      ageSeconds: secondsSince(last),
      ...(remote && { remote: { ...remote, ageSeconds: secondsSince(remote.last) } }),
    },
    quotas: quotasIn(leader?.answer),
    repair: facts.repair,
    ...(facts.steward && { steward: { ...facts.steward, ageSeconds: secondsSince(facts.steward.since) } }),
  };
}
