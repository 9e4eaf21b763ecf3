// Every kind of order, in one update with every key of the config: through the schema, preview's rules and the simulation.
import assert from "node:assert/strict";
import fc from "fast-check";
import { z } from "zod";
import { changeProblems, fixedFieldProblems } from "../../components/pulumi-program/preview/change";
import { parse } from "../../components/pulumi-program/spec/parse";
import { schema, type Spec } from "../../components/pulumi-program/spec/schema";
import { recovery } from "../../components/pulumi-program/spec/schema-orders";
import { isMap } from "../../components/pulumi-program/spec/values";
import { stateOf } from "../support/preview";
import { SAMPLES } from "../support/samples";
import { SEED, specOf } from "../support/spec";
import { OldEnsemble } from "./steward/simulation/old-ensemble";
import { RULES } from "./steward/simulation/search";
import { SpecFile } from "./steward/simulation/spec-file";
import { FOUNDINGS, hasOrder, TIMEOUT_SECONDS } from "./steward/simulation/stack-file";
import { Story } from "./steward/simulation/story";

const keysOf = (section: z.ZodType) => {
  const json = z.toJSONSchema(section, { unrepresentable: "any" });
  return Object.keys(json.properties ?? json.$defs![json.$ref!.split("/").at(-1)!]!.properties!);
};

/** It suits the simulation's hand-written ensemble, which only `adopt` finds. */
const BASE = {
  ...{
    name: "zk",
    namespace: "ns",
    external: { enabled: false },
    allowAnonymous: true,
    backup: { beforeUpdates: false },
  },
  ...{ storage: { size: "1Gi" }, rollout: { timeoutSeconds: TIMEOUT_SECONDS, minReadySeconds: 0 } },
};

const SURVIVOR = 2;
const ORDERS: Record<string, object> = {
  replaceDisk: { member: 1 },
  restore: { backup: "latest" },
  fromMember: { member: SURVIVOR },
  fromEnsemble: { servers: { 1: "old:2888:3888" } },
  adopt: { statefulSet: "zk" },
  undo: { path: "/app", to: "0x1" },
};
const order = (kind: string, id = "paired") => ({ [kind]: { id, ...ORDERS[kind] } });

const VALUES: Record<string, unknown[]> = {
  ...SAMPLES,
  ...{ name: ["other"], namespace: ["other"], serviceName: ["other"], clusterDomain: ["other.local"] },
  createNamespace: [false],
  zones: [["a", "b", "c"]],
  storage: [...SAMPLES.storage, { size: "2Gi" }, { storageClassName: "other" }],
  backup: [{ beforeUpdates: true }, { remote: { url: "s3://bucket/prefix" } }, undefined],
  repair: [{ enabled: false }, { replaceLostDisksAfterMinutes: 1 }],
  recovery: Object.keys(ORDERS).map((kind) => order(kind, "second")),
};

/** What a key cannot be set without. */
const NEEDS: Record<string, object> = {
  zones: { storage: { ...BASE.storage, provisioner: "ebs.csi.aws.com" } },
  acceptPreviousLogin: { loginVersion: 2 },
};

function merged(config: Record<string, unknown>, key: string, value: unknown) {
  const old = config[key];
  return { ...config, [key]: isMap(old) && isMap(value) ? { ...old, ...value } : value };
}

function isRefusedInPreview(from: Spec, to: Spec) {
  const fixed = (spec: Spec) => ({ ...spec, reclaimPolicy: spec.storage.reclaimPolicy });
  return [...fixedFieldProblems(fixed(from), fixed(to)), ...changeProblems(stateOf(from), stateOf(to))].length > 0;
}

/** What Kubernetes may do to any update, and what a second try must get over. */
const TROUBLES = fc.sample(
  fc.record({
    faults: fc.array(
      fc.record({ at: fc.nat(40), kind: fc.constantFrom("delete pod", "drain", "lag"), ordinal: fc.nat(8) }),
      { maxLength: 2 },
    ),
    killedAt: fc.option(fc.nat(60), { nil: undefined, freq: 2 }),
  }),
  { seed: SEED, numRuns: 101 },
);

