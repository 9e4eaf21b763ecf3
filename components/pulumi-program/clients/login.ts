import { loginUser } from "../../common/contract/logins";
import { loginSecretName } from "../../common/contract/names";
import type { Spec } from "../spec/schema";
import type { Login } from "./outputs";

/** The name of the JAAS file, in the login's Secret and among the files that a Hadoop stack gets. */
export const JAAS_FILE = "jaas.conf";

/** The password is generated, of letters and digits only, so the JAAS file needs no escapes. */
export function login(spec: Spec, version: number, password: string): Login {
  const username = loginUser(version);
  return {
    username,
    password,
    secretName: loginSecretName(spec, version),
    jaasConf: `Client {
  org.apache.zookeeper.server.auth.DigestLoginModule required
  username="${username}"
  password="${password}";
};
`,
    // Newer Java clients send no password in FIPS mode, which is their default.
    jvmFlags: ["-Dzookeeper.fips-mode=false"],
  };
}
