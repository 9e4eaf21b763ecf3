// Which members a change restarts, and why. It mirrors the steward's plan/restarts.ts.
import { changedKeys, describeChange, TEMPLATE } from "../../common/changes/pod-template";
import { plural } from "../../common/values/problems";
import type { Applied } from "./applied";
import type { TemplateUpdate } from "./template";

/** The keys that this update changes in the template, and those that a failed update has already changed. */
function changes(old: Applied, next: Applied, update?: TemplateUpdate): { fresh: string[]; unfinished: string[] } {
  const byConfig = old.pods === next.pods ? [] : [TEMPLATE];
  if (update?.isCreated) return { fresh: byConfig, unfinished: [] };
  const stored = update?.stored ?? next.template;
  const fresh = update ? changedKeys(update.from.parts, update.to.parts) : [];
  // Without the old template, only its fingerprint shows a change.
  if (old.template && stored) return { fresh, unfinished: changedKeys(old.template.parts, stored.parts) };
  return { fresh: fresh.length > 0 ? fresh : byConfig, unfinished: [] };
}

function whoRestarts(old: Applied, next: Applied, fresh: boolean, unfinished: boolean): string | undefined {
  const [size, staying] = [next.disks.length, Math.min(old.disks.length, next.disks.length)];
  const behind = old.paused?.behind ?? [];
  if (unfinished || (fresh && behind.length > 0)) return "rolling restart of the members that differ from the new spec";
  const outdated = fresh ? staying : behind.filter((ordinal) => ordinal < size).length;
  // A new member starts on the new template, and so counts toward the canary.
  const due = Math.min(outdated, (next.canary ?? size) - (size - outdated));
  if ((old.paused?.turnsTls || old.paused?.startsPeerLogin) && (outdated === 0 || due === outdated))
    return `a paused rollout goes on: restart of ${plural(staying, "member")}`;
  if (due <= 0) return undefined;
  if (due < outdated) return `canary: restart of ${due} of ${size} members, then a pause`;
  return `${fresh ? "rolling" : "a paused rollout goes on:"} restart of ${plural(due, "member")}`;
}

export function restarts(old: Applied, next: Applied, update?: TemplateUpdate): string | undefined {
  const { fresh, unfinished } = changes(old, next, update);
  const who = whoRestarts(old, next, fresh.length > 0, unfinished.length > 0);
  if (!who) return undefined;
  const keys = [...fresh, ...unfinished, ...(old.paused?.keys ?? [])];
  const isByTransform = fresh.length > 0 && unfinished.length === 0 && old.pods === next.pods;
  const turnsTls = (old.tls === "on") !== (next.tls === "on") || old.paused?.turnsTls;
  const purposes = [
    ...(turnsTls ? [`turn TLS ${next.tls === "on" ? "on" : "off"}`] : []),
    ...(old.predatesLogins || old.paused?.startsPeerLogin ? ["make the members log in to each other"] : []),
  ];
  const times = `${old.paused ? "up to " : ""}three times, to ${purposes.join(" and ")}`;
  const words = [
    who,
    ...(purposes[0] ? [times] : []),
    `because ${describeChange(keys)}${isByTransform ? " outside the config, as by a transform" : ""}`,
  ].join(", ");
  return next.disks.length < 3 ? `${words}: an OUTAGE, since fewer than 3 members cannot spare one` : words;
}

/** A canary of 0 restarts no member, but a pod that is recreated still gets the change. */
export function heldBack(old: Applied, next: Applied, update?: TemplateUpdate): string | undefined {
  const { fresh } = changes(old, next, update);
  if (fresh.length === 0 || restarts(old, next, update)) return undefined;
  return `${describeChange(fresh)}, but \`rollout.canary\` holds the members back until their pods are recreated`;
}
