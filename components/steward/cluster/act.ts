// Carries out one step. A call that could do harm names the version it saw, so it fails if that has changed since.
import { setTimeout as pause } from "node:timers/promises";
import type { ConfigMap, Pod } from "kubernetes-types/core/v1";
import type { OwnerReference } from "kubernetes-types/meta/v1";
import { Failure } from "../../contract/failure";
import type { Helpers, Run } from "../../contract/goal";
import * as names from "../../contract/names";
import { bootFile, decode, encode, type EnsembleRecord } from "../../contract/record";
import type { Access } from "../ensemble/access";
import type { Action, ClaimOwner } from "../plan/step";
import { ApiError, type Kube } from "./kube";
import { MEMO_KEY, NUDGE_KEY, ORDER_KEY, ZONE_KEY } from "./objects";
import type { Scene } from "./observe";

const CLAIMS = "persistentvolumeclaims";
const SWAP_MS = 2000;
const NUDGE_INTERVAL_MS = 3000;

export function writeRecord(
  kube: Kube,
  run: Run,
  object: ConfigMap,
  change: Partial<EnsembleRecord>,
): Promise<ConfigMap> {
  const record = { ...decode(object.data?.state), ...change };
  return kube.patch("configmaps", names.recordName(run), {
    metadata: { resourceVersion: object.metadata?.resourceVersion },
    data: { state: encode(record), boot: bootFile(run, record) },
  });
}

function ownerReference({ metadata }: ConfigMap): OwnerReference {
  return { apiVersion: "v1", kind: "ConfigMap", name: metadata?.name ?? "", uid: metadata?.uid ?? "" };
}

export class Actor {
  private nudged = Date.now();

  constructor(
    private readonly run: Run,
    private readonly kube: Kube,
    private readonly access: Access,
    private readonly helpers: Helpers,
  ) {}

  private claimName(owner: ClaimOwner): string {
    return owner === "backup" ? names.backupName(this.run) : names.claimName(this.run, owner);
  }

  private deleteClaim({ claims }: Scene, name: string): Promise<unknown> {
    const { uid, resourceVersion } = claims.get(name)?.metadata ?? {};
    return this.kube.delete(CLAIMS, name, { uid, resourceVersion });
  }

  /** The StatefulSet controller remakes a missing claim, so ours must be there the moment that the old one goes. */
  private async putClaim(scene: Scene, name: string, claim: object): Promise<unknown> {
    if (scene.claims.has(name)) await this.deleteClaim(scene, name);
    for (const deadline = Date.now() + SWAP_MS; ; await pause(20)) {
      try {
        return await this.kube.create(CLAIMS, claim);
      } catch (error) {
        if (!(scene.claims.has(name) && error instanceof ApiError && error.status === 409 && Date.now() < deadline))
          throw error;
      }
    }
  }

  private async growClaim(owner: ClaimOwner, storage: string): Promise<unknown> {
    const name = this.claimName(owner);
    try {
      return await this.kube.patch(CLAIMS, name, { spec: { resources: { requests: { storage } } } });
    } catch (error) {
      // A Role that is not honoured yet is tried again.
      if (!(error instanceof ApiError && [403, 422].includes(error.status)) || /cannot patch/.test(error.message))
        throw error;
      const key = owner === "backup" ? "backup.storage.size" : "storage.size";
      throw new Failure("a-disk-cannot-be-used", `${key}: ${name} cannot grow to ${storage}: ${error.message}`);
    }
  }

  private startHelper(scene: Scene, pod: Pod | undefined, name: string, args: string[], order = ""): Promise<unknown> {
    const { metadata, spec } = pod ?? {};
    return this.kube.create("pods", {
      metadata: {
        ...metadata,
        name,
        annotations: { ...metadata?.annotations, [ORDER_KEY]: order },
        ownerReferences: [ownerReference(scene.record)],
      },
      // Kubernetes would expand $(…) in an argument; the schema lets no $ into one.
      spec: { ...spec, containers: spec?.containers.map((container) => ({ ...container, args })) },
    });
  }

