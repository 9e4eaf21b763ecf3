// How the steward reaches and logs in to a member.
import { readFileSync } from "node:fs";
import type { SecureContext } from "node:tls";
import type { Pod } from "kubernetes-types/core/v1";
import { protocolOf, requiredPrincipal } from "../../contract/member";
import { PORTS } from "../../contract/names";
import type { Endpoint } from "../wire/connection";
import type { ServiceKey } from "../wire/kerberos/keytab";
import { Session } from "../wire/session";
import { loginKey } from "./service-keys";

export class Access {
  constructor(
    private readonly tls: SecureContext | undefined,
    private readonly keys: readonly ServiceKey[] = [],
    private readonly beforeCall?: () => Promise<void>,
  ) {}

  guardedBy(beforeCall: () => Promise<void>): Access {
    return new Access(this.tls, this.keys, beforeCall);
  }

  /** During a change of TLS or Kerberos, each pod says what it speaks. */
  endpoint(pod: Pod | undefined, host = pod?.status?.podIP): Endpoint {
    if (!host) throw new Error(`${pod?.metadata?.name ?? "the member"} has no address yet`);
    const tls = protocolOf(pod) === "plaintext" ? undefined : this.tls;
    return { host, port: PORTS.client, tls, serviceKey: loginKey(this.keys, requiredPrincipal(pod)) };
  }

  async asAdmin(endpoint: Endpoint, work: (session: Session) => Promise<unknown>): Promise<void> {
    const session = new Session(endpoint, this.beforeCall);
    try {
      await session.logIn("super", readFileSync("/admin/password", "utf8"));
      await work(session);
    } finally {
      await session.close();
    }
  }
}
