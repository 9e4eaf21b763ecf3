// What fast-check draws. Every field shrinks toward "nothing happens", so a failure becomes a short story.
import fc from "fast-check";
import { type Ailment, AILMENTS } from "../../../../components/common/contract/repair";
import type { Layout } from "./old-ensemble";
import { DRIVERS } from "./volumes";

/** Absent, but for one draw in `oneIn`. */
const sometimes = <T>(oneIn: number, value: fc.Arbitrary<T>) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: oneIn - 1, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary: value },
  );
const yes = fc.constant(true);
const ordinal = fc.nat(8);

export const FAULTS = [
  "crash",
  "delete pod",
  "drain",
  "lag",
  "freeze",
  "slow election",
  "wipe",
  "damage",
  "delete claim",
  "stuck pod",
  "slow volume",
  "new Service",
  "backups fail",
  "store down",
  "disks fill",
  "full disk",
  "lose the founder",
] as const;
const fault = fc.record({ at: fc.nat(80), kind: fc.constantFrom(...FAULTS), ordinal });
/** One fault, in every second of a minute. */
export const lasting = (kind: Fault["kind"], victim: number): Fault[] =>
  Array.from({ length: 60 }, (_, at) => ({ at, kind, ordinal: victim }));

/** One run of the repair, and what comes before and during it. */
const night = fc.record({
  ailments: fc.array(fc.tuple(fc.constantFrom(...(Object.keys(AILMENTS) as Ailment[])), ordinal), { maxLength: 2 }),
  faults: fc.array(fault, { maxLength: 2 }),
  /** The second at which it is killed, or at which an update takes over. */
  killedAt: sometimes(3, fc.nat(40)),
  blurred: sometimes(2, yes),
});

/** Any of these may share one update. */
const update = fc.record({
  replicas: sometimes(2, fc.constantFrom(3, 1, 5, 2, 3, 4, 9)),
  template: sometimes(2, fc.constantFrom("good", "good", "good", "good", "bad", "dead sidecar")),
  growDisks: sometimes(6, yes),
  flipReclaimPolicy: sometimes(4, yes),
  flipTls: sometimes(8, yes),
  flipBackupsBeforeUpdates: sometimes(5, yes),
  bucket: sometimes(5, fc.constantFrom("good", "other", "typo", "none")),
  canary: sometimes(7, fc.nat(2)),
  replaceDisk: sometimes(4, fc.uniqueArray(ordinal, { minLength: 1, maxLength: 2 })),
  founding: sometimes(4, fc.constantFrom("restore", "restore typo", "fromEnsemble", "fromEnsemble typo", "fromMember")),
  undo: sometimes(6, fc.constantFrom("0x1", "backup", "typo")),
  /** The tenant gets a new password, or a new principal. */
  login: sometimes(3, fc.constantFrom("digest", "sasl")),
  reuseIds: sometimes(5, yes),
  keepOrders: sometimes(2, yes),
  /** Before the update, each of these members loses some znodes, and no two lose the same. */
  holes: sometimes(8, fc.array(ordinal, { minLength: 1, maxLength: 2 })),
  faults: fc.array(fault, { maxLength: 6 }),
  /** The second at which the steward is killed. Its last call lands only as the next one starts. */
  killedAt: sometimes(3, fc.nat(60)),
  /** The second at which the user asks for a halt. */
  haltedAt: sometimes(5, fc.nat(60)),
  /** Whether observations come late, or lack an answer. */
  blurred: sometimes(2, yes),
  refreshes: sometimes(3, yes),
  thenDestroy: sometimes(8, yes),
  /** The repairs before it. With any, one more falls between its two Jobs. */
  nights: sometimes(3, fc.array(night, { maxLength: 3 })),
});

const round = fc.record({
  updates: fc.array(update, { minLength: 1, maxLength: 3 }),
  /** Once all is repaired. */
  then: sometimes(5, fc.constantFrom("lose the record", "lose most disks", "damage most disks")),
  /** Before that, this must be mended with no update. */
  unattended: sometimes(3, night),
});

/** `pace` seeds the order in which controllers and servers move. */
export const script = fc.record({
  rounds: fc.array(round, { minLength: 1, maxLength: 4 }),
  driver: fc.constantFrom(...DRIVERS),
  pace: fc.noShrink(fc.nat()),
});

export const layout = fc.record({ replicas: fc.constantFrom(3, 5), isChart: fc.boolean() });
/** Most mixes are refused at once, so every other story leaves the config alone until its faults are over. */
export const adoptionScript = fc.tuple(script, layout, fc.boolean()).map(([drawn, adopts, isPlain]) => {
  const [first, second] = drawn.rounds;
  const plain = first!.updates.map(({ faults, killedAt, haltedAt, blurred, template }) => ({
    faults,
    killedAt,
    haltedAt,
    blurred,
    template,
  }));
  return { ...drawn, adopts, rounds: [isPlain ? { ...first, updates: plain } : first!, ...(second ? [second] : [])] };
});

export const upgradeScript = fc
  .tuple(script, fc.constantFrom(3, 5, 1))
  .map(([drawn, replicas]) => ({ ...drawn, upgrades: { replicas }, rounds: drawn.rounds.slice(0, 1) }));

type Drawn<T> = T extends fc.Arbitrary<infer Value> ? Value : never;
export type Update = Partial<Drawn<typeof update>>;
export type Night = Partial<Drawn<typeof night>>;
export interface Script {
  readonly rounds: readonly { updates: Update[]; then?: Drawn<typeof round>["then"]; unattended?: Night }[];
  readonly driver?: Drawn<typeof script>["driver"];
  readonly pace: number;
  /** The ensemble that is there at first. */
  readonly adopts?: Layout;
  /** The ensemble that an earlier release has deployed, whose members do not log in to each other. */
  readonly upgrades?: { readonly replicas: number };
}
export type Fault = Drawn<typeof fault>;
