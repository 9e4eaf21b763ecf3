import assert from "node:assert/strict";
import { withAdvice, withoutSecrets } from "../../components/in-cluster/backup-catalog/complaints";
import { ownerOf, ownerStamp } from "../../components/in-cluster/backup-catalog/owner";
import { type Contents, toDelete, toRestore, toUpload } from "../../components/in-cluster/backup-catalog/policy";
import { rcloneSettings } from "../../components/in-cluster/backup-catalog/rclone";
import { bucketAccount } from "../../components/pulumi-program/manifests/backup";
import { helperPods } from "../../components/pulumi-program/manifests/helper-pods";
import { statefulSet } from "../../components/pulumi-program/manifests/stateful-set";
import { effects } from "../../components/pulumi-program/preview/effects";
import { parse } from "../../components/pulumi-program/spec/parse";
import { change, stateOf } from "../support/preview";
import { specOf } from "../support/spec";

const self = { id: "mine", ensemble: "ns/zk" };
const retention = { keep: 2, keepSafetyCopies: 1, pins: [] };
const backup = (name: string, owner?: string) => ({ name, time: name, format: 1, owner });
const url = "s3://b/p";
const withRemote = (remote: object = {}, restore?: object) => ({
  backup: { beforeUpdates: false, remote: { url, ...remote } },
  recovery: { restore: restore && { id: 1, backup: "latest", ...restore } },
});

describe("the policy for a bucket", () => {
  const backups = [backup("1", "theirs"), backup("2"), ...["3", "4", "5"].map((name) => backup(name, "mine"))];
  const contents: Contents = { owner: self, backups, files: [] };

  it("deletes only its own backups, the manifest first, and nothing once the prefix is another's", () => {
    assert.deepEqual(toDelete(contents, self, retention, 0), ["3/manifest.json", "3/data.tar.gz"]);
    assert.deepEqual(
      toDelete(contents, self, { ...retention, pins: [{ order: "undo:1", backup: "3", at: 0 }] }, 0),
      [],
    );
    assert.deepEqual(toDelete({ ...contents, owner: { ...self, id: "theirs" } }, self, retention, 0), []);
  });

  it("clears an archive that has lacked its manifest for a day, and no other file", () => {
    const old = [
      "20260101T000000Z/data.tar.gz",
      "20260102T000000Z/data.tar.gz",
      "20260102T000000Z/manifest.json",
      "theirs/data.tar.gz",
    ];
    const files = [
      ...old.map((Path) => ({ Path, Size: 1, ModTime: "2026-01-02T00:00:00Z" })),
      { Path: "20260103T000000Z/data.tar.gz", Size: 1, ModTime: "2026-01-03T00:00:00Z" },
    ];
    const now = Date.parse("2026-01-03T12:00:00Z");
    assert.deepEqual(toDelete({ owner: self, backups: [], files }, self, retention, now), [old[0]]);
  });

  it("sends what is missing, newest first, unless it would be deleted at once", () => {
    const local = ["0", "1", "6", "7"].map((name) => backup(name));
    assert.deepEqual(toUpload(local, backups, self, retention), [backup("7"), backup("6")]);
  });

  it("finds the latest in either place", () => {
    const latest = (local: string) => toRestore([backup(local)], { backup: "latest" }, backups).name;
    assert.deepEqual([latest("0"), latest("6")], ["5", "6"]);
  });
});

describe("a prefix whose owner.json cannot be read", () => {
  const file = (Path: string, day: number) => ({ Path, Size: 1, ModTime: `2026-01-0${day}T00:00:00Z` });
  const backups = [backup("a", "former"), backup("b", "theirs")];
  const manifests = [file("a/manifest.json", 1), file("b/manifest.json", 3)];

  it("belongs to whoever uploaded last, also when a lifecycle rule has deleted that file", () => {
    for (const files of [manifests, [...manifests, file("owner.json", 2)]])
      assert.deepEqual(ownerOf(url, { backups, files }, self), { id: "theirs" });
    assert.equal(ownerOf(url, { backups: [], files: [] }, self), undefined);
  });

  it("stays this ensemble's only until that file is written again", () => {
    const writtenOn = (day: number) => ({ backups, files: [...manifests, file("owner.json", day)] });
    const stamp = ownerStamp(url, writtenOn(4));
    assert.equal(ownerOf(url, writtenOn(4), self, stamp), self);
    assert.equal(ownerOf(url, writtenOn(5), self, stamp)?.isUnknown, true);
  });
});

