// `history --undo-to`: runs the checks and the comparison of an undo on this machine, and lists its writes in place of
// making them.
import type { Pod } from "kubernetes-types/core/v1";
import { authOfUndo, isBackupName, type UndoOrder } from "../../components/common/contract/undo";
import type { Differences, Write } from "../../components/common/undo/differences";
import type { Source } from "../../components/common/undo/sources";
import { checkedDifferences, type Reader } from "../../components/common/undo/undo";
import { plural } from "../../components/common/values/problems";
import { moment, subtree } from "../../components/pulumi-program/spec/undo";
import { withVolume } from "../backups/volume";
import { goalOf } from "../ensemble";
import type { Kubectl } from "../kubectl";
import { asAdmin, forward } from "../top/members";

const EXAMPLES = 10;
const WORDS = ["make", "change", "delete"] as const;

type Order = Pick<UndoOrder, "path" | "to">;

export interface Rehearsal extends Order, Record<(typeof WORDS)[number], Paths> {
  /** How many ephemeral znodes there are. An undo leaves them alone. */
  readonly spared: number;
}

interface Paths {
  readonly count: number;
  /** The first few paths, with parents before their children. */
  readonly examples: readonly string[];
}

/** Checks the path and the moment with the rules and the messages of `recovery.undo`. */
export function readOrder(path: string, to: string): Order {
  const read = (name: string, kind: typeof moment | typeof subtree, typed: string): string => {
    const { data, error } = kind.safeParse(typed);
    if (error) throw new Error(`${name}: "${typed}" ${error.issues[0]?.message}`);
    return data;
  };
  return { path: read("PATH", subtree, path), to: read("--undo-to", moment, to) };
}

function summary(order: Order, { writes, spared }: Differences): Rehearsal {
  const paths = (op: Write["op"]): Paths => {
    const all = writes.filter((write) => write.op === op).map(({ path }) => path);
    return { count: all.length, examples: all.sort().slice(0, EXAMPLES) };
  };
  return { ...order, make: paths("create"), change: paths("change"), delete: paths("delete"), spared };
}

export function renderRehearsal(rehearsal: Rehearsal): string {
  const { path, to, make, change, spared } = rehearsal;
  const examples = WORDS.flatMap((word) => {
    const { count, examples: some } = rehearsal[word];
    return [...some, ...(count > some.length ? [`and ${count - some.length} more`] : [])].map(
      (one) => `  ${word.padEnd(6)}  ${one}`,
    );
  });
  return [
    `An undo of ${path} to ${to} would make ${plural(make.count, "znode")}, change ${change.count} and delete ${rehearsal.delete.count}.`,
    ...examples,
    ...(spared > 0 ? [`It would leave ${plural(spared, "ephemeral znode")} alone.`] : []),
    `Nothing has changed. To do it, run pulumi up with recovery.undo: {id: <new id>, path: ${JSON.stringify(path)}, to: "${to}"}`,
  ].join("\n");
}

/** `members` are the pods that serve, and `voters` is the number of all voters. */
export async function rehearse(
  kubectl: Kubectl,
  members: readonly Pod[],
  voters: number,
  order: Order,
): Promise<Rehearsal> {
  const [asked] = members;
  if (!asked) throw new Error("No member serves, so there is nothing to compare with. See pulumi-zookeeper status.");
  const auth = authOfUndo((await goalOf(kubectl)).tenants, order.path);
  const sources = members.map(({ metadata: { name = "" } = {} }) => ({
    name,
    root: "/data",
    shell: kubectl.shellIn(name),
  }));
  const forwards = new AbortController();
  const compare = (unpack: Reader["unpack"]): Promise<Differences> =>
    checkedDifferences(
      {
        ...{ sources, voters, unpack, onProgress: () => undefined },
        asAdmin: async (work) => asAdmin(kubectl, asked, await forward(kubectl, asked, forwards.signal), work),
      },
      { ...order, auth },
    ).finally(() => forwards.abort());
  const inBackup = (): Promise<Differences> =>
    withVolume(kubectl, (volume, _bucket, pod) =>
      compare(async (name): Promise<Source> => {
        await volume(["unpack", name]);
        return { name, root: "/scratch", shell: kubectl.shellIn(pod) };
      }),
    );
  const isBackup = isBackupName(order.to);
  return summary(
    order,
    await (isBackup ? inBackup() : compare(() => Promise.reject(new Error("It names no backup.")))),
  );
}
