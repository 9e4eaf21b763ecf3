// Finds the ensembles in a stack's state, however its program chose their names and their cluster.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { COMPONENT_TYPE } from "../components/common/contract/names";

interface Resource {
  readonly urn: string;
  readonly type: string;
  readonly id?: string;
  readonly parent?: string;
  readonly provider?: string;
  readonly inputs?: { readonly context?: unknown; readonly kubeconfig?: unknown };
  readonly outputs?: { readonly metadata?: { readonly uid?: string } };
}

export interface State {
  readonly deployment?: { readonly resources?: readonly Resource[] };
}

/** An ensemble in the state. `context` and `kubeconfig` are objects, and not text, if they are secret. */
export interface Deployed {
  readonly name: string;
  readonly namespace: string;
  readonly context?: unknown;
  readonly kubeconfig?: unknown;
  readonly recordUid?: string;
}

/** The export leaves secrets encrypted, so it needs no passphrase. */
export async function exportStack(cwd: string, stack: string): Promise<State> {
  const args = ["stack", "export", "--non-interactive", `--stack=${stack}`];
  const { stdout } = await promisify(execFile)("pulumi", args, { cwd, maxBuffer: 2 ** 30 }).catch(
    ({ stderr }: { stderr?: string }) => {
      throw new Error(stderr?.trim().replace(/^error: /, "") || "pulumi cannot be run.");
    },
  );
  return JSON.parse(stdout) as State;
}

export function deployedIn({ deployment }: State): Deployed[] {
  const resources = deployment?.resources ?? [];
  const ensembles = resources.filter(({ type }) => type === COMPONENT_TYPE).map(({ urn }) => urn);
  return resources.flatMap(({ type, id = "", parent = "", provider, outputs }) => {
    // The name and namespace are read from the id, which Pulumi never encrypts.
    const [, namespace, name] = /^(.+)\/(.+)-record$/.exec(id) ?? [];
    if (!name || !namespace || !ensembles.includes(parent) || !type.endsWith(":ConfigMap")) return [];
    const { context, kubeconfig } = resources.find((one) => `${one.urn}::${one.id}` === provider)?.inputs ?? {};
    return { name, namespace, context, kubeconfig, recordUid: outputs?.metadata?.uid };
  });
}