describe("rclone's settings", () => {
  it("use the pod's identity in each store, unless Azure is given a key", () => {
    const endpoint = "https://acct.blob.core.windows.net";
    const [s3, gcs] = [rcloneSettings({ url }, "/t", {}), rcloneSettings({ url: "gs://b/p" }, "/t", {})];
    const azure = (given = {}) => {
      const { root, env } = rcloneSettings({ url: "azblob://c/p", endpoint }, "/t", given);
      return [root, env.RCLONE_AZUREBLOB_ACCOUNT, env.RCLONE_AZUREBLOB_ENV_AUTH, env.RCLONE_AZUREBLOB_KEY];
    };
    assert.deepEqual([s3.root, s3.env.RCLONE_S3_PROVIDER, s3.env.RCLONE_S3_ENV_AUTH], [":s3:b/p/", "AWS", "true"]);
    assert.deepEqual([gcs.root, gcs.env.RCLONE_GCS_ENV_AUTH], [":gcs:b/p/", "true"]);
    assert.deepEqual(azure(), [":azureblob:c/p/", "acct", "true", undefined]);
    assert.deepEqual(azure({ AZURE_STORAGE_KEY: "k" }), [":azureblob:c/p/", "acct", "false", "k"]);
  });

  it("prefer any credential in the Secret to the pod's identity", () => {
    const azure = { url: "azblob://c/p", endpoint: "https://acct.blob.core.windows.net" };
    for (const key of ["KEY", "SAS_URL", "CONNECTION_STRING", "CLIENT_SECRET"])
      assert.equal(
        rcloneSettings(azure, "/t", { [`RCLONE_AZUREBLOB_${key}`]: "x" }).env.RCLONE_AZUREBLOB_ENV_AUTH,
        "false",
      );
    assert.equal(
      rcloneSettings({ url: "gs://b" }, "/t", { RCLONE_GCS_ACCESS_TOKEN: "x" }).env.RCLONE_GCS_ENV_AUTH,
      "false",
    );
  });

  it("are blamed if the endpoint holds the bucket's name, in its path or its host", () => {
    const advised = (endpoint: string) => /Try the endpoint (.*)\./.exec(withAdvice("404", { url, endpoint }))?.[1];
    assert.deepEqual(
      ["https://host/b/", "https://host:9000/s3/b/p", "https://b.s3.example.com", "https://bb.example.com/ab"].map(
        advised,
      ),
      ["https://host", "https://host:9000/s3", "https://s3.example.com", undefined],
    );
  });

  it("keep credentials out of its errors", () => {
    const said = 'key AKIA1 is unknown: Get "https://me:pw@host/b?sig=abc": EOF';
    assert.equal(
      withoutSecrets(said, { AWS_ACCESS_KEY_ID: "AKIA1\n" }),
      'key *** is unknown: Get "https://host/b": EOF',
    );
  });
});

