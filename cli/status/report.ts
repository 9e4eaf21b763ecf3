// Turns the gathered facts into the report of `status`.
import type { Cause } from "../../components/common/contract/failure";
import { membershipIn } from "../../components/common/contract/membership";
import { majority } from "../../components/common/contract/quorum";
import type { EnsembleRecord } from "../../components/common/contract/record";
import { causeOnDisk, hasDamagedFiles } from "../../components/common/diagnosis/crash";
import { rebuildAdvice } from "../../components/common/diagnosis/lost-majority";
import { digestsIn, leaderAmong, type SyncVerdict, whoIsSynced } from "../../components/common/diagnosis/synced";
import { findings } from "../../components/common/findings/findings";
import type { Finding, Vitals } from "../../components/common/findings/vitals";
import { quotasIn, type QuotaUse } from "../../components/common/zookeeper/metrics";
import { diskIn, fieldIn } from "./answer";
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
  /** Why the member last stopped, if that is a known kind of crash. A report has it only while the member is down. */
  readonly cause?: Cause;
  /** Whether the member last stopped because of what is on its disk. */
  readonly cannotLoad?: boolean;
}

export interface Facts {
  readonly members: readonly MemberFacts[];
  readonly vitals: Vitals;
  readonly quotasSet?: EnsembleRecord["quotas"];
  /** The revision of the newest pod template. */
  readonly revision?: string;
  /** Absent while backups are off. */
  readonly backup?: { readonly last?: string; readonly remote?: { readonly url: string; readonly last?: string } };
  readonly steward?: StewardWork;
  readonly repair?: RepairWork;
  readonly now: number;
}

export interface MemberReport extends Omit<MemberFacts, "answer" | "cannotLoad"> {
  readonly role: "leader" | "follower" | "looking" | "down";
  /** Absent while there is no leader to ask. */
  readonly voter?: boolean;
  /** The ZooKeeper version that the member reports. */
  readonly version?: string;
  readonly outdated: boolean;
  /**
   * Set if the member's data differs from most voters', or if no majority of the voters is shown to hold the same data.
   */
  readonly differs?: boolean;
  /** How many transactions the member is behind the leader. */
  readonly lag?: number;
  readonly clients?: number;
  readonly disk?: { readonly usedBytes: number; readonly sizeBytes: number };
  /** The last set-aside folder that the member has deleted, and how full its disk was then. */
  readonly cleared?: { readonly folder: string; readonly usedPercent: number; readonly ageSeconds: number };
}

export interface Report {
  readonly state: "healthy" | "paused" | "degraded" | "no quorum";
  readonly members: readonly MemberReport[];
  /** Set if the members differ, and no majority of the voters is shown to hold the same data. */
  readonly isDisputed?: boolean;
  /** Set if the leader answers, and commits no write. */
  readonly isLeaderStuck?: boolean;
  /** The advice for rebuilding, if too few members have intact data to elect a leader. */
  readonly rebuild?: string;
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
  readonly quotas: readonly (QuotaUse & { readonly isByHand?: true })[];
  /** Only the findings that need no reading of the tree. `doctor` has all of them. */
  readonly findings: readonly Finding[];
  readonly steward?: StewardWork & { readonly ageSeconds?: number };
  readonly repair?: RepairWork;
}

const field = ({ answer }: MemberFacts, key: string): string | undefined => fieldIn(answer, key);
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
  const { answer, problem, ordinal, pod, zone, node, revision } = member;
  const role = roleOf(member);
  const connections = field(member, "Connections");
  const [time, percent, folder] = field(member, "Cleared")?.split(" ") ?? [];
  const isServing = role === "leader" || role === "follower";
  return {
    ordinal,
    pod,
    zone,
    node,
    revision,
    role,
    cause: isServing
      ? undefined
      : (causeOnDisk(Number(field(member, "Free"))) ?? (role === "down" ? member.cause : undefined)),
    problem: role === "down" && answer !== undefined ? "ZooKeeper does not answer" : problem,
    voter: voters?.includes(member.ordinal),
    version: field(member, "Zookeeper version")?.match(/^[\d.]+/)?.[0],
    outdated: member.revision !== undefined && member.revision !== facts.revision,
    lag: leader && field(member, "Zxid") ? lag(zxidOf(leader), zxidOf(member)) : undefined,
    // One connection is the one that asked this question.
    clients: connections ? Math.max(0, Number(connections) - 1) : undefined,
    disk: diskIn(answer),
    ...(folder && {
      cleared: { folder, usedPercent: Number(percent), ageSeconds: Math.max(0, facts.now / 1000 - Number(time)) },
    }),
  };
}

/**
 * The leader of an ensemble that is being adopted may not report its membership. All members of such an ensemble vote.
 */
