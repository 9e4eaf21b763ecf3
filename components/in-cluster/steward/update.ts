// What the Jobs `prepare` and `converge` add to the steward's loop. Each holds the record from its start, and ends with
// a report.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { heapMiBOf } from "../../common/contract/member";
import { memberHost, podName } from "../../common/contract/names";
import type { Report } from "../../common/contract/report";
import { MiB } from "../../common/values/quantity";
import { OPEN } from "../../common/zookeeper/acl";
import { Access } from "../access/members";
import { balancerAddresses } from "./kubernetes/balancers";
import type { ClusterState } from "./kubernetes/cluster-state";
import type { Parts, Run } from "./loop";
import { orderWarnings } from "./next-step";
import { BACKUP_POD, freeBackupVolume, SOURCE_POD } from "./plan/helpers";
import { rollbackWords } from "./plan/rollback";
import { type Action, type Finish, remember, type Wait } from "./plan/step";
import { tenantsToClose, withClosed } from "./plan/tenants";
import { applyTenants, closeTenant } from "./tenants/apply";

export class UpdateRun implements Run<Report> {
  readonly limitSeconds: number;
  readonly pollMs: number;
  private readonly tenantWarnings = new Set<string>();

  /** `onHelperProgress` extends the Job's deadline, since the config cannot know how long an undo will take. */
  constructor(
    private readonly parts: Parts,
    private readonly access: Access,
    private readonly onHelperProgress: () => void,
  ) {
    [this.limitSeconds, this.pollMs] = [parts.goal.timeoutSeconds, parts.goal.timers.pollMs];
  }

  async beforeStep(cluster: ClusterState): Promise<boolean> {
    const { goal, lease, observer, actor } = this.parts;
    lease.check(cluster.observation.record);
    // Labels come first, because an admission policy may refuse any other change to a claim that lacks one.
    if ((await actor.labelClaims(cluster)) || (await actor.widenServices(cluster))) return true;
    // A failure to label the rollout history is no reason to stop.
    if (goal.phase === "converge")
      await observer.revisions.label(goal, cluster.observation.statefulSet?.revision).catch(console.log);
    return false;
  }

  async mayAct(step: Action): Promise<boolean> {
    const leadsToRestarts = step.do === "startHelper" && [BACKUP_POD.name, SOURCE_POD.name].includes(step.helper);
    if (leadsToRestarts || step.do === "restart" || step.do === "stop") await this.parts.journal.howToHalt();
    return true;
  }

  async whileWaiting({ why }: Wait, cluster: ClusterState, hasAdvanced: boolean): Promise<void> {
    if (hasAdvanced) this.onHelperProgress();
    await this.parts.journal.waiting(why, hasAdvanced);
    await this.parts.actor.nudge(cluster);
  }

  /**
   * Applies the tenants and proves a write, through a member's DNS name as a client would. Resolves to the members'
   * node addresses.
   */
  private async proveWrite(cluster: ClusterState, isPaused: boolean): Promise<Report["nodeAddresses"]> {
    const { goal, actor, journal } = this.parts;
    const { access } = this;
    const { pods, statefulSet, observation } = cluster;
    const { record } = observation;
    const { epoch, sweeps = {}, quotas = {} } = record;
    // The smallest heap counts. The members' heaps may differ while a rolling restart is paused, and a recreated pod
    // gets the template's.
    const members = goal.disks.map((_, ordinal) => pods.get(podName(goal, ordinal)));
    const heapBytes = Math.min(...[...members, statefulSet?.spec?.template].map(heapMiBOf).filter(Boolean)) * MiB;
    await access.asAdmin(access.withLogin(pods.get(podName(goal, 0)), memberHost(goal, 0)), async (session) => {
      // This write comes first, since it also turns a local session into one that survives an election.
      await session.create(`/zookeeper/steward-${randomUUID()}`, Buffer.alloc(0), OPEN, "ephemeral");
      const warn = (warning: string): unknown => this.tenantWarnings.add(warning);
      const removed = tenantsToClose(record, goal.tenants);
      for (const tenant of removed) await closeTenant(session, tenant);
      const sweepTrigger = `${epoch} ${goal.reconciledAt ?? ""}`;
      const applied = await applyTenants(session, goal.tenants, sweepTrigger, sweeps, { heapBytes, warn });
      if (removed.length > 0 || !isDeepStrictEqual(applied, { sweeps, quotas }))
        await actor.act(remember({ ...applied, tenants: withClosed(record, removed) }), cluster);
    });
    await journal.step(`The ensemble ${isPaused ? "is paused by rollout.canary," : "meets its spec"} and takes writes`);
    return members.map((pod) => pod?.status?.hostIP ?? "");
  }

  async finish(step: Finish, cluster: ClusterState, notes: readonly string[]): Promise<{ result: Report } | Wait> {
    const { goal, kube, journal } = this.parts;
    const { paused, existing, note } = step;
    const isLastJob = goal.phase === "converge";
    const balancers = isLastJob ? await balancerAddresses(kube, goal) : [];
    if (typeof balancers === "string") return { do: "wait", why: balancers, topic: "a-balancer-gets-no-address" };
    const nodeAddresses = isLastJob ? await this.proveWrite(cluster, Boolean(paused)) : [];
    const { done, orders } = cluster.observation.record;
    const ran = Object.fromEntries(done.map((key) => [key, orders[key] ?? ""]));
    const ofOrders = isLastJob ? orderWarnings(cluster.observation, goal, "succeeded") : [];
    const all = [...notes, ...this.tenantWarnings, ...ofOrders, ...(note ? [note] : [])];
    return { result: { nodeAddresses, balancers, notes: all, ran, paused, existing, steps: journal.steps } };
  }

  async beforeFailing(message: string, cluster: ClusterState): Promise<string> {
    const { goal, actor } = this.parts;
    const { observation } = cluster;
    for (const step of freeBackupVolume(observation)) await actor.act(step, cluster).catch(console.log);
    return [...rollbackWords(observation), message, ...orderWarnings(observation, goal, "failed")].join("\n");
  }
}
