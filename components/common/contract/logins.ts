// The passwords that a client or a server needs in order to connect at all. ACLs then decide what a client may do.
import type { Problem } from "../values/problems";

/** The user name under which the steward and the command log in, with the admin password. */
export const STEWARD_USER = "steward";

/** ZooKeeper keeps one password for each user name, so each version of the login has a name of its own. */
export const loginUser = (version: number): string => `client-v${version}`;

/** A member's volume that has one password file for each user name that clients may use. */
export const CLIENT_LOGINS_VOLUME = "client-logins";
/** The volume with the password by which servers log in to each other. Every pod that runs a server has it. */
export const PEER_LOGIN_VOLUME = "peer-login";

/** The refusal to lock out a running ensemble's clients by default. Preview and the steward both give it. */
export const ACCESS_UNDECIDED: Problem = {
  key: "allowAnonymous",
  message:
    "is not set, and this ensemble has clients that do not log in. Set it to true to keep them working: then give them " +
    "the output `login`, and remove the key. Set it to false to lock them out now. See docs/security.md#closing-an-open-ensemble.",
};
