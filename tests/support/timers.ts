// Other waits for the steward and the members, however they are deployed. The journeys run with the product's own.
import { type Timers, TIMERS, TIMERS_VARIABLE } from "../../components/common/contract/timers";
import { changePods } from "./webhook";

/** The steward looks less often, since its looks are a third of a test's CPU time. */
export const SHORT_TIMERS: Timers = {
  ...TIMERS,
  pollMs: 500,
  settleSeconds: 6,
  longElectionSeconds: 30,
  graceSeconds: 8,
};

/** As `labels`, for an ensemble that needs the product's own. */
export const OWN_TIMERS = { "example.com/own-timers": "true" };

const STEWARD = { name: TIMERS_VARIABLE, value: JSON.stringify(SHORT_TIMERS) };
/** A member's look at its disk starts some forty processes. tests/member/ has it at the product's own pace. */
const DISK_WATCH = { name: "DISK_WATCH_SECONDS", value: "8" };
/** With every core busy, the sandbox's DNS may need more than a member's usual second. */
const PATIENT_RESOLVER = { name: "RES_OPTIONS", value: "" };

export function shortenTimers() {
  const matchExpressions = [
    { key: "app.kubernetes.io/component", operator: "In", values: ["steward", "repair", "member"] },
    ...Object.keys(OWN_TIMERS).map((key) => ({ key, operator: "DoesNotExist" })),
  ];
  return changePods("timers", { objectSelector: { matchExpressions } }, ({ spec }) =>
    spec!.containers.flatMap(({ name }, index) => {
      const values = { steward: [STEWARD], zookeeper: [DISK_WATCH, PATIENT_RESOLVER] }[name] ?? [];
      return values.map((value) => ({ op: "add", path: `/spec/containers/${index}/env/-`, value }));
    }),
  );
}