/** Counts the updates of one test, so that a test meets the same troubles when it runs alone. */
let updates = 0;

/** Runs the update from one spec to the other, or from the hand-written ensemble. The story asserts each promise. */
function simulate(kind: string, from: Spec | undefined, to: Spec) {
  const file = new SpecFile();
  const story = new Story(RULES, file);
  const { cluster } = story;
  if (from) {
    file.write(from);
    assert.equal(story.update(), undefined);
    cluster.backup = cluster.servers.acknowledged;
  } else cluster.old = new OldEnsemble(cluster, { replicas: 3, isChart: false });
  const isRebuilt = kind === "fromMember" && cluster.servers.voters.includes(SURVIVOR);
  for (const ordinal of isRebuilt ? cluster.servers.voters.filter((voter) => voter !== SURVIVOR) : []) {
    cluster.stopServer(ordinal);
    cluster.claims[ordinal]!.data = { epoch: 0 };
  }
  const [claims, logged] = [cluster.claims.map((claim) => claim?.uid), story.log.length];
  file.write(to);
  const message = story.update(TROUBLES[updates++ % TROUBLES.length]) && story.update();
  const steps = story.log.slice(logged).join("\n");
  if (message) {
    assert.match(steps.split("\n").at(-1)!, /"topic":"(a-change-is-refused|an-adoption-is-refused)"/, steps);
    assert.doesNotMatch(steps, /"do":"(restart|stop|setVoters|deleteClaim|orphanPods)"/, "it was refused too late");
    assert.deepEqual(
      cluster.claims.slice(0, claims.length).map((claim) => claim?.uid),
      claims,
    );
    return `refused by the steward: ${message}`;
  }
  file.write({ ...to, rollout: { ...to.rollout, canary: undefined } });
  assert.equal(story.update(), undefined);
  story.assertMeetsGoal();
  const { replaceDisk, restore, undo } = to.recovery;
  assert.ok((replaceDisk?.member ?? 0) < to.replicas, "an order for no member counted as run");
  assert.ok(!restore || to.backup, "a restore ran with no backups");
  assert.ok(!undo || !hasOrder(file.goal, ...FOUNDINGS), "an undo ran on data that another order had replaced");
  return "carried out";
}

function outcomeOf(kind: string, before: object | undefined, after: object) {
  const [from, to] = [before && specOf(before), parse(after).spec];
  if (!to) return "refused by the schema";
  return from && isRefusedInPreview(from, to) ? "refused in preview" : simulate(kind, from, to);
}

describe("each kind of order, beside each key of the config", () => {
  beforeEach(() => (updates = 0));

  it("has a sample of every order and every key in the schema", () => {
    assert.deepEqual(Object.keys(ORDERS).sort(), keysOf(recovery).sort());
    assert.deepEqual(Object.keys(VALUES).sort(), keysOf(schema).sort());
  });

  for (const kind of Object.keys(ORDERS)) {
    it(`is refused, or keeps every promise: ${kind}`, () => {
      const ordered = (config: Record<string, unknown>) => merged(config, "recovery", order(kind));
      const start = kind === "adopt" ? undefined : BASE;
      assert.equal(outcomeOf(kind, start, ordered(BASE)), "carried out");
      for (const [key, value] of Object.entries(VALUES).flatMap(([key, all]) =>
        all.map((one) => [key, one] as const),
      )) {
        const base: Record<string, unknown> = { ...BASE, ...NEEDS[key] };
        const changed = merged(base, key, value);
        const ways = [{ way: "set", before: start && base, after: ordered(changed) }];
        if (start && key !== "recovery") ways.push({ way: "removed", before: changed, after: ordered(base) });
        for (const { way, before, after } of ways) {
          try {
            outcomeOf(kind, before, after);
          } catch (error) {
            const pair = `${key}: ${JSON.stringify(value)} is ${way}`;
            throw new Error(`${pair}. ${(error as Error).message.slice(-2000)}`, { cause: error });
          }
        }
      }
    });
  }
});
