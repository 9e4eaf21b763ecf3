// try-znode.ts CONNECT_STRING: writes a znode and reads it back, and shows that a client without the login is refused.
// It reads the output `login` from standard input, and exits with 2 if no server can be reached.
import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { OPEN } from "../components/common/zookeeper/acl";
import { type Endpoint, status } from "../components/common/zookeeper/connection";
import type { PasswordLogin } from "../components/common/zookeeper/digest-md5";
import { CODES, Session, unless } from "../components/common/zookeeper/session";

const EXIT_UNREACHABLE = 2;

async function firstThatServes(connectString: string): Promise<Endpoint> {
  for (const address of connectString.split(",")) {
    const [, host = "", port] = /^\[?(.*?)]?:(\d+)$/.exec(address) ?? [];
    const endpoint = { host, port: Number(port) };
    if ((await status(endpoint)).role !== "silent") return endpoint;
  }
  return process.exit(EXIT_UNREACHABLE);
}

async function main(connectString: string): Promise<void> {
  const login = (await json(process.stdin)) as PasswordLogin;
  const endpoint = await firstThatServes(connectString);
  const [path, written] = [`/hello-${randomUUID().slice(0, 8)}`, `hello at ${new Date().toISOString()}`];

  const client = new Session({ ...endpoint, login });
  await client.open();
  // Ephemeral, so that nothing is left behind.
  await client.create(path, Buffer.from(written), OPEN, "ephemeral");
  const read = String((await client.read(path)).data);
  if (read !== written) throw new Error(`${path} holds "${read}", not "${written}"`);
  console.log(`Logged in as ${login.username}. Wrote ${path} through ${connectString} and read back "${read}".`);

  const stranger = new Session(endpoint);
  await stranger.open();
  const seen = await stranger.read(path).catch(unless(CODES.SessionClosedRequireSaslAuth));
  console.log(`A client without the login ${seen ? "can read it too, since allowAnonymous is set" : "was refused"}.`);
  await Promise.all([client.close(), stranger.close()]);
}

main(process.argv[2] ?? "").catch((error: Error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
