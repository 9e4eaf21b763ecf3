// What the repair has done, and what its last run could not do.
import type { CronJob } from "kubernetes-types/batch/v1";
import type { Pod } from "kubernetes-types/core/v1";
import { podName, repairName, roleSelector } from "../../components/common/contract/names";
import { clockAt, type EnsembleRecord } from "../../components/common/contract/record";
import { AILMENTS } from "../../components/common/contract/repair";
import { newest } from "../ensemble";
import type { Kubectl } from "../kubectl";

export interface RepairWork {
  /**
   * `waiting` means that the last update failed. The repair then fixes only members that this update does not concern.
   */
  readonly state: "off" | "suspended" | "waiting" | "on";
  /** The latest repairs, oldest first. */
  readonly repairs: readonly { pod: string; reason: string; ageSeconds: number; isMended: boolean }[];
  /** The lines of the last run's error. */
  readonly failure?: readonly string[];
}

export async function repairWork(
  kubectl: Kubectl,
  recordRead: Promise<EnsembleRecord | undefined>,
): Promise<RepairWork> {
  const { target } = kubectl;
  const [record, cronJob, pods] = await Promise.all([
    recordRead,
    kubectl.get<CronJob>("cronjob", repairName(target)),
    kubectl.list<Pod>("pods", `--selector=${roleSelector(target, "repair")}`),
  ]);
  const ended = (pod?: Pod): { exitCode: number; message?: string } | undefined =>
    pod?.status?.containerStatuses?.find(({ name }) => name === "steward")?.state?.terminated;
  const last = ended(newest(pods.filter(ended)));
  return {
    state: cronJob ? (cronJob.spec?.suspend ? "suspended" : record?.green ? "on" : "waiting") : "off",
    repairs: (record?.repairs ?? []).map(({ member, ailment, at, isMended = false }) => ({
      pod: podName(target, member),
      reason: AILMENTS[ailment],
      ageSeconds: Math.max(0, clockAt(Date.now()) - at),
      isMended,
    })),
    failure: last?.exitCode ? last.message?.split("\n") : undefined,
  };
}
