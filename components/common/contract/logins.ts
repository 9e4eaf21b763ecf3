// The passwords that let a client or a server in at all. ACLs decide what a client may do once it is in.
import type { Problem } from "../values/problems";

/** The user name under which the steward and the command log in, with the admin password. */
export const STEWARD_USER = "steward";

/** ZooKeeper keeps one password for each user name, so each version of the login has a name of its own. */
export const loginUser = (version: number): string => `client-v${version}`;

/** On a member: the volume that has one password file for each user name that clients may use. */
export const CLIENT_LOGINS_VOLUME = "client-logins";
/** On each pod that runs a server: the volume with the password by which servers log in to each other. */
export const PEER_LOGIN_VOLUME = "peer-login";

/** Preview and the steward both refuse to close a running ensemble by default. */
export const ACCESS_UNDECIDED: Problem = {
  key: "allowAnonymous",
  message:
    "is not set, and this ensemble has clients that do not log in. Set it to true to keep them working: then give them " +
    "the output `login`, and remove the key. Set it to false to lock them out now. See docs/security.md#closing-an-open-ensemble.",
};
