// Writes all the time, and records each acknowledgement.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { Client, type ClientOptions, fourLetters, withClient } from "./client";
import { until } from "./shell";

const LEADER_CHECK_MS = 1000;

export class Writer {
  readonly acknowledged: { name: string; time: number }[] = [];
  private sawTwoLeaders = false;
  private running = true;

  private constructor(
    readonly client: Client,
    readonly path: string,
    private readonly options: ClientOptions,
  ) {}

  /** `watched` are the addresses at which to look for two leaders. */
  static async start(connectString: string, options: ClientOptions = {}, watched: string[] = [], intervalMs = 100) {
    const client = await Client.connect(connectString, options);
    const writer = new Writer(client, await client.create(`/writes-${randomUUID().slice(0, 8)}`), options);
    void writer.write(intervalMs);
    void writer.watchLeaders(watched);
    await writer.nextWrite();
    return writer;
  }

  private async write(intervalMs: number) {
    for (let count = 0; this.running && !this.client.expired; count++) {
      const name = count.toString(36);
      await this.client.create(`${this.path}/${name}`).then(
        () => this.acknowledged.push({ name, time: performance.now() }),
        () => undefined,
      );
      await pause(intervalMs);
    }
  }

  /** The answers of one round are not simultaneous, so it takes two rounds in a row. */
  private async watchLeaders(addresses: string[]) {
    for (let before = 0; this.running && addresses.length > 0; await pause(LEADER_CHECK_MS)) {
      const answers = await Promise.all(
        addresses.map((address) => fourLetters(address, "srvr", this.options.tls).catch(() => "")),
      );
      const leaders = answers.filter((answer) => answer.includes("Mode: leader")).length;
      this.sawTwoLeaders ||= leaders > 1 && before > 1;
      before = leaders;
    }
  }

  /** Waits for a write that began after this call. */
  async nextWrite() {
    const count = this.acknowledged.length + 2;
    await until("a write", () => this.client.expired || this.acknowledged.length >= count);
    assert.equal(this.client.expired, false, "the writer's session expired");
  }

  /** The seconds between one acknowledgement and the next. */
  gaps() {
    return this.acknowledged.slice(1).map(({ time }, index) => (time - (this.acknowledged[index]?.time ?? 0)) / 1000);
  }

  async stop() {
    this.running = false;
    await this.client.close();
  }

  /** A new session begins with a write, so the server that answers has everything before it. */
  async lostWrites(connectString: string, options = this.options) {
    const expected = this.acknowledged.map(({ name }) => name);
    const found = await withClient(connectString, options, (client) =>
      client.children(this.path).catch((error: Error) => (/NO_NODE/.test(error.message) ? [] : Promise.reject(error))),
    );
    const present = new Set(found);
    return expected.filter((name) => !present.has(name));
  }

  /** Still writing on its first session, never two leaders, and every acknowledged write on every member. */
  async assertIntact(connectString: string, options = this.options) {
    await this.nextWrite();
    assert.equal(this.sawTwoLeaders, false, "there were two leaders");
    const [, hosts = "", chroot] = /^([^/]*)(.*)$/.exec(connectString) ?? [];
    for (const member of hosts.split(",")) {
      assert.deepEqual(await this.lostWrites(member + chroot, options), [], `${member} lacks acknowledged writes`);
    }
  }
}
