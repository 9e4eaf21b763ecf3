import type { Pod } from "kubernetes-types/core/v1";
import type { Disk, Tenant } from "../spec/derived";
import type { Identity } from "./names";
import type { Orders } from "./orders";

/** An order that replaces the ensemble's data. */
export type FoundingOrder = { readonly key: string } & (
  | { readonly kind: "restore"; readonly backup: string }
  | { readonly kind: "fromMember"; readonly member: number }
  | { readonly kind: "fromEnsemble"; readonly servers: Readonly<Record<string, string>> }
);

/** What the Pulumi program asks of the steward. */
export interface Goal extends Identity {
  /** One for each member. */
  readonly disks: readonly Disk[];
  readonly deleteDisksWithStack: boolean;
  readonly canary?: number;
  readonly minReadySeconds: number;
  readonly timeoutSeconds: number;
  /** What each order in the config asks for, by its key. */
  readonly orders: Orders;
  readonly replaceDisk?: { readonly key: string; readonly members: readonly number[] };
  readonly founding?: FoundingOrder;
  /** `disk` is absent when the claim is the user's. */
  readonly backup?: { readonly beforeUpdates: boolean; readonly disk?: Disk };
  readonly tls?: {
    readonly enabled: boolean;
    readonly secretName: string;
    readonly names: readonly string[];
    readonly issued: boolean;
  };
  readonly kerberos?: { readonly principal: string; readonly keytabSecretName: string; readonly required: boolean };
  readonly tenants: readonly Pick<Tenant, "name" | "auth" | "principals" | "copyFrom">[];
}

/** One Job's run. */
export interface JobGoal extends Goal {
  readonly phase: "prepare" | "converge";
  /** The same for both Jobs of one update. */
  readonly update: string;
}

/** The pods that the steward may start. */
export type Helpers = Readonly<Partial<Record<"backup" | FoundingOrder["kind"], Pod>>>;

/** What `converge` hands back to the Pulumi program. */
export interface Report {
  readonly nodeAddresses: readonly string[];
  readonly notes: readonly string[];
  /** Every order that has run. Absent from the first release's reports. */
  readonly ran?: Orders;
}
