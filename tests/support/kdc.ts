// A real MIT KDC, run from a scratch folder at an address that pods reach.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { kubectl, run, until } from "./shell";

export const REALM = "HADOOP.TEST";

async function freePort(host: string) {
  const server = createServer().listen(0, host);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export class Kdc {
  private readonly folder = mkdtempSync(join(tmpdir(), "kdc-"));
  private readonly env = {
    KRB5_CONFIG: join(this.folder, "krb5.conf"),
    KRB5_KDC_PROFILE: join(this.folder, "kdc.conf"),
    PATH: `${process.env.PATH}:/usr/sbin`,
  };
  private server?: ChildProcess;
  krb5Conf = "";

  async start() {
    // Tests run beside the API server.
    const host = await kubectl("get endpointslice kubernetes -n default -o jsonpath={.endpoints[0].addresses[0]}");
    const port = await freePort(host);
    const realm = (...lines: string[]) => ["[realms]", `${REALM} = {`, ...lines, "}", ""].join("\n");
    this.krb5Conf = `[libdefaults]\ndefault_realm = ${REALM}\nudp_preference_limit = 1\n${realm(`kdc = ${host}:${port}`)}`;
    writeFileSync(this.env.KRB5_CONFIG, this.krb5Conf);
    writeFileSync(
      this.env.KRB5_KDC_PROFILE,
      realm(
        `database_name = ${this.folder}/database`,
        `key_stash_file = ${this.folder}/stash`,
        `kdc_listen = ${host}:${port}`,
        `kdc_tcp_listen = ${host}:${port}`,
      ),
    );
    await run("kdb5_util", ["create", "-s", "-P", "master"], { env: this.env });
    this.server = spawn("krb5kdc", ["-n"], { env: this.env, stdio: "ignore" });
    process.once("exit", () => this.stop());
    await until("the KDC to listen", () => once(connect(port, host).end(), "connect"));
  }

  /** Adds a principal, and returns its keytab. */
  async keytab(principal: string) {
    const file = join(this.folder, `${principal.replace(/\W/g, "-")}.keytab`);
    for (const query of [`addprinc -randkey ${principal}`, `ktadd -k ${file} ${principal}`]) {
      await run("kadmin.local", ["-p", "admin", "-q", query], { env: this.env });
    }
    return readFileSync(file);
  }

  private stop() {
    this.server?.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
