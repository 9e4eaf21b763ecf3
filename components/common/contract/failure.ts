/** Each topic is a heading in docs/runbook.md. */
export const TOPICS = [
  "an-image-cannot-be-pulled",
  "a-member-crashes",
  "a-pod-cannot-be-scheduled",
  "a-disk-cannot-be-used",
  "a-member-does-not-answer",
  "a-member-differs",
  "no-quorum",
  "no-spare-member",
  "a-transaction-is-too-large",
  "the-heap-is-nearly-full",
  "a-disk-is-filling",
  "a-client-floods",
  "a-client-has-too-many-connections-or-watches",
  "a-znode-is-too-large",
  "a-sequence-counter-is-running-out",
  "the-leader-commits-nothing",
  "other-tenants-can-write",
  "claims-of-another-ensemble",
  "a-change-is-refused",
  "an-adoption-stalls",
  "a-backup-fails",
  "the-bucket-cannot-be-used",
  "a-restore-fails",
  "an-undo-fails",
  "a-certificate-is-refused",
  "a-keytab-is-refused",
  "a-balancer-gets-no-address",
  "an-update-is-halted",
  "a-repair-holds-back",
  "the-steward-stops-early",
  "damaged-record",
] as const;

export type Topic = (typeof TOPICS)[number];

/** What a user reads about a failure: its message, and its heading in the runbook. No rule decides by either. */
export interface Explanation {
  readonly topic: Topic;
  readonly message: string;
}

/** Each way in which a pod can fail, and the runbook heading that explains it. */
const FAULTS = {
  imagePull: "an-image-cannot-be-pulled",
  crash: "a-member-crashes",
  damagedData: "a-member-crashes",
  heapFull: "the-heap-is-nearly-full",
  transactionTooLarge: "a-transaction-is-too-large",
  unschedulable: "a-pod-cannot-be-scheduled",
  volume: "a-disk-cannot-be-used",
  diskFull: "a-disk-is-filling",
  unreachable: "a-member-does-not-answer",
  differs: "a-member-differs",
} satisfies Record<string, Topic>;

export type Fault = keyof typeof FAULTS;

/** Why a pod does not work. The message continues a sentence that begins with the pod's name. */
export interface Cause extends Explanation {
  readonly fault: Fault;
  /** True if Kubernetes retries and may succeed. Such a cause explains a wait, and does not end it. */
  readonly mayPass?: boolean;
  /** True if the message recommends `recovery.replaceDisk`. */
  readonly advisesNewDisk?: boolean;
}

export function newCause(fault: Fault, message: string, more?: Pick<Cause, "mayPass" | "advisesNewDisk">): Cause {
  return { fault, topic: FAULTS[fault], message, ...more };
}

/** The first cause that will not pass by itself, or else the first cause. */
export const mostSerious = (...causes: (Cause | undefined)[]): Cause | undefined =>
  causes.find((cause) => cause && !cause.mayPass) ?? causes.find(Boolean);

/** An error that trying again will not fix. */
export class Failure extends Error implements Explanation {
  constructor(
    readonly topic: Topic,
    message: string,
  ) {
    super(message);
  }
}

/** Another steward now holds the record, so this one may change nothing more. */
export class TakenOver extends Failure {}

/** The user has stopped the update with `pulumi-zookeeper halt`. */
export class Halted extends Failure {}
