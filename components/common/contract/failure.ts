/** Each is a heading in docs/runbook.md. */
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

export interface Cause {
  readonly topic: Topic;
  readonly message: string;
  /** Kubernetes tries again and may succeed, so this explains a wait and does not end it. */
  readonly mayPass?: boolean;
}

/** The first cause that is final, or else the first. */
export const gravest = (...causes: (Cause | undefined)[]): Cause | undefined =>
  causes.find((cause) => cause && !cause.mayPass) ?? causes.find(Boolean);

/** An error that trying again will not mend. */
export class Failure extends Error implements Cause {
  constructor(
    readonly topic: Topic,
    message: string,
  ) {
    super(message);
  }
}