  /** The kubelet refreshes a mounted ConfigMap once a minute, or when its pod changes. */
  async nudge({ observation }: Scene, now = false): Promise<void> {
    if (!now && Date.now() - this.nudged < NUDGE_INTERVAL_MS) return;
    this.nudged = Date.now();
    const waiting = observation.members.filter(
      ({ pod, role }) => pod?.running && !pod.terminating && role === "silent",
    );
    const metadata = { annotations: { [NUDGE_KEY]: new Date().toISOString() } };
    await Promise.allSettled(
      waiting.map(({ ordinal }) => this.kube.patch("pods", names.podName(this.run, ordinal), { metadata })),
    );
  }

  async act(step: Action, scene: Scene): Promise<unknown> {
    const { run, kube } = this;
    switch (step.do) {
      case "writeRecord": {
        const written = await writeRecord(kube, run, scene.record, step.change);
        return written.data?.boot !== scene.record.data?.boot && this.nudge(scene, true);
      }
      case "createClaim":
        return this.putClaim(scene, this.claimName(step.owner), {
          metadata: {
            name: this.claimName(step.owner),
            labels: { ...names.instanceLabels(run), ...(step.memo && { app: run.name }) },
            annotations: { [MEMO_KEY]: step.memo && encode(step.memo), [ZONE_KEY]: step.disk.zone },
          },
          spec: {
            accessModes: ["ReadWriteOnce"],
            storageClassName: step.disk.storageClass,
            resources: { requests: { storage: step.disk.size } },
          },
        });
      case "growClaim":
        return this.growClaim(step.owner, step.size);
      case "stampClaim": {
        const { annotations } = scene.claims.get(this.claimName(step.owner))?.metadata ?? {};
        const zone = annotations?.[MEMO_KEY] ? undefined : run.disks[step.owner]?.zone;
        return kube.patch(CLAIMS, this.claimName(step.owner), {
          metadata: {
            annotations: { [MEMO_KEY]: encode(step.memo), [ZONE_KEY]: zone },
          },
        });
      }
      case "ownClaim":
        return kube.patch(CLAIMS, this.claimName(step.owner), {
          metadata: { ownerReferences: [ownerReference(scene.record)] },
        });
      case "disownClaim": {
        const owners = scene.claims.get(this.claimName(step.owner))?.metadata?.ownerReferences ?? [];
        const ours = owners.filter(({ uid, kind }) => uid === scene.record.metadata?.uid || kind === "StatefulSet");
        const ownerReferences = ours.map(({ uid }) => ({ uid, $patch: "delete" }));
        return kube.patch(CLAIMS, this.claimName(step.owner), { metadata: { ownerReferences } });
      }
      case "deleteClaim":
        return this.deleteClaim(scene, this.claimName(step.owner));
      case "setVoters": {
        const { ordinal = 0, configVersion = 0n } = scene.observation.leader ?? {};
        const lines = step.voters.map((voter) => names.serverLine(run, voter));
        const leader = this.access.endpoint(scene.pods.get(names.podName(run, ordinal)));
        return this.access.asAdmin(leader, (session) => session.reconfig(lines, configVersion));
      }
      case "restart":
      case "stop": {
        const name = names.podName(run, step.member);
        const preconditions = { uid: scene.pods.get(name)?.metadata?.uid };
        if (step.do === "stop") return kube.delete("pods", name, preconditions);
        const eviction = {
          apiVersion: "policy/v1",
          kind: "Eviction",
          metadata: { name },
          deleteOptions: { preconditions },
        };
        return kube.create("pods", eviction, `/${name}/eviction`);
      }
      case "startBackup": {
        const spared = run.founding?.kind === "restore" ? [run.founding.backup] : [];
        return this.startHelper(scene, this.helpers.backup, names.updateBackupPodName(run), [step.reason, ...spared]);
      }
      case "startRestore": {
        const { order, text } = step;
        const args =
          order.kind === "restore"
            ? [order.backup]
            : Object.entries(order.servers).map(([id, address]) => `server.${id}=${address}`);
        return this.startHelper(scene, this.helpers[order.kind], names.restorePodName(run), args, text);
      }
      case "deleteHelper": {
        const name = step.helper === "backup" ? names.updateBackupPodName(run) : names.restorePodName(run);
        return kube.delete("pods", name, { uid: scene.pods.get(name)?.metadata?.uid });
      }
    }
  }
}
