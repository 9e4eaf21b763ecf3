// An ensemble, however it is deployed, and what tests ask of the cluster about it.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { Login, MemberInfo, TenantAccess } from "../../components";
import { membershipIn } from "../../components/common/contract/membership";
import { call, read, unlessMissing } from "./api";
import { type Client, type ClientOptions, fourLetters, withClient } from "./client";
import { kubectl, until } from "./shell";
import { Writer } from "./writer";

export type Config = Record<string, unknown>;

export interface Outputs {
  namespace: string;
  priorityClassName: string;
  adminSecretName: string;
  login?: Login;
  connectString: string;
  nodePort: number;
  externalConnectString: string;
  members: MemberInfo[];
  hadoopConfig: Record<string, Record<string, string>>;
  externalHadoopConfig: Record<string, Record<string, string>>;
  certificateNames: string[];
  tenants: Record<string, TenantAccess>;
}

type Stored = { metadata: ObjectMeta };

export const ZONES = ["us-west-2a", "us-west-2b", "us-west-2c"];
export const STORAGE = { size: "1Gi", provisioner: "ebs.csi.aws.com", reclaimPolicy: "Delete" };

/** A repair that came by itself would mend what a test has broken on purpose. */
export const RARELY = { schedule: "0 0 29 2 *" };

/** Three small members in three zones, in a namespace of their own. */
export function small(namespace: string): Config {
  const resources = { requests: { cpu: "10m", memory: "384Mi" } };
  return { namespace, zones: ZONES, storage: STORAGE, resources, repair: RARELY };
}

