// Checks that the keytab lets the steward in to every member.
import type { Pod, Secret } from "kubernetes-types/core/v1";
import { Failure } from "../../common/contract/failure";
import type { Goal } from "../../common/contract/goal";
import { requiredPrincipal } from "../../common/contract/member";
import { loginKey, readKeytab, type ServiceKey } from "../../common/zookeeper/kerberos/keytab";

/**
 * Checks the keytab before any member restarts. A member would start with any keytab, and only then refuse every
 * ticket.
 */
export function checkedKeys(kerberos: NonNullable<Goal["kerberos"]>, secret: Secret | undefined): ServiceKey[] {
  const { principal, keytabSecretName, required } = kerberos;
  const refuse = (problem: string): never => {
    throw new Failure("a-keytab-is-refused", `kerberos.keytabSecretName: the Secret ${keytabSecretName} ${problem}`);
  };
  if (!secret) refuse("does not exist. Create it in the ensemble's namespace.");
  const keys =
    readKeytab(Buffer.from(secret?.data?.keytab ?? "", "base64")) ??
    refuse('has no keytab under the key "keytab". Create it with --from-file=keytab=FILE.');
  const principals = [...new Set(keys.map((key) => key.principal))];
  if (!principals.includes(principal)) {
    const held = principals.join(", ") || "none";
    refuse(`has no key for ${principal}. Add one, or correct kerberos.principal. Its principals: ${held}.`);
  }
  if (required && !loginKey(keys, principal)) {
    refuse(`has no aes256-cts-hmac-sha1-96 or aes128 key for ${principal}, which kerberos.required needs. Add one.`);
  }
  return keys;
}

/** Fails if the new keytab would lock the steward out of a member that it has yet to restart. */
export function refuseLockout(keys: readonly ServiceKey[], pods: readonly Pod[]): void {
  const pod = pods.find((one) => requiredPrincipal(one) && !loginKey(keys, requiredPrincipal(one)));
  if (!pod) return;
  throw new Failure(
    "a-keytab-is-refused",
    `kerberos: ${pod.metadata?.name} still requires a ticket for ${requiredPrincipal(pod)}, and the new config has ` +
      "no key for it. Keep that key in the keytab, or set kerberos.required: false in an update before this one.",
  );
}
