import assert from "node:assert/strict";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { migrate } from "../../../components/pulumi-program/preview/applied";
import { effects, risks } from "../../../components/pulumi-program/preview/effects";
import { summarize } from "../../../components/pulumi-program/preview/template";
import { change, stateOf } from "../../support/preview";
import { specOf } from "../../support/spec";

const image = "zookeeper:3.9.7";
const restore = { backup: { beforeUpdates: false }, recovery: { restore: { id: 1, backup: "latest" } } };
const tls = (more = {}) => ({ tls: { secretName: "tls", ...more } });
const kerberos = (more = {}) => ({ kerberos: { principal: "zk/zk@A", keytabSecretName: "k", krb5Conf: "x", ...more } });
const hdfs = (tenant: object) => ({ ...kerberos(), tenants: { hdfs: tenant } });
const rolls = (keys: string) => `rolling restart of 3 members, because ${keys} changed`;
const wordsFor = (from: object, to: object) => effects(...change(specOf(from), specOf(to))).join("; ");

const CASES: [from: object, to: object, words: string | RegExp][] = [
  [{}, { rollout: { timeoutSeconds: 60, changeCause: "why" }, heap: "1536Mi" }, ""],
  [{}, { heap: "1Gi", image }, rolls("`image` and `heap`")],
  [{}, { resources: { limits: { memory: "4Gi", cpu: 4 } } }, rolls("`resources`")],
  [
    {},
    { settings: { snapCount: 5, "jute.maxbuffer": 2e6 } },
    rolls("`settings.jute.maxbuffer` and `settings.snapCount`"),
  ],
  [
    {},
    { logLevel: "warn", metrics: true, podLabels: { a: "b" } },
    rolls("`logLevel`, `metrics.enabled` and `podLabels.a`"),
  ],
  [{}, { placement: { allowSharedHosts: true } }, rolls("`placement.allowSharedHosts`")],
  [
    {},
    kerberos(),
    /^rolling .*, because `kerberos` changed; LOCKOUT by `kerberos` of clients that use the output `login`/,
  ],
  [
    {},
    { allowAnonymous: true },
    `${rolls("`allowAnonymous`")}; OPENING by \`allowAnonymous\` of the client port to clients that do not log in`,
  ],
  [
    { allowAnonymous: true },
    {},
    /^rolling .* `allowAnonymous` changed; LOCKOUT by `allowAnonymous` of clients that do not use/,
  ],
  [{ allowAnonymous: true }, { allowAnonymous: true, replicas: 5 }, "grow 3 → 5, no restart"],
  [{}, { allowAnonymous: false }, ""],
  [{}, { loginVersion: 2, acceptPreviousLogin: true }, rolls("`acceptPreviousLogin` and `loginVersion`")],
  [{}, { loginVersion: 2 }, /; LOCKOUT by `loginVersion` of clients, .*acceptPreviousLogin: true/],
  [{}, { loginVersion: 3, acceptPreviousLogin: true }, /; LOCKOUT by `loginVersion` of clients, /],
  [
    { loginVersion: 2, acceptPreviousLogin: true },
    { loginVersion: 2 },
    /; LOCKOUT by `acceptPreviousLogin` of clients that still use the previous login$/,
  ],
  [{}, { external: { perMember: true } }, /^OPENING by `external.perMember` of one more NodePort for each member/],
  [tls({ allowPlaintext: true }), tls({ enabled: false }), /; OPENING by `tls.enabled` of all traffic/],
  [kerberos(), { ...kerberos(), allowAnonymous: true }, /`kerberos` changed; OPENING by `allowAnonymous`/],
  [{}, { podLabels: Object.fromEntries([..."abcdefgh"].map((key) => [key, 1])) }, /`podLabels.f` and 2 more changed$/],
  [{}, { replicas: 5 }, "grow 3 → 5, no restart"],
  [{}, { storage: { size: "20Gi" } }, "disks 10Gi → 20Gi, and a rolling restart if their driver needs one"],
  [{ replicas: 1 }, { replicas: 1, storage: { size: "20Gi" } }, /20Gi, and an OUTAGE if their driver needs a restart$/],
  [{}, { storage: { size: "20Gi" }, recovery: { replaceDisk: { id: 1, members: [0, 1, 2] } } }, /^disks 10Gi → 20Gi; /],
  [{ replicas: 5 }, { image, backup: {} }, `a backup first; shrink 5 → 3; ${rolls("`image`")}`],
  [{}, { image, rollout: { canary: 1 } }, "canary: restart of 1 of 3 members, then a pause, because `image` changed"],
  [{}, { image, rollout: { canary: 0 } }, /^`image` changed, but `rollout.canary` holds the members back/],
  [{ rollout: { canary: 1 } }, {}, ""],
  [{ replicas: 2 }, { replicas: 2, image }, /^rolling restart of 2 members, .*: an OUTAGE, since fewer than 3 members/],
  [
    {},
    restore,
    'ALL DATA IS REPLACED by the backup "latest", and later writes are set aside: an OUTAGE, and every session ends',
  ],
  [restore, restore, ""],
  [restore, { backup: restore.backup }, ""],
  [
    {},
    { recovery: { replaceDisk: { id: 1, member: 2 } } },
    "member 2's disk is deleted, and it resyncs onto a fresh one",
  ],
  [
    { tenants: { hdfs: {} } },
    { tenants: { yarn: {} } },
    "LOCKOUT by `tenants.hdfs` of tenant hdfs's clients, since it is removed. Its data is kept; tenant yarn added, and takes over /yarn if that exists",
  ],
  [{}, { image: "mirror:5000/zookeeper:3.8.6-jre" }, /; a DOWNGRADE by `image` from 3\.9 to 3\.8: .*disks and backups/],
  [{ image: "zookeeper:3.8.6" }, {}, rolls("`image`")],
  [
    hdfs({}),
    hdfs({ passwordVersion: 2 }),
    /^LOCKOUT by `tenants.hdfs.passwordVersion` of tenant hdfs's .*acceptPrevious/,
  ],
  [hdfs({}), hdfs({ passwordVersion: 3, acceptPrevious: true }), /^LOCKOUT by `tenants.hdfs.passwordVersion`/],
  [hdfs({}), hdfs({ passwordVersion: 2, acceptPrevious: true }), "tenant hdfs's access changes"],
  [
    hdfs({ passwordVersion: 2, acceptPrevious: true }),
    hdfs({ passwordVersion: 2 }),
    "LOCKOUT by `tenants.hdfs.acceptPrevious` of tenant hdfs's clients that still use the previous password",
  ],
  [hdfs({}), hdfs({ auth: "sasl" }), /^LOCKOUT by `tenants.hdfs.auth`/],
  [
    hdfs({ principals: "nn, jn" }),
    hdfs({ principals: "nn" }),
    "LOCKOUT by `tenants.hdfs.principals` of jn, from tenant hdfs",
  ],
  [{}, tls(), /three times, to turn TLS on, because `tls` changed; LOCKOUT by `tls` of clients without TLS/],
  [{}, tls({ allowPlaintext: true }), /because `tls` changed$/],
  [tls(), tls({ enabled: false }), /LOCKOUT by `tls.enabled` of clients that use TLS; OPENING by `tls`/],
  [tls(), tls({ requireClientCertificate: true }), /`tls` changed; LOCKOUT by `tls.requireClientCertificate`/],
  [kerberos({ required: false }), kerberos(), /`kerberos` changed; LOCKOUT by `kerberos.required`/],
  [kerberos(), kerberos({ principal: "zk/zk@B" }), /LOCKOUT by `kerberos.principal`/],
  [{}, { external: false }, "LOCKOUT by `external.enabled` of clients outside the cluster"],
  [{}, { external: { nodePort: 30001 } }, /^LOCKOUT by `external.nodePort`/],
  [{ external: { perMember: true } }, {}, /^LOCKOUT by `external.perMember`/],
  [{}, { networkPolicy: {} }, "LOCKOUT by `networkPolicy` of every client that it does not list"],
  [
    { networkPolicy: { namespaces: "a, b" } },
    { networkPolicy: { namespaces: "b, c" } },
    /of the namespace a; OPENING .* to the namespace c$/,
  ],
  [{ networkPolicy: {} }, {}, "OPENING by `networkPolicy` of every port to every client"],
  [{ external: false }, {}, "OPENING by `external.enabled` of a NodePort to clients outside the cluster"],
  [{ tenants: { hbase: {} } }, { tenants: { hbase: { auth: "open" } } }, /^OPENING by `tenants.hbase.auth` of \/hbase/],
  [hdfs({}), hdfs({ auth: "open" }), /; OPENING by `tenants.hdfs.auth` of \/hdfs/],
  [
    { ...kerberos(), tenants: { hbase: { principals: "hbase" } } },
    { ...kerberos(), tenants: { hbase: {} } },
    /^LOCKOUT by `tenants.hbase.auth` .* until it is set to `open`$/,
  ],
  [{ tenants: { hdfs: {} } }, {}, /; OPENING by `tenants` of the root/],
  [kerberos(), kerberos({ required: false }), /; OPENING by `kerberos.required`/],
  [tls({ requireClientCertificate: true }), tls(), /; OPENING by `tls.requireClientCertificate`/],
  [tls(), tls({ allowPlaintext: true }), /; OPENING by `tls` of the client port to clients without TLS$/],
];

