// What an ensemble must be like to be taken over. Each refusal says what to change.
import type { Service } from "kubernetes-types/core/v1";
import { DEFAULT_MAX_BUFFER } from "../../../contract/member";
import { claimName, PORTS, serverId } from "../../../contract/names";
import { type Problem, when } from "../../../contract/problems";
import { MiB, toBytes } from "../../../contract/quantity";
import { isServing, nameOf, namesOf, type PlanContext, type Rule } from "../context";
import { SETTLE_SECONDS } from "../observation";
import { refuse } from "../step";
import type { OldServer } from "./old";

const COPY = "Or copy its data to a new ensemble with recovery.fromEnsemble.";
const OLDEST_MINOR = 8;
/** A log is made at 64Mi, and so is the one after it. */
const LOG_BYTES = 128 * MiB;

type Verdict = Problem | false;
const unfit = (broken: unknown, message: string): Verdict => when(broken, "recovery.adopt", `${message} ${COPY}`);
const isOn = (value?: string): boolean => /^(true|yes)$/i.test(value ?? "");

const verdict = (verdicts: readonly Verdict[]): ReturnType<Rule> => refuse(verdicts.filter((one) => one !== false));

function ofConfig({ goal, record }: PlanContext): Verdict[] {
  const others = Object.keys(goal.orders).filter((key) => key !== goal.adopt?.key);
  const keys = [...(goal.adopt?.untimely ?? []), ...others.map((key) => `recovery.${key.replace(/:.*/, "")}`)];
  const { length } = record.voters;
  return [
    ...keys.map((key) => when(true, key, "cannot share an update with recovery.adopt. Set it once that has ended.")),
    when(
      record.adopting && goal.disks.length !== length,
      "replicas",
      `${goal.disks.length} cannot be reached in the middle of an adoption. Keep ${length} until it has ended.`,
    ),
  ];
}

/** The config may change between the tries of one adoption. */
export const checkConfig: Rule = (context) => verdict(ofConfig(context));

function ofMembership({ goal }: PlanContext, name: string, ordinal: number, { id, settings }: OldServer): Verdict[] {
  const ids = goal.disks.map((_, other) => `server.${serverId(other)}`);
  const lines = Object.keys(settings).filter((key) => /^(server\.|group|weight)/.test(key));
  const ports = `:${PORTS.peer}:${PORTS.election}`;
  const odd = lines.find((key) => !new RegExp(`^[^|;]+${ports}(:participant)?(;.*)?$`).test(settings[key] ?? ""));
  const clientPort = settings.clientPort ?? /;(?:.*:)?(\d+)$/.exec(settings[`server.${id}`] ?? "")?.[1];
  if (isOn(settings.reconfigEnabled) || settings.dynamicConfigFile)
    return [unfit(true, "its membership is dynamic. List the servers in zoo.cfg, and set reconfigEnabled=false.")];
  return [
    unfit(
      id !== `${serverId(ordinal)}`,
      `${name} has the id ${id}, and needs ${serverId(ordinal)}, its ordinal plus one.`,
    ),
    unfit(
      lines.toSorted().join() !== ids.join(),
      `its zoo.cfg has ${lines.join(", ") || "no server"}, and needs ${ids.join(", ")}.`,
    ),
    unfit(
      odd,
      `its ${odd} is ${settings[odd ?? ""]}, and needs to be a participant at one address, ending in ${ports}.`,
    ),
    unfit(
      clientPort !== `${PORTS.client}`,
      `its client port is ${clientPort ?? "not set"}, and needs to be ${PORTS.client}.`,
    ),
  ];
}

function ofSecurity({ goal }: PlanContext, { settings }: OldServer): Verdict[] {
  const forPeers = ["sslQuorum", "quorum.auth.enableSasl"].find((key) => isOn(settings[key]));
  const hasTls = settings.secureClientPort ?? isOn(settings["client.portUnification"]);
  const hasSasl = Object.entries(settings).some(
    ([key, value]) => key === "java.security.auth.login.config" || value?.endsWith("SASLAuthenticationProvider"),
  );
  return [
    unfit(forPeers, `it has ${forPeers}=true, and new members join only without TLS and SASL. Turn that off first.`),
    unfit(hasTls, "it serves clients over TLS, which new members cannot until they are all new. Turn that off first."),
    unfit(hasSasl && !goal.kerberos, "its clients may log in by SASL. Set the kerberos section, or turn SASL off."),
    unfit(isOn(settings.skipACL), "it has skipACL, and new members enforce ACLs. Turn that off first."),
  ];
}

