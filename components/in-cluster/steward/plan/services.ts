// A member's Service leads to its pod until a moment after the pod's network has gone, and a connection then hangs.
// Pulumi removes the leavers' pods with no steward at hand, so prepare closes their Services first.
import { isVoter } from "./predicates";
import type { Rule } from "./rule";
import { bookkeeping } from "./step";

export const closeLeaversServices: Rule = (context) => {
  const { members, wanted, record, leader } = context;
  if (!leader || record.founding) return undefined;
  const leaver = members.find((member) => {
    const mayVote = wanted.includes(member) || isVoter(context, member) || record.voters.includes(member.ordinal);
    return member.pod && member.service === "open" && !mayVote;
  });
  return leaver && bookkeeping({ do: "closeService", owner: leaver.ordinal });
};

/** A leaver's Service is opened again if the resize ended red and was then taken back. */
export const openServices: Rule = ({ wanted }) => {
  const closed = wanted.find(({ service }) => service === "closed");
  return closed && bookkeeping({ do: "openService", owner: closed.ordinal });
};
