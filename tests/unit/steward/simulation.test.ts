import assert from "node:assert/strict";
import fc from "fast-check";
import type { Goal } from "../../../components/common/contract/goal";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import type { Observation } from "../../../components/in-cluster/steward/plan/observation";
import { kindOf } from "../../../components/orders/table";
import { withoutPins } from "./simulation/backups";
import { lasting, type Script, script } from "./simulation/script";
import { misreading, RULES, shortestFailure } from "./simulation/search";
import { FOUNDINGS, hasOrder } from "./simulation/stack-file";
import { type Rules, Story } from "./simulation/story";

/** As if this Job had tried every member, so that it heals none. */
function withTries(seen: Observation): Observation {
  const run = seen.record.holder?.job ?? "";
  const tried = { run, update: run, ailment: "damaged", at: 0, isMended: true } as const;
  const repairs = seen.members.map(({ ordinal }) => ({ ...tried, member: ordinal }));
  return { ...seen, record: { ...seen.record, repairs } };
}

/** As if every member had run the newest template, so that there is nothing to go back to. */
const withoutGoodTemplate = (seen: Observation): Observation => ({
  ...seen,
  record: seen.members.some(({ cause }) => cause)
    ? { ...seen.record, currentRevision: seen.statefulSet?.revision }
    : seen.record,
});

const summariesIn = ({ orders }: Goal) =>
  Object.fromEntries(orders.map((order) => [order.key, kindOf(order).summary(order)]));

