// What a kind of recovery order must declare. Every member is required, so the compiler lists what a new kind lacks.
//
// The steward's bundle includes the order files. So they import only types from the Pulumi program, and are handed the
// rest.
import type { PolicyRule } from "kubernetes-types/rbac/v1";
import type { z } from "zod";
import type { Disk } from "../common/contract/goal";
import { helperPodName, type Identity } from "../common/contract/names";
import type { Order } from "../common/contract/orders";
import { allowExec, memberPodNames } from "../common/contract/rights";
import { type Problem, when } from "../common/values/problems";
import { SOURCE_POD } from "../in-cluster/steward/plan/helpers";
import type { OrderPolicy, Situation } from "../in-cluster/steward/plan/rule";
import type { OrderValues } from "../pulumi-program/spec/order-values";
import type { Spec } from "../pulumi-program/spec/schema";

/** What an order's helper pod runs. */
export type HelperTemplate = { readonly readsBackup: boolean } & (
  | {
      /** A file in in-cluster/scripts, which runs in the ZooKeeper image. */
      readonly script: string;
      /** The Secret with the password by which it joins another ensemble. */
      readonly sourceLoginSecret?: string;
    }
  | {
      /** A program that manifests/programs.ts bundles. It runs in the Node image, with the steward's rights. */
      readonly program: string;
    }
);

/** What preview knows of the update that brings a new order. */
export interface PreviewedUpdate {
  readonly isNewStack: boolean;
  readonly disks: readonly Disk[];
  /** Whether the config does not say if clients must log in. */
  readonly isAccessUndecided: boolean;
}

/** `Config` is the order in the stack config, without its id. `Own` is the order as the steward gets it. */
export interface OrderKind<Config = object, Own extends Order = Order> extends OrderPolicy<Own> {
  /** The order's description on the reference page. */
  readonly description: string;
  /** The schema of each key beside `id`. */
  keys(values: OrderValues): { readonly [Key in keyof Config]-?: z.ZodType<Config[Key]> };
  /** What is wrong with the order in this config, even if it has already run. */
  configProblems(config: Config, spec: Spec): (Problem | false)[];
  /** The keys that this config sets, and that cannot share an update with the order. */
  conflictingKeys(spec: Spec): string[];
  /**
   * The order's fields for the steward. The record may store them, so their names and their order are part of a stored
   * format.
   */
  fields(config: Config): Omit<Own, keyof Order>;
  /** What only preview can refuse, because it knows whether the stack is new. */
  previewProblems(order: Own, update: PreviewedUpdate): (Problem | false)[];
  /** What preview says the order will do. */
  effects(order: Own, update: PreviewedUpdate): string[];
  /** Whether the update takes a backup first, if `backup.beforeUpdates` is set. */
  readonly takesBackupFirst: boolean;
  /** Whether it brings in znodes from elsewhere, to which the tenants' ACLs must then be applied. */
  readonly bringsZnodes: boolean;
  helperTemplate(config: Config): HelperTemplate | undefined;
  /** What the steward's Role needs beyond its usual rules. A helper pod brings the rights to create and delete it. */
  rights(ensemble: Identity): PolicyRule[];
}

/** A problem unless `member` is the ordinal of a member. */
export const unlessMember = (key: string, member: number, { replicas }: Situation): Problem | false =>
  when(member >= replicas, key, `${member} is not a member. Use an ordinal from 0 to ${replicas - 1}.`);

/** What an update that replaces all data costs an ensemble that is already running. */
export const outageOf = ({ isNewStack }: PreviewedUpdate): string =>
  isNewStack ? "" : ": an OUTAGE, and every session ends";

/** The steward asks the members and the source pod how much room the copy needs, by running a command in them. */
export const rightToMeasureRoom = (ensemble: Identity): PolicyRule =>
  allowExec([...memberPodNames(ensemble), helperPodName(ensemble, SOURCE_POD.name)]);