describe("backup.remote", () => {
  const problems = (config: object) => JSON.stringify(parse(config).problems);

  it("refuses what is more than an address, and does not repeat a credential", () => {
    for (const remote of [
      { url: "s3://b/$(HOME)" },
      { url: "s3://b/../c" },
      { url: "s3,env_auth://b" },
      { region: "$(X)" },
    ])
      assert.match(problems(withRemote(remote)), /backup.remote.\w+","message":"\S+ is not a/);
    for (const endpoint of ["https://me:hunter2@host", "me:hunter2@host", "https://host?sig=hunter2"]) {
      assert.match(problems(withRemote({ endpoint })), /keep credentials in the Secret/);
      assert.doesNotMatch(problems(withRemote({ endpoint })), /hunter2/);
    }
    assert.match(problems(withRemote({ url: "azblob://c" })), /backup.remote.endpoint.*is missing/);
    assert.match(problems(withRemote({}, { from: "gs://b/p" })), /recovery.restore.from/);
    assert.equal(specOf(withRemote({ url: "s3://b/p/" })).backup?.remote?.url, url);
  });

  it("gives the Secret to the catalog alone, and each pod an account that is not the members'", () => {
    const { backup, bucket, restore } = helperPods(
      specOf({ ...withRemote({ secretName: "key" }), serviceAccount: { name: "zk" } }),
    );
    for (const pod of [backup, bucket, restore]) {
      const containers = [...pod!.spec!.initContainers!, ...pod!.spec!.containers];
      const holders = containers.filter(({ envFrom }) => envFrom).map(({ name }) => name);
      assert.deepEqual([holders, pod?.spec?.serviceAccountName], [["catalog"], "zookeeper-bucket-access"]);
    }
    const azure = helperPods(specOf(withRemote({ url: "azblob://c", endpoint: "https://a.blob.core.windows.net" })));
    assert.equal(azure.backup?.metadata?.labels?.["azure.workload.identity/use"], "true");
  });

  describe("with workload identity", () => {
    const role = { annotations: { "eks.amazonaws.com/role-arn": "arn:backups" } };

    it("keeps the identity from the members", () => {
      const spec = specOf({ ...withRemote({ serviceAccount: role }), serviceAccount: {} });
      const { name, annotations } = bucketAccount(spec)!.metadata!;
      const pods = [helperPods(spec).backup, statefulSet(spec).spec?.template];
      assert.equal(annotations?.["eks.amazonaws.com/role-arn"], "arn:backups");
      assert.deepEqual(
        pods.map((pod) => pod?.spec?.serviceAccountName),
        [name, "zookeeper"],
      );
      const own = specOf(withRemote({ serviceAccount: { existing: "mine" } }));
      assert.deepEqual([bucketAccount(own), helperPods(own).restore?.spec?.serviceAccountName], [undefined, "mine"]);
    });

    it("refuses an identity that the members would share, and says how to move it", () => {
      const refusal = (members?: object, serviceAccount?: object) =>
        problems({ ...withRemote({ serviceAccount }), serviceAccount: members });
      const theirs = { name: "zk", create: false };
      assert.match(refusal(role), /trust the account zookeeper-bucket-access in place of zookeeper/);
      assert.match(refusal(theirs), /serviceAccount.existing to an account.*If that is zk, take it out/);
      assert.match(refusal(role, role), /arn:backups is also the backups' identity/);
      assert.match(refusal(theirs, { existing: "zk" }), /zk would be the account of both/);
      assert.match(refusal(undefined, { existing: "default" }), /default would be the account of both/);
      assert.match(refusal(undefined, { ...role, existing: "mine" }), /would be ignored/);
    });
  });

  it("is told in preview", () => {
    const words = (from: object, to: object) => effects(...change(specOf(from), specOf(to))).join("; ");
    const onNewStack = (config: object) => effects(undefined, stateOf(specOf(config))).join("; ");
    assert.match(words({}, withRemote()), /^backups go to s3:..b.p, after a check/);
    assert.equal(words(withRemote(), withRemote()), "");
    assert.match(words(withRemote(), { backup: {} }), /^backups no longer go to s3:..b.p/);
    assert.match(words(withRemote(), withRemote({ takeOver: "zk-0123456789ab" })), /^s3:..b.p is TAKEN OVER/);
    assert.match(onNewStack(withRemote({}, {})), /backups stay on the volume until `backup.remote.takeOver` is set$/);
    assert.match(words(withRemote(), withRemote({ serviceAccount: { existing: "mine" } })), /after a check/);
    assert.match(
      onNewStack(withRemote({}, { from: "s3://b/q" })),
      /"latest" of s3:..b.q, and later writes are set aside$/,
    );
  });
});
