import { homedir } from "node:os";

/**
 * The path that a provider's `kubeconfig` names, with `~` expanded. Absent if it holds the file's content, as text or
 * as an object.
 */
export function kubeconfigPath(kubeconfig: unknown): string | undefined {
  const isPath = typeof kubeconfig === "string" && !/[\n{]/.test(kubeconfig);
  return isPath ? kubeconfig.replace(/^~(?=\/|$)/, homedir) : undefined;
}
