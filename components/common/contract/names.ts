// Names, ports and annotation keys.

export interface Identity {
  readonly name: string;
  readonly namespace: string;
  readonly clusterDomain: string;
}

export const DEFAULT_PLACE = { name: "zookeeper", namespace: "hadoop" };
export const COMPONENT_TYPE = "zookeeper:index:ZooKeeperEnsemble";
export const PORTS = { client: 2181, peer: 2888, election: 3888, metrics: 7000, loopback: 2180 };
/** The client port of a server that only copies data. The probes ask another, or they would take it for the member. */
export const PRIVATE_PORT = 2179;
export const KEY_PREFIX = "pulumi-zookeeper/";
/** The annotation on a member's pod that says what its client port accepts. */
export const PROTOCOL_KEY = `${KEY_PREFIX}client-protocol`;
/** The annotation on a member's pod that holds `rollout.restartedAt`. */
export const RESTARTED_AT_KEY = `${KEY_PREFIX}restarted-at`;
/** The steward changes this annotation on a member's pod, to make the kubelet refresh the pod's copy of the record. */
export const NUDGE_KEY = `${KEY_PREFIX}nudged`;
/** The annotation on a helper pod that holds its task, such as the order that it carries out. */
export const ORDER_KEY = `${KEY_PREFIX}order`;
/**
 * The annotation on a backup's Job that holds `backup.remote.url`. Such a Job succeeds only once its backup is in the
 * bucket.
 */
export const BUCKET_KEY = `${KEY_PREFIX}bucket`;
/** The annotation on a member's claim that holds a copy of the record. */
export const RECORD_COPY_KEY = `${KEY_PREFIX}memo`;
export const ZONE_KEY = `${KEY_PREFIX}zone`;
/** The label on the steward's Events that names its Job. */
export const JOB_KEY = `${KEY_PREFIX}job`;
/** The annotation on a pod that holds one of its files in /config. */
export const fileKey = (name: string): string => KEY_PREFIX + name;
/** The annotation on a steward's Job that holds its Report. */
export const REPORT_KEY = `${KEY_PREFIX}report`;
/**
 * An annotation with a fingerprint of what the Pulumi program asked for. It shows whether an update has left the object
 * out.
 */
export const INPUTS_KEY = `${KEY_PREFIX}inputs`;
/** Pulumi's provider takes over the fields of this field manager at its next update of the object. */
export const HANDED_OVER_MANAGER = "pulumi-kubernetes";
/** The annotation on the record that names the Job which the user has asked to halt. */
export const HALT_KEY = `${KEY_PREFIX}halt`;
/**
 * While the config has `recovery.adopt`, this annotation is on the record and on each object that may replace an old
 * one.
 */
export const ADOPT_KEY = `${KEY_PREFIX}adopt`;
/** The exit code of a steward that was halted. */
export const HALTED_EXIT_CODE = 3;
/**
 * Two annotations on a ControllerRevision: the text that `kubectl rollout history` shows, and the steward's note that
 * it wrote that text.
 */
export const CHANGE_CAUSE_KEY = "kubernetes.io/change-cause";
export const LABELLED_KEY = `${KEY_PREFIX}labelled`;
/** The exit codes by which start.sh tells the steward why a member stopped. */
export const EXIT_CODES = { DISK_FULL: 80, NOT_FOUNDED: 81, DATA_LOST: 82, STOPPED: 143 };
/** A disk with less free space than this counts as full. */
export const LEAST_FREE_BYTES = 2 ** 20;
/** The server id under which a restore pod serves its data to the founder. */
export const SOURCE_SERVER_ID = 249;
/**
 * The server id of a server that only copies data. It is above every other id, so it opens the connections and needs no
 * name.
 */
