// Finds the config keys that make two pod templates differ. Preview and the steward both use this, so they name the
// same keys.
import { createHash } from "node:crypto";
import type { PodTemplateSpec } from "kubernetes-types/core/v1";
import { heapMiBOf, loginVersions, requiresPassword, serverOf, settingsOf } from "../contract/member";
import { DEFAULT_USER, fileKey, KEY_PREFIX, OS_LABEL, PROTOCOL_KEY, RESTARTED_AT_KEY } from "../contract/names";
import { givenIn } from "../contract/user-keys";
import { defaultHeapMiB, toBytes } from "../values/quantity";

/** A pod template, as one fingerprint for each config key. */
export type TemplateParts = Readonly<Record<string, string>>;

/** What can change a template, other than a config key. */
const RELEASE = "the component's release";
export const TEMPLATE = "the pod template";
const WHOLE = "*";
const MOST_NAMED = 6;

/**
 * For each key, the parts that change along with it, such as its lines of zoo.cfg. Those parts are then not named as
 * well.
 */
const SECTIONS = {
  tls: /^settings\.(ssl|(secureC|c)lientPort|client\.|serverCnxnFactory|authProvider\.x509)/,
  kerberos: /^(allowAnonymous|settings\.(kerberos\.remove|authProvider\.sasl|sessionRequireClientSASLAuth))/,
  allowAnonymous: /^settings\.sessionRequireClientSASLAuth/,
  [RELEASE]: /^settings\.(authProvider\.sasl|ssl\.quorum\.clientHostnameVerification)/,
  "metrics.enabled": /^settings\.metricsProvider\.(className|httpPort)/,
  audit: /^settings\.audit\.enable$/,
  ...Object.fromEntries(["podSpec", "runAsUser", "serviceAccount.name"].map((key) => [key, new RegExp(TEMPLATE)])),
};

const sorted = (_: string, value: unknown): unknown =>
  value?.constructor === Object
    ? Object.entries(value)
        .filter(([, item]) => item !== undefined)
        .sort(([a], [b]) => (a < b ? -1 : 1))
    : value;
const hash = (value: unknown): string =>
  createHash("sha256")
    .update(JSON.stringify([value], sorted))
    .digest("hex")
    .slice(0, 12);
const under = (prefix: string, entries: Iterable<[string, unknown]>): Record<string, unknown> =>
  Object.fromEntries([...entries].map(([key, value]) => [`${prefix}.${key}`, value]));

/**
 * These parts exist only while their key is set. Otherwise they would seem changed against a stored template that lacks
 * them.
 */
function optionalParts(template: PodTemplateSpec): Record<string, unknown> {
  const { env = [], args } = serverOf(template) ?? {};
  const { securityContext: { runAsUser = "auto" } = {}, serviceAccountName } = template.spec ?? {};
  const given = givenIn(template.metadata);
  const valueOf = (variable: string): unknown => env.find(({ name }) => name === variable)?.value;
  const [loginVersion, previousLogin] = loginVersions(template);
  const values = {
    allowAnonymous: requiresPassword(template) ? false : undefined,
    loginVersion: loginVersion === 1 ? undefined : loginVersion,
    acceptPreviousLogin: previousLogin && true,
    ...under(
      "env",
      (given.env ?? []).map((name) => [name, valueOf(name) ?? ""]),
    ),
    jvmFlags: args,
    podSpec: given.podSpec,
    runAsUser: runAsUser === DEFAULT_USER ? undefined : runAsUser,
    "serviceAccount.name": serviceAccountName,
    logFormat: valueOf("LOG_FORMAT"),
    audit: /AuditLogger/.exec(template.metadata?.annotations?.[fileKey("logback.xml")] ?? "")?.[0],
  };
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}

