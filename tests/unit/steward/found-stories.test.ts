// Stories that other seeds than CI's have drawn, and in which the steward broke a promise or never reached a green update.
import assert from "node:assert/strict";
import type { Fault, Script } from "./simulation/script";
import { RULES } from "./simulation/search";
import { Story } from "./simulation/story";

const fault = (at: number, kind: Fault["kind"], ordinal: number): Fault => ({ at, kind, ordinal });

const STORIES: Record<string, Script> = {
  "a member that is to get a new disk restarts while another's claim is being deleted": {
    rounds: [
      { updates: [{}], unattended: {} },
      {
        updates: [
          {
            flipBackupsBeforeUpdates: true,
            replaceDisk: [0],
            faults: [
              fault(28, "slow election", 0),
              fault(26, "delete claim", 8),
              fault(54, "freeze", 0),
              fault(61, "delete pod", 8),
            ],
            nights: [
              { ailments: [["lost", 2]], killedAt: 0, blurred: true },
              { killedAt: 38, blurred: true },
            ],
          },
        ],
      },
    ],
    pace: 2127229472,
  },
  "the members that stay differ, and the one that could break the tie has a full disk": {
    rounds: [
      { updates: [{}] },
      {
        updates: [
          { holes: [1], killedAt: 0 },
          { replicas: 4, replaceDisk: [7, 0], faults: [fault(2, "full disk", 0)] },
        ],
      },
    ],
    pace: 1211863202,
  },
  "two disks are full, cannot grow in use, and only one is being replaced": {
    rounds: [
      {
        updates: [
          { faults: [fault(2, "full disk", 0)] },
          { faults: [fault(5, "full disk", 1)] },
          { replicas: 3, replaceDisk: [0] },
        ],
      },
    ],
    driver: "only detached",
    pace: 114973556,
    upgrades: { replicas: 5 },
  },
  "a new member's claim is deleted just before an adoption stops the last old member": {
    rounds: [
      { updates: [{ faults: [fault(42, "delete claim", 0), fault(44, "delete pod", 0)] }, {}] },
      { updates: [{}] },
    ],
    pace: 1682692399,
    adopts: { replicas: 3, isChart: true },
  },
  "a member crashes on a bad template, and its disk cannot be replaced as ordered": {
    rounds: [
      { updates: [{}] },
      {
        updates: [{ holes: [0], faults: [fault(2, "full disk", 1)] }, { template: "bad", replaceDisk: [1, 0] }, {}],
      },
    ],
    driver: "in use",
    pace: 1798375038,
  },
  "one voter has failed for good, and another's slow volume will bring the quorum back": {
    rounds: [
      {
        updates: [
          { flipBackupsBeforeUpdates: true, undo: "0x1" },
          { blurred: true },
          {
            growDisks: true,
            replaceDisk: [0],
            faults: [fault(20, "full disk", 5), fault(2, "slow volume", 0), fault(21, "delete claim", 5)],
            blurred: true,
          },
        ],
      },
    ],
    driver: "at a mount",
    pace: 911922158,
    upgrades: { replicas: 3 },
  },
  "a repair runs out of patience with a member that is frozen, and then waits for its volume": {
    rounds: [
      { updates: [{ replicas: 3 }] },
      { updates: [{ nights: [{ faults: [fault(14, "slow volume", 1), fault(2, "freeze", 1)] }] }] },
    ],
    pace: 1114845455,
    adopts: { replicas: 3, isChart: false },
  },
};

describe("a user who follows the steward's advice gets a green update", () => {
  for (const [title, script] of Object.entries(STORIES))
    it(`when ${title}`, () => assert.doesNotThrow(() => new Story(RULES).live(script)));
});
