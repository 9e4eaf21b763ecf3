// The catalog as its pods run it, with rclone and a real S3 server.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Listed, type Remote, REMOTE_VARIABLE, type Taken } from "../../components/contract/backups";
import { clockAt, EMPTY_RECORD, encode, type EnsembleRecord } from "../../components/contract/record";
import { program } from "../../components/manifests/programs";
import { fetched } from "../support/fetched";
import { failure, run } from "../support/shell";
import { KEYS, Store } from "../support/store";

const day = (number: number, reason = "") => `2026010${number}T000000Z${reason}`;

describe("backups in a bucket", function () {
  this.bail(true);
  let store: Store;
  let folder: string;

  /** One ensemble's volume, and the pods that run on it. */
  function ensemble(prefix: string, name = "hadoop/zookeeper") {
    const root = fs.mkdtempSync(join(folder, "pod-"));
    const at = (...path: string[]) => join(root, ...path);
    for (const part of ["backups", "scratch", "dev", "record"]) fs.mkdirSync(at(part));
    fs.symlinkSync(fetched("store", "conda/bin/rclone"), at("scratch/rclone"));
    const catalog = (args: string[], remote: Partial<Remote> = {}, keys = {}) =>
      run(process.execPath, [join(folder, "catalog.js"), ...args], {
        env: {
          ...{ ...KEYS, AWS_CA_BUNDLE: "", POD_ROOT: root, ENSEMBLE: name },
          ...{ KEEP: "3", KEEP_SAFETY_COPIES: "1", TIMEOUT_SECONDS: "600" },
          [REMOTE_VARIABLE]: JSON.stringify({ ...store.remote(prefix), keep: 2, ...remote }),
          ...keys,
        },
      });
    const take = async (number: number, reason?: string) => {
      const [taken, data] = [day(number, reason && `-${reason}`), randomBytes(1e6)];
      const sha256 = createHash("sha256").update(data).digest("hex");
      const manifest = { format: 1, time: `2026-01-0${number}`, zookeeperVersion: "3.9.6", bytes: data.length, sha256 };
      fs.mkdirSync(at("backups", taken));
      fs.writeFileSync(at("backups", taken, "data.tar.gz"), data);
      fs.writeFileSync(at("backups", taken, "manifest.json"), JSON.stringify(manifest));
      fs.writeFileSync(at("scratch/taken"), taken);
      await catalog(["prune", ...(reason ? [reason] : [])]);
      return JSON.parse(fs.readFileSync(at("dev/termination-log"), "utf8")) as Taken;
    };
    const choose = (...args: string[]) =>
      catalog(["choose", ...args]).then(() => fs.readFileSync(at("scratch/chosen"), "utf8"));
    const list = async () => (JSON.parse(await catalog(["list"])) as Listed[]).map((backup) => backup.name);
    const record = (fields: Partial<EnsembleRecord>) =>
      fs.writeFileSync(at("record/state"), encode({ ...EMPTY_RECORD, ...fields }));
    return { at, catalog, take, choose, list, record };
  }
  let first: ReturnType<typeof ensemble>;

  before(async () => {
    folder = fs.mkdtempSync(join(tmpdir(), "bucket-"));
    fs.writeFileSync(join(folder, "catalog.js"), program("catalog"));
    store = await Store.start();
    first = ensemble("prod");
  });
  afterEach(() => (store.bytesLeft = Infinity));
  after(async () => {
    await store.stop();
    fs.rmSync(folder, { recursive: true });
  });

  it("says what is wrong with a bucket or a key, and shows no key", async () => {
    assert.match(
      await failure(first.catalog(["claim"], { url: "s3://typo/prod" })),
      /s3:..typo.prod: there is no such bucket/,
    );
    const message = await failure(first.catalog(["claim"], {}, { AWS_SECRET_ACCESS_KEY: "test-key-wrong" }));
    assert.match(message, /s3:..backups.prod: .*SignatureDoesNotMatch/);
    assert.doesNotMatch(message, /test-key/);
  });

  it("copies each backup, and keeps the newest", async () => {
    await first.catalog(["claim"]);
    for (const number of [1, 2, 3]) await first.take(number);
    const files = [2, 3].flatMap((number) => [`${day(number)}/data.tar.gz`, `${day(number)}/manifest.json`]);
    assert.deepEqual(await store.files("prod"), [...files, "owner.json"]);
  });

  it("lists nothing of an upload during which the store went away, and deletes nothing for it", async () => {
    const before = await store.files("prod");
    store.bytesLeft = 500_000;
    assert.match(await failure(first.take(4)), /is on the volume, but the bucket is not up to date.*PutObject/);
    assert.deepEqual(await store.files("prod"), before);
  });

  it("takes a safety copy and restores a named backup while the store is down, but does not guess the latest", async () => {
    store.bytesLeft = 0;
    assert.match((await first.take(5, "before-restore")).warning ?? "", /the bucket is not up to date/);
    assert.equal(await first.choose(day(4)), day(4));
    assert.match(await failure(first.choose("latest")), new RegExp(`name one on the volume: .*${day(4)}`));
  });

  it("catches up with the next backup", async () => {
    await first.take(6);
    assert.deepEqual(await first.list(), [day(4), day(5, "-before-restore"), day(6)]);
  });

  it("passes over an archive without its manifest, and a manifest without its archive", async () => {
    await store.rclone("copyto", first.at("backups", day(6), "data.tar.gz"), `:s3:backups/prod/${day(9)}/data.tar.gz`);
    const manifest = first.at("backups", day(6), "manifest.json");
    await store.rclone("copyto", manifest, `:s3:backups/prod/${day(8)}/manifest.json`);
    assert.equal(await ensemble("prod").choose("latest"), day(6));
  });

  it("refuses a twin, and one of another name that restores, but lets either clone", async () => {
    const before = await store.files("prod");
    const refusal = /belongs to another ensemble, hadoop.zookeeper/;
    assert.match(await failure(ensemble("prod").catalog(["claim"])), refusal);
    assert.match(await failure(ensemble("prod").take(7)), refusal);
    assert.match(await failure(ensemble("prod", "staging/zookeeper").catalog(["claim", "replacing"])), refusal);
    const clone = ensemble("staging");
    await clone.take(9);
    assert.equal(await clone.choose("latest", "s3://backups/prod"), day(6));
    const archive = (path: string) => fs.readFileSync(join(path, "data.tar.gz"));
    assert.ok(archive(clone.at("scratch/fetched")).equals(archive(first.at("backups", day(6)))));
    assert.deepEqual(await store.files("prod"), before);
  });

  it("lets a replacement write on, which deletes none of the old backups and shuts the old owner out", async () => {
    const second = ensemble("prod");
    await second.catalog(["claim", "replacing"]);
    for (const number of [7, 8, 9]) await second.take(number);
    assert.deepEqual(await second.list(), [day(4), day(5, "-before-restore"), day(6), day(8), day(9)]);
    const [, takeOver] = /takeOver: (zk-\w+)/.exec(await failure(first.take(7))) ?? [];
    await first.catalog(["claim"], { takeOver });
    assert.match(await failure(second.catalog(["claim"])), /belongs to another/);
  });

  it("serves an undo from the volume, with its pod's arguments and no bucket", async () => {
    const chosen = (name: string) => first.catalog(["choose", name, "0", "2"], {}, { [REMOTE_VARIABLE]: "null" });
    await chosen("latest");
    assert.equal(fs.readFileSync(first.at("scratch/chosen"), "utf8"), day(7));
    assert.match(await failure(chosen(day(8))), /There is no backup .* The volume holds: [^.]*\.\s*$/);
  });

  it("lets the schedule delete no backup that the record pins, in either place, until the order has ended", async () => {
    const pinned = ensemble("pinned");
    const places = async () => [
      fs.readdirSync(pinned.at("backups")).filter((name) => name[0] !== "."),
      await pinned.list(),
    ];
    for (const number of [1, 2]) await pinned.take(number);
    const at = clockAt(Date.parse("2026-01-02T12:00:00Z"));
    pinned.record({ pins: [day(1), "latest"].map((backup) => ({ order: "order", backup, at })) });
    for (const number of [3, 4, 5]) await pinned.take(number);
    assert.deepEqual(
      await places(),
      [
        [1, 2, 3, 4, 5],
        [1, 2, 4, 5],
      ].map((days) => days.map((number) => day(number))),
    );
    assert.equal(await pinned.choose("latest"), day(2));
    pinned.record({});
    await pinned.take(6);
    assert.deepEqual(
      await places(),
      [
        [4, 5, 6],
        [5, 6],
      ].map((days) => days.map((number) => day(number))),
    );
  });

  it("checks a download, and falls back on it if the volume's copy is damaged", async () => {
    const archive = first.at("backups", day(6), "data.tar.gz");
    fs.writeFileSync(archive, randomBytes(1e6));
    assert.equal(await first.choose(day(6)), day(6));
    await store.rclone("copyto", archive, `:s3:backups/prod/${day(6)}/data.tar.gz`);
    assert.match(await failure(first.choose(day(6))), /is damaged: its checksum is wrong/);
  });
});
