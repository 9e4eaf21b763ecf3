// Settings that are allowed, but do nothing or do harm.
import { closest } from "fastest-levenshtein";
import type { Problem } from "../../common/values/problems";
import { DEFAULT_SETTINGS, isReserved } from "./settings";
import { fits, KEYS, type Kind, MISNAMED, OPEN_ENDED } from "./zookeeper-keys";

type Settings = Readonly<Record<string, string>>;

/** The session timeout that Hadoop's failover controller asks for by default. */
const ZKFC_SESSION_SECONDS = 10;
/** A leader must be given up within this time, to leave time for the election and for the client to find a member. */
const LONGEST_SILENCE_SECONDS = 6;
/** A leader must not be given up sooner, since a garbage collection or a slow fsync can take this long. */
const SHORTEST_SILENCE_SECONDS = 2;

const BY_LOWER_CASE = new Map([...KEYS.keys()].map((key) => [key.toLowerCase(), key]));

function wanted(kind: Kind): string {
  if (kind === "boolean") return "true or false";
  if (kind === "fraction") return "a number";
  return kind === "count" ? "a whole number" : `a whole number of ${kind}`;
}

function ineffective(key: string, value: string): string | undefined {
  const known = KEYS.get(key);
  if (known) {
    if (fits(known.kind, value)) return undefined;
    return `${value} is not ${wanted(known.kind)}, so ZooKeeper ignores it or does not start. Write that alone.`;
  }
  if (OPEN_ENDED.test(key) || isReserved(key)) return undefined;
  const nearest = MISNAMED.get(key) ?? BY_LOWER_CASE.get(closest(key.toLowerCase(), [...BY_LOWER_CASE.keys()]));
  return `${value} does nothing, since ZooKeeper 3.9 reads no such key. The nearest is "${nearest}".`;
}

function timings(given: Settings): Record<string, string | false> {
  const { tickTime, syncLimit, initLimit, maxSessionTimeout } = { ...DEFAULT_SETTINGS, ...given };
  const seconds = (ticks: string): number => (Number(tickTime) * Number(ticks)) / 1000;
  const [silence, sync] = [seconds(syncLimit), seconds(initLimit)];
  const usual = (key: "syncLimit" | "initLimit"): number =>
    (Number(DEFAULT_SETTINGS.tickTime) * Number(DEFAULT_SETTINGS[key])) / 1000;
  const silenceKey = given.tickTime ? "tickTime" : "syncLimit";
  const syncKey = given.initLimit ? "initLimit" : "tickTime";
  const ticks = (key: string, count: string): string => `tickTime ${tickTime} ms × ${key} ${count}`;
  const advice = `Remove tickTime and syncLimit, for ${usual("syncLimit")} s.`;
  return {
    ...(sync < ZKFC_SESSION_SECONDS && {
      [syncKey]: `${ticks("initLimit", initLimit)} gives a member ${sync} s to copy the data, or it never joins. Remove tickTime and initLimit, for ${usual("initLimit")} s.`,
    }),
    ...(silence > LONGEST_SILENCE_SECONDS && {
      [silenceKey]: `${ticks("syncLimit", syncLimit)} lets a frozen leader stop writes for ${silence} s, and HDFS fails over when ZKFC's session ends after ${ZKFC_SESSION_SECONDS} s. ${advice}`,
    }),
    ...(silence < SHORTEST_SILENCE_SECONDS && {
      [silenceKey]: `${ticks("syncLimit", syncLimit)} starts an election at any pause of ${silence} s. ${advice}`,
    }),
    maxSessionTimeout:
      Number(maxSessionTimeout) < ZKFC_SESSION_SECONDS * 1000 &&
      `${maxSessionTimeout} cuts every session to ${Number(maxSessionTimeout) / 1000} s, and ZKFC asks for ${ZKFC_SESSION_SECONDS} s. It is in milliseconds.`,
  };
}

function harms(given: Settings): Record<string, string | false> {
  return {
    "digest.enabled":
      given["digest.enabled"] === "false" &&
      "false hides a member that holds other data, from updates, backups and status. Remove it.",
    "autopurge.purgeInterval":
      given["autopurge.purgeInterval"] === "0" &&
      "0 keeps every snapshot and log, until the disks are full. Remove it.",
    localSessionsUpgradingEnabled:
      given.localSessionsEnabled === "true" &&
      given.localSessionsUpgradingEnabled === "false" &&
      "false is ignored, since no client could make an ephemeral znode, as failover needs. Remove it.",
  };
}

export function settingsWarnings(given: Settings): Problem[] {
  return [
    ...Object.entries(given).map(([key, value]) => [key, ineffective(key, value)] as const),
    ...Object.entries({ ...timings(given), ...harms(given) }),
  ].flatMap(([key, message]) => (message ? [{ key: `settings.${key}`, message }] : []));
}
