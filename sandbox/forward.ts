// forward.ts NETWORK_NAMESPACE NODEPORT NODE_ADDRESS...
// A socket stays in the network in which it was made. So this opens a port on the caller's loopback,
// hands it to a copy of itself in the sandbox's network, prints its number and ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";

const CONNECT_TIMEOUT_MS = 1000;
const [network, nodePort, ...addresses] = process.argv.slice(2);

async function handOver(): Promise<void> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const relay = spawn("nsenter", [`--net=${network}`, ...process.argv], {
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  relay.on("exit", () => process.exit(1));
  relay.send("serve", server);
  await once(relay, "message");
  console.log((server.address() as AddressInfo).port);
  process.exit(0);
}

/** Every node serves a NodePort, so one that is cut off is passed over. */
async function connectToAnyNode(): Promise<Socket | undefined> {
  for (const host of addresses) {
    const socket = connect({ host, port: Number(nodePort), allowHalfOpen: true, noDelay: true });
    try {
      await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
      return socket;
    } catch {
      socket.destroy();
    }
  }
  return undefined;
}

async function relayConnection(client: Socket): Promise<void> {
  // Tools such as nc close their side as soon as they have asked.
  client.allowHalfOpen = true;
  client.setNoDelay().on("error", () => client.destroy());
  const node = await connectToAnyNode();
  if (!node || client.destroyed) {
    node?.destroy();
    client.destroy();
    return;
  }
  node.on("error", () => client.destroy());
  client.on("close", () => node.destroy());
  client.pipe(node).pipe(client);
}

if (process.send) {
  process.once("message", (_, server) => {
    (server as Server).on("connection", (client) => void relayConnection(client));
    process.send?.("serving");
  });
} else {
  void handOver();
}
