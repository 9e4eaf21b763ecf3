// Each story is also held to every check of the simulation.
import assert from "node:assert/strict";
import { type Cause, newCause } from "../../../components/common/contract/failure";
import { nextStep } from "../../../components/in-cluster/steward/next-step";
import type { Member, Observation } from "../../../components/in-cluster/steward/plan/observation";
import type { Update } from "./simulation/script";
import { RULES } from "./simulation/search";
import { type Rules, Story } from "./simulation/story";

/** The log of each update and repair that follows a green deployment. */
function live(updates: Update[], policy: Rules["policy"] = nextStep) {
  const story = new Story({ ...RULES, policy });
  story.live({ rounds: [{ updates: [{}, ...updates] }], pace: 1 });
  return story.log
    .join("\n")
    .split(/^(?:UPDATE|REPAIR) .*/m)
    .slice(2);
}

const ROLLED_BACK = /Rolling back to the last good pod template[^]*on the last good template[^]*Every member serves/;

describe("a pod template that does not start", () => {
  const companies: Record<string, Update> = {
    "no other change": {},
    "a canary": { canary: 1 },
    "more members": { replicas: 5 },
    "fewer members": { replicas: 1 },
    "turning TLS on": { flipTls: true },
    "a new disk": { replaceDisk: [1] },
    "a restore": { founding: "restore" },
    "an undo": { undo: "0x1" },
  };
  for (const [company, update] of Object.entries(companies)) {
    it(`is rolled back, in an update with ${company}`, () => {
      const [red] = live([{ ...update, template: "bad" }]);
      assert.match(red!, ROLLED_BACK);
    });
  }

  it("is tried again by the same config, with and without a refresh", () => {
    const [, plain, refreshed] = live([{ template: "bad" }, {}, { refreshes: true }]);
    assert.match(plain!, /Trying the pod template again/);
    assert.doesNotMatch(refreshed!, /Trying the pod template again/);
    for (const log of [plain, refreshed]) assert.match(log!, ROLLED_BACK);
  });

  it("is rolled back by the repair, wherever the steward is killed", () => {
    const finishers = new Set<string>();
    for (let killedAt = 0; killedAt < 20; killedAt++) {
      const story = new Story(RULES);
      story.live({ rounds: [{ updates: [{}] }], pace: 1 });
      story.file.edit({ template: "bad" });
      story.update({ killedAt });
      const killed = story.log.length;
      story.repair();
      const { pods } = story.cluster;
      assert.ok(
        [0, 1, 2].every((ordinal) => pods[ordinal]?.server?.leader),
        story.log.slice(-12).join("\n"),
      );
      finishers.add(/"do":"(setTemplate|restart)"/.exec(story.log.slice(killed).join())?.[1] ?? "nothing");
    }
    assert.deepEqual([...finishers].sort(), ["nothing", "restart", "setTemplate"]);
  });

  it("goes back no further than the template under which the members' login has moved on", () => {
    for (let killedAt = 0; killedAt < 40; killedAt++) {
      const updates: Update[] = [{ killedAt }, { template: "bad" }, { replicas: 3 }];
      assert.doesNotThrow(() => new Story(RULES).live({ rounds: [{ updates }], pace: 1, upgrades: { replicas: 1 } }));
    }
  });

  /** Whether the steward would roll back, were its first updated member in this state. */
  function isBlamed(state: Partial<Member>, rest: Partial<Observation> = {}, changes = ["logLevel"]) {
    const verdicts: boolean[] = [];
    live([{ template: "bad" }], (seen, goal) => {
      const step = nextStep(seen, goal);
      if (step.do !== "setTemplate") return step;
      const members = seen.members.map((member) =>
        member.cause ? { ...member, ...state, pod: { ...member.pod!, ...state.pod } } : member,
      );
      const statefulSet = { ...seen.statefulSet!, changes };
      verdicts.push(nextStep({ ...seen, members, statefulSet, ...rest }, goal).do === "setTemplate");
      return step;
    });
    assert.equal(verdicts.length, 1);
    return verdicts[0];
  }
  const cause = (fault: Cause["fault"], mayPass = false) => ({ cause: newCause(fault, "fails", { mayPass }) });

  it("is not blamed for a member's node or disk", () => {
    assert.equal(isBlamed(cause("unschedulable")), false);
    assert.equal(isBlamed(cause("diskFull")), false);
    assert.equal(isBlamed(cause("volume", true), { isOverdue: true }), false);
    assert.equal(isBlamed(cause("unreachable")), false);
    assert.equal(isBlamed({ pod: { cannotLoad: true } as Member["pod"] }), false);
  });

  it("is blamed for a pod that no node suits if it asks for other nodes, and for a Secret that is missing", () => {
    assert.equal(isBlamed(cause("unschedulable"), {}, ["resources"]), true);
    assert.equal(isBlamed(cause("volume")), true);
  });

  it("gets the whole timeout for what may pass", () => {
    const slow = [cause("imagePull", true), { cause: undefined, pod: { running: true } as Member["pod"] }];
    for (const state of slow) assert.deepEqual([isBlamed(state), isBlamed(state, { isOverdue: true })], [false, true]);
  });

  it("stays while a member serves on it", () => {
    const [red] = live([{ template: "dead sidecar" }]);
    assert.match(red!, /has a container that keeps crashing/);
    assert.doesNotMatch(red!, /setTemplate/);
  });
});
