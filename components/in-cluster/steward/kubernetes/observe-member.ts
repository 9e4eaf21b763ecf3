// Puts together what is known of one member: its pod, claim and Service, its server's answers, and why it is down.
import { setTimeout as pause } from "node:timers/promises";
import type { PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { type Cause, newCause } from "../../../common/contract/failure";
import type { JobGoal } from "../../../common/contract/goal";
import { containerOf, isForeign } from "../../../common/contract/member";
import { claimName, memberHost, NO_ROLE, podName, ROLE_LABEL } from "../../../common/contract/names";
import type { EnsembleRecord } from "../../../common/contract/record";
import { causeInLog, causeOnDisk } from "../../../common/diagnosis/crash";
import { diagnose } from "../../../common/diagnosis/pod";
import { lookUp } from "../../../common/zookeeper/connection";
import { Kube } from "../../access/kube";
import { causeOfDifference, type NameTrouble, nameTroubleOf, type Server } from "../members/servers";
import type { Member } from "../plan/observation";
import type { LookTime, Objects } from "./cluster-state";
import { freeBytesOf, reportedDisk } from "./disks";
import { claimState, growthOf, podState } from "./objects";
import { Revisions } from "./revisions";
import { Unchanged } from "./unchanged";
import { isLost } from "./volumes";

/** A name that was just created may be missing from the DNS cache for 30 s. */
const DNS_PATIENCE_SECONDS = 45;
/** How long one observation waits for DNS to answer. */
const LOOK_UP_MS = 1500;
/** A member counts as frozen once it has been silent for this long, on top of one question's timeout. */
const FROZEN_SECONDS = 1;

export interface Look extends Objects {
  readonly time: LookTime;
  /** The members' servers, by ordinal. */
  readonly servers: readonly Server[];
  readonly voters: readonly number[];
  readonly lostSince: EnsembleRecord["lostSince"];
  readonly isAdopting: boolean;
  /** Whether an order is about to copy data to the members' disks. */
  readonly isAboutToCopy: boolean;
}

export class MemberObserver {
  private readonly answers = new Unchanged();
  private readonly name: string;

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly revisions: Revisions,
    private readonly ordinal: number,
  ) {
    this.name = podName(goal, ordinal);
  }

  /** The cause if the member should answer and does not. A member that also fails its probes is left to the kubelet. */
  private async unreachable(pod: Pod | undefined, server: Server, seconds: number): Promise<Cause | undefined> {
    const { role, synced, addressable, error } = server;
    const { ready, state } = containerOf(pod) ?? {};
    if (ready && role === "silent" && seconds > this.goal.timers.settleSeconds + 5)
      return newCause(
        "unreachable",
        `on ${pod?.spec?.nodeName} does not answer: ${error ?? "it closes the connection"}`,
      );
    if (!state?.running || addressable || seconds <= DNS_PATIENCE_SECONDS) return undefined;
    const host = memberHost(this.goal, this.ordinal);
    const noAnswer: NameTrouble = { reason: "DNS does not answer", isWrongName: false };
    const problem = synced
      ? server.nameTrouble
      : await Promise.race([lookUp(host).then(() => undefined, nameTroubleOf), pause(LOOK_UP_MS, noAnswer)]);
    if (!problem) return undefined;
    // Only an answer can show that the name is wrong. A DNS server that gives none may be back in a minute.
    const advice = problem.isWrongName ? "Check clusterDomain." : "Check the cluster's DNS and network.";
    const message = `cannot be reached as ${host}: ${problem.reason}. ${advice}`;
    return newCause("unreachable", message, { mayPass: !problem.isWrongName });
  }

  private log(): Promise<string> {
    return this.kube.text("GET", "pods", `/${this.name}/log?container=zookeeper&tailLines=3000`).catch(() => "");
  }

  /**
   * An update asks only about a volume that a repair has found lost, because its own right to ask may not be in place
   * yet.
   */
  private mayReplace({ lostSince }: Look, claim?: PersistentVolumeClaim): boolean {
    const { repair, run } = this.goal;
    return (
      repair?.replaceLostDisksAfterMinutes !== undefined && Boolean(run ?? lostSince?.[claim?.metadata?.uid ?? ""])
    );
  }

  async observe(server: Server, look: Look): Promise<Member> {
    const { goal, kube, name, ordinal } = this;
    const { time, statefulSet } = look;
    const { role, synced, differs, addressable } = server;
    const [pod, service] = [look.pods.get(name), look.services.get(name)];
    const claim = look.claims.get(claimName(goal, ordinal));
    const container = containerOf(pod);
    const started = container?.state?.running?.startedAt;
    const secondsAsIs = this.answers.seconds([pod?.metadata?.uid, container?.started, role, addressable].join());
    const state = pod && podState(pod, time.jobCreated, time.now, claim);
    const isStuck = role === "looking" && time.quietSeconds >= goal.timers.settleSeconds && !state?.terminating;
    const [log, disk] = isStuck ? await Promise.all([this.log(), reportedDisk(kube, name)]) : ["", {}];
    const evidence = { ...time, pod, claim, ownerUid: statefulSet?.metadata?.uid };
    // A sidecar that is down does not explain why a serving member is not synced.
    const isPodBlameless = state?.sidecarIsDown && !synced;
    return {
      ...{ ordinal, role, synced, differs, addressable },
      pod: state && look.isAdopting && isForeign(pod) ? { ...state, isForeign: true } : state,
      claim: claim && claimState(claim, look.record, time.jobCreated),
      service: service && (service.spec?.selector?.[ROLE_LABEL] === NO_ROLE ? "closed" : "open"),
      changes: await this.revisions.changes(state?.revision, statefulSet?.status?.updateRevision),
      hasMoved: Boolean(started && started < (service?.metadata?.creationTimestamp ?? "")),
      isFrozen: container?.started && role === "silent" && secondsAsIs > FROZEN_SECONDS,
      isLost: Boolean(this.mayReplace(look, claim) && state && !state.scheduled) && (await isLost(kube, claim)),
      lastZxid: disk.lastZxid,
      freeBytes: pod && look.isAboutToCopy ? await freeBytesOf(kube, name) : undefined,
      growth: growthOf(evidence),
      cause:
        (await this.unreachable(pod, server, secondsAsIs)) ??
        causeOfDifference(look.servers, ordinal, look.voters) ??
        causeOnDisk(disk.freeBytes) ??
        causeInLog(log) ??
        (isPodBlameless ? undefined : diagnose(evidence)),
    };
  }
}
