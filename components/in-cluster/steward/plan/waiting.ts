// Waiting for members, and giving up on those that will not come.
//
// 1. Collect the cause of each awaited member that has one.
// 2. If any cause is final, fail with all of them. But first give a member that has just restarted time to show its own
//    cause, or one member's cause would hide the other's in every update.
// 3. Otherwise wait, and name the causes that may pass.
import { type Cause, mostSerious, type Topic } from "../../../common/contract/failure";
import type { Member } from "./observation";
import { awaitsHealing, hasSyncedMajority, isBeingReplaced, nameOf, namesOf } from "./predicates";
import type { PlanContext } from "./rule";
import { fail, type Step } from "./step";

export interface Waiting {
  /** The runbook heading, if no member has a cause. */
  readonly topic?: Topic;
  /**
   * The cause that counts for this wait. By default it is the member's own, but a rule may already be fixing that one.
   */
  readonly causeOf?: (member: Member) => Cause | undefined;
}

const ownCause = ({ cause }: Member): Cause | undefined => cause;

const KEPT_SMALL = " Remove recovery.replaceDisk for that update: it needs a quorum, and keeps this disk from growing.";

const FULL_AND_DELETED =
  "has a full disk, and storage.size does not grow a PVC that is being deleted. If the others elect no leader without " +
  "it, keep its pod, raise that PVC's size with kubectl edit pvc, and wait until the member starts. If the disk does " +
  "not grow, use recovery.fromMember or recovery.restore.";

/**
 * A disk that is to be replaced is never grown, and it can be replaced only with a quorum. So if it is full and there is
 * no quorum, raising storage.size is not enough.
 */
function messageWithoutQuorum(context: PlanContext, member: Member, { fault, message }: Cause): string {
  if (fault !== "diskFull" || !isBeingReplaced(context, member)) return message;
  return member.claim?.terminating ? FULL_AND_DELETED : `${message}${KEPT_SMALL}`;
}

/** Each message begins with the member's name. */
export function causesOf(context: PlanContext, members: readonly Member[], causeOf = ownCause): Cause[] {
  const hasQuorum = hasSyncedMajority(context, context.leader?.voters ?? []);
  return members.flatMap((member) => {
    const cause = causeOf(member);
    if (!cause) return [];
    const message = hasQuorum ? cause.message : messageWithoutQuorum(context, member, cause);
    return {
      ...cause,
      ...(awaitsHealing(context, member) && { mayPass: true }),
      message: `${nameOf(context, member)} ${message}`,
    };
  });
}

/** Whether this Job has just restarted the member, which has not yet shown whether it starts. */
function isStarting({ quietSeconds, goal }: PlanContext, { role, pod }: Member): boolean {
  const isNew = !pod || pod.terminating || !pod.predatesJob;
  return isNew && role === "silent" && quietSeconds <= goal.timers.settleSeconds;
}

/** `what` completes the sentence "Waiting for MEMBERS …". */
export function waitFor(
  context: PlanContext,
  members: readonly Member[],
  what: string,
  { topic = "a-member-does-not-answer", causeOf = ownCause }: Waiting = {},
): Step {
  const causes = causesOf(context, members, causeOf);
  const cause = mostSerious(...causes);
  const lines = causes.map(({ message }) => message);
  if (cause && !cause.mayPass && !members.some((member) => !causeOf(member) && isStarting(context, member)))
    return { ...fail(cause.topic, lines.join("\n")), advisesNewDisk: causes.some((one) => one.advisesNewDisk) };
  const why = [`${namesOf(context, members)} ${what}`, ...lines].join(". ");
  return { do: "wait", why, topic: cause?.topic ?? topic };
}
