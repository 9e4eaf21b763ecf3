// What the policy is made of: rules, what they are given, and what they need to know of a kind of order.
import type { JobGoal } from "../../../common/contract/goal";
import type { Order } from "../../../common/contract/orders";
import type { Problem } from "../../../common/values/problems";
import type { Member, Observation } from "./observation";
import type { Helper, Step } from "./step";

export interface PlanContext extends Observation {
  readonly goal: JobGoal;
  /** The members that the ensemble should have. */
  readonly wanted: readonly Member[];
  /** The entry of this order's kind in orders/table.ts. */
  readonly kindOf: (order: Order) => OrderPolicy;
}

/** A rule returns the next step, or nothing if it has no work to do. */
export type Rule = (context: PlanContext) => Step | undefined;

export const firstOf =
  (...rules: Rule[]): Rule =>
  (context) =>
    rules.reduce<Step | undefined>((step, rule) => step ?? rule(context), undefined);

/** What preview and the steward both know when they check an order. */
export interface Situation {
  readonly replicas: number;
  readonly hasBackups: boolean;
  /** Whether a pending order replaces all data. */
  readonly replacesAllData: boolean;
}

/**
 * Where the new data comes from, for an order that replaces all of it. plan/replace-data.ts carries such an order out.
 */
export type DataSource<Own> =
  | {
      readonly from: "member";
      ordinal(order: Own): number;
      /** Runs before any member is stopped. */
      check(context: PlanContext, order: Own): Step | undefined;
    }
  | {
      readonly from: "pod";
      args(order: Own): string[];
      /** What the user reads when the pod starts. */
      starting(order: Own): string;
      /** Completes the sentence "Waiting for …". */
      readonly waitingFor: string;
      /** Whether the pod's template exists only while the order is in the config. */
      readonly needsConfig: boolean;
    };

/** The places in next-step.ts where an order's own rules run. They also run after the order has left the config. */
export interface OrderRules {
  /** Before all other rules, in both phases. An order with such a rule shares its update with no other order. */
  readonly alone?: Rule;
  /** Once there is a leader, and before any serving member is stopped. */
  readonly withLeader?: Rule;
  /** After voters have been added and removed. */
  readonly afterResize?: Rule;
  /** Once every member is healthy. */
  readonly whenHealthy?: Rule;
}

/**
 * orders/kind.ts adds what the Pulumi program needs. Every member is required, and `undefined` means "does not apply".
 */
export interface OrderPolicy<Own extends Order = Order> {
  /** What the order asks for, in a few words. The record stores it, to refuse a different order under a used id. */
  summary(order: Own): string;
  /** Why the order cannot be carried out. Preview refuses these, and so does the steward if preview was skipped. */
  problems(order: Own, situation: Situation): (Problem | false)[];
  /** The backup that the order reads, which is kept until the order has ended. `from` is another ensemble's bucket. */
  backupToRead(order: Own): { readonly name: string; readonly from?: string } | undefined;
  /** Set if the order replaces all data. A config may have only one such order. */
  readonly founding: DataSource<Own> | undefined;
  /** Set if the order gives members new disks, which may then have another zone, class or size. */
  readonly replacedDisks: { of(order: Own): readonly number[] }["of"] | undefined;
  /** The order's own helper pod. A founding uses the source pod instead. */
  readonly helper: Helper | undefined;
  readonly rules: OrderRules;
  /** What an update must tell the user of work that such an order has left unfinished. */
  readonly warnings: ((context: PlanContext, outcome: "failed" | "succeeded") => string[]) | undefined;
}
