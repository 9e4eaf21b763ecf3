// Closes the Services of members that are leaving, so that clients are refused at once and do not hang.
//
// A Service still selects its pod for a moment after the pod's network has gone. Pulumi removes these pods while no
// steward is running. So prepare closes each Service beforehand, once its member has lost its vote.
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

/** Opens a Service again if the resize has failed, and the user has taken it back. */
export const openServices: Rule = ({ wanted }) => {
  const closed = wanted.find(({ service }) => service === "closed");
  return closed && bookkeeping({ do: "openService", owner: closed.ordinal });
};
