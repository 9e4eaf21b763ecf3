import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { ObjectMeta } from "kubernetes-types/meta/v1";

type Method = "GET" | "POST" | "PATCH" | "DELETE";

interface Stored {
  kind?: string;
  metadata?: ObjectMeta;
}

export function named<T extends Stored>(objects: Map<string, T>, name?: string): T | undefined {
  return [...objects.values()].find((object) => object.metadata?.name === name);
}

/** As much of a Kubernetes client as the sandbox's controllers need. */
export class Api {
  private readonly server: string;
  private readonly ca: Buffer;
  private readonly token: string;

  constructor(kubeconfigPath: string) {
    const kubeconfig = readFileSync(kubeconfigPath, "utf8");
    const field = (name: string): string => new RegExp(`${name}: "?([^"\\s]+)`).exec(kubeconfig)?.[1] ?? "";
    this.server = field("server");
    this.ca = Buffer.from(field("certificate-authority-data"), "base64");
    this.token = field("token");
  }

  /** Makes a change. Finding it already made, or its object gone, is no error. */
  async write(method: Exclude<Method, "GET">, path: string, body?: object): Promise<void> {
    const response = await this.send(method, path, body);
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300 && status !== 404 && status !== 409) throw new Error(`${method} ${path}: ${answer}`);
  }

  /** Records an Event. */
  tell({ kind, metadata = {} }: Stored, type: "Normal" | "Warning", reason: string, message: string): Promise<void> {
    const { name, namespace, uid } = metadata;
    return this.write("POST", `/api/v1/namespaces/${namespace}/events`, {
      metadata: { generateName: `${name}.` },
      involvedObject: { kind, name, namespace, uid },
      type,
      reason,
      message,
      lastTimestamp: new Date().toISOString(),
    });
  }

  /** A live copy of a collection, by UID. The process ends with the watch, to be restarted with a clean slate. */
  mirror<T extends Stored>(path: string, onChange: () => void): Map<string, T> {
    const objects = new Map<string, T>();
    void this.send("GET", `${path}?watch=true&timeoutSeconds=86400`).then(async (response) => {
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        const uid = object.metadata?.uid ?? "";
        if (type === "DELETED") objects.delete(uid);
        else objects.set(uid, object);
        onChange();
      }
      throw new Error(`the watch of ${path} ended`);
    });
    return objects;
  }

  private send(method: Method, path: string, body?: object): Promise<IncomingMessage> {
    const headers = {
      authorization: `Bearer ${this.token}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    return new Promise((resolve, reject) => {
      request(this.server + path, { method, headers, ca: this.ca }, resolve)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }
}
