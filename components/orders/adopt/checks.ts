// Checks whether an ensemble can be adopted. Each refusal says what to change.
//
// 1. Once, before anything changes: the members' own settings, their disks and their health.
// 2. In every try: the config, the Services and budgets around the members, and the network. These may change between
//    tries.
import { ACCESS_UNDECIDED } from "../../common/contract/logins";
import { COPIER_SERVER_ID } from "../../common/contract/names";
import { when } from "../../common/values/problems";
import type { OldServer } from "../../in-cluster/steward/plan/old-ensemble";
import { conflictsOf, pendingOfKind } from "../../in-cluster/steward/plan/orders";
import { isServing, nameOf, namesOf } from "../../in-cluster/steward/plan/predicates";
import { firstOf, type PlanContext, type Rule } from "../../in-cluster/steward/plan/rule";
import { refuse, type Step } from "../../in-cluster/steward/plan/step";
import { ofConnections, ofPolicies } from "./network-checks";
import { ofOurServices, ofSharedObjects } from "./object-checks";
import { ofServers, peerProtection } from "./server-checks";
import { obstacle, unsupported, type Verdict } from "./verdicts";

const readable = ({ old }: PlanContext): OldServer[] => (old?.servers ?? []).filter((one) => typeof one !== "string");

/** Refuses with these problems. It suggests recovery.fromEnsemble instead only where that can work. */
function verdict(context: PlanContext, verdicts: readonly Verdict[]): Step | undefined {
  const problems = verdicts.filter((one) => one !== false);
  const servers = readable(context);
  const condition = servers[0] ? "" : ", if its members use neither TLS nor SASL between them";
  const copy = obstacle(
    problems.some(({ allowsCopy }) => allowsCopy) && servers.every(({ id }) => !(Number(id) >= COPIER_SERVER_ID)),
    `instead of adopting it, you can copy its data to a new ensemble with recovery.fromEnsemble${condition}.`,
  );
  return refuse(copy ? [...problems, copy] : problems);
}

function waitOrRefuse(context: PlanContext, why: string, verdicts: readonly Verdict[]): Step | undefined {
  if (!verdicts.some(Boolean)) return undefined;
  return context.quietSeconds <= context.goal.timers.settleSeconds
    ? { do: "wait", why, topic: "an-adoption-stalls" }
    : verdict(context, verdicts);
}

function ofConfig(context: PlanContext): Verdict[] {
  const { goal, record } = context;
  const order = pendingOfKind(context, "adopt");
  const { length } = record.voters;
  return [
    ...(order ? conflictsOf(context, order) : []),
    Boolean(goal.isAccessUndecided) && ACCESS_UNDECIDED,
    when(
      record.adopting && goal.disks.length !== length,
      "replicas",
      `${goal.disks.length} cannot be reached in the middle of an adoption. Keep ${length} until it has ended.`,
    ),
  ];
}

function ofObjects(context: PlanContext): Verdict[] {
  const { old, goal } = context;
  return [
    ...(old && goal.phase === "prepare" ? ofOurServices(context, old) : []),
    ...(old?.surroundings ? ofSharedObjects(context, old.surroundings) : []),
  ];
}

/**
 * A refusal of the NetworkPolicies comes alone, since it may hold a long command. A closed port gets some time, since a
 * new pod's network rules take a moment to work.
 */
const checkNetwork: Rule = (context) => {
  const around = context.old?.surroundings;
  return (
    around &&
    (verdict(context, [ofPolicies(context, around)]) ??
      waitOrRefuse(context, "the old members' ports to answer", [ofConnections(context, around)]))
  );
};

export const checkEachTry: Rule = (context) =>
  verdict(context, [...ofConfig(context), ...ofObjects(context)]) ?? checkNetwork(context);

/** Our StatefulSet replaces the old one, so it must keep the number of pods and their DNS names. */
function ofShape({ goal }: PlanContext, replicas: number, serviceName: string | undefined): Verdict[] {
  const wanted = goal.serviceName ?? goal.name;
  return [
    when(
      replicas >= 3 && replicas !== goal.disks.length,
      "replicas",
      `${goal.disks.length} is not the ensemble's size. Set ${replicas}, and resize it afterwards.`,
    ),
    when(
      serviceName !== undefined && serviceName !== wanted,
      "serviceName",
      `${wanted} would change the DNS names that clients dial. Set ${serviceName}.`,
    ),
  ];
}

/** The check for members that a destroy has left running. */
export const checkLeftBehind: Rule = (context) => {
  const { statefulSet, members } = context;
  const voters = members.find(({ claim }) => claim?.recordCopy?.epoch)?.claim?.recordCopy?.voters;
  return verdict(context, ofShape(context, statefulSet?.replicas ?? voters?.length ?? 0, statefulSet?.serviceName));
};

function ofStatefulSet(context: PlanContext): Verdict[] {
  const { statefulSet, old, members } = context;
  const { replicas = 0, serviceName = "" } = statefulSet ?? {};
  const used = members.filter(({ claim }) => claim?.recordCopy?.epoch);
  return [
    unsupported(
      old?.statefulSet?.owner,
      `the StatefulSet belongs to ${old?.statefulSet?.owner}, which would recreate it. Stop that operator and remove the ownerReference first.`,
    ),
    unsupported(replicas < 3, `it has ${replicas} members, so it would stop with any of them. Grow it to 3 first.`),
    ...ofShape(context, replicas, serviceName),
    unsupported(
      used[0],
      `the PVCs for ${namesOf(context, used)} exist already, and hold another ensemble's data. Delete them if that data is not needed.`,
    ),
  ];
}

/** This check comes before all others, so that nobody stops an operator for an adoption that cannot work. */
const checkPeerProtection: Rule = (context) => {
  const setting = readable(context).map(peerProtection).find(Boolean);
  const message =
    `it has ${setting}=true, so its members take no peer of ours, and recovery.fromEnsemble cannot copy it either. ` +
    "Turn that off first. If it cannot be turned off, see docs/migration.md#when-neither-route-works.";
  return verdict(context, [obstacle(setting, message)]);
};

const checkSetup: Rule = (context) => {
  const [servers, ofWhole] = [readable(context), ofStatefulSet(context)];
  // If the size or the governing Service is wrong, the other checks would only add noise.
  if (ofWhole.some(Boolean)) return verdict(context, [...ofConfig(context), ...ofWhole]);
  const ofEach = servers.length === context.wanted.length ? ofServers(context, servers) : [];
  return verdict(context, [...ofConfig(context), ...ofObjects(context), ...ofEach]);
};

const checkHealth: Rule = (context) => {
  const { old, wanted, leader } = context;
  const unread = (old?.servers ?? []).map((server, ordinal) =>
    unsupported(
      typeof server === "string",
      `${nameOf(context, { ordinal })} cannot be read: ${server as string}. Fix that first.`,
    ),
  );
  const down = wanted.filter((member) => !isServing(member) || (leader && !member.synced));
  if (leader && !down[0]) return verdict(context, unread);
  const what = leader ? `${namesOf(context, down)} must be serving and synced` : "it has no quorum";
  return waitOrRefuse(context, "the old members to serve", [
    obstacle(true, `${what}. Repair the old ensemble first.`),
    ...unread,
  ]);
};

export const checkOldEnsemble = firstOf(checkPeerProtection, checkSetup, checkNetwork, checkHealth);
