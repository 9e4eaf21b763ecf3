// `recovery.adopt` takes over the ensemble that another StatefulSet runs. adopt/policy.ts has its steps.
import { ACCESS_UNDECIDED } from "../common/contract/logins";
import { adoptionName, peerSecretName } from "../common/contract/names";
import type { Order } from "../common/contract/orders";
import { allow, allowExec, memberPodNames } from "../common/contract/rights";
import { when } from "../common/values/problems";
import { takeOverEnsemble } from "./adopt/policy";
import type { OrderKind } from "./kind";

export interface Config {
  readonly statefulSet: string;
}

export const adopt: OrderKind<Config, Order & Config> = {
  description: "Takes over the ensemble that a StatefulSet runs in this namespace, one member at a time.",
  keys: (v) => ({ statefulSet: v.dnsLabel.describe("Its name, which `name` must be too.") }),
  fields: ({ statefulSet }) => ({ statefulSet }),
  summary: ({ statefulSet }) => `StatefulSet ${statefulSet}`,

  configProblems: ({ statefulSet }, { name }) => [
    when(
      statefulSet !== name,
      "recovery.adopt.statefulSet",
      `${statefulSet} differs from name. Clients dial the pods by the StatefulSet's name, so the two must be the same. Set name: ${statefulSet}.`,
      "name",
    ),
  ],
  problems: () => [],
  // The old members cannot take part in any of these.
  conflictingKeys: ({ tls, networkPolicy, rollout }) =>
    Object.entries({ tls, networkPolicy: networkPolicy.enabled, "rollout.canary": rollout.canary !== undefined })
      .filter(([, isSet]) => isSet)
      .map(([key]) => key),
  previewProblems: ({ statefulSet }, { isNewStack, isAccessUndecided }) => [
    isNewStack && isAccessUndecided && ACCESS_UNDECIDED,
    when(!isNewStack, "recovery.adopt", `${statefulSet} already belongs to this stack. Remove recovery.adopt.`),
  ],

  effects: ({ statefulSet }) => [
    `the StatefulSet ${statefulSet} and its Services are TAKEN OVER by \`recovery.adopt\`, if they pass its checks: a rolling restart, and two more to make the members log in to each other`,
  ],
  takesBackupFirst: false,
  bringsZnodes: true,
  backupToRead: () => undefined,
  replacedDisks: undefined,

  helperTemplate: () => undefined,
  rights: (ensemble) => [
    allow("pods", ["get"], memberPodNames(ensemble)),
    allow("pods", ["create"]),
    allowExec(memberPodNames(ensemble)),
    allow("statefulsets", ["delete"], [ensemble.name], "apps"),
    // The old ensemble's Services and budgets may have any name.
    allow("services", ["patch"]),
    allow("poddisruptionbudgets", ["list", "delete"], undefined, "policy"),
    allow("networkpolicies", ["list"], undefined, "networking.k8s.io"),
    allow("configmaps", ["get"], [adoptionName(ensemble)]),
    allow("secrets", ["get"], [peerSecretName(ensemble)]),
  ],
  founding: undefined,
  helper: undefined,
  rules: { alone: takeOverEnsemble },
  warnings: undefined,
};