describe("the steward, against a simulated ensemble", () => {
  it("keeps its promises through any mix of changes and faults, and converges once the faults stop", () => {
    const taken = new Set<string>();
    const failure = shortestFailure({
      ...RULES,
      policy(observation, goal) {
        const step = nextStep(observation, goal);
        taken.add(step.do === "startHelper" ? step.helper : step.do);
        return step;
      },
    });
    assert.ok(!failure, failure);
    assert.equal(taken.size, 22, `only these kinds of step were taken: ${[...taken].join()}`);
  });

  // A bug that few stories meet is given stories of its own, so that catching it does not depend on the seed.
  const planted: [string, RegExp, Rules["policy"], { rules?: Partial<Rules>; scripts?: fc.Arbitrary<Script> }?][] = [
    [
      "adding two voters at once",
      /one at a time/,
      (seen, goal) => {
        const step = nextStep(seen, goal);
        const synced = seen.members.filter((member) => member.synced).map(({ ordinal }) => ordinal);
        const isJoin = step.do === "setVoters" && step.voters.length > (seen.leader?.voters.length ?? 0);
        return isJoin ? { ...step, voters: [...new Set([...step.voters, ...synced])].sort() } : step;
      },
    ],
    [
      "going on beside a StatefulSet that is being deleted",
      /StatefulSet that was being deleted/,
      (seen, goal) => nextStep(seen.statefulSet?.terminating ? { ...seen, statefulSet: undefined } : seen, goal),
    ],
    ["leaving a leaver's Service open", /leaver kept its address/, misreading(() => ({ service: undefined }))],
    [
      "leaving a Service closed when a resize is taken back",
      /voter's Service was closed/,
      misreading(({ service }) => (service === "closed" ? { service: undefined, addressable: true } : {})),
    ],
    [
      "taking any follower for a synced one",
      /not synced got a vote|no synced majority/,
      misreading(({ role, differs }) => (role === "follower" && !differs ? { synced: true, addressable: true } : {})),
    ],
    [
      "trusting a member that differs",
      /did not hold its data/,
      misreading(({ differs }) => (differs ? { synced: true, differs: false, cause: undefined } : {})),
    ],
    [
      "founding before the old members have stopped",
      /older member still ran/,
      (seen, goal) =>
        nextStep(seen.record.founding ? { ...seen, record: { ...seen.record, podsToRestart: [] } } : seen, goal),
    ],
    [
      "stopping members before it knows that there is room",
      /could not be carried out/,
      misreading(() => ({ freeBytes: undefined })),
    ],
    [
      "taking a vote from a member that the budget still counts",
      /let a drain take the quorum|successor that might be late/,
      (seen, goal) => {
        const step = nextStep(seen, goal);
        const givesUpVote = "member" in step && step.why?.endsWith("gives up its vote");
        return givesUpVote
          ? { do: "setVoters", voters: seen.leader!.voters.filter((voter) => voter !== step.member), why: "" }
          : step;
      },
    ],
    [
      "taking a slow election for a lost quorum",
      /while waiting could help/,
      (seen, goal) =>
        (seen.quietSeconds > 12
          ? misreading(({ lastZxid, ordinal }) => (lastZxid && ordinal > 0 ? { lastZxid: "blank" } : {}))
          : nextStep)(seen, goal),
    ],
    [
      "counting on the end of a green update to disown the claims",
      /destroy under Retain deleted a disk/,
      nextStep,
      { rules: { recordOrphans: false } },
    ],
    [
      "letting voters' pods go because an order is pending",
      /voter's pod was removed/,
      (seen, goal) =>
        goal.phase === "prepare" && hasOrder(goal, ...FOUNDINGS) && seen.leader
          ? { do: "finish" }
          : nextStep(seen, goal),
    ],
    ["letting a safety copy push out an undo's backup", /safety copy deleted the backup that undo/, withoutPins],
    ["letting the schedule push out a restore's backup", /schedule deleted the backup that restore/, withoutPins],
    ["going on after a halt", /halted steward began/, (seen, goal) => nextStep({ ...seen, isHalted: false }, goal)],
    [
      "halting in the middle of a step",
      /halt left a member out/,
      (seen, goal) =>
        seen.isHalted ? { do: "fail", topic: "an-update-is-halted", message: "" } : nextStep(seen, goal),
      {
        scripts: fc.tuple(fc.nat(60), fc.nat()).map(([haltedAt, pace]) => ({
          rounds: [{ updates: [{}] }, { updates: [{ template: "good", haltedAt }] }],
          pace,
        })),
      },
    ],
    [
      "taking a file system that is about to grow for one that needs a restart",
      /would have grown in use/,
      misreading(({ growth }) => (growth?.awaitsMountSeconds ? { growth: { awaitsMountSeconds: Infinity } } : {})),
    ],
    [
      "restarting again and again for a disk that must be detached",
      /twice for one growth/,
      misreading(({ growth }) => (growth?.needsDetach ? { growth: { awaitsMountSeconds: Infinity } } : {})),
    ],
    [
      "restarting a pod whose volume is being made",
      /volume was being made/,
      misreading(({ claim }) => ({ claim: claim && { ...claim, hasSelectedNode: false } })),
    ],
    [
      "waiting for a sidecar that only a restart mends",
      /did not converge/,
      misreading(({ pod }) => ({ pod: pod && { ...pod, sidecarIsDown: false } })),
    ],
    [
      "comparing the followers with the leader alone",
      /set aside while no majority held all of it|repair acted while the others/,
      nextStep,
      {
        rules: {
          membersThatDiffer(samples, voters) {
            const count = (side?: boolean) =>
              samples.filter(({ ordinal, likeLeader }) => voters.includes(ordinal) && likeLeader === side).length;
            return samples.flatMap(({ ordinal, likeLeader }) =>
              count(likeLeader) <= count(!likeLeader) ? ordinal : [],
            );
          },
        },
      },
    ],
    [
      "ending an update red on a member that a repair could mend",
      /update gave up on a member that a repair could mend/,
      (seen, goal) => nextStep(goal.run ? seen : withTries(seen), goal),
    ],
    [
      "keeping the repair from every member after a red update",
      /repair held back from a member that has nothing to do with/,
      (seen, goal) => nextStep(goal.run ? { ...seen, record: { ...seen.record, repair: undefined } } : seen, goal),
    ],
    [
      "waiting for members that are damaged, when they are the majority",
      /did not name the survivor/,
      misreading(({ pod }, { leader }) => (leader ? {} : { pod: pod && { ...pod, cannotLoad: false } })),
    ],
    [
      "writing back the ACLs of the moment in an undo",
      /brought back a retired login/,
      nextStep,
      { rules: { handOverFor: () => (_, acl) => acl } },
    ],
    [
      "repairing while an update stands unfinished",
      /stood unfinished|template that does not start/,
      (seen, goal) => nextStep(goal.run ? { ...seen, record: { ...seen.record, green: goal.update } } : seen, goal),
    ],
    [
      "repairing with the others behind",
      /repair acted while the others/,
      (seen, goal) =>
        (goal.run ? misreading(({ ordinal }) => (ordinal === 4 ? {} : { synced: true, differs: false })) : nextStep)(
          seen,
          goal,
        ),
      {
        scripts: fc.nat().map((pace) => ({
          rounds: [
            {
              updates: [{ replicas: 5 }],
              unattended: { ailments: [["differs", 4]], faults: [...lasting("lag", 1), ...lasting("lag", 2)] },
            },
          ],
          pace,
        })),
      },
    ],
    [
      "replacing a lost volume at once",
      /deleted a disk too soon/,
      (seen, goal) => nextStep(seen, { ...goal, repair: { clearSetAside: true, replaceLostDisksAfterMinutes: 0 } }),
    ],
    [
      "leaving a template that does not start",
      /was left in place/,
      (seen, goal) => nextStep(seen.statefulSet?.rollback ? seen : withoutGoodTemplate(seen), goal),
    ],
    [
      "forgetting a rollback at the next update",
      /green without its pod template/,
      (seen, goal) => {
        const isAnothers = seen.statefulSet?.rollback && seen.statefulSet.rollback.job !== seen.record.holder?.job;
        return nextStep(
          isAnothers ? { ...seen, statefulSet: { ...seen.statefulSet, rollback: undefined } } : seen,
          goal,
        );
      },
    ],
    [
      "overlooking a damaged disk",
      /repairs did not mend/,
      misreading(({ pod }) => ({ pod: pod && { ...pod, cannotLoad: false } })),
    ],
    [
      "knowing an order by its id alone",
      /skipped in silence/,
      (seen, goal) => nextStep({ ...seen, record: { ...seen.record, orders: summariesIn(goal) } }, goal),
    ],
  ];

  it("stops an undo that a restore takes the place of, and is caught if it does not", () => {
    const live = (policy: Rules["policy"]) => {
      for (let killedAt = 0; killedAt < 20; killedAt++) {
        const updates = [{ undo: "0x1", killedAt }, { founding: "restore" }] as const;
        new Story({ ...RULES, policy }).live({ rounds: [{ updates: [{}] }, { updates: [...updates] }], pace: 1 });
      }
    };
    live(nextStep);
    const blind: Rules["policy"] = (seen, goal) =>
      nextStep(hasOrder(goal, "undo") ? seen : { ...seen, helpers: { ...seen.helpers, undo: undefined } }, goal);
    assert.throws(() => live(blind), /an undo wrote into data/);
  });

  for (const [bug, verdict, policy, { rules, scripts = script } = {}] of planted) {
    it(`is caught ${bug}`, () => {
      assert.ok(
        shortestFailure({ ...RULES, policy, ...rules }, verdict, true, scripts),
        `no story ended in ${verdict}`,
      );
    });
  }
});
