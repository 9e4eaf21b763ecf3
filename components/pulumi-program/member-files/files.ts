import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SCRIPT_CONSTANTS } from "../../common/contract/script-constants";
import type { Spec } from "../spec/schema";
import { JAVA_SECURITY, jvmArgs, kerberosFiles } from "./jvm";
import { logback } from "./logback";
import { loginProviderClass } from "./login-provider";
import { memberConfig, privateConfig } from "./zoo-cfg";

export type Files = Record<string, string>;

/** The scripts are shipped without their comments, so that rewording a comment restarts no ensemble. */
function scripts(...names: string[]): Files {
  const read = (name: string): string =>
    readFileSync(join(__dirname, "../../in-cluster/scripts", name), "utf8").replaceAll("\r\n", "\n");
  return Object.fromEntries(names.map((name) => [name, read(name).replace(/^ *(#.*)?\n/gm, "")]));
}

function serverFiles(spec: Spec): Files {
  return {
    "constants.sh": SCRIPT_CONSTANTS,
    ...scripts("server.sh", "logins.sh"),
    "client-login": spec.kerberos ? "kerberos" : "password",
    "private.cfg": privateConfig(spec),
    "jvm.args": jvmArgs(spec),
    "java.security": JAVA_SECURITY,
    "logback.xml": logback(spec),
  };
}

/** What a member finds in /config. */
export function memberFiles(spec: Spec): Files {
  return {
    ...serverFiles(spec),
    ...scripts("start.sh", "snapshots.sh", "inventory.sh", "set-aside.sh", "probe.sh", "disk.sh", "adopt.sh"),
    ...kerberosFiles(spec),
    "LoginProvider.base64": loginProviderClass().toString("base64"),
    "zoo.cfg": memberConfig(spec),
  };
}

/** What a helper pod that runs this script finds in /config. */
export function helperFiles(spec: Spec, script: string): Files {
  return { ...serverFiles(spec), ...scripts("archive.sh", "digest.sh", script) };
}
