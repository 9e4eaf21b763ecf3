// Generated from schema.ts by `npm run generate`.
import type * as pulumi from "@pulumi/pulumi";

export interface ZooKeeperEnsembleArgs {
  /** Names every object. A change is refused. @default "zookeeper" */
  readonly name?: string;
  /** Where the ensemble lives. A change is refused. @default "hadoop" */
  readonly namespace?: pulumi.Input<string>;
  /** The headless Service. By default `name`. A change is refused. */
  readonly serviceName?: string;
  /** Set to false if something else owns the namespace. @default true */
  readonly createNamespace?: boolean;
  /** The number of members. A change restarts nobody. @default 3 */
  readonly replicas?: number;
  /** Member N and its disk live in `zones[N mod length]`. Moving a member needs `recovery.replaceDisk`. */
  readonly zones?: string[];
  /** The official ZooKeeper image, or a mirror of it. A change restarts the members one at a time. @default "zookeeper:3.9.6" */
  readonly image?: pulumi.Input<string>;
  /** The Node image that the Jobs run. A change restarts nothing. @default "node:24-slim" */
  readonly stewardImage?: pulumi.Input<string>;
  /** Secrets for pulling both images. A change restarts the members one at a time. */
  readonly imagePullSecrets?: pulumi.Input<string>[];
  /** As in Kubernetes. A change restarts the members one at a time. */
  readonly resources?: ResourcesArgs;
  /** By default three quarters of the memory limit, leaving the JVM at least 192Mi. A change restarts the members one at a time. */
  readonly heap?: string;
  /** The members' disks. A change of class needs `recovery.replaceDisk`. */
  readonly storage?: StorageArgs;
  /** Access from outside the cluster. A change restarts nothing. */
  readonly external?: ExternalArgs;
  /** The pods' priority. */
  readonly priorityClass?: PriorityClassArgs;
  /** Which nodes the members and the Jobs may use. A change restarts the members one at a time. */
  readonly placement?: PlacementArgs;
  /** On every object, pods and PVCs included. A change restarts the members one at a time. */
  readonly labels?: Record<string, pulumi.Input<string>>;
  /** On every object, pods and PVCs included. A change restarts the members one at a time. */
  readonly annotations?: Record<string, string>;
  /** Further labels on the members. A change restarts the members one at a time. */
  readonly podLabels?: Record<string, pulumi.Input<string>>;
  /** Further annotations on the members. A change restarts the members one at a time. */
  readonly podAnnotations?: Record<string, pulumi.Input<string>>;
  /** Further variables for the members. A change restarts the members one at a time. */
  readonly env?: Record<string, string>;
  /** Further flags for the members, one argument each. A change restarts the members one at a time. */
  readonly jvmFlags?: string[];
  /** Laid over the members' pod spec, as for a sidecar. A change restarts the members one at a time. */
  readonly podSpec?: pulumi.Inputs;
  /** The uid of every pod, or `auto` to leave uid and `fsGroup` to the platform. A change restarts the members one at a time. @default "1000" */
  readonly runAsUser?: string;
  /** For the members, and for backups that go to no bucket. Without it, they have the namespace's default. */
  readonly serviceAccount?: ServiceAccountArgs;
  /** The steward's, the backups' and the command's pods. A change restarts nothing. */
  readonly jobs?: JobsArgs;
  /** Further zoo.cfg keys. Unsafe ones are refused, and doubtful ones get a warning. A change restarts the members one at a time. */
  readonly settings?: Record<string, string>;
  /** ZooKeeper's log level. A change restarts the members one at a time. One of error, warn, info, debug, trace. @default "info" */
  readonly logLevel?: string;
  /** `json` makes each line one object. A change restarts the members one at a time. One of text, json. @default "text" */
  readonly logFormat?: string;
  /** Logs who changed which znode. A change restarts the members one at a time. @default false */
  readonly audit?: boolean;
  /** The cluster's DNS domain. A change is refused. @default "cluster.local" */
  readonly clusterDomain?: string;
  /** Makes Pulumi refuse to delete the namespace and the StatefulSet. @default false */
  readonly protect?: boolean;
  /** How changes reach the members. */
  readonly rollout?: RolloutArgs;
  /** Recovery requests, also called orders. Each runs once per `id`, and may then stay in the config or be removed. */
  readonly recovery?: RecoveryArgs;
  /** Repairs a broken member between updates. A change restarts nothing. */
  readonly repair?: RepairArgs;
  /** Turns backups on. A change restarts nothing. */
  readonly backup?: BackupArgs;
  /** Lets in clients that have not logged in. False by default, but an ensemble that is open today must set it once. A change restarts the members one at a time. */
  readonly allowAnonymous?: boolean;
  /** Raise it by one for a new `login`. A change restarts the members one at a time. @default 1 */
  readonly loginVersion?: number;
  /** Keeps the login of the version before working too. A change restarts the members one at a time. @default false */
  readonly acceptPreviousLogin?: boolean;
  /** Up to 1,000 consumers by name, each with a subtree of its own. A change restarts nothing. */
  readonly tenants?: Record<string, TenantArgs>;
  /** TLS for clients and between members. A change restarts the members one at a time. */
  readonly tls?: TlsArgs;
  /** Kerberos for clients, in place of the `login`. A change restarts the members one at a time. */
  readonly kerberos?: KerberosArgs;
  /** Who may connect. A change restarts nothing. */
  readonly networkPolicy?: NetworkPolicyArgs;
  /** Prometheus metrics, alerts and a dashboard. */
  readonly metrics?: MetricsArgs;
  /** Your own passwords, by tenant, in place of generated ones. Set it with `--secret`. */
  readonly tenantPasswords?: pulumi.Input<Record<string, pulumi.Input<string>>>;
  /** Your own passwords that still work during a rotation, by tenant. Set it with `--secret`. */
  readonly previousTenantPasswords?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

export interface MetricsArgs {
  /** Serves metrics on port 7000. True once the section is set. A change restarts the members. @default true */
  readonly enabled?: boolean;
  /** Makes a PodMonitor for the Prometheus Operator. @default false */
  readonly podMonitor?: boolean;
  /** Makes a PrometheusRule with the alerts. @default false */
  readonly prometheusRule?: boolean;
  /** Where your people can open docs/runbook.md. Each alert's `runbook_url` is this address and a heading. */
  readonly runbookUrl?: string;
  /** Makes a ConfigMap with a dashboard, labelled for Grafana's sidecar. @default false */
  readonly dashboard?: boolean;
  /** Labels on the PodMonitor, the PrometheusRule and the dashboard, for your Prometheus's selectors. */
  readonly labels?: Record<string, string>;
}

export interface NetworkPolicyArgs {
  /** True once the section is set. @default true */
  readonly enabled?: boolean;
  /** Namespaces whose pods may connect. With no list set, the ensemble's own. */
  readonly namespaces?: string[];
  /** Sets of labels. A pod in the ensemble's namespace that has one may connect. */
  readonly podLabels?: Record<string, string>[];
  /** Address ranges that may connect. NodePort clients arrive from a node's address. */
  readonly cidrs?: string[];
  /** Namespaces whose pods may read the metrics port. */
  readonly metricsNamespaces?: string[];
}

export interface KerberosArgs {
  /** The one service principal of all members. */
  readonly principal: string;
  /** A Secret with the principal's keytab under the key `keytab`. */
  readonly keytabSecretName: pulumi.Input<string>;
  /** The text of krb5.conf. */
  readonly krb5Conf: string;
  /** Closes the session of any client that has not logged in with Kerberos. True unless `allowAnonymous` is. */
  readonly required?: boolean;
}

export interface TlsArgs {
  /** To turn TLS off, set this to false first. The section can go afterwards. @default true */
  readonly enabled?: boolean;
  /** A `kubernetes.io/tls` Secret that also has `ca.crt`. With an issuer, `<name>-tls` by default. */
  readonly secretName?: pulumi.Input<string>;
  /** A cert-manager issuer, for which the component makes the Certificate. */
  readonly issuer?: IssuerArgs;
  /** Lets clients without TLS use the same port, during a migration. @default false */
  readonly allowPlaintext?: boolean;
  /** Refuses TLS clients that show no certificate of the CA. @default false */
  readonly requireClientCertificate?: boolean;
}

export interface IssuerArgs {
  /** The issuer's name. */
  readonly name: string;
  /** Its kind. @default "Issuer" */
  readonly kind?: string;
  /** Its API group. @default "cert-manager.io" */
  readonly group?: string;
}

export interface TenantArgs {
  /** Decides the site files. By default, from the start of the name. One of hdfs, yarn, hbase, hive, other. */
  readonly kind?: string;
  /** By default `sasl` if there are principals, `open` for HBase and Hive, else `digest`. Only a written `open` opens existing znodes. One of digest, sasl, open. */
  readonly auth?: string;
  /** For `sasl`: the Kerberos principals, without host or realm. By default, the tenant's name. */
  readonly principals?: string[];
  /** Raise it by one for a new generated password. @default 1 */
  readonly passwordVersion?: number;
  /** Keeps the generated password of the version before working too. @default false */
  readonly acceptPrevious?: boolean;
  /** Znodes copied to the same path in the subtree when it is first made, such as `/rmstore`. */
  readonly copyFrom?: string[];
  /** ZooKeeper refuses a write that would go past it. By default it follows from the heap. `none` lifts it. */
  readonly quota?: QuotaArgs;
}

export interface QuotaArgs {
  /** `false` means `quota: none`, for programs whose types allow no text there. */
  readonly enabled?: boolean;
  /** The most znodes, counting the top one. By default it follows from the heap. */
  readonly znodes?: number;
  /** The most data in them, such as `64Mi`. By default it follows from the heap. */
  readonly bytes?: string;
}

export interface BackupArgs {
  /** A cron schedule. Without one, backups are taken only by hand and before updates. */
  readonly schedule?: string;
  /** The schedule's zone, such as `Europe/Berlin`. By default UTC. */
  readonly timeZone?: string;
  /** How many of the newest scheduled, manual and imported backups are kept. @default 3 */
  readonly keep?: number;
  /** How many backups from before updates are kept, and how many from before restores. By default `keep`. */
  readonly keepSafetyCopies?: number;
  /** Takes a backup before a member is restarted or removed, and before a restore. @default true */
  readonly beforeUpdates?: boolean;
  /** The backup volume. It outlives the stack, unless its namespace is deleted. */
  readonly storage?: BackupStorageArgs;
  /** A bucket that every backup is also copied to. */
  readonly remote?: BackupRemoteArgs;
}

export interface BackupRemoteArgs {
  /** `s3://`, `gs://` or `azblob://`, then a bucket that exists, and a prefix for this ensemble alone. GCS and Azure are untested. */
  readonly url: string;
  /** For an S3 store other than Amazon's. For Azure, which is untested, `https://ACCOUNT.blob.core.windows.net`. */
  readonly endpoint?: string;
  /** For S3. */
  readonly region?: string;
  /** A Secret of variables, such as `AWS_ACCESS_KEY_ID`, and of any `ca.crt` to trust. Without keys, the pod's identity is used. */
  readonly secretName?: pulumi.Input<string>;
  /** For workload identity, which is untested. Only backups and restores run under this account. */
  readonly serviceAccount?: BucketAccountArgs;
  /** As `backup.keep`, which is its default, for the bucket. */
  readonly keep?: number;
  /** The id of an ensemble that is gone, whose prefix this one is to write to. */
  readonly takeOver?: string;
  /** rclone's official image, or a mirror of it. @default "rclone/rclone:1.73.3" */
  readonly image?: string;
}

export interface BucketAccountArgs {
  /** On the account `<name>-bucket-access`, such as a role's ARN. */
  readonly annotations?: Record<string, pulumi.Input<string>>;
  /** An account of your own, in place of that one. */
  readonly existing?: pulumi.Input<string>;
}

export interface BackupStorageArgs {
  /** By default `storage.size`. It grows in place. */
  readonly size?: string;
  /** By default, member 0's class. Used when the PVC is created. */
  readonly storageClassName?: pulumi.Input<string>;
  /** A PVC of your own, in place of `<name>-backup`. */
  readonly existingClaim?: pulumi.Input<string>;
}

export interface RepairArgs {
  /** Makes the CronJob `<name>-repair`. @default true */
  readonly enabled?: boolean;
  /** A cron schedule, in UTC. @default "*\/5 * * * *" */
  readonly schedule?: string;
  /** Deletes a PVC whose volume, or whose volume's only node, has been gone for this long. Off unless set. */
  readonly replaceLostDisksAfterMinutes?: number;
  /** Lets a member delete set-aside data when its disk is filling, or when it cannot start otherwise. @default true */
  readonly clearSetAside?: boolean;
}

export interface RecoveryArgs {
  /** Gives a member a fresh disk, in the zone, class and size that the config now names. */
  readonly replaceDisk?: ReplaceDiskArgs;
  /** Replaces all data with a backup. The members' data is set aside on their disks. */
  readonly restore?: RestoreArgs;
  /** Rebuilds an ensemble that has lost its quorum for good. Writes which that member lacks are lost. */
  readonly fromMember?: FromMemberArgs;
  /** Replaces all data with a copy of another running ensemble. */
  readonly fromEnsemble?: FromEnsembleArgs;
  /** Takes over the ensemble that a StatefulSet runs in this namespace, one member at a time. */
  readonly adopt?: AdoptArgs;
  /** Makes one subtree as it was, while the ensemble serves. */
  readonly undo?: UndoArgs;
}

export interface UndoArgs {
  /** Any text that you have not used as an id for this kind of request, such as a date. */
  readonly id: string;
  /** The subtree's top, from the root. */
  readonly path?: string;
  /** In place of `path`: a tenant's whole subtree. */
  readonly tenant?: string;
  /** A time with its zone, a zxid in quotes, or a backup's name. */
  readonly to: string;
}

export interface AdoptArgs {
  /** Any text that you have not used as an id for this kind of request, such as a date. */
  readonly id: string;
  /** Its name, which `name` must be too. */
  readonly statefulSet: string;
}

export interface FromEnsembleArgs {
  /** Any text that you have not used as an id for this kind of request, such as a date. */
  readonly id: string;
  /** The other ensemble's `server.N` lines, as N: `host:2888:3888`. */
  readonly servers: Record<string, string>;
  /** If this component runs the other ensemble: a copy of its Secret `<name>-peer-login`. */
  readonly secretName?: string;
}

export interface FromMemberArgs {
  /** Any text that you have not used as an id for this kind of request, such as a date. */
  readonly id: string;
  /** The ordinal of the member whose data is kept. */
  readonly member: number;
}

export interface RestoreArgs {
  /** Any text that you have not used as an id for this kind of request, such as a date. */
  readonly id: string;
  /** A backup's name, or `latest`. */
  readonly backup: string;
  /** Another ensemble's `backup.remote.url`, to clone it. It is only read, with this one's endpoint and key. */
  readonly from?: string;
}

export interface ReplaceDiskArgs {
  /** Any text that you have not used as an id for this kind of request, such as a date. */
  readonly id: string;
  /** The member's ordinal. */
  readonly member?: number;
  /** Several ordinals, replaced one at a time. */
  readonly members?: number[];
}

export interface RolloutArgs {
  /** Updates this many members and pauses. Remove it to go on. */
  readonly canary?: number;
  /** How long each member is ready before the next stops. By default 0, and 60 while `recovery.adopt` is set. */
  readonly minReadySeconds?: number;
  /** How long any one step, such as a member's return, may take. @default 600 */
  readonly timeoutSeconds?: number;
  /** Labels the next revision in `kubectl rollout history`. A change restarts nothing. */
  readonly changeCause?: string;
  /** Any text, such as a date. A change restarts the members one at a time. */
  readonly restartedAt?: string;
  /** Any text, such as a date. A change runs the steward, to check and repair. */
  readonly reconciledAt?: string;
}

export interface JobsArgs {
  /** As in Kubernetes. A container that runs ZooKeeper has a member's memory instead. */
  readonly resources?: JobResourcesArgs;
  /** Lets a mesh inject its sidecar, which must be a native one. @default false */
  readonly allowSidecars?: boolean;
}

export interface JobResourcesArgs {
  /** What each is promised. */
  readonly requests?: JobAmountsArgs;
  /** What each may use. */
  readonly limits?: JobAmountsArgs;
}

export interface JobAmountsArgs {
  /** Cores. By default the request is 100m, and the limit 1. */
  readonly cpu?: string;
  /** By default the request is 96Mi, and the limit 256Mi. */
  readonly memory?: string;
  /** Space on the node. A backup needs twice the data's size. */
  readonly "ephemeral-storage"?: string;
}

export interface ServiceAccountArgs {
  /** By default `<name>`. A change restarts the members one at a time. */
  readonly name?: pulumi.Input<string>;
  /** Set to false to use an account that exists. @default true */
  readonly create?: boolean;
  /** On the created account. A member sees a change when it next restarts. */
  readonly annotations?: Record<string, pulumi.Input<string>>;
}

export interface PlacementArgs {
  /** Lets members share a node, for small clusters. @default false */
  readonly allowSharedHosts?: boolean;
  /** Labels that a node must have. */
  readonly nodeSelector?: Record<string, string>;
  /** As in Kubernetes. */
  readonly tolerations?: TolerationArgs[];
}

export interface TolerationArgs {
  /** The taint's key. */
  readonly key?: string;
  /** How the value is compared. One of Equal, Exists. */
  readonly operator?: string;
  /** The taint's value. */
  readonly value?: string;
  /** The taint's effect. One of NoSchedule, PreferNoSchedule, NoExecute. */
  readonly effect?: string;
  /** How long a NoExecute taint is borne. */
  readonly tolerationSeconds?: number;
}

export interface PriorityClassArgs {
  /** By default `<name>.<namespace>`. A change restarts the members one at a time. */
  readonly name?: pulumi.Input<string>;
  /** Set to false to use a class that exists. @default true */
  readonly create?: boolean;
  /** The created class's priority. A member takes a new value when it next restarts. @default 1000000 */
  readonly value?: number;
}

export interface ExternalArgs {
  /** Makes the outside Service. True by default, but an adoption makes a new one only if you set it. */
  readonly enabled?: boolean;
  /** Its type. One of NodePort, LoadBalancer. @default "NodePort" */
  readonly type?: string;
  /** By default Kubernetes assigns one. */
  readonly nodePort?: number;
  /** Hosts for the external connect string. By default, the members' nodes or the balancers. */
  readonly hosts?: pulumi.Input<string>[];
  /** Gives each member a Service of its own too, with `nodePort` + 1 + N if `nodePort` is set. @default false */
  readonly perMember?: boolean;
  /** On those Services, for your balancer's controller. */
  readonly annotations?: Record<string, pulumi.Input<string>>;
  /** Picks that controller. A change makes new balancers. */
  readonly loadBalancerClass?: string;
  /** The address ranges that the balancers let in. By default, all. */
  readonly sourceRanges?: string[];
}

export interface StorageArgs {
  /** Each member's disk. It grows in place; shrinking is refused. @default "10Gi" */
  readonly size?: string;
  /** Whether `pulumi destroy` deletes the disks and the namespace. A change restarts nothing. One of Retain, Delete. @default "Retain" */
  readonly reclaimPolicy?: string;
  /** Makes one StorageClass per zone, with this provisioner. */
  readonly provisioner?: string;
  /** The parameters of those classes. A change applies to disks made afterwards. */
  readonly parameters?: Record<string, pulumi.Input<string>>;
  /** The node label that names a zone. A change restarts the members one at a time. @default "topology.kubernetes.io/zone" */
  readonly topologyKey?: string;
  /** An existing class to use. With neither this nor a provisioner, the cluster's default is used. */
  readonly storageClassName?: pulumi.Input<string>;
}

export interface ResourcesArgs {
  /** What a member is promised. */
  readonly requests?: ResourceAmountsArgs;
  /** What a member may use. */
  readonly limits?: ResourceAmountsArgs;
}

export interface ResourceAmountsArgs {
  /** Cores. The request is 500m unless the limit is lower, and there is no limit. */
  readonly cpu?: string;
  /** Request and limit default to each other, or else to 2Gi. */
  readonly memory?: string;
  /** Space on the node, for logs. */
  readonly "ephemeral-storage"?: string;
}
