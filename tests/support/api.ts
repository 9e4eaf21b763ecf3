// Calls to the sandbox's API server, for what tests ask all the time. Each start of kubectl costs far more.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { ApiError } from "../../components/in-cluster/access/kube";
import { assertInSandbox } from "./shell";

interface Kubeconfig {
  clusters: [{ cluster: { server: string; "certificate-authority-data": string } }];
  users: [{ user: { token: string } }];
}

function connect() {
  assertInSandbox();
  const { clusters, users } = parse(readFileSync(process.env.KUBECONFIG!, "utf8")) as Kubeconfig;
  const { server, "certificate-authority-data": ca } = clusters[0].cluster;
  // An idle connection is dropped here before the server closes it, which it might do under a new request.
  return { server, agent: new Agent({ keepAlive: true, timeout: 20_000, ca: atob(ca) }), token: users[0].user.token };
}

let connection: ReturnType<typeof connect> | undefined;

export async function call<Reply>(method: string, path: string, body?: object, type = "application/json") {
  const { server, agent, token } = (connection ??= connect());
  const sent = body ? JSON.stringify(body) : "";
  const headers = { authorization: `Bearer ${token}`, "content-type": type, "content-length": Buffer.byteLength(sent) };
  const asked = request(server + path, { method, agent, headers }).end(sent);
  const [response] = (await once(asked, "response")) as [IncomingMessage];
  const reply = await text(response);
  if (response.statusCode! >= 300) throw new ApiError(response.statusCode!, reply);
  return JSON.parse(reply) as Reply;
}

export const read = <Reply>(path: string) => call<Reply>("GET", path);

/** For `catch`: an object that does not exist gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
}
