// Three servers of the oldest ZooKeeper that recovery.fromEnsemble is known to copy, beside the cluster.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fourLetters } from "./client";
import { fetched } from "./fetched";
import { POD_FACING, scratchFolder, until } from "./shell";

const IDS = [1, 2, 3];

export async function startOldestEnsemble() {
  const servers = Object.fromEntries(IDS.map((id) => [id, `${POD_FACING}:2888${id}:2388${id}`]));
  const processes = IDS.map((id) => {
    const cwd = scratchFolder("oldest");
    const lines = [`dataDir=${cwd}`, `clientPort=2181${id}`, "tickTime=2000", "initLimit=10", "syncLimit=5"];
    writeFileSync(join(cwd, "zoo.cfg"), [...lines, ...IDS.map((one) => `server.${one}=${servers[one]}`)].join("\n"));
    writeFileSync(join(cwd, "myid"), `${id}`);
    const main = ["org.apache.zookeeper.server.quorum.QuorumPeerMain", "zoo.cfg"];
    return spawn("java", ["-Xmx64m", "-cp", fetched("oldest", "oldest/*"), ...main], { cwd, stdio: "ignore" });
  });
  const stop = () => processes.forEach((server) => server.kill("SIGKILL"));
  process.once("exit", stop);
  const addresses = IDS.map((id) => `${POD_FACING}:2181${id}`);
  for (const address of addresses)
    await until("the old servers", async () => /version: 3\.4\.6[^]*Mode:/.test(await fourLetters(address, "srvr")));
  return { connectString: addresses.join(), servers, stop };
}
