// Rules that span several keys of one Spec.
import { MAX_NAME_LENGTH, slug, stewardName } from "../../common/contract/names";
import { type Problem, when } from "../../common/values/problems";
import { fromBytes, MiB, toBytes, toMillicores } from "../../common/values/quantity";
import { ordersIn } from "../../orders/table";
import { bucketAccountProblems } from "./bucket-account";
import { distinctZones, jobResources, type Resources, resources, tenants } from "./derived";
import { escapeHatchProblems } from "./escape-hatches";
import { loginProblems } from "./login-rules";
import { podSpecProblems } from "./pod-spec";
import type { Spec } from "./schema";
import { DEFAULT_SETTINGS, METRICS_SETTINGS, settingProblem } from "./settings";

type Rule = (spec: Spec) => (Problem | false)[];

const names: Rule = ({ name, serviceName = "", priorityClass }) => [
  when(
    /^\d/.test(serviceName) || new RegExp(`^${name}-(\\d|external|\\d-external)$`).test(serviceName),
    "serviceName",
    `${serviceName} starts with a digit, or is another of this ensemble's Services. Use a name like ${name}-headless.`,
    "name",
  ),
  when(
    name.length > MAX_NAME_LENGTH,
    "name",
    `${name} has ${name.length} characters, too many for the names made from it. Use at most ${MAX_NAME_LENGTH}.`,
  ),
  when(/^\d/.test(name), "name", `${name} starts with a digit, which a Service's name cannot. Start with a letter.`),
  when(
    /-(\d|external)$/.test(name),
    "name",
    `${name} is also a Service's name in an ensemble called ${name.replace(/-\w+$/, "")}. Leave out the last hyphen.`,
  ),
  when(
    !priorityClass.create && !priorityClass.name,
    "priorityClass.create",
    "false needs a class to use. Set priorityClass.name.",
    "priorityClass",
  ),
  when(
    priorityClass.create && (priorityClass.name ?? name).startsWith("system-"),
    "priorityClass.name",
    `${priorityClass.name ?? name} starts with "system-", which Kubernetes reserves. Use another name, or set create: false.`,
    "priorityClass",
  ),
];

const LEAST_BESIDE_HEAP = 128 * MiB;

function aboveLimit(key: string, { requests, limits }: Resources): (Problem | false)[] {
  return Object.entries(limits).map(([kind, most]) => {
    const read = kind === "cpu" ? toMillicores : toBytes;
    const message = `${requests[kind]} is above the limit of ${most}. Lower it, or raise ${key}.limits.${kind}.`;
    return when(read(requests[kind] ?? "0") > read(most), `${key}.requests.${kind}`, message, key);
  });
}

const jobs: Rule = (spec) => [
  ...aboveLimit("jobs.resources", jobResources(spec)),
  when(
    toBytes(jobResources(spec).limits.memory) < 128 * MiB,
    "jobs.resources.limits.memory",
    `${jobResources(spec).limits.memory} is too little for the steward. Use 128Mi or more.`,
  ),
];

const memory: Rule = (spec) => {
  const { limits } = resources(spec);
  const limit = toBytes(limits.memory);
  const room = Math.floor((limit - LEAST_BESIDE_HEAP) / MiB) * MiB;
  return [
    ...aboveLimit("resources", resources(spec)),
    when(
      limit < 256 * MiB,
      `resources.${spec.resources.limits.memory ? "limits" : "requests"}.memory`,
      `${limits.memory} is too little for a JVM. Use 256Mi or more.`,
      "resources",
    ),
    when(
      spec.heap && room > 0 && toBytes(spec.heap) > room,
      "heap",
      `${spec.heap} does not fit in the memory limit of ${limits.memory} beside the JVM's own needs. Use at most ${fromBytes(room)}, or raise resources.limits.memory.`,
      "resources",
    ),
    when(spec.heap && toBytes(spec.heap) < 32 * MiB, "heap", `${spec.heap} is too little. Use 32Mi or more.`),
  ];
};

const storage: Rule = (spec) => {
  const { provisioner, storageClassName, parameters } = spec.storage;
  const zones = distinctZones(spec);
  return [
    when(
      provisioner && storageClassName,
      "storage.storageClassName",
      `${storageClassName} cannot be used together with storage.provisioner. Keep one of them.`,
    ),
    when(
      zones.length > 1 && !provisioner,
      "zones",
      `${zones.join(", ")} need one StorageClass each. Set storage.provisioner, such as ebs.csi.aws.com.`,
      "storage",
    ),
    when(
      new Set(zones.map(slug)).size < zones.length,
      "zones",
      `${zones.join(", ")} differ only in case or punctuation. Spell each zone one way.`,
    ),
    when(
      Object.keys(parameters).length > 0 && !provisioner,
      "storage.parameters",
      `${Object.keys(parameters).join(", ")} would be ignored. Set storage.provisioner, or remove them.`,
      "storage",
    ),
  ];
};

const external: Rule = ({ external: { nodePort = 0, perMember, type, hosts, ...balancer }, replicas }) => [
  ...Object.entries({
    loadBalancerClass: balancer.loadBalancerClass,
    sourceRanges: balancer.sourceRanges.join(", "),
  }).map(([key, value]) =>
    when(
      value && type !== "LoadBalancer",
      `external.${key}`,
      `${value} would be ignored. Set external.type: LoadBalancer, or remove it.`,
      "external.type",
    ),
  ),
  when(
    type === "LoadBalancer" && perMember && hosts.length > 0 && hosts.length < replicas,
    "external.hosts",
    `${hosts.join(", ")} are too few for ${replicas} balancers. List one host for each member, in order.`,
    "replicas",
  ),
  when(
    perMember && nodePort + replicas > 32767,
    "external.nodePort",
    `${nodePort} leaves no room for the members' ports above it. Use at most ${32767 - replicas}.`,
    "replicas",
  ),
];

