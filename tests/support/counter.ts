// Several clients raise one number by compare-and-set.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { Client, type ClientOptions } from "./client";

const PATH = "/counter";
const INTERVAL_MS = 100;

export class Counter {
  readonly acknowledged = new Set<number>();
  private highest = 0;
  private readonly violations: string[] = [];
  private running = true;
  private loops: Promise<void>[] = [];

  private constructor(private readonly clients: Client[]) {}

  static async start(connectString: string, options: ClientOptions, count: number) {
    const clients = await Promise.all(Array.from({ length: count }, () => Client.connect(connectString, options)));
    await clients[0]!.create(PATH, "0");
    const counter = new Counter(clients);
    counter.loops = clients.map((client) => counter.count(client));
    return counter;
  }

  private async count(client: Client) {
    for (let seen = 0; this.running && !client.expired; await pause(INTERVAL_MS)) {
      const before = this.highest;
      const read = await client.readVersioned(PATH).catch(() => undefined);
      if (!read) continue;
      const value = Number(read.data);
      if (value < seen) this.violations.push(`a client read ${value} after ${seen}`);
      seen = value;
      // A write that has lost the race, or its connection, promises nothing.
      if (!(await client.write(PATH, `${value + 1}`, read.version).catch(() => undefined))) continue;
      seen = value + 1;
      if (this.acknowledged.has(seen) || seen <= before) this.violations.push(`${seen} was set after ${before}`);
      this.acknowledged.add(seen);
      this.highest = Math.max(this.highest, seen);
    }
  }

  assertSound() {
    assert.deepEqual(this.violations, []);
    assert.ok(!this.clients.some(({ expired }) => expired), "a counter's session expired");
  }

  /** Resolves to the highest value that was acknowledged. */
  async stop() {
    this.running = false;
    await Promise.all(this.loops);
    await Promise.all(this.clients.map((client) => client.close()));
    return this.highest;
  }
}
