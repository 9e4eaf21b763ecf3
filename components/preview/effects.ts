// What a change will do, in a reviewer's words.
import { plural } from "../contract/problems";
import { oneSpelling } from "../contract/spelling";
import { type Applied, newFoundings, newlyReplaced } from "./change";

function restart(old: Applied, next: Applied): string | undefined {
  const staying = Math.min(old.disks.length, next.disks.length);
  const resumed = old.canary !== undefined && (next.canary ?? Infinity) > old.canary;
  const changed = old.pods !== next.pods;
  if (!changed && !resumed) return undefined;
  const paused = next.canary !== undefined && next.canary < staying;
  let words = `rolling restart of ${plural(staying, "member")}, leader last`;
  if (!changed) words = `a paused roll goes on${paused ? ` to ${plural(next.canary, "member")}` : ", leader last"}`;
  else if (paused) words = `canary: restart of ${next.canary} of ${staying} members, then a pause`;
  else if (old.canary !== undefined)
    words = "rolling restart of the members that differ from the new spec, leader last";
  if ((old.tls === "on") !== (next.tls === "on"))
    words += `, three times, to turn TLS ${next.tls === "on" ? "on" : "off"}`;
  return next.disks.length < 3 ? `${words}: an OUTAGE, since fewer than 3 members cannot spare one` : words;
}

function foundings(old: Applied | undefined, next: Applied): (string | undefined)[] {
  const { restore, fromMember, fromEnsemble } = newFoundings(old, next);
  const cost = old ? ": an OUTAGE, and every session ends" : "";
  return [
    restore && `ALL DATA IS REPLACED by the backup "${restore.backup}", and later writes are set aside${cost}`,
    fromMember && `ALL DATA IS REPLACED by member ${fromMember.member}'s, and writes that it lacks are lost`,
    fromEnsemble && `ALL DATA IS REPLACED by a copy of ${Object.values(fromEnsemble.servers).join(", ")}${cost}`,
  ];
}

function tenantChanges({ tenants: before }: Applied, { tenants: after }: Applied): string[] {
  const changes = Object.keys({ ...before, ...after }).flatMap((name) => {
    if (before[name] === after[name]) return [];
    if (!after[name]) return [`tenant ${name} removed, its data kept`];
    return [before[name] ? `tenant ${name}'s access changes` : `tenant ${name} added`];
  });
  const first = Object.keys(before).length === 0 && changes.length > 0;
  return first ? [...changes, "the root is locked, so clients need a tenant's settings"] : changes;
}

export function effects(old: Applied | undefined, next: Applied): string[] {
  if (!old) return foundings(old, next).filter((words) => words !== undefined);
  const [from, to] = [old.disks.length, next.disks.length];
  const [oldSize, newSize] = [old.disks[0]?.size, next.disks[0]?.size];
  const restarts = restart(old, next);
  const replaced = newlyReplaced(old, next).map((member) => {
    const zone = next.disks[member]?.zone;
    return `member ${member}'s disk is deleted, and it resyncs onto a fresh one${zone ? ` in ${zone}` : ""}`;
  });
  const { restore, fromEnsemble } = newFoundings(old, next);
  const disturbs = restarts ?? replaced[0] ?? restore ?? fromEnsemble ?? to < from;
  return [
    next.backup?.beforeUpdates && disturbs && "a backup first",
    ...foundings(old, next),
    from !== to && `${to > from ? "grow" : "shrink"} ${from} → ${to}${restarts ? "" : ", no restart"}`,
    oldSize !== newSize && `disks ${oldSize} → ${newSize}`,
    ...replaced,
    restarts,
    ...tenantChanges(old, next),
    oneSpelling(old.reconciledAt ?? "") !== (next.reconciledAt ?? "") && "the steward checks and repairs the members",
  ].filter((words) => typeof words === "string");
}
