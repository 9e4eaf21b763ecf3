// Refuses the entries of `env`, `jvmFlags`, labels and annotations that would break one of the promises in
// docs/design.md.
import { KEY_PREFIX } from "../../common/contract/names";
import type { Problem } from "../../common/values/problems";
import type { Spec } from "./schema";
import { isReserved } from "./settings";
import { KEYS } from "./zookeeper-keys";

export type Refusals = readonly (readonly [RegExp, string])[];
export const refusal = (table: Refusals, text: string): string | undefined =>
  table.find(([pattern]) => pattern.test(text))?.[1];

export const VARIABLES: Refusals = [
  [/^(JAVA_TOOL_OPTIONS|JDK_JAVA_OPTIONS|_JAVA_OPTIONS|(SERVER_)?JVMFLAGS|JAVA_OPTS)$/, "holds flags. Use jvmFlags."],
  [/^(ZK_SERVER_HEAP|ZOO_HEAP_SIZE)$/, "is for a start script that does not run. Use heap."],
  [/^(ZOO(_|CFG|KEEPER_)|ZK_)/, "is for a start script that does not run. Use settings, replicas or logLevel."],
  [/^(KAFKA_\w*OPTS|CLIENT_JVMFLAGS|JMX[A-Z]+)$/, "is for a start script that does not run. Use jvmFlags or heap."],
  [/^ALLOW_ANONYMOUS_LOGIN$/, "is for a start script that does not run. Use allowAnonymous."],
  [/^LOG_FORMAT$/, "is the component's own. Use logFormat."],
  [
    /^(POD_NAME|SERVICE_DOMAIN|PLAINTEXT_PORT|(DISK_WATCH|LINGER)_SECONDS|EXIT_\w+|PATH|PWD|BASH\w*|SHELLOPTS|POSIXLY_CORRECT|TMOUT)$/,
    "would change how the member starts and is probed. Remove it.",
  ],
];

const FLAGS: Refusals = [
  [/^-(?!D)\S+\s+-[DX]/, "is several flags. List each on its own."],
  [
    /^-(X?m[sx]|Xmn|XX:[-+]?((Soft)?Max|Min|Initial)(HeapSize|RAM\w*|NewSize)|XX:(NewSize|\+AggressiveHeap))/,
    "sizes the heap. Use heap, or resources.limits.memory.",
  ],
  [/^-XX:ActiveProcessorCount/, "follows from the CPU. Use resources."],
  [/^-XX:-ExitOnOutOfMemoryError/, "would let a member run on with part of its data. Remove it."],
  [/^-XX:(Flags|VMOptionsFile)=/, "would read flags that cannot be checked. List them here."],
  [
    /^-(cp|classpath|-class-path|jar|m|-module|-source|-?version|-?help|h|-dry-run)([= ]|$)|^-Djava\.class\.path=/,
    "would change the command. Remove it, and use image for other jars.",
  ],
  [/^-Dlogback\.configurationFile\b/, "would replace the log's settings. Use logLevel, logFormat and audit."],
  [
    /^-Djava\.security\.(auth\.login\.config|krb5\.conf)\b|\.SASLAuthenticationProvider$/,
    "would replace the members' own logins. Remove it, and use the kerberos section for Kerberos.",
  ],
  [/^-Djava\.security\.properties\b/, "would bring back a DNS cache that delays a rejoin. Remove it."],
];

/** Refuses a flag that is really a ZooKeeper setting. In `settings` it is checked, and backups get it as well. */
function asSetting(flag: string): string | undefined {
  const [, prefix, key = ""] = /^-D(zookeeper\.)?([^=]*)/.exec(flag) ?? [];
  if (prefix && isReserved(key)) return `sets ${key}, which settings refuses too. Remove it.`;
  return (prefix ? KEYS.has(key) : KEYS.get(key)?.isFlag) ? `is a ZooKeeper setting. Use settings.${key}.` : undefined;
}

const MEMBER_LABELS: Refusals = [
  [
    /^(app|app\.kubernetes\.io\/(name|instance|component)|controller-revision-hash|(statefulset|apps)\.kubernetes\.io\/.*)$/,
    "would replace a label that selectors rely on. Use another key.",
  ],
];
const OWN_PREFIX: Refusals = [[new RegExp(`^${KEY_PREFIX}`), "is under this component's prefix. Use another key."]];
const LABELS: Refusals = [
  ...MEMBER_LABELS,
  ...OWN_PREFIX,
  [/^(batch\.kubernetes\.io\/.*|job-name|controller-uid)$/, "would replace a label of the Jobs. Use another key."],
];
const ANNOTATIONS: Refusals = [
  ...OWN_PREFIX,
  [/^pulumi\.com\//, "would change what Pulumi waits for or deletes. Remove it."],
  [
    /^(pv|volume|storageclass)(\.beta)?\.kubernetes\.io\//,
    "would change how disks are bound. Use the storage section.",
  ],
];

export function escapeHatchProblems(spec: Spec): Problem[] {
  const maps: [string, Record<string, string> | undefined, Refusals][] = [
    ["env", spec.env, VARIABLES],
    ["labels", spec.labels, LABELS],
    ["podLabels", spec.podLabels, MEMBER_LABELS],
    ["annotations", spec.annotations, ANNOTATIONS],
    ["podAnnotations", spec.podAnnotations, OWN_PREFIX],
    ["external.annotations", spec.external.annotations, ANNOTATIONS],
    ["serviceAccount.annotations", spec.serviceAccount?.annotations, ANNOTATIONS],
    ["backup.remote.serviceAccount.annotations", spec.backup?.remote?.serviceAccount?.annotations, ANNOTATIONS],
  ];
  const judged = [
    ...maps.flatMap(([key, map = {}, table]) =>
      Object.entries(map).map(([name, value]) => [`${key}.${name}`, value, refusal(table, name)] as const),
    ),
    ...spec.jvmFlags.map((flag) => ["jvmFlags", flag, refusal(FLAGS, flag) ?? asSetting(flag)] as const),
  ];
  return judged.flatMap(([key, value, why]) => (why ? [{ key, message: `${value} ${why}` }] : []));
}
