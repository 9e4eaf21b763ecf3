// What a user does on reading the steward's error.
import { type Cluster, ORDINALS } from "./cluster";
import type { StackFile } from "./stack-file";

/** The user makes room by hand, and waits until the kubelet has started each container again. */
function clearFullDisks({ claims, pods }: Cluster) {
  for (const claim of claims) if (claim) claim.fullAt = undefined;
  for (const pod of pods) if (pod) pod.foundFullAt = undefined;
}

/**
 * The user grows the deleted PVC by hand, and waits until its container starts. If growing takes a new mount, they rebuild
 * from the member with the newest data.
 */
function growDeletedClaim({ claims, pods, driver }: Cluster, file: StackFile) {
  if (driver === "in use") {
    const full = claims.findIndex((claim) => claim?.terminating && claim.fullAt === claim.capacity);
    const size = `${parseInt(claims[full]!.capacity!) + 1}Gi`;
    Object.assign(claims[full]!, { disk: { size }, capacity: size });
    return void (pods[full]!.foundFullAt = undefined);
  }
  const writesOf = (ordinal: number) => (claims[ordinal]?.terminating ? -1 : (claims[ordinal]?.data.writes ?? -1));
  const [member = 0] = ORDINALS.toSorted((a, b) => writesOf(b) - writesOf(a));
  file.founding = { id: file.newId(), text: writesOf(member) < 0 ? "restore" : "fromMember", member };
}

export function followAdvice(cluster: Cluster, file: StackFile, message: string) {
  if (/recovery\.adopt/.test(message)) file.adopts = true;
  if (/cannot share an update/.test(message)) file.tls = file.replaceDisk = file.founding = file.undo = undefined;
  if (/^storage\.size: .* Set 1Gi/m.test(message)) file.gibibytes = 1;
  const size = /^replicas: .* (?:Set|Keep) (\d)(?:, and resize| until)/m.exec(message)?.[1];
  if (message.includes("Instead, delete the PVC")) {
    const down = cluster.pods.findIndex((pod) => pod && !pod.isForeign && !pod.server);
    cluster.claims[down]!.terminating = cluster.pods[down]!.terminating = true;
    return;
  }
  if (message.includes("Stop no old member") && cluster.old?.remains) return clearFullDisks(cluster);
  if (message.includes("This disk is blank")) {
    const member = cluster.claims.findIndex((claim) => claim?.data.writes !== undefined && !claim.terminating);
    return void (file.founding = { id: file.newId(), text: member < 0 ? "restore" : "fromMember", member });
  }
  if (size) return void (file.replicas = Number(size));
  if (message.includes("raise replicas to 3")) file.replicas = 3;
  if (message.includes("to start from another member") && cluster.claims[cluster.record.founding!.founder]?.lostAt)
    return void (file.founding = { id: file.newId(), text: "restore", member: 0 });
  if (message.startsWith("backup.remote")) file.bucket = "good";
  if (/^recovery\.undo/m.test(message)) file.undo = undefined;
  if (/^recovery\.replaceDisk|Remove recovery\.replaceDisk/m.test(message)) file.replaceDisk = undefined;
  else if (/^recovery\.(restore|from)/m.test(message) && !message.includes("Keep")) file.founding = undefined;
  else if (/has a full disk(?!, and storage.size)/.test(message)) file.gibibytes++;
  else if (message.includes("kubectl edit pvc")) growDeletedClaim(cluster, file);
  else if (message.includes("cannot grow a disk that is in use")) {
    const members = JSON.parse(/members: (\[.*\])/.exec(message)![1]!) as number[];
    const hasQuorum = cluster.servers.leader && !cluster.claims.some((claim) => claim?.data.hole);
    if (file.replicas === 1 || !hasQuorum) cluster.scaleToZero();
    else file.replaceDisk = { id: file.newId(), members };
  } else if (message.includes("nothing tells which")) {
    const member = cluster.servers.voters.find((voter) => !cluster.claims[voter]?.data.hole)!;
    file.founding = { id: file.newId(), text: "fromMember", member };
  } else if (/holds other data|cannot load|has no node/.test(message)) {
    const members = ORDINALS.filter((ordinal) => {
      const { data, lostAt } = cluster.claims[ordinal] ?? {};
      return cluster.pods[ordinal] && (data?.hole || data?.isDamaged || lostAt);
    });
    file.replaceDisk = { id: file.newId(), members };
  }
  // Members are repaired first, at the size they have.
  const { voters, founding } = cluster.record;
  file.replicas = Math.max(
    file.replicas,
    Number(/Keep (\d) for this update/.exec(message)?.[1] ?? 0),
    cluster.statefulSet?.replicas ?? 0,
    ...[...voters, ...(founding?.previous?.voters ?? [])].map((voter) => voter + 1),
  );
}
