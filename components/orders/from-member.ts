// `recovery.fromMember` rebuilds an ensemble that has lost its quorum for good, from the data of one member.
//
// 1. Wait while a member that is still starting could bring the quorum back.
// 2. Refuse if a quorum serves, if raising `replicas` could complete one, or if the named member has no data.
// 3. plan/replace-data.ts then founds the ensemble again, with that member as the founder.
import { EXIT_CODES } from "../common/contract/names";
import type { Order } from "../common/contract/orders";
import { adviceOnLeftOut, ELECTION } from "../in-cluster/steward/plan/election";
import type { Member } from "../in-cluster/steward/plan/observation";
import { isUp, keepsMembersData, namesOf } from "../in-cluster/steward/plan/predicates";
import type { PlanContext } from "../in-cluster/steward/plan/rule";
import { fail, type Step } from "../in-cluster/steward/plan/step";
import { waitFor } from "../in-cluster/steward/plan/waiting";
import { type OrderKind, unlessMember } from "./kind";

export interface Config {
  readonly member: number;
}

function checkSurvivor(context: PlanContext, ordinal: number): Step | undefined {
  const { wanted, members, record, quietSeconds, goal } = context;
  const refuse = (why: string): Step => fail("a-change-is-refused", `recovery.fromMember: ${why}`);
  // Voters that are split in half over their data do not count as a quorum.
  const serving = members.filter((member) => isUp(member) && !(member.differs && member.cause));
  // A member that is still loading may yet bring the quorum back. So may one with a slow volume. But a lost volume
  // looks the same, so that gets only half of the timeout.
  const isPatient = quietSeconds < goal.timeoutSeconds / 2;
  const mayStart = ({ cause, claim }: Member): boolean =>
    !cause || Boolean(isPatient && cause.mayPass && claim?.capacity);
  const loading = members.filter(
    (member) => record.voters.includes(member.ordinal) && member.pod && member.role === "silent" && mayStart(member),
  );
  if (!context.leader && loading.length > 0) return waitFor(context, loading, "to start");
  if (!context.leader && quietSeconds < goal.timers.settleSeconds) return ELECTION;
  if (serving.length > 0)
    return refuse(`a quorum is serving (${namesOf(context, serving)}). Remove recovery.fromMember.`);
  const leftOut = adviceOnLeftOut(context);
  if (leftOut) return refuse(`${leftOut}. recovery.fromMember then runs only if no quorum forms.`);
  const { order, previous } = record.founding ?? {};
  const isFirstFounding = record.founding && (!order || (previous?.epoch === 0 && !keepsMembersData(context, order)));
  if (isFirstFounding) return refuse("the ensemble has never started. Remove recovery.fromMember.");
  const survivor = wanted[ordinal];
  if (survivor?.lastZxid === "blank" || !survivor?.claim?.capacity || survivor.claim.terminating) {
    return refuse(`member ${ordinal} has no data, or its PVC is being deleted. Name another.`);
  }
  // The named member need not be able to start in these cases. A founder that cannot reach its source keeps crashing,
  // although its own data is intact. And the user may choose one side of a tie, or a member that has lost some of its
  // data.
  const isChosen = record.founding ?? (survivor.differs || survivor.pod?.exitCode === EXIT_CODES.DATA_LOST);
  if (isChosen || !survivor.cause) return undefined;
  // If the named member will not start, fixing another member may bring the quorum back, so all causes are named.
  return waitFor(context, survivor.cause.mayPass ? [survivor] : wanted.filter(({ cause }) => cause), "to start");
}

export const fromMember: OrderKind<Config, Order & Config> = {
  description: "Rebuilds an ensemble that has lost its quorum for good. Writes which that member lacks are lost.",
  keys: (v) => ({ member: v.ordinal.describe("The ordinal of the member whose data is kept.") }),
  fields: ({ member }) => ({ member }),
  summary: ({ member }) => `member ${member}`,

  configProblems: () => [],
  problems: ({ member }, situation) => [unlessMember("recovery.fromMember.member", member, situation)],
  conflictingKeys: () => [],
  previewProblems: () => [],

  effects: ({ member }) => [`ALL DATA IS REPLACED by member ${member}'s, and writes that it lacks are lost`],
  takesBackupFirst: false,
  bringsZnodes: false,
  backupToRead: () => undefined,
  replacedDisks: undefined,

  helperTemplate: () => undefined,
  rights: () => [],
  founding: {
    from: "member",
    ordinal: ({ member }) => member,
    check: (context, { member }) => checkSurvivor(context, member),
  },
  helper: undefined,
  rules: {},
  warnings: undefined,
};
