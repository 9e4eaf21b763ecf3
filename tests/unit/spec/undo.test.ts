import assert from "node:assert/strict";
import { changeProblems } from "../../../components/pulumi-program/preview/change";
import { effects } from "../../../components/pulumi-program/preview/effects";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { change, stateOf } from "../../support/preview";
import { specOf } from "../../support/spec";

const order = (fields: object, others = {}) => ({
  tenants: { yarn: {} },
  recovery: { undo: { id: 1, path: "/yarn/rmstore", to: "0x1", ...fields }, ...others },
});

describe("recovery.undo", () => {
  it("reads a moment however it is typed, or passed on by Pulumi", () => {
    const spellings = {
      "2026-01-02T03:04:05.000Z": [
        ...["2026-01-02T03:04:05Z", "2026-01-02 03:04:05 +0000 GMT", "2026-01-02 04:04:05 +0100 CET"],
        ...[" 2026-01-02t04:04:05+01:00", "2026-01-01 19:04:05 -0800 -0800", "2026-01-02 03:04:05 UTC"],
      ],
      "0x3bf2a1100000a36": ["0x3BF2A1100000A36", `${0x3bf2a1100000a36n}`],
      "20260102T060000Z": ["20260102T060000Z"],
    };
    for (const [meant, all] of Object.entries(spellings))
      for (const to of all) assert.equal(specOf(order({ to })).recovery.undo?.to, meant, to);
  });

  it("refuses the root, ZooKeeper's own subtree, and a moment that is not certain", () => {
    const cases: [object, RegExp][] = [
      [{ path: "/" }, /^path: \/ holds every tenant's data/],
      [{ path: "/zookeeper/" }, /^path: \/zookeeper belongs to ZooKeeper/],
      [{ path: "yarn/rmstore" }, /is not a znode's path/],
      [{ path: "/yarn/../zookeeper" }, /is not a znode's path/],
      [{ tenant: "yarn" }, /Set either path or tenant/],
      [{ path: undefined }, /^path: is missing/],
      [{ path: undefined, tenant: "yran" }, /^tenant: yran is not a tenant. Use one of: yarn/],
      ...["2026-01-02T03:04:05", "2026-01-02", "2026-02-30T03:04:05Z", "03:04"].map((to): [object, RegExp] => [
        { to },
        /^to: .* is not a time with its zone/,
      ]),
      [{ to: Number(0x3bf2a1100000a36n) }, /has lost digits. Put the zxid in quotes/],
      [{ to: "latest" }, /Use its name/],
      [{ to: "$(x)" }, /is not a time, a zxid or a backup's name/],
    ];
    for (const [fields, message] of cases) {
      const problems = (parse(order(fields)).problems ?? []).map(
        ({ key, message }) => `${key.split(".").at(-1)}: ${message}`,
      );
      assert.equal(problems.length, 1, JSON.stringify([fields, problems]));
      assert.match(problems[0]!, message);
    }
  });

  it("refuses a new order whose unquoted time may have had no zone, and keeps one that has run", () => {
    const [unquoted, quoted] = ["2026-01-02 03:04:05 +0000 UTC", "2026-01-02T03:04:05Z"].map((to) =>
      stateOf(specOf(order({ to }))),
    );
    const problems = changeProblems(stateOf(specOf({})), unquoted!);
    assert.deepEqual(
      problems.map(({ key }) => key),
      ["recovery.undo.to"],
    );
    assert.match(problems[0]!.message, /its zone cannot be told.* Write "2026-01-02T03:04:05Z" in quotes if it is UTC/);
    // The last release stored it as it does the quoted one.
    assert.deepEqual([changeProblems(quoted, unquoted!), changeProblems(unquoted, quoted!)], [[], []]);
  });

  it("is previewed once, with what it replaces", () => {
    const [plain, ordered] = [specOf({ tenants: { yarn: {} } }), specOf(order({ path: undefined, tenant: "yarn" }))];
    assert.match(
      effects(...change(plain, ordered)).join("; "),
      /^ALL UNDER \/yarn IS REPLACED by what it held at 0x1, .* no restart$/,
    );
    assert.deepEqual(effects(...change(ordered, ordered)), []);
  });

  it("is refused in preview beside a restore, without a volume for its backup, and under an id that has run", () => {
    const refusal = (from: object, to: object) =>
      changeProblems(stateOf(specOf(from)), stateOf(specOf(to)))[0]?.message ?? "";
    assert.match(
      refusal({}, { ...order({}, { restore: { id: 1, backup: "a" } }), backup: {} }),
      /Remove one of the two requests/,
    );
    assert.match(refusal({}, order({ to: "yesterday" })), /is not a time or a zxid/);
    assert.match(refusal(order({}), order({ to: "0x2" })), /has run already/);
  });
});
