// ZooKeeper's own Java client, in a pod of another namespace. It has TLS, and logs in with Kerberos.
import { REALM } from "./kdc";
import type { KeyPair } from "./pki";
import { apply, kubectl, until } from "./shell";

const FLAGS = [
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-Djava.security.krb5.conf=/client/krb5.conf",
  "-Dlogback.configurationFile=/client/logback.xml",
  "-Dzookeeper.ssl.keyStore.location=/client/keystore.pem",
  "-Dzookeeper.ssl.trustStore.location=/client/ca.pem",
];

const jaas = (user: string) => `Client {
  com.sun.security.auth.module.Krb5LoginModule required
  useKeyTab=true keyTab="/client/${user}.keytab" principal="${user}@${REALM}";
};`;

export class JavaClient {
  constructor(readonly namespace: string) {}

  /** `keytabs` is by user. */
  async start({ key, cert, ca }: KeyPair, krb5Conf: string, keytabs: Record<string, Buffer>) {
    const metadata = { namespace: this.namespace, name: "client" };
    const stringData = { "keystore.pem": key + cert, "ca.pem": ca, "krb5.conf": krb5Conf };
    const logins = Object.entries(keytabs).flatMap(([user, keytab]) => [
      [`${user}.keytab`, keytab.toString("base64")] as const,
      [`${user}.jaas`, btoa(jaas(user))] as const,
    ]);
    const data = { ...Object.fromEntries(logins), "logback.xml": btoa("<configuration/>") };
    const container = { name: "client", image: "zookeeper:3.9.6", command: ["sleep", "infinity"] };
    const spec = {
      terminationGracePeriodSeconds: 0,
      containers: [{ ...container, volumeMounts: [{ name: "client", mountPath: "/client" }] }],
      volumes: [{ name: "client", secret: { secretName: "client" } }],
    };
    await apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } },
      { apiVersion: "v1", kind: "Secret", metadata, stringData, data },
    );
    // Refused until the namespace has its service account.
    await until("the client's pod", () => apply({ apiVersion: "v1", kind: "Pod", metadata, spec }));
    await kubectl(`-n ${this.namespace} wait pod/client --for=condition=Ready --timeout=120s`);
  }

  /** Runs one command of zkCli.sh, with no ticket unless `user` is given. */
  run(access: { connectString: string; jvmFlags: string[] }, user: string | undefined, command: string) {
    const login = user ? [`-Djava.security.auth.login.config=/client/${user}.jaas`] : [];
    return kubectl(
      `-n ${this.namespace} exec client -- env`,
      `CLIENT_JVMFLAGS=${[...FLAGS, ...access.jvmFlags, ...login].join(" ")}`,
      ...`zkCli.sh -server ${access.connectString} ${command}`.split(" "),
    );
  }
}
