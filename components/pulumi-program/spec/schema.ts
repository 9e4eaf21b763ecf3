// Every key, its default and its description. args.ts, the JSON Schema and the reference page are generated from here.
import { z } from "zod";
import { DEFAULT_PLACE, DEFAULT_USER } from "../../common/contract/names";
import { backup, kerberos, metrics, networkPolicy, repair, tls } from "./schema-features";
import { recovery } from "./schema-orders";
import * as platform from "./schema-platform";
import { tenants } from "./schema-tenants";
import { settings } from "./settings";
import * as v from "./values";

const ROLLS = "A change restarts the members one at a time.";
const FIXED = "A change is refused.";

const amounts = v.section("ResourceAmounts", {
  cpu: v.cpu.optional().describe("Cores. The request is 500m unless the limit is lower, and there is no limit."),
  memory: v.size.optional().describe("Request and limit default to each other, or else to 2Gi."),
  "ephemeral-storage": v.size.optional().describe("Space on the node, for logs."),
});

const storage = v.section("Storage", {
  size: v.size.default("10Gi").describe("Each member's disk. It grows in place; shrinking is refused."),
  reclaimPolicy: v
    .oneOf("Retain", "Delete")
    .default("Retain")
    .describe("Whether `pulumi destroy` deletes the disks and the namespace. A change restarts nothing."),
  provisioner: v.qualifiedName.optional().describe("Makes one StorageClass per zone, with this provisioner."),
  parameters: v
    .map(z.string(), v.anyText)
    .default({})
    .describe("The parameters of those classes. A change applies to disks made afterwards."),
  topologyKey: v.qualifiedName
    .default("topology.kubernetes.io/zone")
    .describe(`The node label that names a zone. ${ROLLS}`),
  storageClassName: v.objectName
    .optional()
    .describe("An existing class to use. With neither this nor a provisioner, the cluster's default is used."),
});

const priorityClass = v.section("PriorityClass", {
  name: v.objectName.optional().describe(`By default \`<name>.<namespace>\`. ${ROLLS}`),
  create: v.flag.default(true).describe("Set to false to use a class that exists."),
  value: v
    .wholeNumber(0, 1_000_000_000)
    .default(1_000_000)
    .describe("The created class's priority. A member takes a new value when it next restarts."),
});

const toleration = v.section("Toleration", {
  key: v.qualifiedName.optional().describe("The taint's key."),
  operator: v.oneOf("Equal", "Exists").optional().describe("How the value is compared."),
  value: v.labelValue.optional().describe("The taint's value."),
  effect: v.oneOf("NoSchedule", "PreferNoSchedule", "NoExecute").optional().describe("The taint's effect."),
  tolerationSeconds: v
    .wholeNumber(0, 2 ** 31)
    .optional()
    .describe("How long a NoExecute taint is borne."),
});

const placement = v.section("Placement", {
  allowSharedHosts: v.flag.default(false).describe("Lets members share a node, for small clusters."),
  nodeSelector: v.labels.default({}).describe("Labels that a node must have."),
  tolerations: v.list(toleration).default([]).describe("As in Kubernetes."),
});

const rollout = v.section("Rollout", {
  canary: v.wholeNumber(0, 9).optional().describe("Updates this many members and pauses. Remove it to go on."),
  minReadySeconds: v
    .wholeNumber(0, 3600)
    .optional()
    .describe(
      "How long each member is ready before the next stops. By default 0, and 60 while `recovery.adopt` is set.",
    ),
  timeoutSeconds: v
    .wholeNumber(10, 86_400)
    .default(600)
    .describe("How long any one step, such as a member's return, may take."),
  changeCause: v.line
    .optional()
    .describe("Labels the next revision in `kubectl rollout history`. A change restarts nothing."),
  restartedAt: v.token.optional().describe(`Any text, such as a date. ${ROLLS}`),
  reconciledAt: v.token
    .optional()
    .describe("Any text, such as a date. A change runs the steward, to check and repair."),
});

