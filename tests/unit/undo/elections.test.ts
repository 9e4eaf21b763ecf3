// Logs that pass an election, written here byte by byte so that each kind of damage is exact.
import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { fromLogs, type Source } from "../../../components/common/undo/sources";
import type { Moment } from "../../../components/common/undo/timeline";
import { adler32 } from "../../../components/common/zookeeper/files/stream";
import { type Field, frame } from "../../../components/common/zookeeper/jute";

const zxidOf = (epoch: number, count: number) => (BigInt(epoch) << 32n) + BigInt(count);
const bytesOf = (...fields: Field[]) => frame(...fields).subarray(4);

/** A create, or else a new session. The digest stands for a tree of that many znodes. */
function transaction(zxid: bigint, time: number, znodes: number, path?: string) {
  const body: Field[] = path ? [1, path, null, [[31, "world", "anyone"]], false, 1] : [-10, 10_000];
  const bytes = bytesOf(7n, 0, zxid, BigInt(time), ...body, 2, BigInt(znodes));
  return Buffer.concat([bytesOf(BigInt(adler32(bytes)), bytes), Buffer.from("B")]);
}

/** The first epoch makes /app and 30 children, and a second begins with a write or with a session. */
const FIRST = ["/app", ...Array.from({ length: 30 }, (_, index) => `/app/${index}`)].map((path, index) =>
  transaction(zxidOf(1, index + 2), 1000 + index, index + 1, path),
);
const WRITE = transaction(zxidOf(2, 1), 2000, 32, "/other");
const SESSION = transaction(zxidOf(2, 1), 2000, 31);
const LAST = zxidOf(2, 2);

function member(first: readonly Buffer[], second = WRITE, lastTime = 3000): Source {
  const empty = Buffer.concat([Buffer.alloc(16), bytesOf(0, 0, "/")]);
  const log = (...records: Buffer[]) => Buffer.concat([Buffer.alloc(16), ...records, Buffer.alloc(64)]);
  const files: Record<string, Buffer> = {
    "/data/version-2/snapshot.100000001": Buffer.concat([empty, bytesOf(BigInt(adler32(empty)))]),
    ...(first[0] && { "/data/version-2/log.100000002": log(...first) }),
    "/data/version-2/log.200000001": log(second, transaction(LAST, lastTime, 33, "/app/mistake")),
  };
  const listing = Buffer.from(Object.keys(files).reduce((lines, path) => `${lines}0.5 ${path}\n`, ""));
  return { name: "zk", root: "/data", shell: (_, path = "") => Readable.from([files[path] ?? listing]) };
}

const znodesAt = async (moment: Moment, sources: Source[], voters = 3) =>
  (await fromLogs({ sources, voters }, "/app", moment, LAST)).znodes.size;
const REFUSED = /cannot show that moment exactly/;

const DAMAGED = {
  "a bad byte": FIRST.with(10, Buffer.from(FIRST[10]!).fill(7, 30, 31)),
  "a block of zeros": FIRST.with(10, Buffer.alloc(FIRST[10]!.length)),
  "a lost end": FIRST.slice(0, 10),
  "a lost file": [],
};

describe("logs that pass an election", () => {
  for (const [damage, log] of Object.entries(DAMAGED)) {
    it(`are passed over for the whole ones if they have ${damage} before it`, async () => {
      for (const second of [WRITE, SESSION]) {
        const sources = [log, FIRST, FIRST].map((first) => member(first, second));
        for (const moment of [zxidOf(2, 1), zxidOf(1, 32), 1500]) assert.equal(await znodesAt(moment, sources), 31);
      }
    });
  }

  it("are not trusted without a majority, or against a log that holds more", async () => {
    const [short, whole] = [member(DAMAGED["a lost end"]), member(FIRST)];
    await assert.rejects(znodesAt(zxidOf(2, 1), [short]), REFUSED);
    await assert.rejects(znodesAt(zxidOf(2, 1), [short, short, whole]), REFUSED);
  });

  it("need no other log if the digests on both sides are the same", async () => {
    const sources = [DAMAGED["a bad byte"], DAMAGED["a lost end"], FIRST].map((first) => member(first, SESSION));
    assert.equal(await znodesAt(zxidOf(2, 1), sources), 31);
  });

  it("show no zxid that no transaction has, and no time that a clock has passed twice", async () => {
    await assert.rejects(znodesAt(zxidOf(1, 99), [member(FIRST)], 1), REFUSED);
    await assert.rejects(znodesAt(1800, [member(FIRST, WRITE, 1700)], 1), /A leader's clock went back/);
  });
});
