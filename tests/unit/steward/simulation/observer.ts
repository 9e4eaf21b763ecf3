// What one steward sees of the model.
import { newCause } from "../../../../components/common/contract/failure";
import type { JobGoal } from "../../../../components/common/contract/goal";
import { EXIT_CODES } from "../../../../components/common/contract/names";
import { causeOfCrash } from "../../../../components/common/diagnosis/crash";
import { membersThatDiffer } from "../../../../components/common/diagnosis/synced";
import { causeOfDifference } from "../../../../components/in-cluster/steward/members/servers";
import type { HelperState, Member, Observation } from "../../../../components/in-cluster/steward/plan/observation";
import { type Cluster, hasDeadSidecar, isBad, isTight, ORDINALS, type Pod } from "./cluster";
import { unlistedIn } from "./servers";
import { growthOf } from "./volumes";

export const NOT_ATTACHED = newCause("volume", "is not attached", { mayPass: true });
const SIDECAR = newCause("crash", "has a container that keeps crashing");
const LOST = newCause("unschedulable", "has no node");
const DAMAGED = causeOfCrash({ exitCode: EXIT_CODES.DATA_LOST });
const CRASHES = newCause("crash", "keeps crashing");
const BLANK = newCause("crash", "keeps crashing: This disk is blank");
const FULL = newCause("diskFull", "has a full disk");

function causeOfFailure({ foundFullAt, cannotLoad, foundBlank }: Pod) {
  if (foundFullAt) return FULL;
  if (cannotLoad) return DAMAGED;
  return foundBlank ? BLANK : CRASHES;
}

export class Observer {
  private readonly born: number;
  private quiet = { state: "", since: 0 };

  constructor(
    private readonly cluster: Cluster,
    private readonly goal: JobGoal,
    private readonly verdict = membersThatDiffer,
  ) {
    this.born = ++cluster.time;
  }

  private answers(unheard: number) {
    const { pods, servers } = this.cluster;
    const leader = servers.leader?.ordinal === unheard ? undefined : servers.leader;
    const heard = ORDINALS.map((ordinal) => {
      const server = ordinal === unheard ? undefined : pods[ordinal]?.server;
      const role = server ? (server.leader ? (server.leader === server ? "leader" : "follower") : "looking") : "silent";
      const synced = Boolean(leader && servers.isSynced(server) && !pods[ordinal]?.terminating);
      return { ordinal, role, synced, hole: server?.disk.hole } as const;
    });
    const samples = heard
      .filter(({ synced }) => synced)
      .map(({ ordinal, hole }) => ({
        ordinal,
        likeLeader: hole === leader?.disk.hole,
        digests: hole === leader?.disk.hole ? undefined : new Map([[128n, `${hole}`]]),
      }));
    const odd = this.verdict(samples, servers.voters);
    const answers = heard.map(({ ordinal, role, synced }) => {
      const differs = odd.includes(ordinal);
      return { role, differs, synced: synced && !differs, addressable: synced, zxid: 0n };
    });
    return { leader, answers };
  }

  /** `unheard` is a member whose answer is lost. */
  observe(unheard: number, isHalted = false): Observation {
    const { cluster, goal, born } = this;
    const { record, servers, time, pods, claims, helpers } = cluster;
    const { leader, answers } = this.answers(unheard);
    const state = answers.map(({ role }, ordinal) => `${pods[ordinal]?.uid}${role}`).join();
    if (state !== this.quiet.state) this.quiet = { state, since: time };
    const quietSeconds = time - this.quiet.since;
    const adopts = goal.adopt && !goal.run && !record.done.includes(goal.adopt.key);

    const member = (ordinal: number): Member => {
      const [pod, claim, answer] = [pods[ordinal], claims[ordinal], answers[ordinal]!];
      const fails = Boolean(
        pod?.scheduled &&
        claim?.capacity &&
        ((isBad(pod.revision) && !pod.terminating) ||
          pod.notFounded ||
          pod.copyFailed ||
          (pod.cannotLoad && !pod.terminating) ||
          (pod.foundFullAt && !pod.terminating)),
      );
      const sidecarIsDown = pod?.ready && !pod.terminating && hasDeadSidecar(pod.revision);
      const delay = cluster.awaitsAttach(ordinal) || cluster.awaitsProvisioner(ordinal) ? NOT_ATTACHED : undefined;
      const isLost = claim?.lostAt && !claim.terminating;
      const writes = pod?.server?.disk.writes;
      const isStuck = !leader && answer.role === "looking" && quietSeconds >= goal.timers.settleSeconds;
      // Spreading these objects would take most of the simulation's time.
      return {
        ordinal,
        role: answer.role,
        synced: answer.synced,
        differs: answer.differs,
        addressable: answer.addressable && !cluster.closed.has(ordinal),
        service: cluster.closed.has(ordinal) ? "closed" : "open",
        hasMoved: pod?.server?.hasMoved,
        isFrozen: pod && time < pod.frozenUntil,
        freeBytes: isTight(claim) ? 0 : 2 ** 30,
        isLost: Boolean(
          pod && isLost && goal.repair?.replaceLostDisksAfterMinutes && (goal.run ?? record.lostSince?.[claim.uid]),
        ),
        growth: claim && pod && growthOf(cluster.driver, claim, pod, time),
        claim: claim && Object.assign({ predatesJob: claim.born < born }, claim),
        pod: pod && {
          uid: pod.uid,
          revision: pod.revision,
          terminating: pod.terminating,
          scheduled: pod.scheduled,
          running: pod.isForeign ?? (Boolean(pod.scheduled && claim?.capacity) && !fails && !delay),
          isForeign: adopts && pod.isForeign,
          backingOff: fails,
          exitCode: pod.notFounded ? EXIT_CODES.NOT_FOUNDED : undefined,
          cannotLoad: fails && pod.cannotLoad,
          predatesClaim: claim && pod.born <= claim.born,
          predatesJob: pod.born < born,
          sidecarIsDown,
          readySeconds: cluster.isReady(ordinal) ? goal.minReadySeconds : undefined,
        },
        lastZxid: isStuck ? (writes === undefined ? "blank" : BigInt(writes)) : undefined,
        cause: fails
          ? causeOfFailure(pod!)
          : (delay ??
            (pod && isLost ? LOST : undefined) ??
            causeOfDifference(answers, ordinal, servers.voters) ??
            (sidecarIsDown && answer.synced ? SIDECAR : undefined)),
      };
    };
    const voters = [...record.voters, ...(leader ? servers.voters : [])];
    const helperPods: Record<string, HelperState> = {};
    for (const [name, pod] of Object.entries(helpers))
      if (pod) helperPods[name] = { ...pod, predatesJob: pod.born < born };
    return {
      record,
      members: ORDINALS.filter(
        (ordinal) => ordinal < goal.disks.length || (pods[ordinal] ?? claims[ordinal] ?? voters.includes(ordinal)),
      ).map(member),
      leader: leader && {
        ordinal: leader.ordinal,
        epoch: leader.disk.epoch,
        voters: servers.voters,
        unlisted: unlistedIn(leader.disk.config!),
        configVersion: BigInt(Math.floor(leader.disk.config!.version)),
      },
      statefulSet:
        time < cluster.deletionEnds ? { replicas: 0, deletesClaims: false, terminating: true } : cluster.statefulSet,
      old: adopts ? cluster.old?.observe() : undefined,
      helpers: helperPods,
      isHalted: isHalted && !goal.run,
      quietSeconds,
      clock: time + 1,
    };
  }
}
