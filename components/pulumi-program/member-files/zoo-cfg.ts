import { PORTS } from "../../common/contract/names";
import { clientProtocol, requiresLogin } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { DEFAULT_SETTINGS, METRICS_SETTINGS } from "../spec/settings";
import { KEYS } from "../spec/zookeeper-keys";
import { LOGIN_PROVIDER, SASL_PROVIDER } from "./login-provider";

type Settings = Record<string, string | number | boolean>;

const ALLOW_LIST = "4lw.commands.whitelist";
/** The probes, the steward and the command need these four-letter words. */
const NEEDED_WORDS = ["conf", "cons", "hash", "mntr", "ruok", "srvr"];

const LOOPBACK = "127.0.0.1";
/**
 * This provider is named explicitly. On a port that is shared with plaintext, ZooKeeper registers it too late, and then
 * drops every client that shows a certificate.
 */
const X509_PROVIDER = "org.apache.zookeeper.server.auth.X509AuthenticationProvider";

function stores(prefix: string): Settings {
  return {
    [`${prefix}.keyStore.location`]: "/tmp/tls/keystore.pem",
    [`${prefix}.keyStore.type`]: "PEM",
    [`${prefix}.trustStore.location`]: "/tmp/tls/truststore.pem",
    [`${prefix}.trustStore.type`]: "PEM",
  };
}

function common(spec: Spec): Settings {
  const words = (spec.settings[ALLOW_LIST] ?? "").split(/[\s,]+/).filter(Boolean);
  return {
    ...DEFAULT_SETTINGS,
    ...(spec.tls && {
      ...stores("ssl.quorum"),
      sslQuorumReloadCertFiles: true,
      // Several Services select each pod, so a reverse look-up of its address may give any of their names. The CA and
      // the login protect the quorum instead.
      "ssl.quorum.hostnameVerification": false,
      "ssl.quorum.clientHostnameVerification": false,
    }),
    ...Object.fromEntries(Object.entries(spec.settings).filter(([key]) => !(key in METRICS_SETTINGS))),
    // Without this, no client could create an ephemeral znode.
    ...(spec.settings.localSessionsEnabled === "true" && { localSessionsUpgradingEnabled: true }),
    [ALLOW_LIST]: [...new Set([...words, ...NEEDED_WORDS])].sort().join(","),
    standaloneEnabled: false,
    reconfigEnabled: true,
    // With this, a member with a blank disk neither votes nor can be elected.
    "db.autocreate": false,
    // A member's name resolves to its Service's address, which the member cannot bind.
    quorumListenOnAllIPs: true,
    electionPortBindRetry: 0,
    // The admin server would hand the whole database to a client with made-up credentials.
    "admin.enableServer": false,
  };
}

/** One port serves plaintext, TLS or both, so turning TLS on changes no Service and no connect string. */
function clientPort(spec: Spec): Settings {
  const protocol = clientProtocol(spec);
  if (protocol === "plaintext") return { clientPort: PORTS.client };
  return {
    ...stores("ssl"),
    ...(protocol === "both"
      ? { clientPort: PORTS.client, "client.portUnification": true, "authProvider.x509": X509_PROVIDER }
      : { clientPort: PORTS.loopback, clientPortAddress: LOOPBACK, secureClientPort: PORTS.client }),
    serverCnxnFactory: "org.apache.zookeeper.server.NettyServerCnxnFactory",
    "client.certReload": true,
    "ssl.clientAuth": spec.tls?.requireClientCertificate ? "need" : "none",
    "ssl.hostnameVerification": false,
    // Hadoop's clients speak TLS 1.2 only.
    "ssl.enabledProtocols": "TLSv1.3,TLSv1.2",
  };
}

function clientLogin(spec: Spec): Settings {
  if (!spec.kerberos)
    return { "authProvider.sasl": LOGIN_PROVIDER, ...(requiresLogin(spec) && { sessionRequireClientSASLAuth: true }) };
  return {
    "authProvider.sasl": SASL_PROVIDER,
    "kerberos.removeHostFromPrincipal": true,
    "kerberos.removeRealmFromPrincipal": true,
    sessionRequireClientSASLAuth: requiresLogin(spec),
  };
}

/** Java reads the file as Latin-1. */
const escape = (text: string): string =>
  text.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

function render(settings: Settings): string {
  return Object.entries(settings)
    .filter(([key]) => !KEYS.get(key)?.isFlag)
    .map(([key, value]) => `${key}=${escape(String(value))}\n`)
    .sort()
    .join("");
}

export function memberConfig(spec: Spec): string {
  return render({
    ...clientPort(spec),
    ...clientLogin(spec),
    ...(spec.audit && { "audit.enable": true }),
    ...(spec.metrics.enabled && METRICS_SETTINGS),
    ...common(spec),
  });
}

/** zoo.cfg for the servers that copy, check and restore data. A small preallocation keeps their logs small. */
export function privateConfig(spec: Spec): string {
  return render({ ...common(spec), clientPortAddress: LOOPBACK, preAllocSize: 64, "autopurge.purgeInterval": 0 });
}
