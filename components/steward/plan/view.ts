// Questions that several rules ask of an observation.
import type { Topic } from "../../contract/failure";
import type { FoundingOrder, Run } from "../../contract/goal";
import { podName } from "../../contract/names";
import { majority } from "../../contract/quorum";
import type { Member, Observation } from "./observation";
import { fail, type Step } from "./step";

export interface View extends Observation {
  readonly run: Run;
  /** The members that the goal names. */
  readonly wanted: readonly Member[];
}

export type Rule = (view: View) => Step | undefined;

export const nameOf = ({ run }: View, { ordinal }: Pick<Member, "ordinal">): string => podName(run, ordinal);
export const namesOf = (view: View, members: readonly Member[]): string =>
  members.map((member) => nameOf(view, member)).join(", ");

export const isServing = ({ role }: Member): boolean => role === "leader" || role === "follower";
export const isReady = ({ pod }: Member): boolean => pod?.readySeconds !== undefined;
export const isVoter = ({ leader }: View, { ordinal }: Member): boolean => leader?.voters.includes(ordinal) ?? false;
export const isHealthy = (view: View, member: Member): boolean => member.synced && isVoter(view, member);

export function isOutdated({ statefulSet }: View, { pod }: Member): boolean {
  return pod !== undefined && pod.revision !== statefulSet?.revision;
}

export function isStale({ record }: View, { pod }: Member): boolean {
  return pod !== undefined && (record.stale === "all" || record.stale.includes(pod.uid));
}

/** Whether its disk is on its way out, by order or because someone deleted the claim. */
export function isDoomed(view: View, { claim, ordinal }: Member): boolean {
  if (!claim?.capacity) return false;
  const { replacing, doomed } = view.record;
  const order = pendingReplacement(view);
  const isOrdered =
    order?.members.includes(ordinal) && replacing?.key === order.key && replacing.claims.includes(claim.uid);
  return claim.terminating || doomed.includes(claim.uid) || Boolean(isOrdered);
}

export function countSynced({ members }: View, voters: readonly number[]): number {
  return members.filter(({ ordinal, synced }) => synced && voters.includes(ordinal)).length;
}

export function hasSyncedMajority(view: View, voters: readonly number[]): boolean {
  return countSynced(view, voters) >= majority(voters.length);
}

export function pendingFounding({ run, record }: View): FoundingOrder | undefined {
  return run.founding && !record.done.includes(run.founding.key) ? run.founding : undefined;
}

/** Whether the order that stopped the members has left the config, and there is a way back. */
export function isWithdrawn(view: View): boolean {
  const { order, previous } = view.record.founding ?? {};
  return Boolean(order && previous) && !pendingFounding(view);
}

export function pendingReplacement({ run, record }: View): Run["replaceDisk"] {
  return run.replaceDisk && !record.done.includes(run.replaceDisk.key) ? run.replaceDisk : undefined;
}

export function isBeingReplaced(view: View, member: Member): boolean {
  const order = pendingReplacement(view);
  const isNext = order?.members.includes(member.ordinal) && view.record.replacing?.key !== order.key;
  return isDoomed(view, member) || Boolean(isNext);
}

/** Waits for these members, unless it is already clear that one of them will not come. */
export function waitFor(view: View, members: readonly Member[], what: string, topic?: Topic): Step {
  const causes = members.flatMap((member) =>
    member.cause ? [{ ...member.cause, message: `${nameOf(view, member)} ${member.cause.message}` }] : [],
  );
  if (causes[0]) return fail(causes[0].topic, causes.map(({ message }) => message).join("\n"));
  return { do: "wait", why: `${namesOf(view, members)} ${what}`, topic: topic ?? "a-member-does-not-answer" };
}
