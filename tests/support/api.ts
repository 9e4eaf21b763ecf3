// Reads from the sandbox's API server, for what tests ask all the time. Each start of kubectl costs far more.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import { assertInSandbox } from "./shell";

interface Kubeconfig {
  clusters: [{ cluster: { server: string; "certificate-authority-data": string } }];
  users: [{ user: { token: string } }];
}

export async function read<Reply>(path: string) {
  assertInSandbox();
  const { clusters, users } = parse(readFileSync(process.env.KUBECONFIG!, "utf8")) as Kubeconfig;
  const { server, "certificate-authority-data": ca } = clusters[0].cluster;
  const request = get(server + path, { ca: atob(ca), headers: { authorization: `Bearer ${users[0].user.token}` } });
  const [response] = (await once(request, "response")) as [IncomingMessage];
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(body);
  return JSON.parse(body) as Reply;
}