export function partsOf(template: PodTemplateSpec): TemplateParts {
  const { annotations = {}, labels = {} } = template.metadata ?? {};
  const { affinity, nodeSelector, tolerations, priorityClassName, imagePullSecrets, containers, volumes, ...rest } =
    template.spec ?? {};
  const { image, resources } = serverOf(template) ?? {};
  const settings = settingsOf(template);
  const file = (name: string): string | undefined => annotations[fileKey(name)];
  const secret = (volume: string): unknown => volumes?.find(({ name }) => name === volume)?.secret?.secretName;
  const heap = heapMiBOf(template);
  const needsTicket = file("jaas.conf") && settings.get("sessionRequireClientSASLAuth");
  const given = givenIn(template.metadata);
  const { [OS_LABEL]: os, ...selector } = nodeSelector ?? {};
  // What `podSpec` adds to the affinity comes after ours.
  const apart = affinity?.podAntiAffinity;
  const zoneKey = apart?.preferredDuringSchedulingIgnoredDuringExecution?.[0]?.podAffinityTerm?.topologyKey;
  const [zones] =
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms?.[0]?.matchExpressions ??
    [];
  const [hosts] = apart?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const byOrigin = (entries: [string, string][], everywhere: "labels" | "annotations", onPods: string): object =>
    Object.fromEntries(
      entries.map(([key, value]) => [`${given[everywhere]?.includes(key) ? everywhere : onPods}.${key}`, value]),
    );
  const values = {
    image,
    resources,
    heap: heap === defaultHeapMiB(toBytes(resources?.limits?.memory ?? "")) ? undefined : heap,
    ...under("settings", settings),
    logLevel: /<root level="(\w+)"/.exec(file("logback.xml") ?? "")?.[1],
    tls: [annotations[PROTOCOL_KEY], secret("tls"), settings.get("ssl.clientAuth")],
    kerberos: [file("jaas.conf"), file("krb5.conf"), secret("kerberos"), needsTicket],
    "metrics.enabled": settings.get("metricsProvider.className"),
    zones: zones && zones.key === zoneKey ? [[zones.values]] : undefined,
    "storage.topologyKey": zoneKey,
    "placement.allowSharedHosts": hosts && hosts.labelSelector?.matchLabels?.app === labels.app ? [hosts] : undefined,
    "placement.nodeSelector": Object.keys(selector).length > 0 ? selector : undefined,
    "placement.tolerations": tolerations,
    "priorityClass.name": priorityClassName,
    imagePullSecrets,
    ...byOrigin(Object.entries(labels), "labels", "podLabels"),
    ...byOrigin(
      Object.entries(annotations).filter(([key]) => !key.startsWith(KEY_PREFIX)),
      "annotations",
      "podAnnotations",
    ),
    ...optionalParts(template),
    "rollout.restartedAt": annotations[RESTARTED_AT_KEY],
    [RELEASE]: {
      ...Object.fromEntries(
        Object.entries(annotations).filter(([key]) => key.startsWith(KEY_PREFIX) && key.endsWith(".sh")),
      ),
      os,
    },
    [TEMPLATE]: [rest, containers?.filter(({ name }) => name !== "zookeeper")],
    [WHOLE]: [labels, annotations, template.spec],
  };
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, hash(value)]));
}

/** The sort order of keys in a message: the most telling first, and causes that are no key last. */
function rank(key: string): string {
  const first = ["image", "resources", "heap"].indexOf(key);
  return first >= 0 ? `${first}` : `${key.includes(" ") ? 4 : 3}${key}`;
}

/** The result is empty only if the templates are the same. */
export function changedKeys(old: TemplateParts, next: TemplateParts): string[] {
  if (old[WHOLE] === next[WHOLE]) return [];
  const changed = Object.keys({ ...old, ...next }).filter((key) => key !== WHOLE && old[key] !== next[key]);
  const follows = (key: string): boolean =>
    Object.entries(SECTIONS).some(([section, lines]) => changed.includes(section) && lines.test(key));
  const named = changed.filter((key) => !follows(key));
  return named.length > 0 ? named : [TEMPLATE];
}

/** Returns a phrase such as "`image` and `heap` changed". */
export function describeChange(keys: readonly string[]): string {
  const names = [...new Set(keys)]
    .sort((a, b) => (rank(a) < rank(b) ? -1 : 1))
    .map((key) => (key.includes(" ") ? key : `\`${key}\``));
  const shown =
    names.length > MOST_NAMED + 1 ? [...names.slice(0, MOST_NAMED), `${names.length - MOST_NAMED} more`] : names;
  return `${new Intl.ListFormat("en-GB").format(shown) || TEMPLATE} changed`;
}
