// The constants that the bash scripts share with the TypeScript. Each script gets them as constants.sh.
import { ARCHIVE, BACKUP_FORMAT, MANIFEST } from "./backups";
import { NEARLY_FULL } from "./heap";
import { STEWARD_USER } from "./logins";
import { COPIER_SERVER_ID, EXIT_CODES, LEAST_FREE_BYTES, PORTS, PRIVATE_PORT, SOURCE_SERVER_ID } from "./names";
import { DIGEST_INTERVAL, majority, MOST_MEMBERS, ordinals } from "./quorum";

const CONSTANTS = {
  CLIENT_PORT: PORTS.client,
  PEER_PORT: PORTS.peer,
  ELECTION_PORT: PORTS.election,
  PRIVATE_PORT,
  SOURCE_SERVER_ID,
  COPIER_SERVER_ID,
  ...Object.fromEntries(Object.entries(EXIT_CODES).map(([name, code]) => [`EXIT_${name}`, code])),
  LEAST_FREE_BYTES,
  NEARLY_FULL_PERCENT: Math.round(100 * NEARLY_FULL),
  DIGEST_INTERVAL,
  // An array whose index is the number of voters.
  MAJORITY_OF: `(${ordinals(MOST_MEMBERS + 1)
    .map(majority)
    .join(" ")})`,
  STEWARD_USER,
  BACKUP_FORMAT,
  ARCHIVE,
  MANIFEST,
};

export const SCRIPT_CONSTANTS = Object.entries(CONSTANTS)
  .map(([name, value]) => `${name}=${value}\n`)
  .join("");
