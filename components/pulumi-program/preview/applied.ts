// What Pulumi's state keeps of the last successful update. Only this file knows what earlier releases stored.
import type { Disk } from "../../common/contract/goal";
import type { Amounts } from "../../common/contract/heap";
import type { OrderSummaries } from "../../common/contract/orders";
import { ordinals } from "../../common/contract/quorum";
import type { Pause } from "../../common/contract/report";
import { oneSpelling } from "../../common/values/yaml-spelling";
import { ORDER_KINDS, type Recovery } from "../../orders/table";
import type { Spec } from "../spec/schema";
import type { Summary } from "./template";

export interface TenantLogin {
  readonly auth: string;
  /** For an open tenant: whether the config itself says `auth: open`. */
  readonly mayOpen?: boolean;
  readonly principals: readonly string[];
  readonly passwordVersion: number;
  readonly acceptPrevious: boolean;
  /** Fingerprints of the current password and of the previous one, which is "" if there is none. */
  readonly passwords?: readonly (string | undefined)[];
}

/** What the last successful update left running, as far as preview needs it to judge the next one. */
export interface Applied {
  readonly disks: readonly Disk[];
  /** Absent if the headless Service has the ensemble's name. */
  readonly serviceName?: string;
  /** A fingerprint of the pod template that the config asks for. */
  readonly pods: string;
  /**
   * The pod template as the cluster stores it. This and the other optional fields below are absent if they are not
   * known.
   */
  readonly template?: Summary;
  readonly canary?: number;
  readonly paused?: Pause;
  /** These two are the `recovery` section: see `recoveryIn`. */
  readonly replaceDisk?: Recovery["replaceDisk"];
  readonly recovery: Omit<Recovery, "replaceDisk">;
  /** The orders that had run by then, as the steward reported them. */
  readonly ran?: OrderSummaries;
  /** A fingerprint of each tenant's access, by the tenant's name. */
  readonly tenants: Readonly<Record<string, string>>;
  readonly logins?: Readonly<Record<string, TenantLogin>>;
  readonly quotas?: Readonly<Record<string, Spec["tenants"][string]["quota"]>>;
  /** Absent if tenants have no default quota. */
  readonly defaultQuota?: Amounts;
  /**
   * Set if neither members nor clients log in yet, and the steward has no list of the tenants. The update then adds all
   * three.
   */
  readonly predatesLogins?: boolean;
  readonly access: {
    /** The key that lets in clients without a login. */
    readonly openedBy?: string;
    readonly isUndecided: boolean;
  };
  readonly network?: {
    readonly external: Pick<Spec["external"], "nodePort" | "perMember"> & {
      readonly enabled: boolean;
      /** Whether the config itself says `enabled: true`. */
      readonly isAskedFor?: boolean;
      /** Absent for a NodePort. */
      readonly balancer?: Pick<Spec["external"], "annotations" | "loadBalancerClass" | "sourceRanges">;
    };
    /** Who may connect, in words. Absent if anyone may. */
    readonly allowed?: readonly string[];
  };
  readonly tls: "absent" | "off" | "on";
  readonly backup?: { readonly beforeUpdates: boolean; readonly remote?: NonNullable<Spec["backup"]>["remote"] };
  readonly reconciledAt?: string;
}

/** Format 1 stores `replaceDisk` beside the other orders, with its members as one list. */
export function storedRecovery({ replaceDisk, ...recovery }: Recovery): Pick<Applied, "replaceDisk" | "recovery"> {
  return {
    replaceDisk: replaceDisk && { id: replaceDisk.id, ...ORDER_KINDS.replaceDisk.fields(replaceDisk) },
    recovery,
  };
}

export const recoveryIn = ({ recovery, replaceDisk }: Applied): Recovery => ({ ...recovery, replaceDisk });

export type StoredApplied = Omit<Applied, "access"> & Partial<Pick<Applied, "access">>;

/** The first release stored no `template` and no `paused`. If it had a canary, that has held the later members back. */
function pauseIn({ paused, template, canary, disks }: StoredApplied): Pause | undefined {
  const behind = template || canary === undefined ? [] : ordinals(disks.length).slice(canary);
  return paused ?? (behind.length > 0 ? { behind, keys: [] } : undefined);
}

/** Turns the state that any release has stored into today's. */
export function migrate(stored: StoredApplied): Applied {
  const { access, logins, reconciledAt } = stored;
  // Earlier releases opened an open tenant's znodes whatever the config said.
  const withMayOpen = Object.entries(logins ?? {}).map(
    ([name, login]) => [name, login.auth === "open" ? { ...login, mayOpen: login.mayOpen ?? true } : login] as const,
  );
  return {
    ...stored,
    ...(!access && { predatesLogins: true }),
    access: access ?? { isUndecided: false },
    logins: logins && Object.fromEntries(withMayOpen),
    paused: pauseIn(stored),
    // The first release stored this in Pulumi's own spelling.
    reconciledAt: reconciledAt && oneSpelling(reconciledAt),
  };
}
