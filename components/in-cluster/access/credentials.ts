// Loads the certificate and the keytab by which the steward and the undo pod log in to members.
import type { Pod, Secret } from "kubernetes-types/core/v1";
import { TLS_REMOVED } from "../../common/changes/refusals";
import { Failure } from "../../common/contract/failure";
import type { Goal } from "../../common/contract/goal";
import { containerOf, protocolOf } from "../../common/contract/member";
import { loadCertificate } from "./certificate";
import { checkedKeys, refuseLockout } from "./keytab";
import type { Kube } from "./kube";
import { Access } from "./members";

/** Fails, before anything is changed, unless the goal's Secrets suit both the new members and the serving ones. */
export async function loadAccess(kube: Kube, { name, tls, kerberos }: Goal): Promise<Access> {
  const context = tls && (await loadCertificate(kube, tls));
  const keys = kerberos ? checkedKeys(kerberos, await kube.get<Secret>("secrets", kerberos.keytabSecretName)) : [];
  // Only serving members count. The steward need not log in to one that never started, and a revert must be able to
  // replace it.
  const serving = (await kube.list<Pod>("pods", { labelSelector: `app=${name}` })).filter(
    (pod) => containerOf(pod)?.ready,
  );
  if (!tls && serving.some((pod) => protocolOf(pod) === "tls")) {
    throw new Failure("a-change-is-refused", `${TLS_REMOVED.key}: ${TLS_REMOVED.message}`);
  }
  refuseLockout(keys, serving);
  return new Access(context, keys);
}
