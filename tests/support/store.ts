// A real S3 server with one bucket, behind a relay that can take it away, and a gateway that adds TLS and an archive tier.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fetched } from "./fetched";
import { Authority } from "./pki";
import { apply, run, until } from "./shell";

export const KEYS = {
  AWS_ACCESS_KEY_ID: "test-key-id",
  AWS_SECRET_ACCESS_KEY: "test-key-secret",
  AWS_EC2_METADATA_DISABLED: "true",
};

async function listen(server: Server, host: string) {
  await once(server.listen(0, host), "listening");
  return (server.address() as AddressInfo).port;
}

export class Store {
  endpoint = "";
  /** The store goes away once it has been sent this many more bytes. */
  bytesLeft = Infinity;
  /** The same store over TLS, and the Secret's entry that makes it trusted. */
  gateway = { endpoint: "", trust: { "ca.crt": "" } };
  /** The gateway answers a GET of these paths as S3 does for an object in Glacier. */
  archived?: RegExp;
  private tlsServer?: Server;
  private readonly folder = mkdtempSync(join(tmpdir(), "store-"));
  private readonly relay = createServer((client) => this.pass(client));
  private port = 0;
  private server?: ChildProcess;

  static async start(host = "127.0.0.1") {
    const store = new Store();
    await store.boot(host);
    return store;
  }

  private async boot(host: string) {
    const { folder } = this;
    this.endpoint = `http://${host}:${await listen(this.relay, host)}`;
    const { key, cert, ca } = await (await Authority.create()).issue([host]);
    this.tlsServer = createTlsServer({ key, cert }, (asked, answer) => this.forward(asked, answer));
    this.gateway = { endpoint: `https://${host}:${await listen(this.tlsServer, host)}`, trust: { "ca.crt": ca } };
    const flags = ["s3", "master", "volume", "filer"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
    const holders = flags.map(() => createServer());
    const ports = await Promise.all(holders.map((holder) => listen(holder, "127.0.0.1")));
    await Promise.all(holders.map((holder) => once(holder.close(), "close")));
    this.port = ports[0]!;
    const credentials = [{ accessKey: KEYS.AWS_ACCESS_KEY_ID, secretKey: KEYS.AWS_SECRET_ACCESS_KEY }];
    const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    writeFileSync(join(folder, "s3.json"), JSON.stringify({ identities }));
    const args = [
      ...["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none"],
      ...["-master.volumeSizeLimitMB=1024", "-volume.max=30", "-volume.minFreeSpace=0"],
      ...[
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-s3.localSocket=s3.sock",
        "-filer.localSocket=filer.sock",
      ],
      ...flags.map((flag, index) => `-${flag}=${ports[index]}`),
    ];
    this.server = spawn(fetched("store", "conda/bin/weed"), args, { cwd: folder, stdio: "ignore" });
    process.once("exit", () => this.server?.kill("SIGKILL"));
    await until("the store", () => this.rclone("touch", ":s3:backups/ready").then(() => true));
  }

  private pass(client: Socket) {
    const server = connect(this.port, "127.0.0.1");
    const drop = () => [client, server].forEach((socket) => socket.destroy());
    client.on("data", ({ length }) => (this.bytesLeft -= length) < 0 && drop());
    client.on("error", drop).pipe(server).on("error", drop).pipe(client);
  }

  private forward(asked: IncomingMessage, answer: ServerResponse) {
    const { method, url: path = "", headers } = asked;
    if (method === "GET" && this.archived?.test(path.replace(/\?.*/, "")))
      return void answer.writeHead(403).end("<Error><Code>InvalidObjectState</Code></Error>");
    const passed = request({ host: "127.0.0.1", port: this.port, method, path, headers }, (reply) =>
      reply.pipe(answer.writeHead(reply.statusCode!, reply.headers)),
    );
    asked.pipe(passed).on("error", () => answer.destroy());
  }

  /** It goes around the relay, so it sees the store while others cannot. */
  rclone(...args: string[]) {
    const flags = ["--config=/dev/null", "--s3-provider=Other", `--s3-endpoint=http://127.0.0.1:${this.port}`];
    const env = {
      ...KEYS,
      AWS_CA_BUNDLE: "",
      RCLONE_S3_ACCESS_KEY_ID: KEYS.AWS_ACCESS_KEY_ID,
      RCLONE_S3_SECRET_ACCESS_KEY: KEYS.AWS_SECRET_ACCESS_KEY,
    };
    return run(fetched("store", "conda/bin/rclone"), [...flags, "--retries=1", "--low-level-retries=1", ...args], {
      env,
    });
  }

  async files(prefix: string) {
    return (await this.rclone("lsf", "-R", "--files-only", `:s3:backups/${prefix}`)).split("\n").filter(Boolean).sort();
  }

  /** As `backup.remote`. */
  remote(prefix: string) {
    return { url: `s3://backups/${prefix}`, endpoint: this.endpoint, secretName: "store" };
  }

  /** In a namespace that admits only `restricted` pods. */
  putSecret(namespace: string, stringData: Record<string, string> = KEYS, name = "store") {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    return apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels } },
      { apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, stringData },
    );
  }

  async stop() {
    this.relay.close();
    this.tlsServer?.close();
    if (this.server?.kill("SIGKILL")) await once(this.server, "exit");
    rmSync(this.folder, { recursive: true, force: true });
  }
}