function votersOf({ members }: Facts, leader: MemberFacts): number[] {
  const { voters } = membershipIn(leader.answer ?? "");
  return voters.length > 0 ? voters : members.map(({ ordinal }) => ordinal);
}

/**
 * The advice for rebuilding. There is none while a member that is down for another reason may come back with newer
 * data.
 */
function adviceOnLostMajority(members: readonly MemberFacts[]): string | undefined {
  const isDamaged = (member: MemberFacts): boolean =>
    roleOf(member) === "down" && hasDamagedFiles(member.cannotLoad, member.cause);
  const intact = members.filter((member) => !isDamaged(member) && !field(member, "Blank"));
  if (!members.some(isDamaged) || intact.length >= majority(members.length)) return undefined;
  if (intact.some((member) => roleOf(member) !== "looking")) return undefined;
  if (intact.length <= 1) return rebuildAdvice(intact[0] && { name: intact[0].pod, ordinal: intact[0].ordinal });
  const names = intact.map(({ pod }) => pod).join(", ");
  return `Only ${names} have intact data. To learn which has the newest, run: pulumi config set --path rollout.reconciledAt "$(date)" && pulumi up. That update fails, and names the member for recovery.fromMember.`;
}

function quotasOf({ quotasSet, vitals }: Facts, leader?: MemberFacts): Report["quotas"] {
  return quotasIn(vitals.members.find(({ pod }) => pod === leader?.pod)?.mntr).map((quota) => {
    const isByHand = (["znodes", "bytes"] as const).some(
      (unit) => (quota[unit].limit ?? -1) !== (quotasSet?.[quota.tenant]?.[unit] ?? -1),
    );
    return { ...quota, ...(isByHand && { isByHand }) };
  });
}

function syncVerdict({ members }: Facts, leader: MemberFacts, voters: readonly number[]): SyncVerdict {
  const samples = members
    .filter((member) => member === leader || roleOf(member) === "follower")
    .map((member) => ({
      ordinal: member.ordinal,
      likeLeader: member === leader || { same: true, different: false }[field(member, "Data") ?? ""],
      digests: digestsIn(member.answer ?? ""),
    }));
  return whoIsSynced(samples, voters);
}

export function report(facts: Facts): Report {
  const leader = leaderAmong(
    facts.members.map((member) => ({ member, role: roleOf(member), zxid: zxidOf(member) })),
  )?.member;
  const voters = leader && votersOf(facts, leader);
  const { synced = [], differing = [], isDisputed } = leader ? syncVerdict(facts, leader, voters ?? []) : {};
  const rebuild = leader ? undefined : adviceOnLostMajority(facts.members);
  const members = facts.members.map((member) => ({
    ...describe(facts, member, leader, voters),
    ...(differing.includes(member.ordinal) && { differs: true }),
  }));
  const isStuck = facts.vitals.members.some(({ pod, commitsNothing }) => commitsNothing && pod === leader?.pod);
  const serving = members.filter(({ voter, ordinal }) => voter && synced.includes(ordinal) && !isStuck);
  const needed = majority(voters?.length ?? 0);
  const zones = [...new Set(serving.flatMap(({ zone }) => zone ?? []))];
  const criticalZones = zones.filter((lost) => serving.filter(({ zone }) => zone !== lost).length < needed);
  const canLoseMember = serving.length > needed;
  const allVoteAndServe = serving.length === members.length && serving.length === voters?.length;
  const isPaused = members.some(({ outdated }) => outdated) && !/^(starting|working)$/.test(facts.steward?.state ?? "");
  const { last, remote } = facts.backup ?? {};
  const secondsSince = (time?: string): number | undefined =>
    time ? Math.max(0, Math.floor((facts.now - Date.parse(time)) / 1000)) : undefined;
  return {
    state: allVoteAndServe ? (isPaused ? "paused" : "healthy") : leader ? "degraded" : "no quorum",
    members,
    ...(isDisputed && { isDisputed }),
    ...(isStuck && { isLeaderStuck: true }),
    ...(rebuild && { rebuild }),
    canLoseMember,
    canLoseZone: canLoseMember && criticalZones.length === 0 && (serving.every(({ zone }) => zone) || null),
    criticalZones,
    backup: {
      enabled: Boolean(facts.backup),
      last,
      ageSeconds: secondsSince(last),
      ...(remote && { remote: { ...remote, ageSeconds: secondsSince(remote.last) } }),
    },
    quotas: quotasOf(facts, leader),
    findings: findings(facts.vitals),
    repair: facts.repair,
    ...(facts.steward && { steward: { ...facts.steward, ageSeconds: secondsSince(facts.steward.since) } }),
  };
}