export const schema = v.section("ZooKeeperEnsemble", {
  name: v.dnsLabel.default(DEFAULT_PLACE.name).describe(`Names every object. ${FIXED}`),
  namespace: v.dnsLabel.default(DEFAULT_PLACE.namespace).describe(`Where the ensemble lives. ${FIXED}`),
  serviceName: v.dnsLabel.optional().describe(`The headless Service. By default \`name\`. ${FIXED}`),
  createNamespace: v.flag.default(true).describe("Set to false if something else owns the namespace."),
  replicas: v.wholeNumber(1, 9).default(3).describe("The number of members. A change restarts nobody."),
  zones: v
    .list(v.zone)
    .default([])
    .describe("Member N and its disk live in `zones[N mod length]`. Moving a member needs `recovery.replaceDisk`."),
  image: v.image.default("zookeeper:3.9.6").describe(`The official ZooKeeper image, or a mirror of it. ${ROLLS}`),
  stewardImage: v.image
    .default("node:24-slim")
    .describe("The Node image that the Jobs run. A change restarts nothing."),
  imagePullSecrets: v.list(v.objectName).default([]).describe(`Secrets for pulling both images. ${ROLLS}`),
  resources: v
    .section("Resources", {
      requests: amounts.prefault({}).describe("What a member is promised."),
      limits: amounts.prefault({}).describe("What a member may use."),
    })
    .prefault({})
    .describe(`As in Kubernetes. ${ROLLS}`),
  heap: v.heapSize
    .optional()
    .describe(`By default three quarters of the memory limit, leaving the JVM at least 192Mi. ${ROLLS}`),
  storage: storage.prefault({}).describe("The members' disks. A change of class needs `recovery.replaceDisk`."),
  external: platform.external.prefault({}).describe("Access from outside the cluster. A change restarts nothing."),
  priorityClass: priorityClass.prefault({}).describe("The pods' priority."),
  placement: placement.prefault({}).describe(`Which nodes the members and the Jobs may use. ${ROLLS}`),
  labels: v.labels.default({}).describe(`On every object, pods and PVCs included. ${ROLLS}`),
  annotations: platform.annotations.default({}).describe(`On every object, pods and PVCs included. ${ROLLS}`),
  podLabels: v.labels.default({}).describe(`Further labels on the members. ${ROLLS}`),
  podAnnotations: platform.annotations.default({}).describe(`Further annotations on the members. ${ROLLS}`),
  env: platform.env.default({}).describe(`Further variables for the members. ${ROLLS}`),
  jvmFlags: platform.jvmFlags.default([]).describe(`Further flags for the members, one argument each. ${ROLLS}`),
  podSpec: platform.podSpec.default({}).describe(`Laid over the members' pod spec, as for a sidecar. ${ROLLS}`),
  runAsUser: platform.runAsUser
    .default(`${DEFAULT_USER}`)
    .describe(`The uid of every pod, or \`auto\` to leave uid and \`fsGroup\` to the platform. ${ROLLS}`),
  serviceAccount: platform.serviceAccount
    .optional()
    .describe("For the members, and for backups that go to no bucket. Without it, they have the namespace's default."),
  jobs: platform.jobs
    .prefault({})
    .describe("The steward's, the backups' and the command's pods. A change restarts nothing."),
  settings: settings
    .default({})
    .describe(`Further zoo.cfg keys. Unsafe ones are refused, and doubtful ones get a warning. ${ROLLS}`),
  logLevel: v
    .oneOf("error", "warn", "info", "debug", "trace")
    .default("info")
    .describe(`ZooKeeper's log level. ${ROLLS}`),
  logFormat: v.oneOf("text", "json").default("text").describe(`\`json\` makes each line one object. ${ROLLS}`),
  audit: v.flag.default(false).describe(`Logs who changed which znode. ${ROLLS}`),
  clusterDomain: v.objectName.default("cluster.local").describe(`The cluster's DNS domain. ${FIXED}`),
  protect: v.flag.default(false).describe("Makes Pulumi refuse to delete the namespace and the StatefulSet."),
  rollout: rollout.prefault({}).describe("How changes reach the members."),
  recovery: recovery
    .prefault({})
    .describe(
      "Recovery requests, also called orders. Each runs once per `id`, and may then stay in the config or be removed.",
    ),
  repair: repair.prefault({}).describe("Repairs a broken member between updates. A change restarts nothing."),
  backup: backup.optional().describe("Turns backups on. A change restarts nothing."),
  allowAnonymous: v.flag
    .optional()
    .describe(
      `Lets in clients that have not logged in. False by default, but an ensemble that is open today must set it once. ${ROLLS}`,
    ),
  loginVersion: v.wholeNumber(1, 1_000_000).default(1).describe(`Raise it by one for a new \`login\`. ${ROLLS}`),
  acceptPreviousLogin: v.flag.default(false).describe(`Keeps the login of the version before working too. ${ROLLS}`),
  tenants: tenants
    .default({})
    .describe("Up to 1,000 consumers by name, each with a subtree of its own. A change restarts nothing."),
  tls: tls.optional().describe(`TLS for clients and between members. ${ROLLS}`),
  kerberos: kerberos.optional().describe(`Kerberos for clients, in place of the \`login\`. ${ROLLS}`),
  networkPolicy: networkPolicy.prefault({ enabled: false }).describe("Who may connect. A change restarts nothing."),
  metrics: metrics.prefault({ enabled: false }).describe("Prometheus metrics, alerts and a dashboard."),
});

export type Spec = z.output<typeof schema>;

/** The keys that may be Pulumi Outputs. The others decide which resources exist, so preview must know them. */
export const OUTPUT_KEYS = [
  "namespace",
  "image",
  "stewardImage",
  "imagePullSecrets.*",
  "storage.storageClassName",
  "storage.parameters.*",
  "external.hosts.*",
  "priorityClass.name",
  "external.annotations.*",
  "serviceAccount.name",
  "serviceAccount.annotations.*",
  "labels.*",
  "podLabels.*",
  "podAnnotations.*",
  "backup.storage.storageClassName",
  "backup.storage.existingClaim",
  "backup.remote.secretName",
  "backup.remote.serviceAccount.existing",
  "backup.remote.serviceAccount.annotations.*",
  "tls.secretName",
  "kerberos.keytabSecretName",
];

/** Args that hold secrets. They never enter the Spec, so no manifest or message can show them. */
export const SECRET_KEYS = {
  tenantPasswords: "Your own passwords, by tenant, in place of generated ones. Set it with `--secret`.",
  previousTenantPasswords: "Your own passwords that still work during a rotation, by tenant. Set it with `--secret`.",
};
