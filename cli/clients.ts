// Finds the pod behind a client's address.
import type { Pod } from "kubernetes-types/core/v1";
import { nameOfClient, podsAt } from "../components/common/findings/pods";
import type { Kubectl } from "./kubectl";

/** A user may have rights in the ensemble's namespace alone. */
export function podsWithAddress(kubectl: Kubectl, address: string): Promise<Pod[]> {
  const find = (...scope: string[]): Promise<Pod[]> =>
    kubectl.list<Pod>("pods", ...scope, `--field-selector=${podsAt(address)}`);
  return find("--all-namespaces").catch(() => find());
}

/** As NAMESPACE/NAME. */
export const podAt = async (kubectl: Kubectl, address: string): Promise<string | undefined> =>
  nameOfClient(await podsWithAddress(kubectl, address));