function ofSettings({ goal }: PlanContext, { version, settings }: OldServer): Verdict[] {
  const { settings: ours = {}, minorVersion = 9 } = goal.adopt ?? {};
  const minor = Number(/^3\.(\d+)/.exec(version ?? "")?.[1]);
  const [theirBuffer = 0, ourBuffer = 0] = [settings, ours].map((of) =>
    Number(of["jute.maxbuffer"] ?? DEFAULT_MAX_BUFFER),
  );
  const leastSyncLimit = Math.ceil(Number(settings.tickTime ?? 3000) / Number(ours.tickTime));
  return [
    unfit(minor < OLDEST_MINOR, `it runs ZooKeeper ${version}. Upgrade it to 3.${OLDEST_MINOR} or later first.`),
    when(
      minor > minorVersion,
      "image",
      `3.${minorVersion} is older than the ensemble's ${version}. Use that or a later one.`,
    ),
    when(
      theirBuffer > ourBuffer,
      "settings.jute.maxbuffer",
      `${ourBuffer} is less than the ensemble has. Set ${theirBuffer}.`,
    ),
    when(
      isOn(settings.extendedTypesEnabled) && !isOn(ours.extendedTypesEnabled),
      "settings.extendedTypesEnabled",
      "is off, and the ensemble may hold znodes with a TTL. Set it to true.",
    ),
    when(
      Number(ours.syncLimit) < leastSyncLimit,
      "settings.syncLimit",
      `${ours.syncLimit} would make new members give up between the old leader's pings. Set ${leastSyncLimit} or more.`,
    ),
  ];
}

/** A claim under our name is used again. Any other is left as it is, and the member gets a new one. */
function ofDisk({ goal }: PlanContext, name: string, ordinal: number, { claim, settings }: OldServer): Verdict[] {
  const disk = goal.disks[ordinal];
  if (!claim || !disk)
    return [
      unfit(
        true,
        `its dataDir ${settings.dataDir} is on no claim, so its data cannot be set aside. Give it one first.`,
      ),
    ];
  const isKept = claim.name === claimName(goal, ordinal);
  const spare = toBytes(disk.size) - toBytes(claim.size);
  const needed = 2 * claim.snapshotBytes + LOG_BYTES;
  return [
    when(
      isKept ? spare : spare < 0,
      "storage.size",
      `${disk.size} is not the size of the old claims. Set ${claim.size}, and grow them afterwards.`,
    ),
    when(
      isKept && disk.storageClass && disk.storageClass !== claim.storageClass,
      "storage",
      `the old claims are of another class. Set storage.storageClassName: ${claim.storageClass}, with no provisioner and no zones. ` +
        "Afterwards recovery.replaceDisk moves members to other classes and zones.",
    ),
    unfit(
      isKept && claim.freeBytes < needed,
      `${name} has ${Math.round(claim.freeBytes / MiB)}Mi free, and needs ${Math.round(needed / MiB)}Mi beside its old data. Make room first.`,
    ),
  ];
}

/** It is imported, and then made as the config says. */
function ofService({ metadata, spec = {} }: Service, wanted: Service | undefined): Verdict[] {
  const its = `the Service ${metadata?.name}`;
  const [port, asked] = [spec, wanted?.spec].map((of) => of?.ports?.find(({ port }) => port === PORTS.client));
  const isHeadless = spec.clusterIP === "None";
  const [type, wantedType] = [spec, wanted?.spec].map((of) => of?.type ?? "ClusterIP");
  const isOutside = type !== "ClusterIP" && wantedType !== "ClusterIP";
  const lost = Object.entries(metadata?.annotations ?? {}).filter(
    ([key, value]) => !/^(kubectl\.|meta\.helm\.)/.test(key) && wanted?.metadata?.annotations?.[key] !== value,
  );
  const [ranges, wantedRanges] = [spec, wanted?.spec].map((of) => of?.loadBalancerSourceRanges?.toSorted().join(", "));
  const isBalancer = type === "LoadBalancer" && type === wantedType;
  return [
    unfit(
      isHeadless !== (wanted?.spec?.clusterIP === "None") ||
        (type !== wantedType && !isOutside) ||
        (!port && !isHeadless),
      `${its} has one of our names, but another type or port. Move its clients to another Service, and delete it.`,
    ),
    when(isOutside && type !== wantedType, "external.type", `${wantedType} is not the type of ${its}. Set ${type}.`),
    when(
      asked?.nodePort && port?.nodePort && asked.nodePort !== port.nodePort,
      "external.nodePort",
      `would move ${its} from ${port?.nodePort} to ${asked?.nodePort}. Remove the key, or make them agree.`,
    ),
    when(
      isBalancer && lost[0],
      "external.annotations",
      `lacks those of ${its}. Add ${lost.map(([key]) => key).join(", ")}.`,
    ),
    when(isBalancer && ranges !== wantedRanges, "external.sourceRanges", `differs from ${its}. Set [${ranges ?? ""}].`),
    when(
      isBalancer && spec.loadBalancerClass !== wanted?.spec?.loadBalancerClass,
      "external.loadBalancerClass",
      `differs from ${its}. Set ${spec.loadBalancerClass ?? "none"}.`,
    ),
  ];
}