describe("a change's effect in words", () => {
  for (const [from, to, words] of CASES) {
    it(`is "${words}" from ${JSON.stringify(from)} to ${JSON.stringify(to)}`, () => {
      if (typeof words === "string") assert.equal(wordsFor(from, to), words);
      else assert.match(wordsFor(from, to), words);
    });
  }

  it("names allowAnonymous in a new stack too", () => {
    assert.match(effects(undefined, stateOf(specOf({ allowAnonymous: true }))).join(), /^OPENING by `allowAnonymous`/);
    assert.deepEqual(effects(undefined, stateOf(specOf({}))), []);
  });

  it("names what an adoption opens, and what its tenants do to the old data", () => {
    const recovery = { adopt: { id: 1, statefulSet: "zookeeper" } };
    const adoption = (more: object) => effects(undefined, stateOf(specOf({ recovery, ...more }))).join("; ");
    assert.doesNotMatch(adoption({ tenants: { hbase: {} } }), /OPENING/);
    assert.match(adoption({ tenants: { hbase: {} } }), /takes over \/hbase if that exists; the root is locked/);
    assert.match(adoption({ tenants: { hbase: { auth: "open" } } }), /OPENING by `tenants.hbase.auth`/);
    assert.match(adoption({ external: true }), /OPENING by `external.enabled` of a NodePort/);
  });

  it("names an open tenant again when an order brings in other data, but not at an upgrade", () => {
    const open = { backup: restore.backup, tenants: { hbase: { auth: "open" } } };
    assert.match(wordsFor(open, { ...open, ...restore }), /OPENING by `tenants.hbase.auth`/);
    const [old, next] = change(specOf(open), specOf(open));
    assert.deepEqual(
      effects(migrate({ ...old, logins: { hbase: { ...old.logins!.hbase!, mayOpen: undefined } } }), next),
      [],
    );
  });

  const [plain, upgraded] = [specOf({}), specOf({ image })];

  it("names a restart that a transform causes, and none that it undoes", () => {
    const [old, next, update] = change(plain, plain);
    const template = memberTemplate(plain);
    template.spec!.containers.push({ name: "sidecar" });
    assert.deepEqual(effects(old, next, { ...update, to: summarize(template) }), [
      `${rolls("the pod template")} outside the config, as by a transform`,
    ]);
    assert.deepEqual(effects(old, stateOf(upgraded), update), []);
  });

  it("names the restarts that a red update has left, whether it is tried again or reverted", () => {
    const words = ["rolling restart of the members that differ from the new spec, because `image` changed"];
    assert.deepEqual(effects(stateOf(plain), stateOf(upgraded)), words);
    assert.deepEqual(effects(...change(upgraded, plain, stateOf(plain))), words);
  });

  it("names the rest of a paused roll", () => {
    const paused = stateOf(upgraded, { canary: 1, paused: { behind: [0, 1], keys: ["image"] } });
    assert.deepEqual(effects(paused, stateOf(upgraded)), [
      "a paused rollout goes on: restart of 2 members, because `image` changed",
    ]);
  });

  it("names a lockout by a password of one's own", () => {
    const old = stateOf(specOf({ tenants: { hdfs: {} } }));
    const withPasswords = (...passwords: string[]) => ({
      ...old,
      logins: { hdfs: { ...old.logins!.hdfs!, passwords } },
    });
    assert.match(effects(old, withPasswords("own", "")).join(), /^LOCKOUT by `tenantPasswords.hdfs`/);
    assert.deepEqual(effects(old, withPasswords("own", "v1")), ["tenant hdfs's access changes"]);
  });

  it("warns of a jute.maxbuffer that is lowered or removed, and not of one that is raised", () => {
    const large = specOf({ settings: { "jute.maxbuffer": "0x9fffff" } });
    assert.match(risks(...change(large, plain)).join(), /^settings.jute.maxbuffer: falls from 10485759 to 1048575/);
    assert.deepEqual(risks(...change(plain, large)), []);
  });
});
