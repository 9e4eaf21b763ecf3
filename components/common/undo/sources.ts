// Finds a subtree's past in the members' logs, or in a backup.
import { type Election, missesNoWrite } from "./elections";
import { type Folder, foldersIn, type Shell } from "./folders";
import { countersIn, type Past, subtreeAt } from "./past";
import { type Moment, survey } from "./timeline";

/** A member's disk, or an unpacked backup. `root` holds `version-2`. */
export interface Source {
  readonly name: string;
  readonly shell: Shell;
  readonly root: string;
}

export interface Members {
  /** The synced members, in the order in which they are read. */
  readonly sources: readonly Source[];
  readonly voters: number;
}

const foldersOf = ({ shell, root }: Source): Promise<[Folder, ...Folder[]]> => foldersIn(shell, root);

/** The elections in a member's logs. A member that cannot be read confirms none. */
async function electionsOn(source: Source): Promise<Election[]> {
  const elections: Election[] = [];
  for (const folder of await foldersOf(source).catch(() => []))
    elections.push(...((await survey(folder).catch(() => undefined))?.elections ?? []));
  return elections;
}

/**
 * Asks one member after another, since their logs reach back unequally far. `present` is the zxid of a write that was
 * just made.
 */
export async function fromLogs(members: Members, path: string, moment: Moment, present: bigint): Promise<Past> {
  const [times, errors] = [[] as number[], [] as string[]];
  let witnesses: Promise<Election[][]> | undefined;
  const isComplete = async (election: Election): Promise<boolean> =>
    election.hasSameDigest ||
    missesNoWrite(election, await (witnesses ??= Promise.all(members.sources.map(electionsOn))), members.voters);
  for (const source of members.sources) {
    try {
      for (const [index, folder] of (await foldersOf(source)).entries()) {
        const found = await subtreeAt(folder, path, moment, index === 0 ? present : undefined, isComplete);
        if (found.past) return found.past;
        if (found.earliest && index === 0) times.push(found.earliest);
        if (found.doubt) errors.push(found.doubt);
      }
    } catch (error) {
      errors.push(`${source.name} could not be read: ${(error as Error).message}.`);
    }
  }
  const earliest =
    times.length > 0 && `The earliest moment that they can is ${new Date(Math.min(...times)).toISOString()}.`;
  const advice = "Use a BEFORE that pulumi-zookeeper history lists, or a backup's name.";
  throw new Error(
    ["The members' logs cannot show that moment exactly.", earliest || [], ...new Set(errors), advice].flat().join(" "),
  );
}

/**
 * Reads the subtree from a backup. The members' logs are read too, for the sequence counters and the owners since the
 * backup.
 */
export async function fromBackup({ sources }: Members, path: string, backup: Source): Promise<Past> {
  // The archive's checksum has already shown that its log is complete.
  const { past } = await subtreeAt((await foldersOf(backup))[0], path, Infinity, 0n, () => Promise.resolve(true));
  if (!past) throw new Error(`The backup ${backup.name} cannot be read.`);
  for (const source of sources) {
    const since = await countersIn((await foldersOf(source))[0], path);
    if (!since) continue;
    for (const [parent, counter] of since.counters)
      past.counters.set(parent, Math.max(counter, past.counters.get(parent) ?? 0));
    for (const parent of since.numbered) past.numbered.add(parent);
    return { ...past, topAcls: [...past.topAcls, ...since.topAcls], mayLackOwners: since.topAcls.length === 0 };
  }
  return { ...past, mayLackOwners: true };
}