function ofStatefulSet(context: PlanContext): Verdict[] {
  const { goal, statefulSet, old, members } = context;
  const { replicas = 0, serviceName } = statefulSet ?? {};
  const used = members.filter(({ claim }) => claim?.recordCopy?.epoch);
  return [
    unfit(
      old?.statefulSet?.owner,
      `${old?.statefulSet?.owner} owns it, and would make it again. Make that let go first.`,
    ),
    unfit(replicas < 3, `it has ${replicas} members, so it would stop with any of them. Grow it to 3 first.`),
    when(
      replicas >= 3 && replicas !== goal.disks.length,
      "replicas",
      `${goal.disks.length} is not the ensemble's size. Set ${replicas}, and resize it afterwards.`,
    ),
    when(
      serviceName !== (goal.serviceName ?? goal.name),
      "serviceName",
      `${goal.serviceName ?? goal.name} would take away the names that clients dial. Set ${serviceName}.`,
    ),
    unfit(
      used[0],
      `the claims that ${namesOf(context, used)} would get hold another ensemble's data. Delete them, if that is not needed.`,
    ),
  ];
}

function ofServers(context: PlanContext, servers: readonly OldServer[]): Verdict[] {
  const { goal } = context;
  const zones = servers.map(({ zone }) => zone);
  return [
    ...servers.flatMap((server, ordinal) => {
      const name = nameOf(context, { ordinal });
      return [
        ...ofMembership(context, name, ordinal, server),
        ...ofSecurity(context, server),
        ...ofSettings(context, server),
        ...ofDisk(context, name, ordinal, server),
        unfit(
          (server.app ?? goal.name) !== goal.name,
          `its pods have the label app=${server.app}, and ours need app=${goal.name}.`,
        ),
      ];
    }),
    // Each new member may need the node that the old one leaves.
    when(
      goal.disks.some(({ zone }, ordinal) => zone && zone !== zones[ordinal]),
      "zones",
      `are not where the members are. ${zones.every(Boolean) ? `Set [${zones.join(", ")}], or remove` : "Remove"} the key.`,
    ),
  ];
}

export const checkOldEnsemble: Rule = (context) => {
  const { goal, old, wanted, leader, quietSeconds } = context;
  const { twins = [], servers = [] } = old ?? {};
  const ours = (twin: Service): Service | undefined =>
    goal.adopt?.services.find(({ metadata }) => metadata?.name === twin.metadata?.name);
  const ofWhole = ofStatefulSet(context);
  // With another size or governing Service, the rest would only add noise.
  if (ofWhole.some(Boolean)) return verdict([...ofConfig(context), ...ofWhole]);
  const readable = servers.filter((server) => typeof server !== "string");
  const unread = servers.map((server, ordinal) =>
    unfit(
      typeof server === "string",
      `${nameOf(context, { ordinal })} cannot be read: ${server as string}. Mend that first.`,
    ),
  );
  const refusal = verdict([
    ...ofConfig(context),
    ...twins.flatMap((twin) => ofService(twin, ours(twin))),
    ...(readable.length === wanted.length ? ofServers(context, readable) : []),
  ]);
  const down = wanted.filter((member) => !isServing(member) || (leader && !member.synced));
  if (refusal || (leader && !down[0])) return refusal ?? verdict(unread);
  if (quietSeconds <= SETTLE_SECONDS)
    return { do: "wait", why: "the old members to serve", topic: "an-adoption-stalls" };
  const what = leader ? `${namesOf(context, down)} must be serving and synced` : "it has no quorum";
  return verdict([when(true, "recovery.adopt", `${what}. Mend the old ensemble first.`), ...unread]);
};
