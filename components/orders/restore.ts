// `recovery.restore` replaces all data with a backup. A pod loads the backup, and plan/replace-data.ts does the rest.
import type { Order } from "../common/contract/orders";
import { when } from "../common/values/problems";
import { type OrderKind, outageOf, rightToMeasureRoom } from "./kind";

export interface Config {
  readonly backup: string;
  readonly from?: string;
}

export const restore: OrderKind<Config, Order & Config> = {
  description: "Replaces all data with a backup. The members' data is set aside on their disks.",
  keys: (v) => ({
    backup: v
      .text(/^\w[-\w.]*$/, "is not a backup's name. Use a listed name, or latest.")
      .describe("A backup's name, or `latest`."),
    from: v.bucketUrl
      .optional()
      .describe(
        "Another ensemble's `backup.remote.url`, to clone it. It is only read, with this one's endpoint and key.",
      ),
  }),
  fields: ({ backup, from }) => ({ backup, from }),
  summary: ({ backup, from }) => `backup ${backup}${from ? ` from ${from}` : ""}`,

  configProblems: ({ from }, { backup }) => [
    when(
      from && from.split(":")[0] !== backup?.remote?.url.split(":")[0],
      "recovery.restore.from",
      `${from} is read with the endpoint and key of backup.remote. Set that to a prefix in the same kind of store.`,
      "backup",
    ),
  ],
  problems: ({ backup }, { hasBackups }) => [
    when(!hasBackups, "recovery.restore", `${backup} cannot be read, because backups are off. Set the backup section.`),
  ],
  conflictingKeys: () => [],
  previewProblems: () => [],

  effects: ({ backup, from }, update) => [
    `ALL DATA IS REPLACED by the backup "${backup}"${from ? ` of ${from}` : ""}, and later writes are set aside${outageOf(update)}`,
  ],
  takesBackupFirst: true,
  bringsZnodes: true,
  backupToRead: ({ backup, from }) => ({ name: backup, from }),
  replacedDisks: undefined,

  helperTemplate: () => ({ script: "restore.sh", readsBackup: true }),
  rights: (ensemble) => [rightToMeasureRoom(ensemble)],
  founding: {
    from: "pod",
    args: ({ backup, from }) => (from ? [backup, from] : [backup]),
    starting: ({ backup }) => `Checking and loading the backup ${backup}`,
    waitingFor: "the backup to load, and its sessions to expire",
    needsConfig: false,
  },
  helper: undefined,
  rules: {},
  warnings: undefined,
};
