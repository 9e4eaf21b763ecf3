import { withRunbook } from "../../components/common/findings/vitals";
import { plural } from "../../components/common/values/problems";
import { aboutBytes } from "../../components/common/values/quantity";
import { age, table } from "../table";
import type { MemberReport, Report } from "./report";

const LAST_STEPS = 4;
const yesOrNo = (value: boolean): string => (value ? "yes" : "no");

function row(member: MemberReport): (string | number | undefined)[] {
  const { pod, zone, node, role, voter, version, revision, outdated, lag, clients, disk } = member;
  return [
    pod,
    zone,
    node,
    role,
    voter === undefined ? undefined : yesOrNo(voter),
    version,
    revision && `${revision.split("-").at(-1)}${outdated ? " (old)" : ""}`,
    lag,
    clients,
    disk && `${Math.round((100 * disk.usedBytes) / disk.sizeBytes)}% of ${aboutBytes(disk.sizeBytes)}`,
  ];
}

const STATES: Record<Report["state"], string> = {
  healthy: "healthy",
  paused: "paused, with members on an old spec. See docs/runbook.md#a-roll-is-paused",
  degraded: "degraded. See docs/runbook.md#no-spare-member",
  "no quorum": "no quorum. See docs/runbook.md#no-quorum",
};

const DISPUTED =
  "The members hold different data, and no majority holds the same, so nothing tells which member is right. See docs/runbook.md#a-member-differs";

function troubles({ members, isDisputed, rebuild }: Report): string[] {
  const lines = members.flatMap(({ pod, problem, cause, differs }) => {
    if (differs) return isDisputed ? [] : `${pod} holds other data than the rest. See docs/runbook.md#a-member-differs`;
    if (rebuild && problem) return `${pod} cannot load its data.`;
    if (cause) return `${pod} ${cause.message} See docs/runbook.md#${cause.topic}`;
    return problem ? `${pod} is down: ${problem}` : [];
  });
  return [
    ...lines,
    ...(isDisputed ? [DISPUTED] : []),
    ...(rebuild ? [`${rebuild} See docs/runbook.md#no-quorum`] : []),
  ];
}

function stewardLines({ state, steps, ageSeconds = 0 }: NonNullable<Report["steward"]>): string[] {
  const when = state === "working" || state === "starting" ? `for ${age(ageSeconds)}` : `${age(ageSeconds)} ago`;
  return [
    `Steward: ${state} ${when}`,
    ...(state === "failed" ? steps : steps.slice(-LAST_STEPS)).map((step) => `  ${step}`),
  ];
}

const REPAIR_STATES = {
  off: "off",
  suspended: "suspended",
  waiting: "on, except for members that the unfinished update concerns",
  on: "on",
};

function repairLines({ state, repairs, failure }: NonNullable<Report["repair"]>, members: Report["members"]): string[] {
  const done = repairs.slice(-LAST_STEPS).map(({ pod, reason, ageSeconds, isMended }) => {
    return `${age(ageSeconds)} ago, ${isMended ? "repaired" : "began to repair"} ${pod}: ${reason}`;
  });
  const cleared = members.flatMap(({ pod, cleared: last }) =>
    last ? `${age(last.ageSeconds)} ago, ${pod} deleted ${last.folder}: its disk was ${last.usedPercent}% full` : [],
  );
  const failed = failure ? ["Its last run failed:", ...failure] : [];
  return [`Repair: ${REPAIR_STATES[state]}`, ...[...done, ...cleared, ...failed].map((line) => `  ${line}`)];
}

function quotaLine({ tenant, znodes, bytes, isByHand }: Report["quotas"][number]): string {
  const of = ({ used, limit }: typeof bytes, show: (amount: number) => string): string =>
    show(used) + (limit === undefined ? "" : ` of ${show(limit)} (${Math.floor((100 * used) / Math.max(1, limit))}%)`);
  return `Quota of ${tenant}: znodes ${of(znodes, String)}, data ${of(bytes, aboutBytes)}${isByHand ? ", set by hand" : ""}`;
}

function stateInWords({ state, members, findings, isLeaderStuck }: Report): string {
  if (state === "healthy" && findings.length > 0) return `serving, with ${plural(findings.length, "warning")}`;
  // If a member has a cause of its own, that line has better advice than the state's runbook entry.
  const hasOwnCure = members.some(({ cause, differs }) => cause ?? differs) || isLeaderStuck;
  return hasOwnCure ? state : STATES[state];
}

export function render(report: Report): string {
  const { members, canLoseMember, canLoseZone, criticalZones, backup, quotas, steward, repair } = report;
  const critical = criticalZones.length > 0 ? ` (it needs ${criticalZones.join(" and ")})` : "";
  const ago = (seconds?: number): string => (seconds === undefined ? "none yet" : `${age(seconds)} ago`);
  return [
    table(
      ["MEMBER", "ZONE", "NODE", "ROLE", "VOTER", "VERSION", "REVISION", "LAG", "CLIENTS", "DISK"],
      members.map(row),
    ),
    "",
    ...troubles(report),
    ...report.findings.map((finding) => `Warning: ${withRunbook(finding)}`),
    `State: ${stateInWords(report)}`,
    `Can lose a member: ${yesOrNo(canLoseMember)}`,
    `Can lose a zone: ${canLoseZone === null ? "not known" : yesOrNo(canLoseZone)}${critical}`,
    `Last backup: ${backup.enabled ? ago(backup.ageSeconds) : "backups are off"}`,
    ...(backup.remote ? [`Last backup in ${backup.remote.url}: ${ago(backup.remote.ageSeconds)}`] : []),
    ...quotas.map(quotaLine),
    ...(steward ? stewardLines(steward) : []),
    ...(repair ? repairLines(repair, members) : []),
  ].join("\n");
}
