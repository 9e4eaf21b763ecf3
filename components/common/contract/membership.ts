// Writes and parses ZooKeeper's membership: its `server.N` lines.
//
// Between two servers, the one with the higher id opens the connection for elections. It logs in only to a server that
// its membership lists. So a new member whose id is below a voter's could never join. Such a member is therefore listed
// before it gets its vote, with a weight of 0. It then counts in no quorum, and cannot be elected.
import { type Identity, serverId, serverLine } from "./names";
import { ordinals } from "./quorum";

/** The members that have no vote and a lower id than some voter. They must be listed in order to join. */
export function belowVoters(voters: readonly number[]): number[] {
  return ordinals(Math.max(0, ...voters)).filter((ordinal) => !voters.includes(ordinal));
}

/** If `leader` is losing its vote, it is not listed with a weight of 0, because it would then go on leading. */
export function membershipLines(id: Identity, voters: readonly number[], leader: number): string[] {
  const weightless = belowVoters(voters).filter((ordinal) => ordinal !== leader);
  const listed = [...voters, ...weightless].sort();
  const weights = weightless.map((ordinal) => `weight.${serverId(ordinal)}=0`);
  const group = weights.length > 0 ? [`group.1=${listed.map(serverId).join(":")}`] : [];
  return [...listed.map((ordinal) => serverLine(id, ordinal)), ...group, ...weights];
}

export interface Membership {
  readonly voters: number[];
  /** Members below a voter that are not listed, and so cannot join. */
  readonly unlisted: number[];
}

/** `conf` is a server's answer to the four-letter word `conf`. */
export function membershipIn(conf: string): Membership {
  const ordinalsIn = (lines: RegExp): number[] => [...conf.matchAll(lines)].map(([, id]) => Number(id) - 1).sort();
  const [listed, weightless] = [ordinalsIn(/^server\.(\d+)=.*:participant/gm), ordinalsIn(/^weight\.(\d+)=0$/gm)];
  const voters = listed.filter((ordinal) => !weightless.includes(ordinal));
  return { voters, unlisted: belowVoters(voters).filter((ordinal) => !listed.includes(ordinal)) };
}
