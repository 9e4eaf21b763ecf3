// `recovery.fromEnsemble` replaces all data with a copy of another running ensemble. A pod joins that ensemble as an
// observer to make the copy, and plan/replace-data.ts does the rest.
import type { Order } from "../common/contract/orders";
import { type OrderKind, outageOf, rightToMeasureRoom } from "./kind";

export interface Config {
  readonly servers: Readonly<Record<string, string>>;
  readonly secretName?: string;
}

export const fromEnsemble: OrderKind<Config, Order & Pick<Config, "servers">> = {
  description: "Replaces all data with a copy of another running ensemble.",
  keys: (v) => ({
    servers: v
      .map(
        v.serverId,
        v.text(
          /^([-\w.]+|\[[\da-fA-F:]+\]):\d{1,5}:\d{1,5}$/,
          "is not a peer address. Write it like zk-0.zk:2888:3888.",
        ),
      )
      .refine((servers) => Object.keys(servers).length > 0, "is empty. List the other ensemble's servers.")
      .describe("The other ensemble's `server.N` lines, as N: `host:2888:3888`."),
    secretName: v.objectName
      .optional()
      .describe("If this component runs the other ensemble: a copy of its Secret `<name>-peer-login`."),
  }),
  fields: ({ servers }) => ({ servers }),
  summary({ servers }) {
    const lines = Object.entries(servers).map((server) => server.join("="));
    return `servers ${lines.join(", ")}`;
  },

  configProblems: () => [],
  problems: () => [],
  conflictingKeys: () => [],
  previewProblems: () => [],

  effects: ({ servers }, update) => [
    `ALL DATA IS REPLACED by a copy of ${Object.values(servers).join(", ")}${outageOf(update)}`,
  ],
  takesBackupFirst: true,
  bringsZnodes: true,
  backupToRead: () => undefined,
  replacedDisks: undefined,

  helperTemplate: ({ secretName }) => ({ script: "move-in.sh", readsBackup: false, sourceLoginSecret: secretName }),
  rights: (ensemble) => [rightToMeasureRoom(ensemble)],
  founding: {
    from: "pod",
    args: ({ servers }) => Object.entries(servers).map(([id, address]) => `server.${id}=${address}`),
    starting: () => "Copying the other ensemble's data",
    waitingFor: "the copy",
    needsConfig: true,
  },
  helper: undefined,
  rules: {},
  warnings: undefined,
};
