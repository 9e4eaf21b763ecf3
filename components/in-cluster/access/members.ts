// How the steward reaches and logs in to a member.
import { readFileSync } from "node:fs";
import type { SecureContext } from "node:tls";
import type { Pod } from "kubernetes-types/core/v1";
import { STEWARD_USER } from "../../common/contract/logins";
import { protocolOf, requiredPrincipal, requiresPassword } from "../../common/contract/member";
import { PORTS } from "../../common/contract/names";
import type { Endpoint } from "../../common/zookeeper/connection";
import { loginKey, type ServiceKey } from "../../common/zookeeper/kerberos/keytab";
import { Session } from "../../common/zookeeper/session";

const ADMIN_PASSWORD_FILE = "/admin/password";

export class Access {
  constructor(
    private readonly tls: SecureContext | undefined,
    private readonly keys: readonly ServiceKey[] = [],
    private readonly adminPassword = (): string => readFileSync(ADMIN_PASSWORD_FILE, "utf8"),
    private readonly beforeCall?: () => Promise<void>,
  ) {}

  guardedBy(beforeCall: () => Promise<void>): Access {
    return new Access(this.tls, this.keys, this.adminPassword, beforeCall);
  }

  /** The endpoint follows the pod's own protocol, since members differ while TLS is being turned on or off. */
  endpoint(pod: Pod | undefined, host = pod?.status?.podIP): Endpoint {
    if (!host) throw new Error(`${pod?.metadata?.name ?? "the member"} has no address yet`);
    const tls = protocolOf(pod) === "plaintext" ? undefined : this.tls;
    return { host, port: PORTS.client, tls };
  }

  /**
   * The endpoint with the ticket or password that the pod requires. A session needs that, and a four-letter word does
   * not.
   */
  withLogin(pod: Pod | undefined, host?: string): Endpoint {
    const login = requiresPassword(pod) ? { username: STEWARD_USER, password: this.adminPassword() } : undefined;
    return { ...this.endpoint(pod, host), login, serviceKey: loginKey(this.keys, requiredPrincipal(pod)) };
  }

  async asAdmin(endpoint: Endpoint, work: (session: Session) => Promise<unknown>): Promise<void> {
    const session = new Session(endpoint, this.beforeCall);
    try {
      await session.logIn("super", this.adminPassword());
      await work(session);
    } finally {
      await session.close();
    }
  }
}
