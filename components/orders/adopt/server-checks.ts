// Checks the old members' settings, as read from their own processes and files.
import { DEFAULT_MAX_BUFFER } from "../../common/contract/member";
import { claimName, PORTS, serverId } from "../../common/contract/names";
import { when } from "../../common/values/problems";
import { MiB, toBytes } from "../../common/values/quantity";
import type { OldServer } from "../../in-cluster/steward/plan/old-ensemble";
import { nameOf } from "../../in-cluster/steward/plan/predicates";
import type { PlanContext } from "../../in-cluster/steward/plan/rule";
import { unsupported, type Verdict } from "./verdicts";

const OLDEST_MINOR = 8;
/** ZooKeeper preallocates 64Mi for each transaction log, and two may exist at once. */
const LOG_BYTES = 128 * MiB;

const isOn = (value?: string): boolean => /^(true|yes)$/i.test(value ?? "");

/** The setting that makes the old members refuse a peer without their certificate or login, if they have one. */
export const peerProtection = ({ settings }: OldServer): string | undefined =>
  ["sslQuorum", "quorum.auth.serverRequireSasl"].find((key) => isOn(settings[key]));

function ofMembership({ goal }: PlanContext, name: string, ordinal: number, { id, settings }: OldServer): Verdict[] {
  const ids = goal.disks.map((_, other) => `server.${serverId(other)}`);
  const lines = Object.keys(settings).filter((key) => /^(server\.|group|weight)/.test(key));
  const ports = `:${PORTS.peer}:${PORTS.election}`;
  const odd = lines.find((key) => !new RegExp(`^[^|;]+${ports}(:participant)?(;.*)?$`).test(settings[key] ?? ""));
  const clientPort = settings.clientPort ?? /;(?:.*:)?(\d+)$/.exec(settings[`server.${id}`] ?? "")?.[1];
  if (isOn(settings.reconfigEnabled) || settings.dynamicConfigFile)
    return [
      unsupported(true, "its membership is dynamic. List the servers in zoo.cfg, and set reconfigEnabled=false."),
    ];
  return [
    unsupported(
      id !== `${serverId(ordinal)}`,
      `${name} has the id ${id}, and needs ${serverId(ordinal)}, its ordinal plus one.`,
    ),
    unsupported(
      lines.toSorted().join() !== ids.join(),
      `its zoo.cfg has ${lines.join(", ") || "no server"}, and needs ${ids.join(", ")}.`,
    ),
    unsupported(
      odd,
      `its ${odd} is ${settings[odd ?? ""]}, and needs to be a participant at one address, ending in ${ports}.`,
    ),
    unsupported(
      clientPort !== `${PORTS.client}`,
      `its client port is ${clientPort ?? "not set"}, and needs to be ${PORTS.client}.`,
    ),
  ];
}

function ofSecurity({ goal }: PlanContext, { settings }: OldServer): Verdict[] {
  const demandsLogin = ["sessionRequireClientSASLAuth", "enforce.auth.enabled"].find((key) => isOn(settings[key]));
  const hasTls = settings.secureClientPort ?? isOn(settings["client.portUnification"]);
  const hasSasl = Object.entries(settings).some(
    ([key, value]) => key === "java.security.auth.login.config" || value?.endsWith("SASLAuthenticationProvider"),
  );
  return [
    unsupported(
      isOn(settings["quorum.auth.enableSasl"]),
      "it has quorum.auth.enableSasl=true, and new members have another password than its servers. Turn that off first.",
    ),
    when(
      demandsLogin && !goal.kerberos?.required,
      "kerberos.required",
      `is not true, so the new members would let in clients that have not logged in. The old ones refuse them, by ${demandsLogin}=true. ` +
        "Set it to true. If your clients have no Kerberos tickets, turn that setting off in the old ensemble first.",
    ),
    unsupported(
      hasTls,
      "it serves clients over TLS, which new members cannot until they are all new. Turn that off first.",
    ),
    unsupported(
      hasSasl && !goal.kerberos,
      "its clients may log in by SASL. Set the kerberos section if they use Kerberos. New members know no password of theirs, so otherwise turn SASL off.",
    ),
    unsupported(isOn(settings.skipACL), "it has skipACL, and new members enforce ACLs. Turn that off first."),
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
    unsupported(minor < OLDEST_MINOR, `it runs ZooKeeper ${version}. Upgrade it to 3.${OLDEST_MINOR} or later first.`),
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

/** A claim that has our name is used again. Any other claim is left as it is, and the member gets a new one. */
function ofDisk({ goal }: PlanContext, name: string, ordinal: number, { claim, settings }: OldServer): Verdict[] {
  const disk = goal.disks[ordinal];
  if (!claim || !disk)
    return [
      unsupported(
        true,
        `its dataDir ${settings.dataDir} is not on a PVC, so its data cannot be set aside. Move it to a PVC first.`,
      ),
    ];
  const isKept = claim.name === claimName(goal, ordinal);
  const spare = toBytes(disk.size) - toBytes(claim.size);
  const needed = 2 * claim.snapshotBytes + LOG_BYTES;
  return [
    when(
      isKept ? spare : spare < 0,
      "storage.size",
      `${disk.size} is not the size of the old PVCs. Set ${claim.size}, and grow them afterwards.`,
    ),
    when(
      isKept && disk.storageClass && disk.storageClass !== claim.storageClass,
      "storage",
      `the old PVCs have another StorageClass. Set storage.storageClassName: ${claim.storageClass}, with no provisioner and no zones. ` +
        "Afterwards recovery.replaceDisk moves members to other classes and zones.",
    ),
    unsupported(
      isKept && claim.freeBytes < needed,
      `${name} has ${Math.round(claim.freeBytes / MiB)}Mi free, and needs ${Math.round(needed / MiB)}Mi beside its old data. Free some space first.`,
    ),
  ];
}

export function ofServers(context: PlanContext, servers: readonly OldServer[]): Verdict[] {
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
        unsupported(
          (server.app ?? goal.name) !== goal.name,
          `its pods have the label app=${server.app}, and ours need app=${goal.name}.`,
        ),
      ];
    }),
    // Each new member must be in the old one's zone, since it may need the node that the old one frees.
    when(
      goal.disks.some(({ zone }, ordinal) => zone && zone !== zones[ordinal]),
      "zones",
      `are not where the members are. ${zones.every(Boolean) ? `Set [${zones.join(", ")}], or remove` : "Remove"} the key.`,
    ),
  ];
}
