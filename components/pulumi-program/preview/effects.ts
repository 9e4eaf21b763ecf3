// What a change will do, in a reviewer's words.
import { ordinals } from "../../common/contract/quorum";
import type { Applied } from "./applied";
import { byNetwork, byTemplate, byTenants, present } from "./clients";
import { openings } from "./openings";
import { bringsData, newlyReplaced, newOrders, orderEffects } from "./orders";
import { heldBack, restarts } from "./restarts";
import type { Summary, TemplateUpdate } from "./template";

/** The template that the members may be running now, and the one that they will run. */
function templates(old: Applied, next: Applied, update?: TemplateUpdate): [Summary, Summary] | undefined {
  const [from, to] = [old.template ?? (update?.isCreated ? undefined : update?.from), update?.to ?? next.template];
  return from && to && [from, to];
}

function downgrade({ minorVersion: from = 0 }: Summary, { minorVersion: to = Infinity, protocol }: Summary): string[] {
  if (to >= from) return [];
  const certificates =
    protocol !== "plaintext" && to < 9 ? ", and clients get a renewed certificate only at a restart" : "";
  return [
    `a DOWNGRADE by \`image\` from 3.${from} to 3.${to}: ZooKeeper does not promise that an older release reads a newer one's ` +
      `disks and backups, settings that it does not know stop working${certificates}. Take a backup, and try \`rollout.canary\` first`,
  ];
}

function byBucket(old: Applied | undefined, next: Applied): (string | false | undefined)[] {
  const [from, to] = [old?.backup?.remote, next.backup?.remote];
  if (!to) return [from && `backups no longer go to ${from.url}, and those there stay`];
  const restore = newOrders(old, next).flatMap(
    ({ order, kind }) => (kind.founding && kind.backupToRead(order)) ?? [],
  )[0];
  const takesOver = to.takeOver && to.takeOver !== from?.takeOver;
  const mayWait = restore && !restore.from && !takesOver && from?.url !== to.url;
  const kept = ({ keep }: typeof to): string => (keep ? `, where the newest ${keep} are kept` : "");
  const keys = ["url", "endpoint", "region", "secretName", "serviceAccount", "keep"] as const;
  const isSame = keys.every((key) => JSON.stringify(from?.[key]) === JSON.stringify(to[key]));
  return [
    old && !isSame && `backups go to ${to.url}${kept(to)}, after a check of \`backup.remote\``,
    mayWait && `if another ensemble owns ${to.url}, backups stay on the volume until \`backup.remote.takeOver\` is set`,
    takesOver && `${to.url} is TAKEN OVER: the ensemble that wrote there can no longer, and its backups stay`,
  ];
}

/** Preview cannot know whether growing a disk needs a restart. Only the steward learns that from the driver. */
function costOfGrowth(old: Applied, next: Applied): string {
  const staying = ordinals(Math.min(old.disks.length, next.disks.length));
  if (staying.every((member) => newlyReplaced(old, next).includes(member))) return "";
  return `, and ${next.disks.length < 3 ? "an OUTAGE if their driver needs a restart" : "a rolling restart if their driver needs one"}`;
}

/** What may go wrong, depending on data that preview cannot see. */
export function risks(old: Applied, next: Applied, update?: TemplateUpdate): string[] {
  const [from, to] = templates(old, next, update) ?? [];
  if (!from || !to) return [];
  const crash = `A member that has logged a transaction of over ${to.maxBuffer + to.extraBuffer} bytes cannot start.`;
  if (to.maxBuffer < from.maxBuffer)
    return [
      `settings.jute.maxbuffer: falls from ${from.maxBuffer} to ${to.maxBuffer}. A larger znode can no longer be written. ${crash} Keep ${from.maxBuffer} if clients have used it.`,
    ];
  if (to.extraBuffer < from.extraBuffer)
    return [
      `settings.jute.maxbuffer.extrasize: falls from ${from.extraBuffer} to ${to.extraBuffer}. ${crash} Keep ${from.extraBuffer} unless none was that large.`,
    ];
  return [];
}

/** The effects for a new stack. It has clients and data to affect only if an order brings them. */
function firstEffects(next: Applied): string[] {
  const tenants = bringsData(undefined, next) ? byTenants(undefined, next) : [];
  return present([
    ...orderEffects(undefined, next),
    ...tenants,
    ...openings(undefined, next),
    ...byBucket(undefined, next),
  ]);
}

export function effects(old: Applied | undefined, next: Applied, update?: TemplateUpdate): string[] {
  if (!old) return firstEffects(next);
  const [from, to] = [old.disks.length, next.disks.length];
  const [oldSize, newSize] = [old.disks[0]?.size, next.disks[0]?.size];
  const restart = restarts(old, next, update);
  const pair = templates(old, next, update);
  const disturbs = restart ?? (to < from || newOrders(old, next).some(({ kind }) => kind.takesBackupFirst));
  return [
    next.backup?.beforeUpdates && disturbs && "a backup first",
    ...orderEffects(old, next),
    from !== to && `${to > from ? "grow" : "shrink"} ${from} → ${to}${restart ? "" : ", no restart"}`,
    oldSize !== newSize && `disks ${oldSize} → ${newSize}${costOfGrowth(old, next)}`,
    ...orderEffects(old, next, true),
    update?.isCreated && "the StatefulSet is missing, and is recreated",
    restart ?? heldBack(old, next, update),
    ...(pair ? [...downgrade(...pair), ...byTemplate(...pair)] : []),
    ...byTenants(old, next),
    ...byNetwork(old, next),
    ...openings(old, next, pair),
    ...byBucket(old, next),
    (old.reconciledAt ?? "") !== (next.reconciledAt ?? "") && "the steward checks and repairs the members",
  ].filter((words) => typeof words === "string");
}
