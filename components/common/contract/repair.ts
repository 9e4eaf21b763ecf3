// What a repair keeps in the record, for the next repair and for `status`.

export const AILMENTS = {
  claim: "its PVC was deleted",
  lost: "its volume cannot come back",
  damaged: "it cannot load its data",
  differs: "it holds other data than the rest",
  stuck: "it does not rejoin",
  voteless: "it has no vote",
};
export type Ailment = keyof typeof AILMENTS;

export interface Repair {
  /** The Job that began the repair, and the update whose goal that Job had. */
  readonly run: string;
  readonly update: string;
  readonly member: number;
  readonly ailment: Ailment;
  /** When the repair began, by `clockAt`. */
  readonly at: number;
  /** The uid of the pod to restart, or of the claim to delete. */
  readonly subject?: string;
  readonly isMended?: boolean;
}

/**
 * A repair's Job starts with this deadline, and extends it once it works on a member. The alert ZooKeeperMemberRepaired
 * detects that extension.
 */
export const WATCH_SECONDS = 900;
export const workSeconds = (timeoutSeconds: number): number => WATCH_SECONDS + 2 * timeoutSeconds;
