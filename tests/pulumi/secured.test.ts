import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { type ConnectionOptions, createSecureContext } from "node:tls";
import type { Pod, Secret, Service } from "kubernetes-types/core/v1";
import type { NetworkPolicy } from "kubernetes-types/networking/v1";
import { Session } from "../../components/common/zookeeper/session";
import { installCertificateKind, issueWhenAsked } from "../support/cert-manager";
import { fourLetters, withClient } from "../support/client";
import { command } from "../support/commands";
import type { Config } from "../support/ensemble";
import { JavaClient } from "../support/java-client";
import { Kdc, REALM } from "../support/kdc";
import { Authority } from "../support/pki";
import { openPorts } from "../support/policy";
import { apply, failure, kubectl, until } from "../support/shell";
import { Stack } from "../support/stack";

const NAMESPACE = "secured";
const PRINCIPAL = `zookeeper/zookeeper@${REALM}`;
const TLS = { issuer: { name: "ours" }, requireClientCertificate: true };
const OWN_PASSWORD = "a-password-of-my-own";

describe("An ensemble with tenants, TLS, Kerberos and a network policy", () => {
  const java = new JavaClient("secured-clients");
  /** All that Pulumi and the pods have printed, also pods that are gone by now. */
  const printed: string[] = [];
  let ensemble: Stack, authority: Authority, kdc: Kdc, kerberos: Config;

  const issueFor = (ordinal: number) =>
    issueWhenAsked(authority, NAMESPACE, `zookeeper-${ordinal}.${NAMESPACE}.svc.cluster.local`);
  const zkCli = (user: string | undefined, command: string) => java.run(ensemble.outputs.tenants.app!, user, command);

  async function up(change: Config) {
    const { stdout, stderr } = await ensemble.up(change, { diff: true });
    printed.push(
      stdout,
      stderr,
      await until("logs", () => ensemble.kubectl("logs -l app.kubernetes.io/name=zookeeper --tail=-1")),
    );
  }

  before(async () => {
    [ensemble, authority, kdc] = [await Stack.create(NAMESPACE), await Authority.create(), new Kdc()];
    await Promise.all([kdc.start(), installCertificateKind()]);
    const [alice, bob] = [await kdc.keytab("alice"), await kdc.keytab("bob")];
    const keytabSecret = (name: string, keytab: Buffer) => ({
      ...{ apiVersion: "v1", kind: "Secret", metadata: { namespace: NAMESPACE, name } },
      data: { keytab: keytab.toString("base64") },
    });
    await apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } },
      keytabSecret("keytab", await kdc.keytab(PRINCIPAL)),
      keytabSecret("bobs-keytab", bob),
    );
    const pair = await authority.issue(["client"], { usages: "clientAuth" });
    ensemble.clientOptions.tls = pair;
    kerberos = { principal: PRINCIPAL, keytabSecretName: "keytab", krb5Conf: kdc.krb5Conf };
    const node = await kubectl("get node node-1 -o jsonpath={.status.addresses[0].address}");
    await ensemble.pulumi("config", "set", "--secret", "--path", "tenantPasswords.yarn", OWN_PASSWORD);
    ensemble.config = {
      ...ensemble.config,
      createNamespace: false,
      external: { hosts: [node] },
      tenants: { app: { principals: ["alice"] }, hdfs: {}, yarn: {} },
      networkPolicy: { namespaces: [java.namespace], cidrs: [`${node}/32`] },
      backup: { beforeUpdates: false },
    };
    await java.start(pair, kdc.krb5Conf, { alice, bob });
  });

  describe("of one member, that still takes plaintext", () => {
    before(() =>
      Promise.all([
        up({ replicas: 1, tls: { ...TLS, allowPlaintext: true }, kerberos, allowAnonymous: true }),
        issueFor(0),
      ]),
    );

    it("serves a tenant over TLS at the NodePort, under the issuer's certificate, and for now in plaintext too", async () => {
      const { externalConnectString = "", password } = ensemble.outputs.tenants.hdfs!;
      const options = { ...ensemble.clientOptions, digest: `hdfs:${password}` };
      await withClient(externalConnectString, options, (client) => client.create("/lock", "held"));
      const seen = await withClient(externalConnectString, { digest: options.digest }, (client) =>
        client.read("/lock"),
      );
      assert.equal(seen, "held");
    });

    it("has no output `login`, since a ticket is the login", () => assert.equal(ensemble.outputs.login, undefined));

    it("lets in the tenant's principal, and neither another principal nor a client without a ticket", async () => {
      await zkCli("alice", "create /own first sasl:alice:cdrwa");
      for (const user of ["bob", undefined]) {
        assert.match(await failure(zkCli(user, "get /own")), /Insufficient permission/);
      }
      await zkCli("alice", "delete /own");
    });

    it("refuses a keytab that lacks the principal, before any member restarts", async () => {
      const lives = await ensemble.lives();
      const message = await failure(up({ kerberos: { ...kerberos, keytabSecretName: "bobs-keytab" } }));
      assert.match(
        message,
        /the Secret bobs-keytab has no key for zookeeper\/zookeeper@HADOOP\.TEST.*bob@HADOOP\.TEST/,
      );
      assert.deepEqual(await ensemble.lives(), lives);
      printed.push(message);
    });
  });

  describe("that grows, shuts plaintext and requires Kerberos", () => {
    before(async () => {
      await Promise.all([up({ replicas: 3, tls: TLS, kerberos, allowAnonymous: undefined }), issueFor(2)]);
      await zkCli("alice", "create /kept first sasl:alice:cdrwa");
    });

    it("has three voters after that one update", async () => {
      assert.deepEqual(await until("the voters", () => ensemble.voters()), [0, 1, 2]);
    });

    it("refuses plaintext, TLS with no certificate, and a certificate of another CA", async () => {
      const stranger = { ...(await (await Authority.create()).issue(["client"])), ca: authority.cert };
      // A TLS server waits for five bytes before it judges them.
      const ask = (address: string, tls?: ConnectionOptions) => fourLetters(address, "srvr\n", tls).catch(String);
      for (const address of [...ensemble.addresses, ensemble.outputs.externalConnectString]) {
        await until("an answer", async () => (await ask(address, ensemble.clientOptions.tls)).includes("Mode:"));
        for (const tls of [undefined, { ca: authority.cert }, stranger]) {
          const { answer } = await until("a verdict", async () => {
            const answer = await ask(address, tls);
            return answer.includes("does not answer") ? undefined : { answer };
          });
          assert.doesNotMatch(answer, /Mode/);
        }
      }
    });

    it("closes the session of a client without a ticket, even with a right password", async () => {
      assert.match(
        await failure(zkCli(undefined, "get /kept")),
        /Session closed because client failed to authenticate/,
      );
      // The tests' own client library crashes on this error code.
      for (const { host } of ensemble.outputs.members) {
        const session = new Session({ host, port: 2181, tls: createSecureContext(ensemble.clientOptions.tls) });
        await session.logIn("yarn", OWN_PASSWORD);
        assert.match(await failure(session.children("/yarn")), /SessionClosedRequireSaslAuth/);
      }
    });

    it("is healthy to the status command", async () => {
      const answer = await command(ensemble, "status", "--json");
      assert.equal((JSON.parse(answer) as { state: string }).state, "healthy");
      printed.push(answer);
    });

    it("lets the shell and top in with a ticket", async () => {
      assert.equal(await command(ensemble, "shell", "--tenant", "app", "--", "get", "/kept"), "first");
      assert.match(await command(ensemble, "top"), /^\/app +2 +1$/m);
    });

    describe("and is restored", function () {
      this.bail(true);

      it("restores a backup", async () => {
        await ensemble.kubectl("create job by-hand --from=cronjob/zookeeper-backup");
        await ensemble.kubectl("wait job/by-hand --for=condition=Complete --timeout=180s");
        await zkCli("alice", "set /kept second");
        await up({ recovery: { restore: { id: "1", backup: "latest" } } });
        assert.match(await zkCli("alice", "get /kept"), /^first$/m);
      });

      it("has a policy that opens every published port to our own pods, and only the client port to those listed", async () => {
        const policy = await ensemble.get<NetworkPolicy>("networkpolicy zookeeper");
        const services = await ensemble.list<Service>("services");
        const ports = [
          ...new Set(services.flatMap(({ spec }) => spec?.ports?.map((port) => Number(port.targetPort)) ?? [])),
        ];
        const party = ({ metadata, status }: Pod) => ({ ...metadata, ip: status?.podIP });
        const ours = (await ensemble.list<Pod>("pods -l app.kubernetes.io/component!=shell")).map(party);
        const roles = new Set(ours.map(({ labels }) => labels?.["app.kubernetes.io/component"]));
        assert.deepEqual([...roles].sort(), ["backup", "member", "steward"]);
        const client = party(JSON.parse(await kubectl(`-n ${java.namespace} get pod client -o json`)) as Pod);
        const node = { ip: ensemble.outputs.externalConnectString.split(":")[0] };
        for (const member of (await ensemble.pods()).map(party)) {
          for (const pod of ours) assert.deepEqual(openPorts(policy, pod, member, ports), ports);
          for (const listed of [client, node]) assert.deepEqual(openPorts(policy, listed, member, ports), [2181]);
          assert.deepEqual(openPorts(policy, { ...client, namespace: "default" }, member, ports), []);
        }
      });

      it("gives members no service account token, and the steward no password through the API", async () => {
        assert.match(await failure(ensemble.kubectl("exec zookeeper-0 -- ls /var/run/secrets")), /No such file/);
        // An order to restore lends it exec.
        await up({ recovery: undefined });
        const asSteward = `--as system:serviceaccount:${NAMESPACE}:zookeeper-steward`;
        assert.equal(await ensemble.kubectl(`get secret keytab -o name ${asSteward}`), "secret/keytab");
        for (const command of ["get secrets", "get secret zookeeper-tenant-hdfs", "exec zookeeper-0 -- true"]) {
          assert.match(await failure(ensemble.kubectl(`${asSteward} ${command}`)), /forbidden/i);
        }
      });

      it("shows no password or key in state, preview, outputs, objects, events, processes or logs", async () => {
        const stored = async (name: string, key: string) =>
          (await ensemble.get<Secret>(`secret ${name}`)).data?.[key] ?? "";
        const admin = atob(await stored("zookeeper-admin", "password"));
        const peers = atob(await stored("zookeeper-peer-login", "password"));
        const passwords = [admin, peers, OWN_PASSWORD, ensemble.outputs.tenants.hdfs?.password ?? ""];
        const [key, keytab] = [await stored("zookeeper-tls", "tls.key"), await stored("keytab", "keytab")];
        const adminDigest = createHash("sha1").update(`super:${admin}`).digest("base64");
        const secrets = [
          ...passwords,
          ...passwords.map(btoa),
          adminDigest,
          key,
          atob(key).split("\n")[2] ?? "",
          keytab,
        ];

        const rotated = { tenants: { yarn: {}, hdfs: { passwordVersion: 2, acceptPrevious: true } } };
        const processes = "cat /proc/[0-9]*/{cmdline,environ} 2>/dev/null; true";
        const kinds = "all,configmaps,events,controllerrevisions,persistentvolumeclaims,roles,certificates";
        // Each with something that it must hold, so that an empty place does not pass.
        const places: [string, RegExp, string][] = [
          ["state", /RandomPassword/, await ensemble.pulumi("stack", "export")],
          ["preview", /tenant-hdfs/, (await ensemble.preview(rotated, { diff: true })).stdout],
          ["outputs", /connectString/, await ensemble.pulumi("stack", "output", "--json")],
          ["objects", /"reason": "Steward"/, await ensemble.kubectl(`get ${kinds} -o json`)],
          [
            "Secrets' metadata",
            /zookeeper-admin/,
            await ensemble.kubectl(
              "get secrets zookeeper-admin zookeeper-tenant-hdfs zookeeper-tenant-yarn -o jsonpath={.items[*].metadata}",
            ),
          ],
          ["processes", /QuorumPeerMain/, await ensemble.kubectl("exec zookeeper-0 -- bash -c", processes)],
          ["logs", /auth success for scheme digest/, printed.join("\n")],
        ];
        for (const [place, landmark, text] of places) {
          assert.ok(landmark.test(text), `${place}: ${landmark} is missing`);
          assert.deepEqual(
            secrets.filter((secret) => text.includes(secret)),
            [],
            `${place}: in clear`,
          );
        }
      });

      it("refuses to drop Kerberos while members require it, and stops requiring it in a roll", async () => {
        assert.match(
          await failure(up({ kerberos: undefined, tenants: { yarn: {} } })),
          /zookeeper-0 still requires a ticket .* set kerberos\.required: false/,
        );
        await up({ kerberos: { ...kerberos, required: false } });
        const options = { ...ensemble.clientOptions, digest: `yarn:${OWN_PASSWORD}` };
        for (const address of ensemble.addresses) {
          assert.deepEqual(await withClient(address, options, (client) => client.children("/yarn")), []);
        }
      });
    });
  });
});
