// Finds the pod behind a client's address.
import type { Pod } from "kubernetes-types/core/v1";
import { nameOfClient, podsAt } from "../components/common/findings/pods";
import type { Kubectl } from "./kubectl";

/** Searches all namespaces, or only the ensemble's if the user may not list pods elsewhere. */
export function podsWithAddress(kubectl: Kubectl, address: string): Promise<Pod[]> {
  const find = (...scope: string[]): Promise<Pod[]> =>
    kubectl.list<Pod>("pods", ...scope, `--field-selector=${podsAt(address)}`);
  return find("--all-namespaces").catch(() => find());
}

/** The pod at this address, as NAMESPACE/NAME. */
export const podAt = async (kubectl: Kubectl, address: string): Promise<string | undefined> =>
  nameOfClient(await podsWithAddress(kubectl, address));
