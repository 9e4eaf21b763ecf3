// The few calls that the steward makes. The official client is larger than a ConfigMap may be.
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const GROUPS = {
  pods: "api/v1",
  events: "api/v1",
  secrets: "api/v1",
  configmaps: "api/v1",
  persistentvolumeclaims: "api/v1",
  statefulsets: "apis/apps/v1",
  jobs: "apis/batch/v1",
};
type Kind = keyof typeof GROUPS;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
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

  constructor(private readonly namespace: string) {}

  text(method: string, kind: Kind, rest: string, body?: object): Promise<string> {
    const options = {
      method,
      agent: this.agent,
      host: process.env.KUBERNETES_SERVICE_HOST,
      port: process.env.KUBERNETES_SERVICE_PORT,
      path: `/${GROUPS[kind]}/namespaces/${this.namespace}/${kind}${rest}`,
      signal: AbortSignal.timeout(10_000),
      headers: {
        // Read each time, since the kubelet renews it.
        authorization: `Bearer ${readFileSync(`${ACCOUNT}/token`, "utf8")}`,
        "content-type": method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json",
        "content-length": Buffer.byteLength(body ? JSON.stringify(body) : ""),
        "user-agent": "zookeeper-steward",
      },
    };
    return new Promise((resolve, reject) => {
      request(options, (response) => {
        const status = response.statusCode ?? 0;
        text(response).then(
          (reply) => (status < 300 ? resolve(reply) : reject(new ApiError(status, reasonIn(reply)))),
          reject,
        );
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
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

  delete(kind: Kind, name: string, preconditions: { uid?: string; resourceVersion?: string }): Promise<unknown> {
    return this.json("DELETE", kind, `/${name}`, { preconditions });
  }
}
