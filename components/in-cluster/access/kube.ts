// A Kubernetes client with the few calls that the steward makes. The official client is too large for a ConfigMap.
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { isIPv6 } from "node:net";
import { text } from "node:stream/consumers";
import type { Status } from "kubernetes-types/meta/v1";
import { createWebSocketStream, WebSocket } from "ws";
import { CALL_MS } from "../../common/zookeeper/session";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const [STDERR, STATUS] = [2, 3] as const;
const GROUPS = {
  pods: "api/v1",
  events: "api/v1",
  secrets: "api/v1",
  services: "api/v1",
  configmaps: "api/v1",
  persistentvolumeclaims: "api/v1",
  persistentvolumes: "api/v1",
  nodes: "api/v1",
  statefulsets: "apis/apps/v1",
  controllerrevisions: "apis/apps/v1",
  jobs: "apis/batch/v1",
  poddisruptionbudgets: "apis/policy/v1",
  networkpolicies: "apis/networking.k8s.io/v1",
};
type Kind = keyof typeof GROUPS;

/** Where to run a command. A pod's name alone means its ZooKeeper container. */
type Place = string | { readonly pod: string; readonly container: string };

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly retryAfterSeconds = 0,
  ) {
    super(message);
  }
}

function reasonIn(body: string): string {
  try {
    return (JSON.parse(body) as { message?: string }).message ?? body;
  } catch {
    return body;
  }
}

export class Kube {
  private readonly agent = new Agent({ keepAlive: true, ca: readFileSync(`${ACCOUNT}/ca.crt`) });

  /** `beforeChange` is awaited before each request that changes something. */
  constructor(
    private readonly namespace: string,
    private readonly beforeChange?: () => Promise<void>,
  ) {}

  private target(kind: Kind, rest: string): { url: string; headers: Record<string, string> } {
    const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = process.env;
    const scope = kind === "nodes" || kind === "persistentvolumes" ? "" : `/namespaces/${this.namespace}`;
    return {
      url: `https://${isIPv6(host) ? `[${host}]` : host}:${port}/${GROUPS[kind]}${scope}/${kind}${rest}`,
      // The token is read each time, since the kubelet renews it.
      headers: {
        authorization: `Bearer ${readFileSync(`${ACCOUNT}/token`, "utf8")}`,
        "user-agent": "zookeeper-steward",
      },
    };
  }

  async text(method: string, kind: Kind, rest: string, body?: object): Promise<string> {
    if (method !== "GET") await this.beforeChange?.();
    const { url, headers } = this.target(kind, rest);
    const options = {
      method,
      agent: this.agent,
      signal: AbortSignal.timeout(CALL_MS),
      headers: {
        ...headers,
        "content-type": method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json",
        "content-length": Buffer.byteLength(body ? JSON.stringify(body) : ""),
      },
    };
    return new Promise((resolve, reject) => {
      request(url, options, (response) => {
        const status = response.statusCode ?? 0;
        const retryAfter = Number(response.headers["retry-after"]) || 0;
        text(response).then(
          (reply) => (status < 300 ? resolve(reply) : reject(new ApiError(status, reasonIn(reply), retryAfter))),
          reject,
        );
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }

  /** Streams what a command prints in a container. The first byte of each WebSocket message names its stream. */
  async *output(place: Place, command: readonly string[], signal?: AbortSignal): AsyncGenerator<Buffer> {
    const { pod, container } = typeof place === "string" ? { pod: place, container: "zookeeper" } : place;
    const query = new URLSearchParams([
      ["container", container],
      ...["stdout", "stderr"].map((stream): [string, string] => [stream, "true"]),
      ...command.map((word): [string, string] => ["command", word]),
    ]);
    const { url, headers } = this.target("pods", `/${pod}/exec?${query.toString()}`);
    const socket = new WebSocket(url, "v4.channel.k8s.io", { agent: this.agent, headers, handshakeTimeout: CALL_MS });
    const said = { [STDERR]: "", [STATUS]: "" };
    for await (const message of createWebSocketStream(socket, { readableObjectMode: true, signal })) {
      const [stream, bytes] = [(message as Buffer)[0], (message as Buffer).subarray(1)];
      if (stream === STDERR || stream === STATUS) said[stream] += bytes.toString();
      else yield bytes;
    }
    const { status, message = "the connection was cut" } = JSON.parse(said[STATUS] || "{}") as Status;
    if (status !== "Success") throw new Error(said[STDERR].trim() || message);
  }

  exec(place: Place, ...command: string[]): Promise<string> {
    return text(this.output(place, command, AbortSignal.timeout(CALL_MS)));
  }

  private async json<Reply>(...call: Parameters<Kube["text"]>): Promise<Reply> {
    return JSON.parse(await this.text(...call)) as Reply;
  }

  async get<Item>(kind: Kind, name: string): Promise<Item | undefined> {
    try {
      return await this.json<Item>("GET", kind, `/${name}`);
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    }
  }

  async list<Item>(kind: Kind, query: Record<string, string> = {}): Promise<Item[]> {
    return (await this.json<{ items: Item[] }>("GET", kind, `?${new URLSearchParams(query).toString()}`)).items;
  }

  create(kind: Kind, item: object, subresource = ""): Promise<unknown> {
    return this.json("POST", kind, subresource, item);
  }

  /** With a `resourceVersion` in the patch, this is a compare-and-swap. */
  patch<Item>(kind: Kind, name: string, patch: object): Promise<Item> {
    return this.json("PATCH", kind, `/${name}`, patch);
  }

  delete(
    kind: Kind,
    name: string,
    preconditions: { uid?: string; resourceVersion?: string },
    options: { propagationPolicy?: "Orphan"; gracePeriodSeconds?: number } = {},
  ): Promise<unknown> {
    return this.json("DELETE", kind, `/${name}`, { preconditions, ...options });
  }
}
