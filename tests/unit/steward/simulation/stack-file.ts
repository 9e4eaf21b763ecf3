// The user's config, and the goal that the program makes of it.
import { type Goal, GOAL_VERSION } from "../../../../components/common/contract/goal";
import { ordersIn, type Recovery } from "../../../../components/orders/table";
import { DEFAULT_SETTINGS } from "../../../../components/pulumi-program/spec/settings";
import type { Backups } from "./backups";
import type { Update } from "./script";
import type { Login } from "./tenant";

export const TIMEOUT_SECONDS = 100;
export const FOUNDINGS = ["restore", "fromMember", "fromEnsemble"];
export const hasOrder = ({ orders }: Goal, ...kinds: string[]) => orders.some(({ kind }) => kinds.includes(kind));

export class StackFile {
  replicas = 3;
  revision = "first";
  gibibytes = 1;
  deleteDisks = false;
  backupsBeforeUpdates = false;
  bucket?: string;
  canary?: number;
  tls?: boolean;
  adopts = false;
  login: Login = { auth: "digest", version: 0 };
  replaceDisk?: { id: string; members: number[] };
  founding?: { id: string; text: NonNullable<Update["founding"]>; member: number };
  undo?: { id: string; path: string; to: string };
  private readonly lastIds = { replaceDisk: "", founding: "", undo: "" };
  private ids = 0;

  constructor(private readonly backupFor: Backups["nameFor"]) {}

  newId(kind?: "replaceDisk" | "founding" | "undo", reuse = false) {
    const id = `id-${this.ids++}`;
    return kind ? (this.lastIds[kind] = (reuse && this.lastIds[kind]) || id) : id;
  }

  edit(change: Update) {
    const { reuseIds, keepOrders } = change;
    this.replicas = change.replicas ?? this.replicas;
    this.canary = change.canary;
    if (change.template) this.revision = `${change.template}-${this.newId()}`;
    if (change.login) this.login = { auth: change.login, version: this.login.version + 1 };
    if (change.growDisks) this.gibibytes++;
    if (change.flipReclaimPolicy) this.deleteDisks = !this.deleteDisks;
    if (change.flipBackupsBeforeUpdates) this.backupsBeforeUpdates = !this.backupsBeforeUpdates;
    if (change.bucket) this.bucket = change.bucket === "none" ? undefined : change.bucket;
    if (change.flipTls) this.tls = !this.tls;
    if (!keepOrders) [this.replaceDisk, this.founding, this.undo] = [undefined, undefined, undefined];
    if (!keepOrders && reuseIds) this.adopts = false;
    if (change.undo) this.undo = { id: this.newId("undo", reuseIds), path: "/app", to: change.undo };
    if (this.undo?.to === "backup") this.undo.to = this.backupFor("undo", this.undo.id);
    const members = [...new Set(change.replaceDisk?.map((member) => member % this.replicas))].sort();
    if (change.replaceDisk) this.replaceDisk = { id: this.newId("replaceDisk", reuseIds), members };
    if (change.founding) this.founding = { id: this.newId("founding", reuseIds), text: change.founding, member: 0 };
  }

  get template() {
    return this.revision + (this.tls === undefined ? "" : `-certificate-${this.tls}`);
  }

  private get foundingOrder(): Recovery {
    if (!this.founding) return {};
    const { id, text, member } = this.founding;
    if (text === "fromMember") return { fromMember: { id, member } };
    const backup = text === "restore" ? this.backupFor(text, id) : text;
    return text.startsWith("restore") ? { restore: { id, backup } } : { fromEnsemble: { id, servers: { 1: text } } };
  }

  get goal(): Goal {
    const { replaceDisk, tls, undo } = this;
    const adopt = this.adopts ? { id: "in", statefulSet: "zk" } : undefined;
    const conflicting = [
      ...(tls === undefined ? [] : ["tls"]),
      ...(this.canary === undefined ? [] : ["rollout.canary"]),
    ];
    return {
      ...{ name: "zk", namespace: "ns", clusterDomain: "local", minReadySeconds: 0, tenants: [] },
      timeoutSeconds: TIMEOUT_SECONDS,
      disks: Array.from({ length: this.replicas }, () => ({ size: `${this.gibibytes}Gi` })),
      deleteDisksWithStack: this.deleteDisks,
      backup: { beforeUpdates: this.backupsBeforeUpdates, remote: this.bucket ? { url: this.bucket } : undefined },
      canary: this.canary,
      repair: { clearSetAside: true, replaceLostDisksAfterMinutes: 1 },
      tls: tls === undefined ? undefined : { enabled: tls, secretName: "tls", names: [], issued: false },
      adopt: adopt && { key: "adopt:in", services: [], topologyKey: "zone", settings: DEFAULT_SETTINGS },
      orders: ordersIn({ replaceDisk, undo, adopt, ...this.foundingOrder }).map(({ order }) => order),
      conflictingKeys: { "adopt:in": conflicting },
      version: GOAL_VERSION,
      shell: { metadata: {}, resources: {} },
    };
  }
}