export const isReady = (pod?: Pod) =>
  !pod?.metadata?.deletionTimestamp &&
  Boolean(pod?.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True"));

/** kubectl's own wait may hang when a pod comes back under the same name. */
export async function deletePods(namespace: string, names: string[]) {
  const uids = async () =>
    (await read<{ items: Pod[] }>(`/api/v1/namespaces/${namespace}/pods`)).items.flatMap(({ metadata }) =>
      names.includes(metadata!.name!) ? metadata!.uid! : [],
    );
  const old = await uids();
  for (const name of names) await call("DELETE", `/api/v1/namespaces/${namespace}/pods/${name}`).catch(unlessMissing);
  await until("the old pods to go", async () => !(await uids()).some((uid) => old.includes(uid)));
}

export abstract class Ensemble {
  outputs = {} as Outputs;
  /** How the helpers below connect. */
  readonly clientOptions: ClientOptions = { login: () => this.outputs.login };
  /** How the writer that `given` starts connects. */
  writerOptions: ClientOptions & { tenant?: string } = {};
  private writer?: Writer;
  /** Where commands run. */
  abstract readonly folder: string;
  /** The command's flags that name this ensemble. */
  abstract readonly target: string[];

  /** `config` is what the next update runs with. A key with a colon is another package's. */
  protected constructor(public config: Config) {}

  /** `change` replaces whole top-level keys, `undefined` removes one, and both stay in the config. */
  abstract up(change?: Config, options?: { signal?: AbortSignal; refresh?: boolean }): Promise<{ stdout: string }>;

  /**
   * What a test starts from: a deployed ensemble that has these keys. The first call deploys it, so a test that runs alone
   * costs one deployment, and a later call runs an update only if the tests before have left other keys.
   */
  async deployed(keys: Config = {}) {
    const hasKeys = Object.entries(keys).every(([key, value]) => isDeepStrictEqual(this.config[key], value));
    if (!hasKeys || !this.outputs.connectString) await this.up(keys);
  }

  /** The same, with a client that writes. It is the one from the test before, unless that test has stopped it. */
  async given(keys: Config = {}) {
    await this.deployed(keys);
    const { tenant, ...options } = { ...this.clientOptions, ...this.writerOptions };
    const [connectString, login] = tenant ? this.tenant(tenant) : [this.outputs.connectString];
    if (!this.writer?.running || this.writer.client.expired)
      this.writer = await this.startWriter(connectString, { ...options, ...login });
    return this.writer;
  }

  /** A tenant's connect string, and its client's options. */
  tenant(name: string) {
    const { connectString, password } = this.outputs.tenants[name]!;
    return [connectString, { ...this.clientOptions, digest: `${name}:${password}` }] as const;
  }

  get name() {
    return (this.config.name as string | undefined) ?? "zookeeper";
  }

  get namespace() {
    return this.config.namespace as string;
  }

  kubectl(command: string, ...rest: string[]) {
    return kubectl(`-n ${this.namespace} ${command}`, ...rest);
  }

  async get<Item = Stored>(what: string) {
    return JSON.parse(await this.kubectl(`get ${what} -o json`)) as Item;
  }

  async list<Item = Stored>(what: string) {
    return (await this.get<{ items: Item[] }>(what)).items;
  }

  private read<Reply>(path: string, group = "api/v1") {
    return read<Reply>(`/${group}/namespaces/${this.namespace}/${path}`);
  }

  async pods() {
    return (await this.read<{ items: Pod[] }>(`pods?labelSelector=app=${this.name}`)).items;
  }

  pod(ordinal: number) {
    return this.read<Pod>(`pods/${this.name}-${ordinal}`);
  }

  claim(ordinal: number) {
    return this.read<PersistentVolumeClaim>(`persistentvolumeclaims/zookeeper-data-${this.name}-${ordinal}`);
  }

  /** For each member, text that changes when its pod is replaced or its container restarts. */
  async lives() {
    return (await this.pods()).map(
      ({ metadata, status }) => `${metadata?.uid} ${status?.containerStatuses?.[0]?.restartCount}`,
    );
  }

  /** The StatefulSet's and the members' claims'. */
  async uids() {
    const statefulSet = await this.read<Stored>(`statefulsets/${this.name}`, "apis/apps/v1");
    const claims = await this.read<{ items: Stored[] }>(`persistentvolumeclaims?labelSelector=app=${this.name}`);
    return [statefulSet, ...claims.items].map(({ metadata }) => metadata.uid);
  }

  async zoneOf(ordinal: number) {
    const node = await this.get(`node ${(await this.pod(ordinal)).spec?.nodeName}`);
    return node.metadata.labels?.["topology.kubernetes.io/zone"];
  }

  /** The folder that holds a member's disk. */
  async disk(ordinal: number) {
    return join(process.env.SANDBOX_VOLUMES ?? "", (await this.claim(ordinal)).spec?.volumeName ?? "no-volume");
  }

  get addresses() {
    return this.outputs.connectString.split(",");
  }

  ask(ordinal: number, word: string) {
    return fourLetters(this.addresses[ordinal] ?? "", word, this.clientOptions.tls);
  }

  /** The epoch rises by one at each election. */
  leader() {
    return until("a leader", async () => {
      const answers = await Promise.all(this.addresses.map((_, ordinal) => this.ask(ordinal, "srvr").catch(() => "")));
      const ordinal = answers.findIndex((answer) => answer.includes("Mode: leader"));
      const zxid = /Zxid: (\w+)/.exec(answers[ordinal] ?? "")?.[1];
      return zxid ? { ordinal, epoch: Number(BigInt(zxid) >> 32n) } : undefined;
    });
  }

  async followers() {
    const { ordinal } = await this.leader();
    return this.addresses.map((_, other) => other).filter((other) => other !== ordinal) as [
      number,
      number,
      ...number[],
    ];
  }

  async voters() {
    const conf = await this.ask((await this.leader()).ordinal, "conf");
    return membershipIn(conf).voters;
  }

  /** Ready, and answering at their Services too. */
  async untilReady(ordinals = this.addresses.map((_, ordinal) => ordinal)) {
    await until(`members ${ordinals.join()} to be ready`, async () => {
      const pods = await this.pods();
      if (!ordinals.every((ordinal) => isReady(pods.find((pod) => pod.metadata?.name === `${this.name}-${ordinal}`))))
        return false;
      return (await Promise.all(ordinals.map((ordinal) => this.ask(ordinal, "srvr")))).every((answer) =>
        answer.includes("Mode:"),
      );
    });
  }

  /** Returns once the old pods are gone. */
  deletePods(...ordinals: number[]) {
    return deletePods(
      this.namespace,
      ordinals.map((ordinal) => `${this.name}-${ordinal}`),
    );
  }

  startWriter(connectString = this.outputs.connectString, options: ClientOptions = {}) {
    return Writer.start(connectString, { ...this.clientOptions, ...options }, this.addresses);
  }

  /** A client that has the login, and no tenant's password unless `options` has one. */
  withClient<T>(work: (client: Client) => Promise<T>, options: ClientOptions = {}) {
    return withClient(this.outputs.connectString, { ...this.clientOptions, ...options }, work);
  }

  /** What the steward has told the user, oldest first. */
  async steps(reason = "Steward") {
    const { items: events } = await this.read<{ items: (Stored & { message: string })[] }>(
      `events?fieldSelector=reason=${reason},involvedObject.name=${this.name}`,
    );
    return events
      .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
      .map(({ message }) => message);
  }

  untilStep(step: RegExp, after: number) {
    return until(
      `the step ${step}`,
      async () => (await this.steps()).slice(after).some((told) => step.test(told)),
      300,
    );
  }

  /** A steward may take its first steps before the kubelet has reported its pod as Running. */
  killSteward() {
    const hasNotEnded = "status.phase!=Succeeded,status.phase!=Failed";
    return this.kubectl(`delete pod -l app.kubernetes.io/component=steward --field-selector ${hasNotEnded}`);
  }

  /** Only runs the steward. */
  reconcile(change: Config = {}) {
    return this.up({
      rollout: { ...(this.config.rollout as object), reconciledAt: new Date().toISOString() },
      ...change,
    });
  }
}
