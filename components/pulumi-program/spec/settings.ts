import { z } from "zod";
import { PORTS } from "../../common/contract/names";
import * as v from "./values";
import { KEYS } from "./zookeeper-keys";

const RESERVED: [RegExp, string][] = [
  [/^zookeeper\./, 'gets the prefix "zookeeper." from ZooKeeper itself. Leave the prefix out.'],
  [
    /^(server\.|group|weight|(dynamicConfigFile|peerType|standaloneEnabled|reconfigEnabled|oraclePath|electionAlg)$)/,
    "would change the membership, which the steward keeps. Remove it, and use replicas.",
  ],
  [
    /^(dataDir|dataLogDir|forceSync|db\.autocreate|datadir\.autocreate|snapshot\.trust\.empty|testingonly\..*)$/,
    "could lose acknowledged writes. Remove it.",
  ],
  [
    /^((secureC|c)lientPort(Address)?|quorumListenOnAllIPs|electionPortBindRetry|leaderServes|readonlymode\.enabled|multiAddress\..*)$/,
    "would break the Services, the probes or the steward. Remove it.",
  ],
  [
    /^(skipACL|superUser|admin\..*|DigestAuthenticationProvider\..*)$/,
    "would lock the steward out or let strangers in. Remove it.",
  ],
  [
    /^(sslQuorum.*|(client\.)?portUnification|client\.certReload|serverCnxnFactory|ssl\.(quorum\.)?((key|trust)Store\..*|clientAuth))$/,
    "is set by the tls section. Remove it, and use that.",
  ],
  [
    /^(enforce\.auth\..*|sessionRequireClientSASLAuth|quorum\.auth\..*|fips-mode|sasl\.serverconfig|authProvider\.sasl)$/,
    "would change how clients and members log in. Remove it, and use allowAnonymous or the kerberos section.",
  ],
  [/^metricsProvider\.(className|httpPort)$/, "is set by the metrics section. Remove it, and use that."],
];

/** The settings that the members have anyway. Such a line from a zoo.cfg is dropped, so it restarts nothing. */
const OWN_VALUES = new Set(
  `clientPort=2181 dataDir=/data forceSync=true admin.enableServer=false standaloneEnabled=false reconfigEnabled=true
  quorumListenOnAllIPs=true electionPortBindRetry=0 db.autocreate=false skipACL=false leaderServes=true electionAlg=3
  peerType=participant readonlymode.enabled=false snapshot.trust.empty=false multiAddress.enabled=false
  DigestAuthenticationProvider.enabled=true fips-mode=false`.split(/\s+/),
);

/** The members already have a provider for SASL, and a second one would replace it. */
const OWN_PROVIDER = /^authProvider\..*=org\.apache\.zookeeper\.server\.auth\.SASLAuthenticationProvider$/;
const isOwnValue = (line: string): boolean => OWN_VALUES.has(line) || OWN_PROVIDER.test(line);

export const METRICS_SETTINGS: Readonly<Record<string, string>> = {
  "metricsProvider.className": "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider",
  "metricsProvider.httpPort": `${PORTS.metrics}`,
};

export const isReserved = (key: string): boolean => RESERVED.some(([pattern]) => pattern.test(key));

const WHOLE_NUMBERS =
  /^(tickTime|(init|sync)Limit|m(in|ax)SessionTimeout|max(Client)?Cnxns|snapCount|preAllocSize|autopurge\.\w+|jute\.maxbuffer(\.extrasize)?)$/;
const POSITIVE = /^(tickTime|(init|sync)Limit|m(in|ax)SessionTimeout|jute\.maxbuffer)$/;

export function settingProblem(key: string, value: string): string | undefined {
  const reserved = RESERVED.find(([pattern]) => pattern.test(key));
  if (reserved) return reserved[1];
  const least = POSITIVE.test(key) ? 1 : 0;
  if (WHOLE_NUMBERS.test(key) && !(/^\d+$/.test(value) && Number(value) >= least && Number(value) < 2 ** 31)) {
    return `is not a whole number of ${least} or more. Write digits only, with no unit.`;
  }
  return undefined;
}

/** Spells the value as ZooKeeper needs it. It reads hex for some keys only, and would take "yes" for false. */
function asZooKeeperReads(key: string, value: unknown): unknown {
  const kind = KEYS.get(key)?.kind ?? "text";
  if (kind === "boolean") return v.asTruth(value);
  const isHex = kind !== "text" && typeof value === "string" && /^\s*0x[\da-f]+\s*$/i.test(value);
  return isHex || typeof value === "number" ? String(Number(value)) : value;
}

/**
 * Flattens nested maps into dotted keys, since `pulumi config set --path settings.autopurge.purgeInterval` nests them.
 */
function flatten(map: Record<string, unknown>, prefix = ""): [string, unknown][] {
  return Object.entries(map).flatMap(([key, value]): [string, unknown][] =>
    v.isMap(value) ? flatten(value, `${prefix}${key}.`) : [[prefix + key.trim(), value]],
  );
}

function tidy(input: unknown): unknown {
  if (!v.isMap(input)) return input;
  const others = flatten(input).filter(([key, value]) => !isOwnValue(`${key}=${String(v.asTruth(value)).trim()}`));
  return Object.fromEntries(others.map(([key, value]) => [key, asZooKeeperReads(key, value)]));
}

export const settings = z.preprocess(
  tidy,
  v.map(
    z.string().regex(/^\w[-\w.]*$/, "is not a zoo.cfg key. Use letters, digits, dots, hyphens and _."),
    // Backslashes are refused. ZooKeeper drops one level of them each time it rewrites zoo.cfg, so no escape would
    // last.
    v.line.refine((value) => !value.includes("\\"), "has a backslash, which zoo.cfg cannot keep. Remove it."),
  ),
);

export const DEFAULT_SETTINGS = {
  // A silent leader is replaced after tickTime × syncLimit, well inside ZKFC's 10 s session.
  tickTime: "500",
  syncLimit: "6",
  initLimit: "120",
  connectToLearnerMasterLimit: "4",
  "leader.maxTimeToWaitForEpoch": "2000",
  "fastleader.maxNotificationInterval": "500",
  cnxTimeout: "1000",
  minSessionTimeout: "4000",
  // HBase asks for 90 s.
  maxSessionTimeout: "120000",
  // The limit is for each address, and all NodePort clients of one node share that node's address.
  maxClientCnxns: "2000",
  // Closing a session is one transaction that lists all its ephemeral znodes. If that is past the limit, every member
  // stops. This raises the limit between servers, and not the clients' limit.
  "jute.maxbuffer.extrasize": "67108864",
  // This is always on, so that a tenant's first quota restarts nobody.
  enforceQuota: "true",
  "autopurge.snapRetainCount": "3",
  "autopurge.purgeInterval": "1",
};
