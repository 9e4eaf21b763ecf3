import { z } from "zod";
import * as v from "./values";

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
    /^(enforce\.auth\..*|sessionRequireClientSASLAuth|quorum\.auth\..*)$/,
    "would lock the steward or the members out. Remove it, and use the kerberos section.",
  ],
  [/^metricsProvider\.(className|httpPort)$/, "is set by the metrics section. Remove it, and use that."],
];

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

/** `pulumi config set --path settings.autopurge.purgeInterval` nests a dotted key. */
function flatten(input: unknown): unknown {
  const entries = (map: Record<string, unknown>, prefix: string): [string, unknown][] =>
    Object.entries(map).flatMap(([key, value]): [string, unknown][] =>
      v.isMap(value)
        ? entries(value, `${prefix}${key}.`)
        : [[prefix + key.trim(), typeof value === "number" ? String(value) : value]],
    );
  return v.isMap(input) ? Object.fromEntries(entries(input, "")) : input;
}

export const settings = z.preprocess(
  flatten,
  v.map(
    z.string().regex(/^\w[-\w.]*$/, "is not a zoo.cfg key. Use letters, digits, dots, hyphens and _."),
    // ZooKeeper drops one level of backslashes each time it rewrites zoo.cfg, so no escape would last.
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
  // The limit is per address, and NodePort clients share their node's.
  maxClientCnxns: "2000",
  // Closing a session is one transaction that lists all its ephemerals, and one past the limit stops every member.
  // This raises the servers' limit among themselves, and not the clients'.
  "jute.maxbuffer.extrasize": "67108864",
  "autopurge.snapRetainCount": "3",
  "autopurge.purgeInterval": "1",
};
