// One real ZooKeeper server on the loopback, from the jars of the sandbox's default image.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { digestId } from "../../components/common/zookeeper/acl";
import { Session } from "../../components/common/zookeeper/session";
import { fourLetters } from "./client";
import { sandboxPart } from "./fetched";
import { run, scratchFolder, until } from "./shell";

/** Given the folder of a server that has stopped, it starts from that data. */
export async function standalone(settings: Record<string, unknown>, folder = scratchFolder("standalone")) {
  const lib = await sandboxPart("images-*/store/*/snapshots/*/fs/apache-zookeeper-3.9.6-bin/lib");
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");

  const all = {
    ...{ dataDir: folder, clientPort: port, clientPortAddress: "127.0.0.1", "admin.enableServer": false },
    ...{ "DigestAuthenticationProvider.superDigest": digestId("super", "secret"), forceSync: "no", ...settings },
  };
  const lines = Object.entries(all).map(([key, value]) => `${key}=${String(value)}\n`);
  writeFileSync(join(folder, "zoo.cfg"), lines.join(""));
  writeFileSync(join(folder, "logback.xml"), "<configuration/>");
  const flags = ["-Xmx512m", "-XX:TieredStopAtLevel=1", `-Dlogback.configurationFile=${folder}/logback.xml`];
  // ZooKeeper does not read this one from its file.
  if ("jute.maxbuffer" in settings) flags.push(`-Djute.maxbuffer=${Number(settings["jute.maxbuffer"])}`);
  const main = ["-cp", `${lib}/*`, "org.apache.zookeeper.server.ZooKeeperServerMain", join(folder, "zoo.cfg")];
  const server = spawn("java", [...flags, ...main], { stdio: "ignore" });
  const stop = () => server.kill("SIGKILL");
  process.once("exit", stop);
  const address = `127.0.0.1:${port}`;
  await until("the server", async () => (await fourLetters(address, "srvr")).includes("Mode:"));

  async function asAdmin<Result>(work: (session: Session) => Promise<Result>, beforeCall?: () => Promise<void>) {
    const session = new Session({ host: "127.0.0.1", port }, beforeCall);
    await session.logIn("super", "secret");
    return work(session).finally(() => session.close());
  }
  /** One command of ZooKeeper's own shell. */
  const cli = (...words: string[]) =>
    run("java", [...flags, "-cp", `${lib}/*`, "org.apache.zookeeper.ZooKeeperMain", "-server", address, ...words]);
  return { folder, address, asAdmin, cli, stop };
}