const pods: Rule = ({ name, placement, serviceAccount: account }) => [
  when(
    account?.name === stewardName({ name }),
    "serviceAccount.name",
    `${account?.name} is the steward's own account. Use another name.`,
  ),
  when(
    account?.create === false && !account.name,
    "serviceAccount.create",
    "false needs an account to use. Set serviceAccount.name.",
    "serviceAccount",
  ),
  when(
    account?.create === false && Object.keys(account.annotations).length > 0,
    "serviceAccount.annotations",
    `${Object.keys(account?.annotations ?? {}).join(", ")} would be ignored with create: false. Put them on your account.`,
  ),
  ...placement.tolerations.map(({ key, operator, value, effect, tolerationSeconds }, index) =>
    when(
      (operator === "Exists" ? value : !key) || (tolerationSeconds !== undefined && effect !== "NoExecute"),
      `placement.tolerations.${index}`,
      `${JSON.stringify(placement.tolerations[index])} is not valid. Exists takes no value, Equal needs a key, and tolerationSeconds needs NoExecute.`,
    ),
  ),
];

const settings: Rule = (spec) => {
  const { minSessionTimeout: min, maxSessionTimeout: max } = { ...DEFAULT_SETTINGS, ...spec.settings };
  return [
    ...Object.entries(spec.settings).map(([key, value]) => {
      const isOurs = spec.metrics.enabled && METRICS_SETTINGS[key] === value;
      const problem = !isOurs && settingProblem(key, value);
      return when(problem, `settings.${key}`, `${value} ${problem}`);
    }),
    when(
      spec.settings.enforceQuota === "false" &&
        tenants(spec).some(({ quota }) => quota?.enabled !== false && (quota?.znodes ?? quota?.bytes)),
      "settings.enforceQuota",
      "false would leave the tenants' quotas without effect. Remove it, or them.",
    ),
    when(
      spec.settings["audit.enable"] === "false" && spec.audit,
      "settings.audit.enable",
      "false contradicts audit: true. Remove it.",
    ),
    when(
      Number(min) > Number(max),
      "settings.maxSessionTimeout",
      `${max} is below the minSessionTimeout of ${min}. Both are in milliseconds; raise one or lower the other.`,
    ),
  ];
};

const orders: Rule = (spec) => {
  const given = ordersIn(spec.recovery);
  const foundings = given.filter(({ kind }) => kind.founding).map(({ order }) => order.kind);
  return [
    ...given.flatMap(({ kind, config }) => kind.configProblems(config, spec)),
    when(
      foundings.length > 1,
      "recovery",
      `${foundings.join(" and ")} each replace all data. Keep only the newest request.`,
    ),
  ];
};

const backups: Rule = ({ backup }) => {
  const { existingClaim, size, storageClassName } = backup?.storage ?? {};
  const remote = backup?.remote;
  return [
    when(
      remote?.url.startsWith("azblob:") && !remote.endpoint,
      "backup.remote.endpoint",
      "is missing. Azure needs it: https://ACCOUNT.blob.core.windows.net.",
    ),
    when(
      existingClaim && (size ?? storageClassName),
      "backup.storage.existingClaim",
      `${existingClaim} has its own size and class. Remove backup.storage.size and storageClassName.`,
    ),
  ];
};

/**
 * Each tenant adds to the steward's ConfigMap, which is limited to 1 MiB, and to its Job, which etcd limits to 1.5 MiB.
 */
const MOST_TENANTS = 1000;

const security: Rule = (spec) => [
  when(
    tenants(spec).length > MOST_TENANTS,
    "tenants",
    `${tenants(spec).length} are more than Kubernetes can store for the steward. Keep at most ${MOST_TENANTS}, and give the rest another ensemble.`,
  ),
  when(
    spec.tls && !spec.tls.secretName && !spec.tls.issuer,
    "tls.secretName",
    "is missing. Name a Secret, or set tls.issuer.",
    "tls",
  ),
  ...tenants(spec).flatMap(({ name, kind, auth, acceptPrevious, passwordVersion }) => [
    when(
      auth === "sasl" && !spec.kerberos,
      `tenants.${name}.auth`,
      "sasl needs Kerberos. Set the kerberos section.",
      "kerberos",
    ),
    when(
      auth === "digest" && (kind === "hbase" || kind === "hive"),
      `tenants.${name}.auth`,
      `digest cannot be sent by ${kind}. Use sasl or open.`,
    ),
    when(
      acceptPrevious && passwordVersion === 1,
      `tenants.${name}.acceptPrevious`,
      "true has no effect at passwordVersion 1. Raise that to 2.",
      `tenants.${name}`,
    ),
  ]),
];

const monitoring: Rule = ({ metrics }) =>
  (["podMonitor", "prometheusRule"] as const).map((key) =>
    when(
      metrics[key] && !metrics.enabled,
      `metrics.${key}`,
      "true would find no metrics. Set metrics.enabled: true.",
      "metrics",
    ),
  );

const RULES = [names, memory, jobs, storage, external, pods, settings, orders, backups, security, monitoring];

export function specProblems(spec: Spec): Problem[] {
  return [...RULES, loginProblems, escapeHatchProblems, podSpecProblems, bucketAccountProblems]
    .flatMap((rule) => rule(spec))
    .filter((problem) => problem !== false);
}
