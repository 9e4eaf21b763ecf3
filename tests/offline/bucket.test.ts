// The catalog as its pods run it, with rclone and a real S3 server.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Listed, type Remote, REMOTE_VARIABLE, type Taken } from "../../components/common/contract/backups";
import { clockAt, EMPTY_RECORD, type EnsembleRecord } from "../../components/common/contract/record";
import { encode } from "../../components/common/contract/record-format";
import { rcloneSettings } from "../../components/in-cluster/backup-catalog/rclone";
import { program } from "../../components/pulumi-program/manifests/programs";
import { fetched } from "../support/fetched";
import { failure, run } from "../support/shell";
import { KEYS, Store } from "../support/store";

const day = (number: number, reason = "") => `2026010${number}T000000Z${reason}`;

describe("backups in a bucket", function () {
  this.bail(true);

  let store: Store;
  let folder: string;

  /** One ensemble's volume, and the pods that run on it. */
  function ensemble(prefix: string, name = "hadoop/zookeeper", isBehindGateway = false) {
    const { endpoint, trust } = isBehindGateway ? store.gateway : { endpoint: store.endpoint, trust: {} };
    const root = fs.mkdtempSync(join(folder, "pod-"));
    const at = (...path: string[]) => join(root, ...path);
    for (const part of ["backups", "scratch", "dev", "record"]) fs.mkdirSync(at(part));
    fs.symlinkSync(fetched("store", "conda/bin/rclone"), at("scratch/rclone"));
    const catalog = (args: string[], remote: Partial<Remote> = {}, keys = {}) =>
      run(process.execPath, [join(folder, "catalog.js"), ...args], {
        env: {
          ...{ ...KEYS, ...trust, AWS_CA_BUNDLE: "", POD_ROOT: root, ENSEMBLE: name },
          ...{ KEEP: "3", KEEP_SAFETY_COPIES: "1", TIMEOUT_SECONDS: "600" },
          [REMOTE_VARIABLE]: JSON.stringify({ ...store.remote(prefix), endpoint, keep: 2, ...remote }),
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
    /** As in an update that restores from this prefix. */
    const claimToRestore = async () => {
      await catalog(["claim", "restoring"]);
      return (JSON.parse(fs.readFileSync(at("dev/termination-log"), "utf8")) as { warning?: string }).warning;
    };
    return { at, catalog, take, choose, list, record, claimToRestore };
  }
  let first: ReturnType<typeof ensemble>;

  before(async () => {
    folder = fs.mkdtempSync(join(tmpdir(), "bucket-"));
    fs.writeFileSync(join(folder, "catalog.js"), program("catalog"));
    store = await Store.start();
    first = ensemble("prod");
  });
  afterEach(() => Object.assign(store, { bytesLeft: Infinity, archived: undefined }));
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

  it("takes a key that ends in a line break, and names one that has a line break inside", async () => {
    const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key } = KEYS;
    await ensemble("echoed").catalog(
      ["claim"],
      {},
      { AWS_ACCESS_KEY_ID: `${id}\n`, AWS_SECRET_ACCESS_KEY: `${key}\r\n` },
    );
    assert.deepEqual(await store.files("echoed"), ["owner.json"]);
    const message = await failure(first.catalog(["claim"], {}, { AWS_SECRET_ACCESS_KEY: "test-key\nsecret" }));
    assert.match(message, /AWS_SECRET_ACCESS_KEY in the Secret store has a line break or a space inside/);
    assert.doesNotMatch(message, /test-key/);
  });

  it("names an endpoint that holds the bucket's name as the cause", async () => {
    assert.match(
      await failure(first.catalog(["claim"], { endpoint: `${store.endpoint}/backups` })),
      new RegExp(`backup.remote.endpoint holds the bucket's name.* ${store.endpoint}\\.$`, "m"),
    );
  });

  it("trusts the Secret's ca.crt, and no store without it", async () => {
    const own = ensemble("private", undefined, true);
    await own.catalog(["claim"]);
    assert.deepEqual(await store.files("private"), ["owner.json"]);
    const trusting = (ca: string) => failure(own.catalog(["list"], {}, { "ca.crt": ca }));
    assert.match(await trusting(""), /unknown authority.*ca\.crt/s);
    assert.match(await trusting("/etc/ca.pem"), /ca\.crt in the Secret store is not a certificate/);
  });

  it("signs in to Azure with the Secret's SAS URL or connection string", async () => {
    const asked: string[] = [];
    const azure = createServer(({ url, headers }, answer) => {
      asked.push(`${url} ${headers.authorization}`);
      answer.writeHead(403).end();
    });
    await once(azure.listen(0, "127.0.0.1"), "listening");
    const remote = { url: "azblob://box/prod", endpoint: `http://127.0.0.1:${(azure.address() as AddressInfo).port}` };
    const connection = `AccountName=acct;AccountKey=${btoa("test-key")};BlobEndpoint=${remote.endpoint}/acct`;
    for (const [secret, sign] of [
      [{ RCLONE_AZUREBLOB_SAS_URL: `${remote.endpoint}/acct?sv=1&sig=test-key` }, /sig=test-key/],
      [{ AZURE_STORAGE_CONNECTION_STRING: connection }, /SharedKey acct:/],
    ] as const) {
      // Otherwise rclone would go looking for a cloud's metadata service.
      assert.equal(rcloneSettings(remote, "", secret).env.RCLONE_AZUREBLOB_ENV_AUTH, "false");
      assert.doesNotMatch(await failure(first.catalog(["list"], remote, secret)), /test-key/);
      assert.match(asked.splice(0).join(), sign);
    }
    azure.close();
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

  it("refuses a twin, but lets it clone", async () => {
    const before = await store.files("prod");
    const refusal = /belongs to another ensemble, hadoop.zookeeper/;
    assert.match(await failure(ensemble("prod").catalog(["claim"])), refusal);
    assert.match(await failure(ensemble("prod").take(7)), refusal);
    const clone = ensemble("staging");
    await clone.take(9);
    assert.equal(await clone.choose("latest", "s3://backups/prod"), day(6));
    const archive = (path: string) => fs.readFileSync(join(path, "data.tar.gz"));
    assert.ok(archive(clone.at("scratch/fetched")).equals(archive(first.at("backups", day(6)))));
    assert.deepEqual(await store.files("prod"), before);
  });

  it("lets a twin restore and keep its backups on its volume, and changes nothing in the bucket", async () => {
    const listing = () => store.rclone("lsl", ":s3:backups/prod").then((lines) => lines.split("\n").sort());
    const [rehearsal, before] = [ensemble("prod"), await listing()];
    const waits = /Nothing is written there until you set backup.remote.takeOver: zk-/;
    assert.match((await rehearsal.claimToRestore()) ?? "", waits);
    assert.equal(await rehearsal.choose("latest"), day(6));
    assert.match((await rehearsal.take(7, "before-update")).warning ?? "", waits);
    assert.deepEqual(await listing(), before);
    assert.equal(await first.claimToRestore(), undefined);
  });

  it("lets a replacement take over, which deletes none of the old backups and shuts the old owner out", async () => {
    const second = ensemble("prod");
    await second.catalog(["claim"], { takeOver: /takeOver: (zk-\w+)/.exec((await second.claimToRestore())!)![1] });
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

  it("works around archived objects, and restores no older backup in place of an archived one", async () => {
    const [own, other] = [ensemble("cold", undefined, true), ensemble("cold", undefined, true)];
    await own.take(1);
    store.archived = new RegExp(`${day(1)}/|owner.json`);
    await own.take(2);
    assert.deepEqual(await own.list(), [day(1), day(2)]);
    assert.equal(await other.choose("latest"), day(2));
    assert.match(await failure(other.choose(day(1))), /cannot be read.*lifecycle rule/);
    store.archived = new RegExp(`${day(2)}/`);
    assert.match(await failure(other.choose("latest")), new RegExp(`${day(2)} cannot be read.*lifecycle rule`));
    assert.equal(await own.choose("latest"), day(2));
    store.archived = /data.tar.gz/;
    assert.match(await failure(other.choose("latest")), /lifecycle rule/);
  });

  it("knows its own prefix when all of it is archived, and lets another in only by takeOver", async () => {
    const [own, other] = [ensemble("frozen", undefined, true), ensemble("frozen", undefined, true)];
    await own.catalog(["claim"]);
    store.archived = /owner.json/;
    await own.take(1);
    store.archived = new RegExp(`${day(1)}/|owner.json`);
    const [, takeOver] = /takeOver: (zk-\w+)/.exec(await failure(other.catalog(["claim"]))) ?? [];
    await other.catalog(["claim"], { takeOver });
    assert.match(await failure(own.take(2)), /Nothing is written there/);
  });

  it("checks a download, and falls back on it if the volume's copy is damaged", async () => {
    const archive = first.at("backups", day(6), "data.tar.gz");
    fs.writeFileSync(archive, randomBytes(1e6));
    assert.equal(await first.choose(day(6)), day(6));
    await store.rclone("copyto", archive, `:s3:backups/prod/${day(6)}/data.tar.gz`);
    assert.match(await failure(first.choose(day(6))), /is damaged: its checksum is wrong/);
  });
});
