// Carries out one step. A call that could do harm names the version of the object that was observed, so it fails if the
// object has changed since.
import { setTimeout as pause } from "node:timers/promises";
import type { ConfigMap, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { Failure } from "../../../common/contract/failure";
import type { Helpers, JobGoal } from "../../../common/contract/goal";
import { membershipLines } from "../../../common/contract/membership";
import * as names from "../../../common/contract/names";
import { NUDGE_KEY, RECORD_COPY_KEY, ZONE_KEY } from "../../../common/contract/names";
import { bootFile, type EnsembleRecord } from "../../../common/contract/record";
import { decode, encode } from "../../../common/contract/record-format";
import { ApiError, type Kube } from "../../access/kube";
import type { Access } from "../../access/members";
import type { Action, ClaimOwner } from "../plan/step";
import { actInAdoption } from "./adoption/act";
import { metadataChanges } from "./claim-metadata";
import type { ClusterState } from "./cluster-state";
import { helperPod, ownerReference } from "./helper-pods";
import { selectRole, stopPod, widenServices } from "./stop-pod";
import { setTemplate } from "./template";

const CLAIMS = "persistentvolumeclaims";
const PROTECTION = "kubernetes.io/pvc-protection";
const SWAP_MS = 2000;
const NUDGE_INTERVAL_MS = 3000;

export function writeRecord(
  kube: Kube,
  goal: JobGoal,
  object: ConfigMap,
  change: Partial<EnsembleRecord>,
): Promise<ConfigMap> {
  const record = { ...decode(object.data?.state), ...change };
  return kube.patch("configmaps", names.recordName(goal), {
    metadata: { resourceVersion: object.metadata?.resourceVersion },
    data: { state: encode(record), boot: bootFile(goal, record) },
  });
}

export class Actor {
  private nudged = Date.now();
  /** Each claim is labelled only once, since an admission webhook may undo it every time. */
  private readonly labelled = new Set<string | undefined>();

  constructor(
    private readonly goal: JobGoal,
    private readonly kube: Kube,
    private readonly access: Access,
    private readonly helpers: Helpers,
  ) {}

  private claimName(owner: ClaimOwner): string {
    return owner === "backup" ? names.backupName(this.goal) : names.claimName(this.goal, owner);
  }

  private deleteClaim({ claims }: ClusterState, name: string): Promise<unknown> {
    const { uid, resourceVersion } = claims.get(name)?.metadata ?? {};
    return this.kube.delete(CLAIMS, name, { uid, resourceVersion });
  }

  /**
   * Ends the deletion of a placeholder, which holds no data. If Kubernetes ended it, the StatefulSet controller would
   * mostly be first to create the claim again.
   */
  private async releasePlaceholder({ metadata, spec }: PersistentVolumeClaim): Promise<void> {
    if (spec?.storageClassName !== names.PLACEHOLDER_CLASS) return;
    const patch = { metadata: { uid: metadata?.uid, "$deleteFromPrimitiveList/finalizers": [PROTECTION] } };
    // The patch fails if the placeholder is gone already. After any other failure, Kubernetes still ends the deletion.
    await this.kube.patch(CLAIMS, metadata?.name ?? "", patch).catch(() => undefined);
  }

  /**
   * Creates the claim, in place of any that exists. The StatefulSet controller recreates a missing claim, so ours must
   * be created the moment the old one is gone.
   */
  private async putClaim(cluster: ClusterState, name: string, claim: object): Promise<unknown> {
    const old = cluster.claims.get(name);
    if (old) {
      await this.deleteClaim(cluster, name);
      await this.releasePlaceholder(old);
    }
    for (const deadline = Date.now() + SWAP_MS; ; await pause(20)) {
      try {
        return await this.kube.create(CLAIMS, claim);
      } catch (error) {
        if (!(old && error instanceof ApiError && error.status === 409 && Date.now() < deadline)) throw error;
      }
    }
  }

  private async growClaim(owner: ClaimOwner, storage: string): Promise<unknown> {
    const name = this.claimName(owner);
    try {
      return await this.kube.patch(CLAIMS, name, { spec: { resources: { requests: { storage } } } });
    } catch (error) {
      // A refusal of our own rights is retried, since a new Role takes a moment to be honoured.
      if (!(error instanceof ApiError && [403, 422].includes(error.status)) || /cannot patch/.test(error.message))
        throw error;
      const key = owner === "backup" ? "backup.storage.size" : "storage.size";
      throw new Failure("a-disk-cannot-be-used", `${key}: ${name} cannot grow to ${storage}: ${error.message}`);
    }
  }

  /**
   * Changes an annotation on the members that are waiting, so that they see the new record. The kubelet refreshes a
   * mounted ConfigMap only once a minute, or when its pod changes.
   */
  async nudge({ observation }: ClusterState, now = false): Promise<void> {
    if (!now && Date.now() - this.nudged < NUDGE_INTERVAL_MS) return;
    this.nudged = Date.now();
    const waiting = observation.members.filter(
      ({ pod, role }) => (pod?.running || pod?.cannotLoad) && !pod.terminating && role === "silent",
    );
    const metadata = { annotations: { [NUDGE_KEY]: new Date().toISOString() } };
    await Promise.allSettled(
      waiting.map(({ ordinal }) => this.kube.patch("pods", names.podName(this.goal, ordinal), { metadata })),
    );
  }

  /** Resolves to whether a claim has changed. */
  async labelClaims({ claims }: ClusterState): Promise<boolean> {
    const { goal } = this;
    const backup = goal.backup?.disk ? [names.backupName(goal)] : [];
    const members = goal.disks.map((_, ordinal) => names.claimName(goal, ordinal));
    // A member's claim with no copy of the record is not ours yet.
    const ours = members.filter((name) => claims.get(name)?.metadata?.annotations?.[RECORD_COPY_KEY]);
    for (const name of [...ours, ...backup]) {
      const claim = claims.get(name);
      const metadata = claim && !this.labelled.has(claim.metadata?.uid) && metadataChanges(goal, claim);
      if (!metadata) continue;
      await this.kube.patch(CLAIMS, name, { metadata });
      this.labelled.add(claim.metadata?.uid);
      return true;
    }
    return false;
  }

  /** Resolves to whether a Service has changed. */
  widenServices(cluster: ClusterState): Promise<boolean> {
    return widenServices(this.kube, cluster);
  }

  async act(step: Action, cluster: ClusterState): Promise<unknown> {
    const { goal, kube } = this;
    switch (step.do) {
      case "writeRecord": {
        const written = await writeRecord(kube, goal, cluster.record, step.change);
        return written.data?.boot !== cluster.record.data?.boot && this.nudge(cluster, true);
      }
      case "createClaim": {
        const given = metadataChanges(goal);
        return this.putClaim(cluster, this.claimName(step.owner), {
          metadata: {
            name: this.claimName(step.owner),
            labels: { ...given?.labels, ...names.instanceLabels(goal), ...(step.recordCopy && { app: goal.name }) },
            annotations: {
              ...given?.annotations,
              [RECORD_COPY_KEY]: step.recordCopy && encode(step.recordCopy),
              [ZONE_KEY]: step.disk.zone,
            },
          },
          spec: {
            accessModes: ["ReadWriteOnce"],
            storageClassName: step.disk.storageClass,
            resources: { requests: { storage: step.disk.size } },
          },
        });
      }
      case "growClaim":
        return this.growClaim(step.owner, step.size);
      case "stampClaim": {
        const { annotations } = cluster.claims.get(this.claimName(step.owner))?.metadata ?? {};
        const zone = annotations?.[RECORD_COPY_KEY] ? undefined : goal.disks[step.owner]?.zone;
        return kube.patch(CLAIMS, this.claimName(step.owner), {
          metadata: {
            labels: { ...names.instanceLabels(goal), app: goal.name },
            annotations: { [RECORD_COPY_KEY]: encode(step.recordCopy), [ZONE_KEY]: zone },
          },
        });
      }
      case "ownClaim":
        return kube.patch(CLAIMS, this.claimName(step.owner), {
          metadata: { ownerReferences: [ownerReference(cluster.record)] },
        });
      case "disownClaim": {
        const owners = cluster.claims.get(this.claimName(step.owner))?.metadata?.ownerReferences ?? [];
        const ours = owners.filter(({ uid, kind }) => uid === cluster.record.metadata?.uid || kind === "StatefulSet");
        const ownerReferences = ours.map(({ uid }) => ({ uid, $patch: "delete" }));
        return kube.patch(CLAIMS, this.claimName(step.owner), { metadata: { ownerReferences } });
      }
      case "deleteClaim":
        return this.deleteClaim(cluster, this.claimName(step.owner));
      case "setVoters":
      case "listMembers": {
        const { ordinal = 0, configVersion = 0n } = cluster.observation.leader ?? {};
        const lines = membershipLines(goal, step.voters, ordinal);
        const leader = this.access.withLogin(cluster.pods.get(names.podName(goal, ordinal)));
        return this.access.asAdmin(leader, (session) => session.reconfig(lines, configVersion));
      }
      case "setTemplate":
        return setTemplate(kube, cluster.statefulSet, step.revision, step.rollback);
      case "closeService":
      case "openService":
        return selectRole(kube, names.podName(goal, step.owner), step.do === "closeService" ? names.NO_ROLE : null);
      case "restart":
      case "stop":
        return stopPod(kube, goal, cluster, step.member, step.do === "restart" ? "evict" : "delete");
      case "startHelper":
        return kube.create("pods", helperPod(goal, this.helpers[step.template], step, cluster));
      case "deleteHelper": {
        const name = names.helperPodName(goal, step.helper);
        return kube.delete("pods", name, { uid: cluster.pods.get(name)?.metadata?.uid });
      }
      default:
        return actInAdoption(kube, goal, step, cluster);
    }
  }
}