export const COPIER_SERVER_ID = 250;
export const OS_LABEL = "kubernetes.io/os";
export const POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name";
/** The uid of the user in the official ZooKeeper and Node images. */
export const DEFAULT_USER = 1000;
/** The volume with the steward's ConfigMap. */
export const STEWARD_VOLUME = "steward";
export const DATA_VOLUME = "zookeeper-data";
/**
 * The StorageClass of the StatefulSet's claim template. It must not exist, so that claims which the controller creates
 * never bind.
 */
export const PLACEHOLDER_CLASS = "made-by-the-zookeeper-steward";
/** A CronJob's name has at most 52 characters, and ours end in "-backup" and "-repair". */
export const MAX_NAME_LENGTH = 45;

type Named = Pick<Identity, "name">;

export const podName = ({ name }: Named, ordinal: number): string => `${name}-${ordinal}`;
export const claimName = (id: Named, ordinal: number): string => `${DATA_VOLUME}-${podName(id, ordinal)}`;
export const recordName = ({ name }: Named): string => `${name}-record`;
export const adoptionName = ({ name }: Named): string => `${name}-adoption`;
export const budgetName = ({ name }: Named): string => `${name}-pdb`;
export const stewardName = ({ name }: Named): string => `${name}-steward`;
export const backupName = ({ name }: Named): string => `${name}-backup`;
export const repairName = ({ name }: Named): string => `${name}-repair`;
export const helperPodName = ({ name }: Named, helper: string): string => `${name}-${helper}`;
/** The name of the shared outside Service or, with an ordinal, of that member's own. */
export const externalName = (id: Named, ordinal?: number): string =>
  `${ordinal === undefined ? id.name : podName(id, ordinal)}-external`;
export const adminSecretName = ({ name }: Named): string => `${name}-admin`;
export const peerSecretName = ({ name }: Named): string => `${name}-peer-login`;
export const loginSecretName = ({ name }: Named, version: number): string => `${name}-login-v${version}`;
export const tenantSecretName = ({ name }: Named, tenant: string): string => `${name}-tenant-${tenant}`;
export const serverId = (ordinal: number): number => ordinal + 1;

export const serviceDomain = (id: Identity): string => `${id.namespace}.svc.${id.clusterDomain}`;
export const memberHost = (id: Identity, ordinal: number): string => `${podName(id, ordinal)}.${serviceDomain(id)}`;

/** The line has no client port. With one, Curator would rebuild YARN's connect string from it, and drop the chroot. */
export function serverLine(id: Identity, ordinal: number): string {
  return `server.${serverId(ordinal)}=${memberHost(id, ordinal)}:${PORTS.peer}:${PORTS.election}:participant`;
}

/** The labels on everything that belongs to one ensemble. */
export function instanceLabels({ name }: Named): Record<string, string> {
  return { "app.kubernetes.io/name": "zookeeper", "app.kubernetes.io/instance": name };
}

export function instanceSelector(id: Named): string {
  return Object.entries(instanceLabels(id))
    .map((pair) => pair.join("="))
    .join();
}

export type Role = "member" | "steward" | "repair" | "backup" | "restore" | "undo" | "shell";
export const ROLE_LABEL = "app.kubernetes.io/component";
/** No pod has this role, so a Service that selects it refuses every connection. */
export const NO_ROLE = "nobody";

export function roleLabels(id: Named, role: Role): Record<string, string> {
  return { ...instanceLabels(id), [ROLE_LABEL]: role };
}

/** The label of our pods that run once: the Jobs and the steward's helpers. Members lack it. */
export const ONE_SHOT_LABEL = `${KEY_PREFIX}one-shot`;

/** These opt out of a service mesh, whose sidecar would keep a pod that runs once from ever ending. */
export const NO_SIDECAR = {
  labels: { "sidecar.istio.io/inject": "false" },
  annotations: { "linkerd.io/inject": "disabled" },
};

export const roleSelector = (id: Named, role: Role): string => `${instanceSelector(id)},${ROLE_LABEL}=${role}`;

export function slug(text: string): string {
  return text.toLowerCase().replace(/[^a-z0-9]+/g, "-");
}
