import assert from "node:assert/strict";
import { imageWarning } from "../../../components/pulumi-program/spec/advisories";
import { specOf } from "../../support/spec";

/** What was typed, and what Pulumi passes on if that has no quotes. */
const UNQUOTED: [string, unknown][] = [
  ["2026-01-02", "2026-01-02 00:00:00 +0000 UTC"],
  ["2026-1-2", "2026-01-02 00:00:00 +0000 UTC"],
  ["2026-01-02T03:04:05Z", "2026-01-02 03:04:05 +0000 UTC"],
  ["2026-01-02 03:04:05", "2026-01-02 03:04:05 +0000 UTC"],
  ["2026-01-02t03:04:05.500+00:00", "2026-01-02 03:04:05.5 +0000 +0000"],
  ["2026-01-02T03:04:05+01:00", "2026-01-02 03:04:05 +0100 CET"],
  ["2026-01-02T03:04:05-08:00", "2026-01-02 03:04:05 -0800 -0800"],
  ["007", 7],
  ["010", 8],
  ["09", 9],
  ["0x1F", 31],
  ["1_000", 1000],
  ["1e3", 1000],
  ["2.0", 2],
  ["True", true],
];

const triggers = (value: unknown) =>
  specOf({ rollout: { restartedAt: value, reconciledAt: value }, recovery: { fromMember: { id: value, member: 0 } } });

describe("a value that starts something when it changes", () => {
  for (const [typed, passed] of UNQUOTED) {
    it(`is the same for ${typed} with quotes as without`, () => assert.deepEqual(triggers(typed), triggers(passed)));
  }

  it("stays apart from every other", () => {
    const values = [
      "2026-01-02",
      "2026-01-02T00:00:01Z",
      "2026-01-02T00:00:00+01:00",
      "1.1",
      "1.10",
      "a_1",
      "a1",
      "1e99",
      "12345678901234567890",
      "12345678901234567891",
    ];
    assert.equal(new Set(values.map((value) => triggers(value).rollout.restartedAt)).size, values.length);
  });
});

describe("a date in other text", () => {
  it("reaches the pods as it was typed, with quotes or without", () => {
    const podLabels = { unquoted: "2026-01-02 00:00:00 +0000 UTC", quoted: "2026-01-02" };
    assert.deepEqual(Object.values(specOf({ podLabels }).podLabels), ["2026-01-02", "2026-01-02"]);
    const podAnnotations = { expires: "2026-01-02T00:00:00Z" };
    assert.deepEqual(specOf({ podAnnotations }).podAnnotations, podAnnotations);
  });
});

describe("an image's tag", () => {
  it("gets a warning that names the fixed release, if it has known flaws", () => {
    assert.match(imageWarning("zookeeper:3.9.5")!, /Use 3\.9\.6/);
    assert.match(imageWarning("mirror.example.com:5000/zookeeper:3.8.6-jre-17")!, /Use 3\.8\.7/);
    assert.match(imageWarning("zookeeper:3.7.2")!, /no security fixes/);
  });

  it("gets none by default, nor if it is fixed, follows the fixes or says nothing", () => {
    const tags = ["3.9.6", "3.9.10", "3.8.7", "3.9", "3.10.0", "latest"].map((tag) => `zookeeper:${tag}`);
    assert.deepEqual([specOf({}).image, "zookeeper", ...tags].filter(imageWarning), []);
  });
});
