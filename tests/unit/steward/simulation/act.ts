// What a steward's steps do to the model.
import assert from "node:assert/strict";
import type { Observation } from "../../../../components/in-cluster/steward/plan/observation";
import type { Action } from "../../../../components/in-cluster/steward/plan/step";
import type { Cluster } from "./cluster";

/** As the API server and ZooKeeper would: a call that names a version which has since changed does nothing. */
export function act(cluster: Cluster, step: Action, seen: Observation) {
  const { pods, claims, servers, helpers } = cluster;
  const ordinal = "member" in step ? step.member : "owner" in step ? Number(step.owner) : -1;
  const [pod, claim, member] = [pods[ordinal], claims[ordinal], seen.members.find((one) => one.ordinal === ordinal)];
  const isSameClaim = claim?.uid === member?.claim?.uid && claim?.capacity === member?.claim?.capacity;
  const started = {
    uid: cluster.newUid(),
    born: cluster.time,
    terminating: false,
    scheduled: true,
    running: true,
    backingOff: false,
    succeeded: false,
    ageSeconds: 0,
  };
  switch (step.do) {
    case "writeRecord":
      return void (cluster.record === seen.record && (cluster.record = { ...cluster.record, ...step.change }));
    case "createClaim":
      if (!isSameClaim) return;
      assert.equal(claim?.capacity, undefined, "a bound claim was replaced");
      if (claim && pod?.scheduled && !pod.isForeign) return void (claim.terminating = true);
      return void (claims[ordinal] = cluster.newClaim({ disk: step.disk, recordCopy: step.recordCopy }));
    case "growClaim":
      return void (claim && (claim.disk = { ...claim.disk, size: step.size }));
    case "stampClaim":
      return void (claim && (claim.recordCopy = step.recordCopy));
    case "ownClaim":
      return void (claim && (claim.ownedByRecord = true));
    case "disownClaim":
      return void (claim && (claim.ownedByRecord = claim.ownedByStatefulSet = false));
    case "deleteClaim":
      return void (claim && isSameClaim && (claim.terminating = true));
    case "closeService":
      return void cluster.closed.add(ordinal);
    case "openService":
      return void cluster.closed.delete(ordinal);
    case "setVoters":
    case "listMembers": {
      const isCurrent =
        servers.leader?.ordinal === seen.leader!.ordinal &&
        BigInt(servers.leader.disk.config!.version) === seen.leader!.configVersion;
      return void (isCurrent && servers.reconfigure(step.voters));
    }
    case "setTemplate":
      return void (
        cluster.statefulSet === seen.statefulSet &&
        (cluster.statefulSet = { ...cluster.statefulSet!, revision: step.revision, rollback: step.rollback })
      );
    case "restart":
    case "stop":
      return void (
        pod &&
        pod.uid === member?.pod?.uid &&
        (step.do === "stop" || cluster.mayEvict(ordinal)) &&
        (pod.terminating = true)
      );
    case "startHelper": {
      const { helper, template, task, args } = step;
      const holdsBackups = template !== "fromEnsemble" && !(template === "undo" && args[0] === "0x1");
      return void (helpers[helper] ??= { ...started, task, holdsBackups });
    }
    case "deleteHelper":
      return void (helpers[step.helper] = undefined);
    default:
      return cluster.old?.act(step);
  }
}
