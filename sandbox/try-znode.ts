// try-znode.ts CONNECT_STRING: writes a znode and reads it back. Exits with 2 if no server can be reached.
import { type EventEmitter, once } from "node:events";
import { createRequire } from "node:module";
import { promisify } from "node:util";

const CONNECT_TIMEOUT_MS = 8000;
const REQUEST_TIMEOUT_MS = 20_000;
const EXIT_UNREACHABLE = 2;

type Callback<T> = (error: Error | null, result: T) => void;

/** What is used here of node-zookeeper-client, which has no types. */
interface Client extends EventEmitter {
  connect(): void;
  close(): void;
  create(path: string, data: Buffer, mode: number, done: Callback<string>): void;
  getData(path: string, done: Callback<Buffer>): void;
}
const zookeeper = createRequire(__filename)("node-zookeeper-client") as {
  createClient(connectString: string): Client;
  CreateMode: { EPHEMERAL_SEQUENTIAL: number };
};

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(1);
}

async function main(connectString: string): Promise<void> {
  const client = zookeeper.createClient(connectString);
  client.connect();
  await once(client, "connected", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) }).catch(() =>
    process.exit(EXIT_UNREACHABLE),
  );
  setTimeout(() => fail(`${connectString} stopped answering`), REQUEST_TIMEOUT_MS);

  const written = Buffer.from(`hello at ${new Date().toISOString()}`);
  // Ephemeral, so that nothing is left behind.
  const mode = zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;
  const path = await promisify(client.create.bind(client))("/hello-", written, mode);
  const read = await promisify(client.getData.bind(client))(path);
  if (!read.equals(written)) fail(`${path} holds "${read.toString()}", not "${written.toString()}"`);
  console.log(`Wrote ${path} through ${connectString} and read back "${read.toString()}".`);
  client.once("disconnected", () => process.exit(0)).close();
}

main(process.argv[2] ?? "").catch((error: Error) => fail(error.toString()));
