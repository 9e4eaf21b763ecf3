// Reaches the members from this machine, through kubectl port-forward.
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Pod, Secret } from "kubernetes-types/core/v1";
import { STEWARD_USER } from "../../components/common/contract/logins";
import {
  plaintextPort,
  protocolOf,
  requiredPrincipal,
  requiresPassword,
} from "../../components/common/contract/member";
import { adminSecretName, PORTS } from "../../components/common/contract/names";
import type { Endpoint } from "../../components/common/zookeeper/connection";
import { loginKey, readKeytab } from "../../components/common/zookeeper/kerberos/keytab";
import { Session } from "../../components/common/zookeeper/session";
import type { Kubectl } from "../kubectl";
import { POD_SECONDS } from "../pods";

/**
 * Forwards a local port to the member's plaintext port, which is open on the pod's loopback even under TLS. The forward
 * lasts until `signal`.
 */
export async function forward(kubectl: Kubectl, pod: Pod, signal: AbortSignal): Promise<Endpoint> {
  const args = [
    "port-forward",
    "--address=127.0.0.1",
    `pod/${pod.metadata?.name}`,
    `:${plaintextPort(protocolOf(pod))}`,
  ];
  const child = await kubectl.start(args, POD_SECONDS);
  signal.addEventListener("abort", () => child.kill());
  const failed = text(child.stderr).then((words) => Promise.reject(new Error(words.trim() || "port-forward ended")));
  const [line] = (await Promise.race([once(createInterface(child.stdout), "line"), failed])) as [string];
  return { host: "127.0.0.1", port: Number(/:(\d+) /.exec(line)?.[1]) };
}

/**
 * The member's answer to `cons`, which lists only the connections of the port that is asked. The TLS port is asked from
 * inside the pod, so that the private key stays there.
 */
export function connections(kubectl: Kubectl, pod: Pod): Promise<string> {
  const scripts = [join(__dirname, "../../components/in-cluster/scripts/digest.sh"), join(__dirname, "cons.sh")];
  const args = [protocolOf(pod) === "tls" ? "over_tls" : "in_plaintext", `${PORTS.client}`];
  return kubectl.script(pod.metadata?.name ?? "", scripts, args, { timeoutSeconds: 30 });
}

async function secret(kubectl: Kubectl, name: string, key: string): Promise<Buffer> {
  const found = (await kubectl.get<Secret>("secret", name))?.data?.[key];
  if (!found) throw new Error(`The Secret ${name} has no ${key}. Run pulumi up --refresh.`);
  return Buffer.from(found, "base64");
}

export async function asAdmin<Result>(
  kubectl: Kubectl,
  pod: Pod,
  endpoint: Endpoint,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const principal = requiredPrincipal(pod);
  const keytab = pod.spec?.volumes?.find(({ name }) => name === "kerberos")?.secret?.secretName;
  const keys = principal && keytab ? readKeytab(await secret(kubectl, keytab, "keytab")) : [];
  const password = String(await secret(kubectl, adminSecretName(kubectl.target), "password"));
  const login = requiresPassword(pod) ? { username: STEWARD_USER, password } : undefined;
  const session = new Session({ ...endpoint, login, serviceKey: loginKey(keys ?? [], principal) });
  try {
    await session.logIn("super", password);
    return await work(session);
  } finally {
    await session.close();
  }
}
