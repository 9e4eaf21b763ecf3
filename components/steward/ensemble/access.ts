// How the steward reaches and logs in to a member.
import { readFileSync } from "node:fs";
import type { SecureContext } from "node:tls";
import type { Pod, Secret } from "kubernetes-types/core/v1";
import { Failure } from "../../contract/failure";
import type { Goal } from "../../contract/goal";
import { PROTOCOL_KEY } from "../../contract/names";
import { TLS_REMOVED } from "../../preview/change";
import { loadCertificate } from "../cluster/certificate";
import type { Kube } from "../cluster/kube";
import type { Endpoint } from "../wire/connection";
import type { ServiceKey } from "../wire/kerberos/keytab";
import { saslTokens } from "../wire/kerberos/ticket";
import { Session } from "../wire/session";
import { checkedKeys, loginKey, refuseLockout, requiredPrincipal } from "./service-keys";

const protocolOf = (pod: Pod | undefined): string | undefined => pod?.metadata?.annotations?.[PROTOCOL_KEY];

export class Access {
  constructor(
    private readonly tls: SecureContext | undefined,
    private readonly keys: readonly ServiceKey[] = [],
    private readonly beforeCall?: () => Promise<void>,
  ) {}

  /** During a change of TLS or Kerberos, each pod says what it speaks. */
  endpoint(pod: Pod | undefined, host = pod?.status?.podIP): Endpoint {
    if (!host) throw new Error(`${pod?.metadata?.name ?? "the member"} has no address yet`);
    const tls = protocolOf(pod) === "plaintext" ? undefined : this.tls;
    return { host, tls, serviceKey: loginKey(this.keys, requiredPrincipal(pod)) };
  }

  async asAdmin(endpoint: Endpoint, work: (session: Session) => Promise<unknown>): Promise<void> {
    const session = new Session(endpoint, this.beforeCall);
    try {
      await session.open();
      for (const token of endpoint.serviceKey ? saslTokens(endpoint.serviceKey) : []) await session.sasl(token);
      await session.authenticate("super", readFileSync("/admin/password", "utf8"));
      await work(session);
    } finally {
      await session.close();
    }
  }
}

/** Fails, before anything is changed, unless the goal's Secrets suit both the new members and the serving ones. */
export async function loadAccess(
  kube: Kube,
  { name, tls, kerberos }: Goal,
  beforeCall?: () => Promise<void>,
): Promise<Access> {
  const context = tls && (await loadCertificate(kube, tls));
  const keys = kerberos ? checkedKeys(kerberos, await kube.get<Secret>("secrets", kerberos.keytabSecretName)) : [];
  // A member that never came up needs no way in, and a revert must be able to replace it.
  const serving = (await kube.list<Pod>("pods", { labelSelector: `app=${name}` })).filter((pod) =>
    pod.status?.containerStatuses?.some(({ ready }) => ready),
  );
  if (!tls && serving.some((pod) => protocolOf(pod) === "tls")) {
    throw new Failure("a-change-is-refused", `${TLS_REMOVED.key}: ${TLS_REMOVED.message}`);
  }
  refuseLockout(keys, serving);
  return new Access(context, keys, beforeCall);
}
